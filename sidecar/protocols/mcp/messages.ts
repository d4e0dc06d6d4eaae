import * as z from "zod";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson, textFields } from "#core/contract/json.ts";
import { MAX_JSON_VALUES, parseJson, parseLeniently } from "#core/contract/parse-json.ts";
import { sseText } from "../sse.ts";

export const MAX_BATCH = 100;
/** How much of a result the sequence detector and the trace get. */
const KEPT_TEXT = 64 * 1024;

/** Methods that only keep a session going, or ask what there is. */
const HOUSEKEEPING = new Set([
  ...["initialize", "ping", "server/discover", "logging/setLevel", "completion/complete", "subscriptions/listen"],
  ...["tools/list", "prompts/list", "prompts/get", "resources/list", "resources/templates/list"],
  ...["resources/subscribe", "resources/unsubscribe", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel"],
  ...["skills/list", "skills/get", "resources/directory/read"],
]);

const AnyObject = z.custom<JsonObject>(isJsonObject, "expected an object");

/** Strict, because a server that reads keys without regard to case would take `Method` for `method`. */
const Message = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: z.custom<Json>().optional(),
  method: z.string().max(256).optional(),
  params: AnyObject.optional(),
  result: z.custom<Json>().optional(),
  error: AnyObject.optional(),
});
export type Message = z.infer<typeof Message>;

export const isRequest = ({ id, method }: Message): boolean => method !== undefined && id !== undefined;

export const isHousekeeping = ({ method }: Message): boolean =>
  method === undefined || HOUSEKEEPING.has(method) || method.startsWith("notifications/");

export const cancelledIds = (messages: Message[]): Json[] =>
  messages.filter(({ method }) => method === "notifications/cancelled").map(({ params }) => params?.requestId ?? null);

/** Other JSON-RPC services, such as a blockchain node, are plain HTTP APIs. */
export function speaksMcp(value: Json): boolean {
  return (Array.isArray(value) ? value : [value]).some((item) => {
    if (!isJsonObject(item) || item.jsonrpc !== "2.0") return false;
    if (typeof item.method !== "string") return "result" in item || "error" in item;
    return HOUSEKEEPING.has(item.method) || /^(tools|resources|prompts|tasks|notifications)\//.test(item.method);
  });
}

export function parseMessages(value: Json): Message[] {
  if (!Array.isArray(value)) return [parseInput(Message, value)];
  if (value.length === 0 || value.length > MAX_BATCH)
    throw new InvalidInput(`a batch holds 1 to ${MAX_BATCH} messages`);
  const messages = parseInput(z.array(Message), value);
  const ids = messages.filter(isRequest).map(({ id }) => idKey(id));
  if (new Set(ids).size < ids.length) throw new InvalidInput("two requests of the batch have the same id");
  return messages;
}

/** Clients match an answer to its request loosely, so that `"7"` answers `7`. */
export const idKey = (id: Json | undefined): string => String(id);

export const messageEvent = (message: Json): string => sseText({ event: "message", data: stringifyJson(message) });

/** Absent for what is not plain JSON. */
export function readJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Whether a text may hold more values than are ever parsed, although it is small enough to hold. */
export function isTooDense(bytes: Buffer): boolean {
  if (bytes.length <= MAX_JSON_VALUES) return false;
  let marks = 0;
  for (const mark of ",[{") for (let at = bytes.indexOf(mark); at !== -1; at = bytes.indexOf(mark, at + 1)) marks++;
  return marks >= MAX_JSON_VALUES;
}

/** Of messages that cannot be judged, as much as it takes to answer them. */
export function readIds(bytes: Buffer): { batch: boolean; messages: Message[] } {
  const sent = parseLeniently(String(bytes));
  const messages = [sent].flat().filter(isJsonObject) as Message[];
  return {
    batch: Array.isArray(sent),
    messages: messages.map(({ jsonrpc, id, method, params }) => ({
      jsonrpc,
      id,
      method,
      params: { _meta: params?._meta ?? null },
    })),
  };
}

export function resultText({ result, error = null }: JsonObject): string {
  const content = isJsonObject(result) ? (result.content ?? result.contents ?? result) : error;
  return textFields(content)
    .filter(({ path }) => !/(^|\.)(type|mimeType|data|blob)$/.test(path))
    .map(({ text }) => text)
    .join("\n")
    .slice(0, KEPT_TEXT);
}
