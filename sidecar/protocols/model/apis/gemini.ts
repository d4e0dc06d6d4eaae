import type { JsonObject } from "#core/contract/json.ts";
import { type CallSlot, type Dialect, objectAt, objectsIn, textAt, toolDefinition, userTexts } from "./dialect.ts";
import { serverSentEvents } from "./framing.ts";
import { geminiEditor } from "./gemini-editor.ts";

/** The API takes each field in camel case and in snake case. */
const either = (object: JsonObject, camel: string) =>
  object[camel] ?? object[camel.replace(/[A-Z]/g, "_$&").toLowerCase()];

const partsWith = ({ contents, candidates }: JsonObject, field: string): JsonObject[] =>
  objectsIn(contents, ...objectsIn(candidates).map(({ content }) => content))
    .flatMap(({ parts }) => objectsIn(parts))
    .flatMap((part) => objectsIn(either(part, field)));

/** The part keeps its `thoughtSignature`, since only the call inside it is written. */
function calls(message: JsonObject): CallSlot[] {
  return partsWith(message, "functionCall").map((call) => {
    if (call.partialArgs || call.willContinue)
      throw new Error("arguments that stream in parts cannot be judged: turn off streamFunctionCallArguments");
    return {
      id: textAt(call.id ?? call.name),
      name: textAt(call.name),
      arguments: objectAt(call.args),
      parts: [call],
      write: ({ name, arguments: args }) => void Object.assign(call, { name, args }),
    };
  });
}

export const gemini: Dialect = {
  protocol: "Gemini",
  path: /:(stream)?generateContent$/i,
  asides: /:countTokens$/i,
  isRequest: (body) => "contents" in body,
  // The Python SDK takes a comment for the start of an error.
  framing: () => serverSentEvents(() => "\n"),
  streams: (_request, { searchParams }) => searchParams.get("alt") === "sse",
  offered: ({ tools }) =>
    // `parameters` is not JSON Schema: its types are in capitals.
    objectsIn(...objectsIn(tools).map((tool) => either(tool, "functionDeclarations"))).map((tool) =>
      toolDefinition(tool, either(tool, "parametersJsonSchema")),
    ),
  hosted: ({ tools }) =>
    objectsIn(tools)
      .flatMap((tool) => Object.keys(tool).filter((key) => tool[key] !== null))
      .map((key) => ({ type: key.replace(/[A-Z]/g, "_$&").toLowerCase() }))
      .filter(({ type }) => type !== "function_declarations" && type !== "computer_use"),
  userMessages: ({ contents }) => userTexts(contents, "parts"),
  calls,
  results: (request) =>
    partsWith(request, "functionResponse").map((result) => ({
      id: textAt(result.id ?? result.name),
      value: result.response ?? "",
      fail: (error, name) => void Object.assign(result, { response: { error }, name: name ?? result.name }),
    })),
  assembler: () => ({ open: false, add: calls, unfinished: () => [] }),
  editor: geminiEditor,
};
