import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import {
  type Assembler,
  type CallSlot,
  type Dialect,
  lateFragment,
  objectAt,
  objectsIn,
  type ToolCall,
  textAt,
  toolDefinition,
  userTexts,
} from "./dialect.ts";
import { SSE_COMMENT, serverSentEvents, sseStream } from "./framing.ts";
import { failedOutput, openAiResponsesEditor } from "./openai-responses-editor.ts";

type Written = Parameters<CallSlot["write"]>[0];

/** A kind of output item that the agent runs. `fields` gives what the item needs in order to carry a call. */
interface Kind {
  read(item: JsonObject): ToolCall;
  fields(call: Written, item: JsonObject): JsonObject;
}

/** A call that is not of the item's own form goes in as `otherwise`, which does nothing. */
const builtIn = (name: string, field: string, otherwise: JsonObject): Kind => ({
  read: (item) => ({ name, arguments: objectAt(item[field] ?? { actions: item.actions ?? [] }) }),
  fields: (call) => ({
    [field]: call.name === name ? call.arguments : otherwise,
    ...(name === "computer" && { actions: null }),
  }),
});

/** Codex groups an MCP server's tools in a namespace, where other agents put the server in each tool's name. */
function fullName({ namespace, name }: JsonObject): string {
  const server = /^(mcp__.+?)(__)?$/.exec(textAt(namespace))?.[1];
  return server ? `${server}__${textAt(name)}` : textAt(name);
}

/** Another tool is not in the same namespace. */
const naming = (name: string, item: JsonObject): JsonObject =>
  name === fullName(item) ? {} : { name, ...("namespace" in item && { namespace: null }) };

const KINDS: Record<string, Kind> = {
  function_call: {
    read: (item) => ({ name: fullName(item), arguments: textAt(item.arguments) }),
    fields: ({ name, arguments: args }, item) => ({ ...naming(name, item), arguments: stringifyJson(args) }),
  },
  custom_tool_call: {
    read: (item) => ({ name: fullName(item), arguments: { input: textAt(item.input) } }),
    fields: ({ name, arguments: args }, item) => ({
      ...naming(name, item),
      input: textAt(args.input) || stringifyJson(args),
    }),
  },
  shell_call: builtIn("shell", "action", { commands: ["false"] }),
  local_shell_call: builtIn("local_shell", "action", { type: "exec", command: ["false"], env: {} }),
  apply_patch_call: builtIn("apply_patch", "operation", {
    type: "update_file",
    path: "/dev/null/stopped-by-cb4a",
    diff: "",
  }),
  computer_call: builtIn("computer", "action", { type: "wait" }),
};
const LOCAL_TYPES = ["function", "custom", "local_shell", "apply_patch", "computer", "computer_use_preview"];
const FRAGMENT = /^response\.(function_call_arguments|custom_tool_call_input)\./;

const runsInPod = ({ environment }: JsonObject): boolean => (objectAt(environment).type ?? "local") === "local";

/** A command for the provider's container has run by the time that it is seen. */
const itemKind = (item: JsonObject): Kind | undefined =>
  Object.hasOwn(KINDS, textAt(item.type)) && (item.type !== "shell_call" || runsInPod(item))
    ? KINDS[textAt(item.type)]
    : undefined;

/** `before` are the events that announced the item and streamed its arguments. */
function callSlot(item: JsonObject, kind: Kind, before: JsonObject[] = []): CallSlot {
  const deltas = before.filter((event) => "delta" in event);
  const streamed = deltas.map(({ delta }) => textAt(delta)).join("");
  if (streamed !== "" && streamed !== (item.arguments ?? item.input))
    throw new Error("a tool call's fragments differ from the whole");
  return {
    id: textAt(item.call_id),
    ...kind.read(item),
    parts: [item, ...before],
    write(call) {
      const fields = kind.fields(call, item);
      const { arguments: args, input, ...rest } = fields;
      Object.assign(item, fields);
      for (const event of before) {
        if (event.item) Object.assign(objectAt(event.item), rest);
        else if ("delta" in event) event.delta = event === deltas[0] ? (args ?? input ?? "") : "";
        else Object.assign(event, fields);
      }
    },
  };
}

const calls = ({ output, input, items }: JsonObject): CallSlot[] =>
  objectsIn(output, input, items).flatMap((item) => {
    const kind = itemKind(item);
    return kind ? callSlot(item, kind) : [];
  });

function assembler(): Assembler {
  const open = new Map<unknown, JsonObject[]>();
  return {
    get open() {
      return open.size > 0;
    },
    unfinished: () => [...open.values()].flat(),
    add(event) {
      const [type, item, before] = [textAt(event.type), objectAt(event.item), open.get(event.output_index)];
      const kind = itemKind(item);
      if (kind && type === "response.output_item.done") {
        open.delete(event.output_index);
        return [callSlot(item, kind, before)];
      }
      if (kind) open.set(event.output_index, [...(before ?? []), event]);
      else if (FRAGMENT.test(type)) (before ?? lateFragment()).push(event);
      // The last event repeats the whole output.
      return calls(objectAt(event.response));
    },
  };
}

const isLocal = (tool: JsonObject): boolean =>
  tool.type === "shell" ? runsInPod(tool) : LOCAL_TYPES.includes(textAt(tool.type));

/** Tools also come as input items: `additional_tools`, and what a tool search found. */
function declaredTools({ tools, input }: JsonObject): JsonObject[] {
  const items = objectsIn(input).filter(({ type }) => type === "additional_tools" || type === "tool_search_output");
  return objectsIn(tools, ...items.map((item) => item.tools)).flatMap((tool): JsonObject[] =>
    tool.type === "namespace" ? objectsIn(tool.tools).map((one) => ({ ...one, namespace: tool.name ?? null })) : [tool],
  );
}

export const openAiResponses: Dialect = {
  protocol: "OpenAI",
  path: /\/responses$/,
  storedAnswer: /\/responses\/resp_[\w-]+$/,
  asides: /\/responses\/(compact|input_tokens)$|\/conversations(\/conv_[\w-]+\/items)?$/,
  isRequest: (body) =>
    "prompt" in body ||
    ("model" in body && ["input", "previous_response_id", "conversation"].some((field) => field in body)),
  // Only an event resets Codex's idle timer, and the SDKs throw on one that comes before the answer's first.
  framing: ({ headers }) =>
    serverSentEvents((started) =>
      started || /codex/i.test(`${headers.originator} ${headers["user-agent"]}`)
        ? sseStream([{ type: "keepalive" }])
        : SSE_COMMENT,
    ),
  streams: ({ stream }, { searchParams }) => stream === true || searchParams.get("stream") === "true",
  storedHistory: {
    continued: ({ previous_response_id, conversation }) =>
      textAt(previous_response_id) || textAt(objectAt(conversation).id ?? conversation) || undefined,
    id: (answer) => textAt(objectAt(answer.response ?? answer).id) || undefined,
  },
  offered: (request) =>
    declaredTools(request).map((tool) => ({ ...toolDefinition(tool, tool.parameters), name: fullName(tool) })),
  hosted: (request) => [
    ...declaredTools(request).flatMap((tool) =>
      isLocal(tool) ? [] : { type: textAt(tool.type), url: textAt(tool.server_url), id: textAt(tool.connector_id) },
    ),
    ...objectsIn(request.prompt).map(({ id }) => ({ type: "stored_prompt", id: textAt(id) })),
  ],
  userMessages: ({ input }) => (typeof input === "string" ? [input] : userTexts(input, "content")),
  calls,
  results: ({ input, items }) =>
    objectsIn(input, items)
      .filter(({ type }) => textAt(type).endsWith("_call_output"))
      .map((item) => ({
        id: textAt(item.call_id ?? item.id),
        value: item.output ?? "",
        fail: (text) => void Object.assign(item, item.type !== "computer_call_output" && failedOutput(item.type, text)),
      })),
  assembler,
  editor: openAiResponsesEditor,
};
