import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { ToolDefinition } from "#core/contract/proposal.ts";
import type { EndpointProtocol, RequestHead } from "#core/effect/http/endpoint.ts";
import type { Editor } from "./editor.ts";
import type { Framing } from "./framing.ts";

export interface ToolCall {
  name: string;
  /** As JSON text, where the API sends them so. */
  arguments: JsonObject | string;
}

/** A tool call where it stands in a parsed message, or in the events of a stream. */
export interface CallSlot extends ToolCall {
  /** Pairs it with its result. Some APIs have no ids, and some servers repeat them. */
  id: string;
  /** The objects that make it up, by which an `Editor` knows what to remove. */
  parts: JsonObject[];
  /** Puts another call in its place. */
  write(call: { name: string; arguments: JsonObject }): void;
}

/** A tool's result where it stands in a request. */
export interface ResultSlot {
  id: string;
  value: Json;
  /** Makes it a failure with this text, and the result of the tool `name`, if one is given. */
  fail(text: string, name?: string): void;
}

/** Takes the events of one stream in order. */
export interface Assembler {
  /** True while a tool call is incomplete, and so events must be held. */
  readonly open: boolean;
  /** Gives the calls that this event completes. */
  add(event: JsonObject): CallSlot[];
  /** For an API whose streams may end, in good order, with calls open: completes those. */
  end?(): CallSlot[];
  /** The `parts` of the calls that are still open. */
  unfinished(): JsonObject[];
}

/** A tool that the provider runs. */
export interface HostedTool {
  type: string;
  /** Of an MCP server. */
  url?: string;
  /** Of a prompt or an agent that the provider keeps, with whatever tools it has there. */
  id?: string;
}

/** One model API. */
export interface Dialect {
  protocol: EndpointProtocol;
  /** The paths that it is served at. */
  path: RegExp;
  /** Where an earlier answer can be fetched again. */
  storedAnswer?: RegExp;
  /** Where a conversation is sent with no answer asked for. */
  asides?: RegExp;
  /** Other APIs have paths such as `/messages` too. */
  isRequest(body: JsonObject, url: URL): boolean;
  /** True where the server reads a body as JSON whatever its type, so that clients leave the type out. */
  takesAnyContentType?: true;
  /** How the client will read the answer if it is a stream. */
  framing(head: RequestHead): Framing;
  /** Whether it will read the answer as a stream, whatever type that is given. */
  streams(request: JsonObject, url: URL): boolean;
  /** The tools that the agent offers, and runs itself. */
  offered(request: JsonObject): (ToolDefinition & { name: string })[];
  hosted(request: JsonObject): HostedTool[];
  /** True where an answer's calls cannot be taken out, because the provider would go on expecting their results. */
  keepsCalls?(request: JsonObject): boolean;
  /** The text of each of the user's messages. */
  userMessages(request: JsonObject): string[];
  /** Where the provider keeps the history: the id that a request continues, and the id in an answer or its event. */
  storedHistory?: { continued(request: JsonObject): string | undefined; id(answer: JsonObject): string | undefined };
  /** The calls in a whole response, or in a request's history. */
  calls(message: JsonObject): CallSlot[];
  results(request: JsonObject): ResultSlot[];
  assembler(): Assembler;
  /** Without one, a stopped call is answered by a stand-in, and no later turn is told of its decision. */
  editor?: Editor;
}

export const objectsIn = (...values: (Json | undefined)[]): JsonObject[] => values.flat().filter(isJsonObject);
export const objectAt = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
export const textAt = (value: Json | undefined): string => (typeof value === "string" ? value : "");

export const toolDefinition = ({ name, description }: JsonObject, schema: Json | undefined) => ({
  name: textAt(name),
  description: textAt(description) || undefined,
  inputSchema: isJsonObject(schema) ? schema : undefined,
});

/** The text of each of the user's messages, given the field that holds a message's content. */
export function userTexts(messages: Json | undefined, field: string): string[] {
  const contents = objectsIn(messages).flatMap((message) =>
    (message.role ?? "user") === "user" ? [message[field]] : [],
  );
  return contents.map(
    (content) =>
      textAt(content) ||
      objectsIn(content)
        .map(({ text }) => textAt(text))
        .join("\n"),
  );
}

/** For a call that goes back to the model. Arguments that were cut short or malformed become none. */
export function readStreamedArguments(json: string): JsonObject {
  try {
    return objectAt(parseJson(json));
  } catch {
    return {};
  }
}

/** A fragment for a call that has been judged would change it after the fact. */
export function lateFragment(): never {
  throw new Error("the stream continued a tool call that was complete");
}
