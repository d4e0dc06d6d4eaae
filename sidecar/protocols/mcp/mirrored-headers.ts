import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json } from "#core/contract/json.ts";
import type { Message } from "./messages.ts";

/** Revision 2026-07-28 copies parts of the body into headers. A gateway may route by those, so they must agree. */

const PARAM_PREFIX = "mcp-param-";

function agrees(header: string, value: Json | undefined): boolean {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(header)?.[1];
  return (encoded === undefined ? header : Buffer.from(encoded, "base64").toString()) === String(value);
}

function expectAgreement(headers: Record<string, string>, name: string, value: Json | undefined, place: string): void {
  const header = headers[name];
  if (header !== undefined && !agrees(header, value)) {
    throw new InvalidInput(`the header ${name} disagrees with ${place} in the body`);
  }
}

export function checkMirrors(headers: Record<string, string>, { method, params }: Message): void {
  expectAgreement(headers, "mcp-method", method, "method");
  expectAgreement(headers, "mcp-name", params?.name ?? params?.uri ?? params?.taskId, "params.name");
}

/** Checks the headers that mirror arguments, and gives those that mirror none, for the digest to bind. */
export function unmirroredParams(headers: Record<string, string>, schema: Json | undefined, args: Json) {
  const names = Object.keys(headers).filter((name) => name.startsWith(PARAM_PREFIX));
  if (names.length === 0) return [];
  const rest = new Map(names.map((name) => [name, headers[name] as string]));
  const visit = (node: Json | undefined, value: Json | undefined, place: string): void => {
    if (rest.size === 0 || !isJsonObject(node)) return;
    if (typeof node["x-mcp-header"] === "string") {
      const name = PARAM_PREFIX + node["x-mcp-header"].toLowerCase();
      expectAgreement(headers, name, value, place);
      rest.delete(name);
    }
    for (const [key, property] of Object.entries(isJsonObject(node.properties) ? node.properties : {})) {
      visit(property, isJsonObject(value) ? value[key] : undefined, `${place}.${key}`);
    }
  };
  visit(schema, args, "params.arguments");
  return [...rest];
}
