import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { anthropicEditor } from "./anthropic-editor.ts";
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
import { serverSentEvents, sseStream } from "./framing.ts";

/** Tools whose schema Anthropic defines and that the agent runs. */
const LOCAL_TYPE = /^(custom$|(bash|text_editor|computer|browser|memory|wait)_)/;

const contentBlocks = ({ content, messages }: JsonObject): JsonObject[] =>
  objectsIn(content, ...objectsIn(messages).map((message) => message.content));

function callSlot(block: JsonObject, deltas: JsonObject[] = []): CallSlot {
  const streamed = deltas.map((delta) => textAt(delta.partial_json)).join("");
  return {
    id: textAt(block.id),
    name: textAt(block.name),
    arguments: streamed || objectAt(block.input),
    parts: [block],
    write({ name, arguments: input }) {
      Object.assign(block, { name, input: deltas.length > 0 ? {} : input });
      for (const [index, delta] of deltas.entries()) delta.partial_json = index === 0 ? stringifyJson(input) : "";
    },
  };
}

const calls = (message: JsonObject): CallSlot[] =>
  contentBlocks(message).flatMap((block) => (block.type === "tool_use" ? callSlot(block) : []));

function assembler(): Assembler {
  const open = new Map<unknown, { block: JsonObject; deltas: JsonObject[] }>();
  /** Blocks of the provider's own tools, whose input streams in the same way. */
  const hosted = new Set<unknown>();
  return {
    get open() {
      return open.size > 0;
    },
    unfinished: () => [...open.values()].map(({ block }) => block),
    add({ type, index, content_block, delta, message }) {
      const [block, call] = [objectAt(content_block), open.get(index)];
      if (type === "content_block_start" && call) lateFragment();
      if (type === "content_block_start" && block.type === "tool_use") open.set(index, { block, deltas: [] });
      else if (type === "content_block_start") hosted.add(index);
      if ("partial_json" in objectAt(delta) && (call || !hosted.has(index)))
        (call ?? lateFragment()).deltas.push(objectAt(delta));
      if (type !== "content_block_stop" || !call) return calls(objectAt(message));
      open.delete(index);
      hosted.delete(index);
      return [callSlot(call.block, call.deltas)];
    },
  };
}

/** A system message can add a tool in the middle of a conversation. */
const declaredTools = (request: JsonObject): JsonObject[] =>
  objectsIn(
    request.tools,
    contentBlocks(request).flatMap(({ type, tool }) =>
      type === "tool_addition" ? objectsIn(objectAt(tool).definition) : [],
    ),
  );

export const anthropic: Dialect = {
  protocol: "Anthropic",
  path: /\/messages$|\/publishers\/anthropic\/.*:(stream)?rawPredict$/i,
  asides: /\/messages\/count_tokens$/,
  isRequest: (body, { pathname }) => "messages" in body && ("model" in body || !pathname.endsWith("/messages")),
  framing: () => serverSentEvents(() => sseStream([{ type: "ping" }])),
  streams: ({ stream }) => stream === true,
  storedHistory: {
    continued: ({ thread }) => textAt(objectAt(thread).previous_message_id) || undefined,
    id: (answer) => textAt(objectAt(answer.message ?? answer).id) || undefined,
  },
  // A client goes on from the id that the stream began with.
  keepsCalls: ({ thread }) => Boolean(thread),
  offered: (request) => declaredTools(request).map((tool) => toolDefinition(tool, tool.input_schema)),
  hosted: (request) => [
    ...declaredTools(request).flatMap(({ type }) =>
      !type || type === "mcp_toolset" || LOCAL_TYPE.test(textAt(type))
        ? []
        : { type: textAt(type).replace(/_\d{8}$/, "") },
    ),
    ...objectsIn(request.mcp_servers).map(({ url }) => ({ type: "mcp", url: textAt(url) })),
  ],
  userMessages: ({ messages }) => userTexts(messages, "content"),
  calls,
  results: (request) =>
    contentBlocks(request)
      .filter(({ type }) => type === "tool_result")
      .map((block) => ({
        id: textAt(block.tool_use_id),
        value: block.content ?? "",
        fail: (content) => void Object.assign(block, { content, is_error: true }),
      })),
  assembler,
  editor: anthropicEditor,
};
