import { randomUUID } from "node:crypto";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Call, Submit } from "../../pipeline/codec.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { readUpTo } from "../body.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import type { ListTools, ToolCatalog } from "./catalog.ts";
import { decompressed } from "./compression.ts";
import type { LegacyStream } from "./legacy.ts";
import { type Message, readJson } from "./messages.ts";
import { housekeepingProposal } from "./proposals.ts";

export const LIST_TIMEOUT_MS = 5000;

interface ListOptions {
  /** The agent's request, and the tool call in it that needs a definition. */
  request: AgentRequest;
  call: Message;
  legacy?: LegacyStream;
  catalog: ToolCatalog;
  submit: Submit;
}

/** Asks for a server's tools in the agent's own session and revision. The request is a call like any other. */
export function toolLister({ request, call, legacy, catalog, submit }: ListOptions): ListTools {
  return async (cursor) => {
    const id = `cb4a-${randomUUID()}`;
    const body = Buffer.from(stringifyJson(listRequest(id, cursor, call)));
    const [server, headers] = [legacy?.server ?? request.exchange.url, listingHeaders(request.exchange.headers)];
    const listing: Call = {
      proposal: housekeepingProposal({ server, headers }, "tools/list"),
      request: request.outgoing({ headers, body }),
      internal: true,
    };
    const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
    const onStream = legacy?.answerTo(id, signal);
    let result: JsonObject | undefined;
    await submit({
      signal,
      decode: async () => listing,
      undecoded: () => listing,
      async relay(reply, results) {
        const answer =
          (await answerIn(decompressed(reply) ?? reply, id)) ?? (reply.status < 300 ? await onStream : undefined);
        result = isJsonObject(answer?.result) ? answer.result : undefined;
        if (result) catalog.learn(server, result, headers);
        results.done({ said: result ? undefined : "failed" });
      },
      // The agent's call is then judged by what is known without the list.
      refuse() {},
    });
    return result;
  };
}

export function listRequest(id: string, cursor: Json | undefined, call: Message): JsonObject {
  const params = { ...(cursor !== undefined && { cursor }), ...protocolMeta(call) };
  return { jsonrpc: "2.0", id, method: "tools/list", params };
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

async function answerIn(reply: Reply, id: string): Promise<JsonObject | undefined> {
  const { headers, body } = reply;
  const answering = (value: Json | undefined) => (isJsonObject(value) && value.id === id ? value : undefined);
  if (!isEventStream(headers["content-type"])) {
    const whole = await readUpTo(body, MAX_MESSAGE_BYTES);
    if (!whole) discard(reply);
    return answering(readJson(String(whole)));
  }
  for await (const { message } of sseEvents(body)) {
    const answer = answering(readJson(message?.data ?? ""));
    if (answer) return answer;
  }
  return undefined;
}
