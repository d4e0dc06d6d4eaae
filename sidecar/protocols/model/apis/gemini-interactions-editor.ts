import { type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { sseText } from "../../sse.ts";
import { objectAt, objectsIn, readStreamedArguments, textAt } from "./dialect.ts";
import type { Edit, Editor } from "./editor.ts";

const CONTENT_TYPE = /^(text|image|audio|video|document)$/;

const userSays = (text: string): JsonObject => ({ type: "user_input", content: [{ type: "text", text }] });

/** The input may be a text, pieces of content, or the steps of a conversation. */
export function inputSteps({ input }: JsonObject): JsonObject[] {
  if (typeof input === "string") return [userSays(input)];
  const items = objectsIn(input);
  return items.some(({ type }) => CONTENT_TYPE.test(textAt(type))) ? [{ type: "user_input", content: items }] : items;
}

const failure = ({ id = "", name = "" }: JsonObject, result: string): JsonObject => ({
  type: "function_result",
  call_id: id,
  name,
  result,
  is_error: true,
});

const keptSteps = (steps: Json | undefined, { removed }: Edit): JsonObject[] =>
  objectsIn(steps).filter((step) => !removed.has(step));

function collect(events: JsonObject[]): JsonObject {
  const answer: JsonObject = {};
  const started = new Map<unknown, { step: JsonObject; deltas: JsonObject[] }>();
  for (const { index, step, delta, interaction } of events) {
    Object.assign(answer, interaction);
    if (step) started.set(index, { step: objectAt(step), deltas: [] });
    started.get(index)?.deltas.push(...objectsIn(delta));
  }
  const steps = [...started.values()].map(({ step, deltas }) => {
    const [json, signature, text] = ["arguments", "signature", "text"].map((field) =>
      deltas.map((delta) => textAt(delta[field])).join(""),
    );
    return {
      ...step,
      ...(json && { arguments: readStreamedArguments(json) }),
      ...(signature && { signature }),
      ...(text && { content: [...objectsIn(step.content), { type: "text", text }] }),
    };
  });
  return { ...answer, steps };
}

export const geminiInteractionsEditor: Editor = {
  addNotice(request, text) {
    request.input = [...inputSteps(request), userSays(text)];
  },
  answerRemoved(request, calls) {
    if (request.previous_interaction_id)
      request.input = [...calls.map(({ item, outcome }) => failure(item, outcome)), ...inputSteps(request)];
  },
  collect,
  isCutShort: ({ status }) => status === "incomplete" || status === "budget_exceeded",
  followUp(request, { id, steps }, outcomes) {
    const results = objectsIn(steps)
      .filter(({ type }) => type === "function_call")
      .map((call, index) => failure(call, outcomes[index] ?? ""));
    const isStored = id && request.store !== false;
    request.input = isStored ? results : [...inputSteps(request), ...objectsIn(steps), ...results];
    if (isStored) request.previous_interaction_id = id;
  },
  say(text, streamed, { id = "" }) {
    const step = { type: "model_output", content: [{ type: "text", text }] };
    if (!streamed) return stringifyJson({ id, status: "completed", steps: [step] });
    const events: JsonObject[] = [
      { event_type: "step.start", index: 0, step: { type: step.type } },
      { event_type: "step.delta", index: 0, delta: { type: "text", text } },
      { event_type: "step.stop", index: 0 },
      { event_type: "interaction.completed", interaction: { id, status: "completed" } },
    ];
    return events.map((event) => sseText({ event: textAt(event.event_type), data: stringifyJson(event) })).join("");
  },
  editWhole(answer, edit) {
    answer.steps = keptSteps(answer.steps, edit);
  },
  joiner() {
    const indexes = new Map<unknown, number>();
    const earlier: JsonObject[] = [];
    let [isFirst, steps] = [true, 0];
    return (event, edit) => {
      const type = textAt(event.event_type);
      if (type === "step.start" && !edit.removed.has(event.step)) indexes.set(event.index, steps++);
      if (type.startsWith("step.")) {
        const index = indexes.get(event.index);
        return index === undefined ? undefined : { ...event, index };
      }
      if (type === "interaction.created") return isFirst ? event : undefined;
      if (type === "interaction.completed") {
        const interaction = objectAt(event.interaction);
        earlier.push(...keptSteps(interaction.steps, edit));
        if (earlier.length > 0 || interaction.steps) interaction.steps = earlier;
        indexes.clear();
        isFirst = false;
      }
      return edit.goesOn ? undefined : event;
    };
  },
};
