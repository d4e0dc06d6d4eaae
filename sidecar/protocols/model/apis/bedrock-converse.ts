import { type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { namedEvents } from "./aws-event-stream.ts";
import { converseEditor, isAgentCall } from "./bedrock-converse-editor.ts";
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

/** A content block is an object with one field, which is named for its kind. */
const blocksOf = (kind: string, { output, messages }: JsonObject): JsonObject[] =>
  objectsIn(objectAt(output).message, messages)
    .flatMap(({ content }) => objectsIn(content))
    .flatMap((block) => objectsIn(block[kind]));

/** In a stream, the input comes as pieces of JSON text in `deltas`. */
function callSlot(toolUse: JsonObject, deltas: JsonObject[] = []): CallSlot {
  const { toolUseId, name, input = {} } = toolUse;
  return {
    id: textAt(toolUseId),
    name: textAt(name),
    arguments: deltas.map((delta) => textAt(delta.input)).join("") || textAt(input) || objectAt(input),
    parts: [toolUse],
    write(call) {
      toolUse.name = call.name;
      if (deltas.length === 0) toolUse.input = call.arguments;
      for (const [index, delta] of deltas.entries()) delta.input = index === 0 ? stringifyJson(call.arguments) : "";
    },
  };
}

function assembler(): Assembler {
  const open = new Map<unknown, { toolUse: JsonObject; deltas: JsonObject[] }>();
  /** Blocks of the provider's own tools, whose input streams in the same way. */
  const hosted = new Set<unknown>();
  return {
    get open() {
      return open.size > 0;
    },
    unfinished: () => [...open.values()].map(({ toolUse }) => toolUse),
    add({ contentBlockStart, contentBlockDelta, contentBlockStop }) {
      const {
        contentBlockIndex: index,
        start,
        delta,
      } = objectAt(contentBlockStart ?? contentBlockDelta ?? contentBlockStop);
      const call = open.get(index);
      if (contentBlockStart && call) lateFragment();
      for (const toolUse of objectsIn(objectAt(start).toolUse)) {
        if (isAgentCall(toolUse)) open.set(index, { toolUse, deltas: [] });
        else hosted.add(index);
      }
      for (const piece of objectsIn(objectAt(delta).toolUse))
        if (call || !hosted.has(index)) (call ?? lateFragment()).deltas.push(piece);
      if (!contentBlockStop) return [];
      open.delete(index);
      hosted.delete(index);
      return call ? [callSlot(call.toolUse, call.deltas)] : [];
    },
  };
}

const toolsOf = (kind: string, { toolConfig }: JsonObject): JsonObject[] =>
  objectsIn(objectAt(toolConfig).tools).flatMap((tool) => objectsIn(tool[kind]));

/** Amazon's names for the tools that other providers have too. */
const hostedType = (name: string): string => (name === "nova_grounding" ? "web_search" : name.replace(/^nova_/, ""));

export const bedrockConverse: Dialect = {
  protocol: "Bedrock",
  path: /\/model\/.{1,4096}\/converse(-stream)?$/,
  takesAnyContentType: true,
  // A stored prompt needs no messages.
  isRequest: () => true,
  framing: () => namedEvents,
  streams: (_request, { pathname }) => pathname.endsWith("-stream"),
  offered: (request) =>
    toolsOf("toolSpec", request).map((tool) => toolDefinition(tool, objectAt(tool.inputSchema).json)),
  hosted: (request) => toolsOf("systemTool", request).map(({ name }) => ({ type: hostedType(textAt(name)) })),
  userMessages: ({ messages }) => userTexts(messages, "content"),
  calls: (message) =>
    blocksOf("toolUse", message).flatMap((toolUse) => (isAgentCall(toolUse) ? callSlot(toolUse) : [])),
  results: (request) =>
    blocksOf("toolResult", request).map((result) => ({
      id: textAt(result.toolUseId),
      value: result.content ?? "",
      // Only some models take a status.
      fail: (text) => void Object.assign(result, { content: [{ text }] }, "status" in result && { status: "error" }),
    })),
  assembler,
  editor: converseEditor,
};
