import { errorMessage } from "#core/contract/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { CallFailure, type Stop, unscannable, withheld } from "../../pipeline/outcomes.ts";
import { type SseEvent, sseText } from "../sse.ts";
import type { ToolCatalog } from "./catalog.ts";
import type { PendingRequests } from "./pending-requests.ts";
import type { Sessions } from "./sessions.ts";

/** The response on which a server's messages arrive. */
export interface ResponseContext {
  server: URL;
  session: string;
  results: ReplyChecks;
  /** The requests that this is the response to. A stream that was opened by GET has none. */
  pending?: PendingRequests;
  catalog: ToolCatalog;
  sessions: Sessions;
}

/** What the agent may see of some messages. Where that is nothing, `dropped` says why. */
export type Screened =
  { text: string; dropped?: undefined } | { text?: undefined; dropped: Stop; unreadable?: boolean };

/** Matches answers to the requests that wait for them, and scans everything. The text stays the same if it may. */
export async function screenMessages(text: string, context: ResponseContext): Promise<Screened> {
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    if (/^[\s[]*\{/.test(text) && text.includes('"jsonrpc"')) return unreadable(text, errorMessage(error), context);
    const scan = context.results.scan(text);
    if (scan.verdict === "withhold") return { dropped: withheld(scan.findings) };
    return { text: scan.verdict === "mask" ? String(scan.value) : text };
  }
  const items = Array.isArray(value) ? value : [value];
  const kept: Json[] = [];
  let dropped: Stop | undefined;
  for (const item of items) {
    const shown = await screenMessage(item, text.length, context);
    if ("dropped" in shown) dropped = shown.dropped;
    else kept.push(shown.value);
  }
  if (dropped && kept.length === 0) return { dropped };
  const isSame = !dropped && kept.every((item, index) => item === items[index]);
  return { text: isSame ? text : stringifyJson(Array.isArray(value) ? kept : (kept[0] as Json)) };
}

export async function screenEvent({ raw, message }: SseEvent, context: ResponseContext): Promise<Buffer | string> {
  if (!message?.data) return raw;
  const screened = await screenMessages(message.data, context);
  if (screened.text === message.data) return raw;
  if (screened.dropped && screened.unreadable) context.pending?.withhold(screened.dropped);
  return screened.text === undefined ? "" : sseText({ ...message, data: screened.text });
}

async function screenMessage(
  message: Json,
  bytes: number,
  { pending, sessions, session, catalog, server, results }: ResponseContext,
): Promise<{ value: Json } | { dropped: Stop }> {
  if (pending?.awaits(message)) return { value: await pending.answer(message, bytes) };
  if (isJsonObject(message)) {
    const parked = sessions.parked(session, message.id);
    if (parked?.awaits(message)) return { value: await parked.answer(message, bytes) };
    if ((message as Record<string, Json>).method === "notifications/tools/list_changed") catalog.outdate(server);
  }
  // Notifications and a server's own requests reach the model too.
  const scan = results.scan(message);
  if (scan.verdict === "withhold") return { dropped: withheld(scan.findings) };
  return { value: scan.verdict === "mask" ? scan.value : message };
}

/** A client may read what could not be read here, so it is withheld, and whoever it may have answered is told. */
function unreadable(text: string, cause: string, { results, pending, sessions, session }: ResponseContext): Screened {
  if (!results.enforced) {
    pending?.abandon();
    results.done({ uninspected: "the result" });
    return { text };
  }
  const failure = new CallFailure("unreadable-answer", `a message from its server cannot be scanned: ${cause}`);
  if (!pending) for (const parked of sessions.parkedIn(session)) parked.lose(failure);
  return { dropped: unscannable(cause), unreadable: true };
}
