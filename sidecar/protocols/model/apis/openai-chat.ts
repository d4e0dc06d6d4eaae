import { isJsonObject, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import {
  type Assembler,
  type CallSlot,
  type Dialect,
  lateFragment,
  objectAt,
  objectsIn,
  textAt,
  toolDefinition,
  userTexts,
} from "./dialect.ts";
import { SSE_COMMENT, serverSentEvents } from "./framing.ts";
import { openAiChatEditor } from "./openai-chat-editor.ts";

/** How OpenAI, xAI and Groq turn on their own search, with no entry in `tools`. */
const SEARCH_SWITCHES = ["web_search_options", "search_parameters", "search_settings"];

/** The deprecated `function_call` has no list around it. */
const callFragments = ({ tool_calls, function_call }: JsonObject): JsonObject[] => [
  ...objectsIn(tool_calls),
  ...objectsIn(function_call).map((body) => ({ index: -1, function: body })),
];

/** A whole call is a call of one fragment. */
function callSlot(fragments: JsonObject[]): CallSlot {
  const isCustom = fragments.some(({ custom }) => isJsonObject(custom));
  const bodies = fragments.flatMap((fragment) => objectsIn(fragment.function, fragment.custom));
  const names = [...new Set(bodies.map(({ name }) => textAt(name)).filter(Boolean))];
  // Some clients join a name's fragments, and others keep the last.
  if (names.length > 1) throw new Error("a tool call changed its name");
  const [name = ""] = names;
  const text = bodies
    .map((body) =>
      isJsonObject(body.arguments) ? stringifyJson(body.arguments) : textAt(body.arguments ?? body.input),
    )
    .join("");
  return {
    id: fragments.map(({ id }) => textAt(id)).find(Boolean) ?? name,
    name,
    arguments: isCustom ? { input: text } : text,
    parts: [...fragments, ...bodies],
    write(call) {
      const field = isCustom ? "input" : "arguments";
      const whole = (isCustom && textAt(call.arguments.input)) || stringifyJson(call.arguments);
      for (const [index, body] of bodies.entries())
        Object.assign(body, index === 0 ? { name: call.name, [field]: whole } : { name: undefined, [field]: "" });
    },
  };
}

function assembler(): Assembler {
  /** Fragments by choice, and then by call. */
  const choices = new Map<unknown, Map<string, JsonObject[]>>();
  const finished = new Set<string>();
  /** Some servers give every call the index 0, so a new id begins a new call. */
  const latestIds = new Map<string, string>();
  const openCalls = (): CallSlot[] => [...choices.values()].flatMap((calls) => [...calls.values()].map(callSlot));
  return {
    get open() {
      return choices.size > 0;
    },
    unfinished: () => openCalls().flatMap(({ parts }) => parts),
    // Some servers never send a `finish_reason`.
    end() {
      const calls = openCalls();
      choices.clear();
      return calls;
    },
    add: (event) =>
      objectsIn(event.choices).flatMap(({ index = 0, delta, message, finish_reason }) => {
        for (const fragment of callFragments(objectAt(delta))) {
          const calls = choices.get(index) ?? new Map<string, JsonObject[]>();
          const place = `${index} ${fragment.index}`;
          if (textAt(fragment.id) && (objectAt(fragment.function ?? fragment.custom).name || !latestIds.has(place)))
            latestIds.set(place, textAt(fragment.id));
          const key = `${place} ${latestIds.get(place)}`;
          if (finished.has(key)) lateFragment();
          if (!calls.get(key)?.push(fragment)) choices.set(index, calls.set(key, [fragment]));
        }
        const complete = finish_reason ? [...(choices.get(index) ?? [])] : [];
        for (const [key] of complete) finished.add(key);
        if (finish_reason) choices.delete(index);
        return [
          ...complete.map(([, fragments]) => fragments),
          ...callFragments(objectAt(message)).map((call) => [call]),
        ].map(callSlot);
      }),
  };
}

export const openAiChat: Dialect = {
  protocol: "OpenAI",
  path: /\/chat\/completions$/,
  isRequest: (body) => "messages" in body,
  framing: () => serverSentEvents(() => SSE_COMMENT),
  streams: ({ stream }) => stream === true,
  offered: ({ tools, functions }) =>
    [...objectsIn(tools).flatMap((tool) => objectsIn(tool.function, tool.custom)), ...objectsIn(functions)].map(
      (tool) => toolDefinition(tool, tool.parameters),
    ),
  hosted: ({ tools, plugins, data_sources, ...rest }) => [
    ...objectsIn(tools).flatMap(({ type = "function", server_url }) =>
      type === "function" || type === "custom" ? [] : { type: textAt(type), url: textAt(server_url) },
    ),
    ...(SEARCH_SWITCHES.some((field) => rest[field]) ? [{ type: "web_search" }] : []),
    ...objectsIn(data_sources).map(() => ({ type: "retrieval" })),
    ...objectsIn(plugins).flatMap(({ id }) => (id === "web" ? { type: "web_search" } : [])),
  ],
  userMessages: ({ messages }) => userTexts(messages, "content"),
  calls: ({ choices, messages }) =>
    objectsIn(messages, ...objectsIn(choices).map(({ message }) => message))
      .flatMap(callFragments)
      .map((call) => callSlot([call])),
  results: ({ messages }) =>
    objectsIn(messages)
      .filter(({ role }) => role === "tool" || role === "function")
      .map((message) => ({
        id: textAt(message.tool_call_id ?? message.name),
        value: message.content ?? "",
        fail: (content) => void Object.assign(message, { content }),
      })),
  assembler,
  editor: openAiChatEditor,
};
