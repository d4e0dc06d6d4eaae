import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { shorten } from "#core/contract/text.ts";
import { outcomeJson } from "../respond.ts";
import { type Message, readJson } from "./messages.ts";

export const OUTCOME_META = "cb4a.io/outcome";
/** Outside the range that JSON-RPC and MCP reserve. */
const STOPPED_CODE = -31_000;
const INTERNAL_ERROR_CODE = -32_603;
const MAX_ERROR_TEXT = 2000;
const STATELESS_MARK = "io.modelcontextprotocol/protocolVersion";

/**
 * A tool call gets an error result, which clients show to the model. It has no `structuredContent`, because the v1
 * client checks that against the tool's output schema even on errors. Any other request gets a JSON-RPC error.
 */
export function replyTo({ id = null, method, params }: Partial<Message>, outcome: Outcome): JsonObject {
  if (method !== "tools/call" || id === null) {
    return { jsonrpc: "2.0", id, error: { code: STOPPED_CODE, message: outcome.message, data: outcome as Json } };
  }
  const stateless = isJsonObject(params?._meta) && STATELESS_MARK in params._meta;
  const result = {
    ...(stateless && { resultType: "complete" }),
    isError: true,
    content: [{ type: "text", text: outcomeJson(outcome) }],
    _meta: { [OUTCOME_META]: outcome as Json },
  };
  return { jsonrpc: "2.0", id, result };
}

/** An HTTP failure, for a client that has already been given another status. `body` has been scanned. */
export function httpErrorReply({ id = null }: Message, status: number, body: string): JsonObject {
  const given = readJson(body);
  const error = isJsonObject(given) && isJsonObject(given.error) ? given.error : {};
  if (typeof error.code === "number" && typeof error.message === "string") return { jsonrpc: "2.0", id, error };
  const message = `The server answered HTTP ${status}${body.trim() && `: ${shorten(body.trim(), MAX_ERROR_TEXT)}`}`;
  return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR_CODE, message, data: { status } } };
}
