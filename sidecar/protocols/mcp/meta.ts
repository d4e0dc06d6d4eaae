import { isJsonObject, type Json } from "#core/contract/json.ts";

const CODEX_TURN = "x-codex-turn-metadata";

/** What only says which attempt, turn, thread or sandbox a request comes from. */
const VOLATILE = [
  /^(progressToken|traceparent|tracestate|baggage)$|^io\.modelcontextprotocol\//,
  /(^|[/.])(tool_?use|tool_?call|call|request|turn)_?id$/i,
  /^claudecode\/(agentId|agentType|sessionId)$/,
  /^(x-codex-turn-metadata|codex\/sandbox-state-meta)$/,
];

/** Codex sends these beside its turn's metadata. From another client, such a name may be the server's own. */
const CODEX_IDS = new Set(["threadId", "sessionId", "windowId", "itemId"]);

/** The members of a request's `_meta` that may mean something to the server, and that the digest therefore binds. */
export function boundMeta(meta: Json | undefined): [string, Json][] {
  if (!isJsonObject(meta)) return [];
  const isVolatile = (key: string): boolean =>
    VOLATILE.some((pattern) => pattern.test(key)) || (CODEX_TURN in meta && CODEX_IDS.has(key));
  return Object.entries(meta).filter(([key]) => !isVolatile(key));
}
