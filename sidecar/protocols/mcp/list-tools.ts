import { randomUUID } from "node:crypto";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Upstream } from "../../execute/executor.ts";
import type { Stages } from "../adapter.ts";
import { MAX_MESSAGE_BYTES, readUpTo } from "../body.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import type { ListTools } from "./catalog.ts";
import type { LegacyStream } from "./legacy.ts";
import { type Message, readJson } from "./messages.ts";
import { housekeepingProposal } from "./proposals.ts";

const TIMEOUT_MS = 5000;

/** Asks for a server's tools in the agent's own session and revision. The request is judged like any other. */
export function toolLister(stages: Stages, exchange: Exchange, call: Message, legacy?: LegacyStream): ListTools {
  return async (cursor) => {
    const id = `cb4a-${randomUUID()}`;
    const params = { ...(cursor !== undefined && { cursor }), ...protocolMeta(call) };
    const body = Buffer.from(stringifyJson({ jsonrpc: "2.0", id, method: "tools/list", params }));
    const headers = listingHeaders(exchange.headers);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const proposal = housekeepingProposal({ server: legacy?.server ?? exchange.url, headers }, "tools/list");
    const { permit } = await stages.gate.admit(proposal, { signal, unasked: true });
    if (!permit) return undefined;

    const onStream = legacy?.answerTo(id, signal);
    const { upstream } = await stages.executor.forward(permit, { ...exchange, headers, body, signal });
    if (!upstream) return undefined;
    const inResponse = await answerIn(upstream, id).catch(() => undefined);
    const answer = inResponse ?? (upstream.status < 300 ? await onStream : undefined);
    const result = isJsonObject(answer?.result) ? answer.result : undefined;
    permit.finish({ result: result ? "succeeded" : "failed", status: upstream.status });
    return result;
  };
}

function protocolMeta({ params }: Message): JsonObject {
  const meta = Object.entries(isJsonObject(params?._meta) ? params._meta : {});
  const protocol = meta.filter(([key]) => key.startsWith("io.modelcontextprotocol/"));
  return protocol.length > 0 ? { _meta: Object.fromEntries(protocol) } : {};
}

function listingHeaders(headers: Record<string, string>): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !/^(content-length$|mcp-name$|mcp-param-)/.test(name));
  const method = headers["mcp-method"] === undefined ? undefined : { "mcp-method": "tools/list" };
  return { ...Object.fromEntries(kept), ...method, "accept-encoding": "identity" };
}

async function answerIn({ headers, body }: Upstream, id: string): Promise<JsonObject | undefined> {
  const answering = (value: Json | undefined) => (isJsonObject(value) && value.id === id ? value : undefined);
  if (!isEventStream(headers["content-type"])) {
    const whole = await readUpTo(body, MAX_MESSAGE_BYTES);
    if (!whole) body.destroy();
    return answering(readJson(String(whole)));
  }
  for await (const { message } of sseEvents(body)) {
    const answer = answering(readJson(message?.data ?? ""));
    if (answer) return answer;
  }
  return undefined;
}
