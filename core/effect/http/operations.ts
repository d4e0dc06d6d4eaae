import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, type Json } from "#core/contract/json.ts";
import { remembered } from "#core/contract/memo.ts";
import type { Operation } from "#core/knowledge/operation.ts";
import { type HttpCall, possibleMethods } from "./call.ts";
import { isRedirected, PATH_OVERRIDE_HEADERS } from "./endpoint.ts";
import { percentDecode, stringsAt } from "./fields.ts";
import { API_SERVER, isApiServer } from "./kubernetes-path.ts";

const MAX_OPERATIONS = 200;

/** Each way in which a server may take the request, and each call of a JSON-RPC batch. Throws `InvalidInput`. */
export const routeOperations = remembered((call: HttpCall): Operation[] => {
  const { url, proposal } = call;
  // A pod reaches its own API server by address, and a route knows it by name.
  const system = proposal.tool.server === API_SERVER && !isApiServer(url) ? API_SERVER : proposal.host;
  const [methods, calls, paths, queries] = [possibleMethods(call), rpcMethods(call), pathsOf(call), queriesOf(call)];
  if (methods.length * calls.length * paths.length * queries.length > MAX_OPERATIONS)
    throw new InvalidInput(`the request names over ${MAX_OPERATIONS} different methods: split it up`);
  const heads = methods.flatMap((method) => calls.map((name) => [method, name]));
  return heads.flatMap((head) =>
    paths.flatMap((path) =>
      queries.map((flags): Operation => ({ kind: "route", system, words: [...head, ...path], flags })),
    ),
  );
});

/** The empty name stands for a request, or a part of one, that is no JSON-RPC call. */
function rpcMethods({ body }: HttpCall): string[] {
  const methodsOf = (message: Json): string[] => {
    if (!isJsonObject(message) || message.jsonrpc === undefined || message.method === undefined) return [""];
    // Go's decoder takes `Method` for `method`.
    const names = Object.keys(message).filter((key) => key.toLowerCase() === "method");
    return names.map((name) => (typeof message[name] === "string" ? message[name] : ""));
  };
  const messages = Array.isArray(body) && body.length > 0 ? body : [body ?? null];
  return [...new Set(messages.flatMap(methodsOf))];
}

/** Servers differ on whether an encoded slash parts segments, and on what they tidy away. */
function pathsOf(call: HttpCall): string[][] {
  const { url, headers, segments, path } = call;
  const paths = [segments];
  if (/%2f/i.test(url.pathname)) paths.push(url.pathname.split("/").filter(Boolean).map(percentDecode));
  if (isRedirected(call))
    paths.push(...[path, ...PATH_OVERRIDE_HEADERS.flatMap((name) => headers[name] ?? [])].map(resolve));
  return paths;
}

function resolve(path: string): string[] {
  const segments: string[] = [];
  for (const segment of percentDecode(path.split(/[?#]/, 1)[0] ?? "").split(/[/\\]/)) {
    const name = segment.split(";", 1)[0] ?? "";
    if (name === "..") segments.pop();
    else if (name !== "" && name !== ".") segments.push(name);
  }
  return segments;
}

/** A server may take any value of a field that is repeated, or that the body has too, so none of them is certain. */
function queriesOf({ query, body }: HttpCall): string[][] {
  const names = isJsonObject(query) ? Object.keys(query) : [];
  const fields = names.map((name) =>
    [...new Set([...stringsAt(query, name), ...stringsAt(body, name)])].map((value) => `${name}=${value}`),
  );
  const certain = fields.filter((values) => values.length === 1);
  return (certain.length === fields.length ? [fields] : [fields, certain]).map((some) => [...names, ...some.flat()]);
}
