import { errorMessage } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { asText } from "../../large/parsing.ts";
import { ThreadFailure } from "../../large/thread.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { CallFailure, type Stop, unscannable, withheld } from "../../pipeline/outcomes.ts";
import { sseText } from "../sse.ts";
import type { ToolCatalog } from "./catalog.ts";
import type { OpenPost } from "./open-post.ts";
import type { PendingRequests } from "./pending-requests.ts";
import type { ServerEvent } from "./server-events.ts";
import type { Sessions } from "./sessions.ts";

/** The response on which a server's messages arrive. */
export interface ResponseContext {
  server: URL;
  session: string;
  results: ReplyChecks;
  /** The requests that this is the response to. A stream that was opened by GET has none. */
  pending?: PendingRequests;
  post?: OpenPost;
  catalog: ToolCatalog;
  sessions: Sessions;
}

/** What the agent may see of some messages. Where that is nothing, `dropped` says why. */
export type Screened<Text = string> =
  { text: Text | string; dropped?: undefined } | { text?: undefined; dropped: Stop };

/** Matches answers to the requests that wait for them, and scans everything. The text stays the same if it may. */
export async function screenMessages<Text extends Buffer | string>(
  text: Text,
  context: ResponseContext,
): Promise<Screened<Text>> {
  const { thread } = context.results;
  let value: Json;
  try {
    ({ value } = await thread.read("json", { result: text }));
  } catch (error) {
    if (error instanceof ThreadFailure) return unreadable(text, errorMessage(error), context);
    const plain = asText(text);
    if (/^[\s[]*\{/.test(plain) && plain.includes('"jsonrpc"')) return unreadable(text, errorMessage(error), context);
    const scan = await context.results.scanAnySize(plain);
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
  return {
    text: isSame ? text : await thread.run("stringify", { value: Array.isArray(value) ? kept : (kept[0] as Json) }),
  };
}

export async function screenEvent({ raw, message }: ServerEvent, context: ResponseContext): Promise<Buffer | string> {
  if (!message?.data.length) return raw;
  const screened = await screenMessages(message.data, context);
  if (screened.text === message.data) return raw;
  return screened.text === undefined ? "" : sseText({ ...message, data: asText(screened.text) });
}

/** The requests that this message answers, whether they were sent on this response or are parked. */
export function findAnswered(
  message: Json,
  { pending, sessions, session }: ResponseContext,
): PendingRequests | undefined {
  if (!isJsonObject(message)) return undefined;
  return [pending, sessions.parked(session, message.id)].find((requests) => requests?.awaits(message));
}

/** For a message whose request is not known. A session's stream may be far older than the policy that judged its calls. */
export function currentChecks({ pending, sessions, session, results }: ResponseContext): ReplyChecks {
  const waiting = pending ? [] : sessions.parkedIn(session).map((parked) => parked.results);
  return waiting.find(({ enforced }) => enforced) ?? waiting[0] ?? results;
}

async function screenMessage(
  given: Json,
  bytes: number,
  context: ResponseContext,
): Promise<{ value: Json } | { dropped: Stop }> {
  const answered = findAnswered(given, context);
  if (answered) return { value: await answered.answer(given as JsonObject, bytes) };
  const message = isJsonObject(given) ? readNotification(given, context) : given;
  // Notifications and a server's own requests reach the model too.
  const scan = await context.results.scanAnySize(message);
  if (scan.verdict === "withhold") return { dropped: withheld(scan.findings) };
  return { value: scan.verdict === "mask" ? scan.value : message };
}

function readNotification(
  message: JsonObject,
  { catalog, server, post, sessions, session }: ResponseContext,
): JsonObject {
  if (message.method === "notifications/tools/list_changed") catalog.outdate(server);
  if (message.method !== "notifications/progress") return message;
  return (post ? [post] : sessions.openIn(session)).reduce((shown, open) => open.progress.keepRising(shown), message);
}

/** A client may read what could not be read here, so it is withheld, and whoever it may have answered is told. */
function unreadable<Text>(text: Text, cause: string, context: ResponseContext): Screened<Text> {
  const { pending } = context;
  if (!currentChecks(context).enforced) {
    pending?.abandon();
    pending?.results.done({ uninspected: "the result" });
    return { text };
  }
  const dropped = unscannable(cause);
  tellWhoeverWaits(dropped, cause, context);
  return { dropped };
}

/** A message was withheld, and which request it answered is not known. */
export function tellWhoeverWaits(stop: Stop, cause: string, { pending, sessions, session }: ResponseContext): void {
  const failure = new CallFailure("unreadable-answer", `a message from its server cannot be scanned: ${cause}`);
  if (pending) pending.withhold(stop);
  else for (const parked of sessions.parkedIn(session)) parked.lose(failure);
}
