import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { ToolDefinition } from "#core/contract/proposal.ts";
import type { EndpointProtocol } from "#core/effect/http/endpoint.ts";

export interface ToolCall {
  name: string;
  /** As JSON text, where the API sends them so. */
  arguments: JsonObject | string;
}

/** A tool call where it stands in a parsed message, or in the events of a stream. */
export interface CallSlot extends ToolCall {
  /** Pairs it with its result. Some APIs have no ids, and some servers repeat them. */
  id: string;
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
}

/** One model API. */
export interface Dialect {
  protocol: EndpointProtocol;
  /** The paths that it is served at. */
  path: RegExp;
  /** The fields of which a request has at least one. */
  history: string[];
  /** The tools that the agent offers, and runs itself. */
  offered(request: JsonObject): (ToolDefinition & { name: string })[];
  /** The tools that the provider runs, as their `type`, and the URL of an MCP server. */
  hosted(request: JsonObject): { type: string; url?: string }[];
  /** What the user last said. */
  goal(request: JsonObject): string | undefined;
  /** The calls in a whole response, or in a request's history. */
  calls(message: JsonObject): CallSlot[];
  results(request: JsonObject): ResultSlot[];
  assembler(): Assembler;
}

export const objectsIn = (...values: (Json | undefined)[]): JsonObject[] => values.flat().filter(isJsonObject);
export const objectAt = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
export const textAt = (value: Json | undefined): string => (typeof value === "string" ? value : "");

export const toolDefinition = ({ name, description }: JsonObject, schema: Json | undefined) => ({
  name: textAt(name),
  description: textAt(description) || undefined,
  inputSchema: isJsonObject(schema) ? schema : undefined,
});

/** The text of the last message of the user's that has any, given the field that holds a message's content. */
export function lastUserText(messages: Json | undefined, field: string): string | undefined {
  const contentText = (content: Json | undefined) =>
    textAt(content) ||
    objectsIn(content)
      .map(({ text }) => textAt(text))
      .join(" ")
      .trim();
  const last = objectsIn(messages).findLast((message) => message.role === "user" && contentText(message[field]));
  return last && contentText(last[field]);
}

/** A fragment for a call that has been judged would change it after the fact. */
export function lateFragment(): never {
  throw new Error("the stream continued a tool call that was complete");
}
