import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { namedEvents } from "./aws-event-stream.ts";
import { objectAt, objectsIn, readStreamedArguments, textAt } from "./dialect.ts";
import { type Edit, type Editor, insertedBefore } from "./editor.ts";

const BLOCK_EVENTS = ["contentBlockStart", "contentBlockDelta", "contentBlockStop"];
const NO_COST = { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 }, metrics: { latencyMs: 0 } };

/** False for a tool that the provider runs. */
export const isAgentCall = ({ type }: JsonObject): boolean => type !== "server_tool_use";

const messageOf = ({ output }: JsonObject): JsonObject => objectAt(objectAt(output).message);

/** Takes a whole block, or the start or a delta of one. */
const isDropped = ({ toolUse, reasoningContent }: JsonObject, { removed, unsigned }: Edit): boolean =>
  removed.has(toolUse) || (unsigned && reasoningContent !== undefined);

function collect(events: JsonObject[]): JsonObject {
  const pieces = new Map<unknown, JsonObject[]>();
  for (const event of events) {
    for (const { contentBlockIndex: index, start, delta } of objectsIn(
      event.contentBlockStart,
      event.contentBlockDelta,
    ))
      if (!pieces.get(index)?.push(objectAt(start ?? delta))) pieces.set(index, [objectAt(start ?? delta)]);
  }
  const { stopReason = null } = objectAt(events.findLast((event) => event.messageStop)?.messageStop);
  return { output: { message: { role: "assistant", content: [...pieces.values()].map(wholeBlock) } }, stopReason };
}

function wholeBlock(pieces: JsonObject[]): JsonObject {
  const joined = (parts: JsonObject[], field: string): string => parts.map((part) => textAt(part[field])).join("");
  const partsOf = (kind: string): JsonObject[] => pieces.flatMap((piece) => objectsIn(piece[kind]));
  const [toolUse, reasoning] = [partsOf("toolUse"), partsOf("reasoningContent")];
  if (toolUse[0]) return { toolUse: { ...toolUse[0], input: readStreamedArguments(joined(toolUse, "input")) } };
  if (!reasoning[0]) return { text: joined(pieces, "text") };
  const [redactedContent, signature] = [joined(reasoning, "redactedContent"), joined(reasoning, "signature")];
  const reasoningText = { text: joined(reasoning, "text"), ...(signature && { signature }) };
  return { reasoningContent: redactedContent ? { redactedContent } : { reasoningText } };
}

/** The events of an answer that holds only this text. */
export const textEvents = (text: string): JsonObject[] => [
  { messageStart: { role: "assistant" } },
  { contentBlockDelta: { contentBlockIndex: 0, delta: { text } } },
  { contentBlockStop: { contentBlockIndex: 0 } },
  { messageStop: { stopReason: "end_turn" } },
  { metadata: NO_COST },
];

export const converseEditor: Editor = {
  addNotice({ messages }, text) {
    const last = objectsIn(messages).findLast(({ role }) => role === "user") ?? {};
    // Some models refuse a message that has both results and text.
    const holder = objectAt(objectsIn(last.content).findLast((block) => block.toolResult)?.toolResult ?? last);
    holder.content = [...objectsIn(holder.content), { text }];
  },
  collect,
  isCutShort: ({ stopReason }) => stopReason === "max_tokens" || stopReason === "model_context_window_exceeded",
  followUp(request, answer, outcomes) {
    // The API refuses a blank text block, and the call of a provider's tool without its result.
    const content = objectsIn(messageOf(answer).content).filter(({ text, toolUse, reasoningContent }) =>
      toolUse ? isAgentCall(objectAt(toolUse)) : reasoningContent || textAt(text).trim(),
    );
    const results = content
      .flatMap(({ toolUse }) => objectsIn(toolUse))
      .map(({ toolUseId = "" }, index) => ({ toolResult: { toolUseId, content: [{ text: outcomes[index] ?? "" }] } }));
    request.messages = [
      ...objectsIn(request.messages),
      { role: "assistant", content },
      { role: "user", content: results },
    ];
  },
  say(text, streamed) {
    const events = textEvents(text);
    return streamed ? Buffer.concat(events.map(namedEvents.encode)) : stringifyJson({ ...collect(events), ...NO_COST });
  },
  addText(answer, text) {
    const message = messageOf(answer);
    message.content = insertedBefore(message.content, (block) => "toolUse" in block, { text });
  },
  editWhole(answer, edit) {
    const message = messageOf(answer);
    message.content = objectsIn(message.content).filter((block) => !isDropped(block, edit));
  },
  /** Clients keep blocks in a list by their index, which must have no holes. A text block has no start event. */
  joiner() {
    /** A block that is dropped has no new index. */
    const indexes = new Map<unknown, number | undefined>();
    let [started, blocks] = [false, 0];
    return (event, edit) => {
      if (event.messageStart) {
        indexes.clear();
        if (started) return undefined;
        started = true;
      }
      if (event.messageStop || event.metadata) return edit.goesOn ? undefined : event;
      const type = BLOCK_EVENTS.find((name) => name in event);
      if (!type) return event;
      const payload = objectAt(event[type]);
      const { contentBlockIndex: given, start, delta } = payload;
      if (start || !indexes.has(given))
        indexes.set(given, isDropped(objectAt(start ?? delta), edit) ? undefined : blocks++);
      const contentBlockIndex = indexes.get(given);
      return contentBlockIndex === undefined ? undefined : { ...event, [type]: { ...payload, contentBlockIndex } };
    };
  },
};
