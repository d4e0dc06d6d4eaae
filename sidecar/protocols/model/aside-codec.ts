import type { JsonObject } from "#core/contract/json.ts";
import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { Codec } from "../../pipeline/codec.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import type { Dialect } from "./apis/dialect.ts";
import { pairCalls, restoreStoppedCalls } from "./earlier-calls.ts";
import { Inference, type InferencePorts } from "./inference.ts";

/**
 * A request that carries a conversation and asks for no answer: to count its tokens, compact it or store it. Its history
 * is screened as a turn's is, or one credential in it would block them all. It waits for nobody, and runs no tool.
 */
export function asideCodec(
  request: AgentRequest,
  dialect: Dialect,
  parsed: Promise<JsonObject>,
  ports: InferencePorts,
): Codec & { protocol: EndpointProtocol } {
  const { signal, headers } = request.exchange;
  return {
    signal,
    protocol: dialect.protocol,
    async decode() {
      const sent = await parsed;
      const restored = !isSigned(headers) && restoreStoppedCalls(pairCalls(dialect.calls(sent), dialect.results(sent)));
      const reading = { dialect: { ...dialect, hosted: () => [] }, session: headers["x-cb4a-session"] };
      return (await Inference.of(request, sent, restored, reading, ports)).call();
    },
    undecoded: () => request.undecoded(),
    relay: (reply, checks) => relayResult(request, reply, checks),
    refuse: (outcome) => request.refuse(outcome),
  };
}
