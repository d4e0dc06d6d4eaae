import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { objectAt, objectsIn, textAt } from "./dialect.ts";
import { type Edit, type Editor, withText } from "./editor.ts";
import { sseStream } from "./framing.ts";

/** Joins a fragment's texts to those before it. Some servers repeat an id or a name in every fragment. */
function merge(whole: JsonObject, fragment: JsonObject): JsonObject {
  for (const [field, value] of Object.entries(fragment)) {
    if (value === null || field === "index" || field === "tool_calls") continue;
    if (typeof value !== "string")
      whole[field] = Array.isArray(value) ? value : merge(objectAt(whole[field]), objectAt(value));
    else whole[field] = /^(role|id|type|name)$/.test(field) ? whole[field] || value : textAt(whole[field]) + value;
  }
  return whole;
}

function collect(events: JsonObject[]): JsonObject {
  const choices = objectsIn(...events.map((event) => event.choices)).filter(({ index = 0 }) => index === 0);
  const message: JsonObject = { role: "assistant" };
  const calls: JsonObject[] = [];
  const latest = new Map<unknown, JsonObject>();
  for (const delta of choices.map((choice) => objectAt(choice.delta))) {
    merge(message, delta);
    for (const fragment of objectsIn(delta.tool_calls)) {
      const known = latest.get(fragment.index);
      const call = known && (!fragment.id || fragment.id === known.id) ? known : {};
      if (call !== known) calls.push(call);
      latest.set(fragment.index, merge(call, fragment));
    }
  }
  const finish_reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? null;
  return { choices: [{ message: calls.length > 0 ? { ...message, tool_calls: calls } : message, finish_reason }] };
}

/** Takes the removed calls out of a message or a delta, and gives those that are left. */
function keepCalls(message: JsonObject, { removed }: Edit): JsonObject[] {
  const kept = objectsIn(message.tool_calls).filter((call) => !removed.has(call));
  if (kept.length > 0) message.tool_calls = kept;
  else delete message.tool_calls;
  if (removed.has(message.function_call)) delete message.function_call;
  return kept;
}

export const openAiChatEditor: Editor = {
  addNotice({ messages }, text) {
    const last = objectsIn(messages).findLast(({ role }) => /^(user|tool|function)$/.test(textAt(role))) ?? {};
    last.content = withText(last.content, text);
  },
  collect,
  isCutShort: ({ choices }) => objectsIn(choices).some(({ finish_reason }) => finish_reason === "length"),
  followUp(request, { choices }, outcomes) {
    const message = objectAt(objectsIn(choices)[0]?.message);
    const results = [
      ...objectsIn(message.tool_calls).map(({ id = "" }) => ({ role: "tool", tool_call_id: id })),
      ...objectsIn(message.function_call).map(({ name = "" }) => ({ role: "function", name })),
    ].map((result, index) => ({ ...result, content: outcomes[index] ?? "" }));
    request.messages = [...objectsIn(request.messages), message, ...results];
  },
  say(content, streamed) {
    const base = { id: "chatcmpl-cb4a", created: Math.floor(Date.now() / 1000), model: "cb4a" };
    const [choice, message] = [
      { index: 0, finish_reason: "stop" },
      { role: "assistant", content },
    ];
    if (!streamed) return stringifyJson({ ...base, object: "chat.completion", choices: [{ ...choice, message }] });
    return `${sseStream([{ ...base, object: "chat.completion.chunk", choices: [{ ...choice, delta: message }] }])}data: [DONE]\n\n`;
  },
  addText({ choices }, text) {
    const message = objectAt(objectsIn(choices)[0]?.message);
    message.content = withText(message.content, text);
  },
  editWhole({ choices }, edit) {
    for (const { message } of objectsIn(choices)) keepCalls(objectAt(message), edit);
  },
  /** Clients keep calls in a list by their index, which must have no holes. */
  joiner() {
    const indexes = new Map<unknown, Map<unknown, number>>();
    let id: JsonObject["id"] | undefined;
    return (event, edit) => {
      id ||= event.id;
      const choices = objectsIn(event.choices);
      for (const choice of choices) {
        const known = indexes.get(choice.index) ?? new Map<unknown, number>();
        indexes.set(choice.index, known);
        keepCalls(objectAt(choice.message), edit);
        for (const call of keepCalls(objectAt(choice.delta), edit).filter((one) => "index" in one)) {
          if (!known.has(call.index)) known.set(call.index, known.size);
          call.index = known.get(call.index) as number;
        }
        if (edit.goesOn) choice.finish_reason = null;
      }
      return edit.goesOn && choices.length === 0 ? undefined : { ...event, ...(id && { id }) };
    };
  },
};
