import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { objectAt, objectsIn, textAt } from "./dialect.ts";
import { type Edit, type Editor, withText } from "./editor.ts";

/** An event of the sidecar's own, with the fields that clients require. */
export const ownAnswer = (content: string): JsonObject => ({
  model: "cb4a",
  created_at: new Date().toISOString(),
  message: { role: "assistant", content },
  done: false,
});

/** An event has the same form as a whole answer. */
function edited(answer: JsonObject, { removed, goesOn }: Edit): JsonObject {
  const message = objectAt(answer.message);
  const kept = objectsIn(message.tool_calls).filter((call) => !removed.has(call));
  if (kept.length > 0) message.tool_calls = kept;
  else delete message.tool_calls;
  if (goesOn && answer.done) {
    answer.done = false;
    delete answer.done_reason;
  }
  return answer;
}

export const ollamaEditor: Editor = {
  addNotice({ messages }, text) {
    const last = objectsIn(messages).findLast(({ role }) => role === "user" || role === "tool") ?? {};
    last.content = withText(last.content, text);
  },
  collect(events) {
    const pieces = events.map(({ message }) => objectAt(message));
    const joined = (field: string): string => pieces.map((piece) => textAt(piece[field])).join("");
    const tool_calls = pieces.flatMap((piece) => objectsIn(piece.tool_calls));
    return {
      message: { role: "assistant", content: joined("content"), thinking: joined("thinking"), tool_calls },
      done_reason: events.findLast(({ done }) => done)?.done_reason ?? null,
    };
  },
  isCutShort: ({ done_reason }) => done_reason === "length",
  followUp(request, answer, outcomes) {
    const message = objectAt(answer.message);
    const results = objectsIn(message.tool_calls).map((call, index) => ({
      role: "tool",
      tool_name: textAt(objectAt(call.function).name),
      ...(call.id && { tool_call_id: call.id }),
      content: outcomes[index] ?? "",
    }));
    request.messages = [...objectsIn(request.messages), message, ...results];
  },
  say: (text) => `${stringifyJson({ ...ownAnswer(text), done: true, done_reason: "stop" })}\n`,
  addText(answer, text) {
    const message = objectAt(answer.message);
    message.content = withText(message.content, text);
  },
  editWhole: edited,
  joiner: () => edited,
};
