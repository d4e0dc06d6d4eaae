import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { decodeUtf8 } from "../../../large/parsing.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../../sizes.ts";
import {
  type CallSlot,
  type Dialect,
  objectAt,
  objectsIn,
  type ResultSlot,
  textAt,
  toolDefinition,
  userTexts,
} from "./dialect.ts";
import type { Framing } from "./framing.ts";
import { ollamaEditor, ownAnswer } from "./ollama-editor.ts";

const NEWLINE = 0x0a;
/** How far from its place in the order a result is still paired with its call. */
const MAX_REORDERED = 32;

/** Clients act on a last line that has no end, so it is read like any other. */
async function* lines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, size]: [Buffer[], number] = [[], 0];
  for await (let chunk of chunks) {
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE)) {
      yield Buffer.concat([...held, chunk.subarray(0, end + 1)]);
      [held, size, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    held.push(chunk);
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw tooLarge("a line", MAX_MESSAGE_BYTES);
  }
  if (size > 0) yield Buffer.concat(held);
}

const jsonLine = (value: JsonObject): string => `${stringifyJson(value)}\n`;

const jsonLines: Framing = {
  contentType: "application/x-ndjson",
  isJsonLines: true,
  // Clients parse every line, even an empty one.
  keepAlive: () => jsonLine(ownAnswer("")),
  async *events(chunks) {
    for await (const raw of lines(chunks)) {
      const read = (): JsonObject | undefined => {
        const text = decodeUtf8(raw).trimStart();
        return text.startsWith("{") ? objectAt(parseJson(text)) : undefined;
      };
      yield { raw, isFiller: !raw.toString().trimStart().startsWith("{"), read, encode: jsonLine };
    }
  },
};

/** A call always comes whole, even in a stream. Without a `place` in a history it is known only by its name. */
const callsIn = ({ tool_calls }: JsonObject, place?: number): CallSlot[] =>
  objectsIn(tool_calls).map((call, position) => {
    const body = objectAt(call.function);
    return {
      id: place === undefined ? textAt(body.name) : `${place}.${position}`,
      name: textAt(body.name),
      arguments: textAt(body.arguments) || objectAt(body.arguments),
      parts: [call],
      write: (standIn) => void Object.assign(body, standIn),
    };
  });

/** A result may give its call's id, its tool's name, or neither. Results come in the order of their calls by default. */
function results({ messages }: JsonObject): ResultSlot[] {
  let unanswered: CallSlot[] = [];
  return objectsIn(messages).flatMap((message, place) => {
    const { role, tool_call_id: id, tool_name: name, content } = message;
    if (role === "assistant") unanswered = callsIn(message, place);
    if (role !== "tool") return [];
    const near = unanswered.slice(0, MAX_REORDERED);
    const call =
      near.find(({ parts }) => id && parts[0]?.id === id) ?? near.find((one) => one.name === name) ?? near[0];
    if (call) unanswered.splice(near.indexOf(call), 1);
    return { id: call?.id ?? "", value: content ?? "", fail: (text) => void Object.assign(message, { content: text }) };
  });
}

export const ollama: Dialect = {
  protocol: "Ollama",
  path: /\/api\/chat$/,
  takesAnyContentType: true,
  isRequest: (body) => "model" in body && "messages" in body,
  framing: () => jsonLines,
  streams: ({ stream }) => stream !== false,
  offered: ({ tools }) =>
    objectsIn(tools)
      .flatMap((tool) => objectsIn(tool.function))
      .map((tool) => toolDefinition(tool, tool.parameters)),
  hosted: () => [],
  userMessages: ({ messages }) => userTexts(messages, "content"),
  calls: ({ message, messages }) => [...callsIn(objectAt(message)), ...objectsIn(messages).flatMap(callsIn)],
  results,
  assembler: () => ({ open: false, add: ({ message }) => callsIn(objectAt(message)), unfinished: () => [] }),
  editor: ollamaEditor,
};
