import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import {
  type Assembler,
  type CallSlot,
  type Dialect,
  lateFragment,
  objectAt,
  objectsIn,
  textAt,
  toolDefinition,
} from "./dialect.ts";
import { serverSentEvents } from "./framing.ts";
import { geminiInteractionsEditor, inputSteps } from "./gemini-interactions-editor.ts";

function callSlot(step: JsonObject, deltas: JsonObject[] = []): CallSlot {
  const streamed = deltas.map((delta) => textAt(delta.arguments)).join("");
  // The SDK hands over the events as they are, so an agent could take either.
  if (streamed && Object.keys(objectAt(step.arguments)).length > 0)
    throw new Error("a tool call has its arguments twice");
  return {
    id: textAt(step.id),
    name: textAt(step.name),
    arguments: streamed || objectAt(step.arguments),
    parts: [step],
    write({ name, arguments: args }) {
      Object.assign(step, { name, arguments: deltas.length > 0 ? {} : args });
      for (const [index, delta] of deltas.entries()) delta.arguments = index === 0 ? stringifyJson(args) : "";
    },
  };
}

const calls = ({ steps, input }: JsonObject): CallSlot[] =>
  objectsIn(steps, input).flatMap((step) => (step.type === "function_call" ? callSlot(step) : []));

function assembler(): Assembler {
  const open = new Map<unknown, { step: JsonObject; deltas: JsonObject[] }>();
  return {
    get open() {
      return open.size > 0;
    },
    unfinished: () => [...open.values()].map(({ step }) => step),
    add({ event_type: type, index, step, delta, interaction }) {
      const call = open.get(index);
      if (type === "step.start" && call) lateFragment();
      if (objectAt(step).type === "function_call") open.set(index, { step: objectAt(step), deltas: [] });
      if (objectAt(delta).type === "arguments_delta") (call ?? lateFragment()).deltas.push(objectAt(delta));
      if (type !== "step.stop" || !call) return calls(objectAt(interaction));
      open.delete(index);
      return [callSlot(call.step, call.deltas)];
    },
  };
}

export const geminiInteractions: Dialect = {
  protocol: "Gemini",
  path: /\/interactions$/,
  storedAnswer: /\/(v1beta1?|locations\/[^/]+)\/interactions\/[\w-]+$/,
  isRequest: (body) => "model" in body || "agent" in body,
  framing: () => serverSentEvents(() => "\n"),
  streams: ({ stream }, { searchParams }) => stream === true || searchParams.get("stream") === "true",
  storedHistory: {
    continued: ({ previous_interaction_id }) => textAt(previous_interaction_id) || undefined,
    id: (answer) => textAt(objectAt(answer.interaction ?? answer).id) || undefined,
  },
  offered: ({ tools }) =>
    objectsIn(tools).flatMap((tool) => (tool.type === "function" ? toolDefinition(tool, tool.parameters) : [])),
  hosted: ({ tools, agent }) => [
    ...objectsIn(tools).flatMap(({ type, url }) =>
      type === "function" || type === "computer_use" ? [] : { type: textAt(type), url: textAt(url) },
    ),
    ...(agent ? [{ type: textAt(agent).startsWith("deep-research") ? "web_search" : "agent", id: textAt(agent) }] : []),
  ],
  userMessages: (request) =>
    inputSteps(request)
      .filter(({ type }) => type === "user_input")
      .map(({ content }) =>
        objectsIn(content)
          .map(({ text }) => textAt(text))
          .join("\n"),
      ),
  calls,
  results: ({ input }) =>
    objectsIn(input)
      .filter(({ type }) => type === "function_result")
      .map((step) => ({
        id: textAt(step.call_id),
        value: step.result ?? "",
        fail: (result) => void Object.assign(step, { result, is_error: true }),
      })),
  assembler,
  editor: geminiInteractionsEditor,
};
