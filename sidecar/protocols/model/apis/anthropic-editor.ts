import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { objectAt, objectsIn, readStreamedArguments, textAt } from "./dialect.ts";
import { type Edit, type Editor, insertedBefore, withText } from "./editor.ts";
import { sseStream } from "./framing.ts";

const isDropped = (block: JsonObject, { removed, unsigned }: Edit): boolean =>
  removed.has(block) || (unsigned && /^(redacted_)?thinking$/.test(textAt(block.type)));

function collect(events: JsonObject[]): JsonObject {
  const answer: JsonObject = {};
  const blocks = new Map<unknown, JsonObject>();
  for (const { type, index, content_block, delta } of events) {
    if (type === "content_block_start") blocks.set(index, { ...objectAt(content_block) });
    if (type === "message_delta") Object.assign(answer, delta);
    const block = type === "content_block_delta" ? blocks.get(index) : undefined;
    for (const field of ["text", "thinking", "signature", "partial_json"]) {
      const piece = objectAt(delta)[field];
      if (block && typeof piece === "string") block[field] = textAt(block[field]) + piece;
    }
  }
  const content = [...blocks.values()].map(({ partial_json: json, ...block }) =>
    json ? { ...block, input: readStreamedArguments(textAt(json)) } : block,
  );
  return { ...answer, content };
}

export const anthropicEditor: Editor = {
  addNotice({ messages }, text) {
    const last = objectsIn(messages).findLast(({ role }) => role === "user") ?? {};
    const result = objectsIn(last.content).at(-1);
    const holder = result?.type === "tool_result" ? result : last;
    holder.content = withText(holder.content, text);
  },
  collect,
  isCutShort: ({ stop_reason }) => stop_reason === "max_tokens" || stop_reason === "model_context_window_exceeded",
  followUp(request, answer, outcomes) {
    // The API refuses an empty text block.
    const content = objectsIn(answer.content).filter(({ type, text }) => type !== "text" || textAt(text).trim());
    const results = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id = "" }, index) => ({
        type: "tool_result",
        tool_use_id: id,
        content: outcomes[index] ?? "",
        is_error: true,
      }));
    request.messages = [
      ...objectsIn(request.messages),
      { role: "assistant", content },
      { role: "user", content: results },
    ];
  },
  say(text, streamed) {
    const usage = { input_tokens: 0, output_tokens: 0 };
    const message = { id: "msg_cb4a", type: "message", role: "assistant", model: "cb4a", content: [], usage };
    const ending = { stop_reason: "end_turn", stop_sequence: null };
    if (!streamed) return stringifyJson({ ...message, ...ending, content: [{ type: "text", text }] });
    return sseStream([
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: ending, usage },
      { type: "message_stop" },
    ]);
  },
  addText(answer, text) {
    answer.content = insertedBefore(answer.content, ({ type }) => type === "tool_use", { type: "text", text });
  },
  editWhole(answer, edit) {
    answer.content = objectsIn(answer.content).filter((block) => !isDropped(block, edit));
  },
  /** The SDK appends blocks and finds them by index, so the indexes must have no holes. */
  joiner() {
    const indexes = new Map<unknown, number>();
    let [started, blocks] = [false, 0];
    return (event, edit) => {
      if (event.type === "message_start") {
        indexes.clear();
        if (started) return undefined;
        started = true;
        anthropicEditor.editWhole(objectAt(event.message), edit);
      }
      if (event.type === "message_delta" || event.type === "message_stop") return edit.goesOn ? undefined : event;
      if (!("index" in event)) return event;
      if (event.type === "content_block_start" && !isDropped(objectAt(event.content_block), edit))
        indexes.set(event.index, blocks++);
      const index = indexes.get(event.index);
      return index === undefined ? undefined : { ...event, index };
    };
  },
};
