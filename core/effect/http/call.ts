import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type Json, type JsonObject, type TextField, textFields } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { memberAt, percentDecode, stringsAt } from "./fields.ts";

/** An HTTP proposal, as each API's reader looks at it. */
export interface HttpCall {
  method: string;
  /** With the names of the query's fields, and none of their values. */
  url: URL;
  /** Percent-decoded, as the server will route it. */
  path: string;
  segments: string[];
  headers: Record<string, string>;
  query?: Json;
  /** The JSON, text or form that the request carries. */
  body?: Json;
  arguments: JsonObject;
  proposal: Proposal;
  knowledge: Knowledge;
}

/** How a client proves itself to the destination. Holding a credential is what these headers are for. */
const AUTHENTICATION =
  /^(proxy-)?authorization$|^(cookie|dpop|signature|sec-websocket-protocol)$|(token|api-?key|auth|subscription-key)$/;
/** What every client sends, and that says nothing about the call. */
const ROUTINE = /^(host|connection|content-length|accept-encoding|traceparent|x-amz-(date|checksum-.*))$/;

export function readHttpCall(proposal: Proposal, knowledge: Knowledge): HttpCall {
  const { arguments: args = {}, headers, destination } = proposal;
  const url = new URL(destination);
  if (isJsonObject(args.query))
    url.search = Object.keys(args.query)
      .map((name) => encodeURIComponent(name.toWellFormed()))
      .join("&");
  const path = percentDecode(url.pathname);
  const segments = path.split("/").filter((segment) => segment !== "");
  const body = args.body ?? args.lines;
  return {
    method: String(args.method),
    url,
    path,
    segments,
    headers,
    query: args.query,
    body,
    arguments: args,
    proposal,
    knowledge,
  };
}

/** Whether the request carries something that was bound and scanned, but not taken apart into fields. */
export const isOpaque = ({ arguments: args }: HttpCall): boolean => "upload" in args || "parts" in args;

export const isSafeMethod = (method: string): boolean => /^(GET|HEAD|OPTIONS|PROPFIND|REPORT|QUERY)$/.test(method);

export const METHOD_OVERRIDE_HEADERS = ["x-http-method-override", "x-http-method", "x-method-override"];

/** Frameworks let a header or a field replace the method. */
export function possibleMethods({ method, headers, query, body }: HttpCall): string[] {
  const overrides = [
    ...METHOD_OVERRIDE_HEADERS.flatMap((name) => headers[name] ?? []),
    ...stringsAt(query, "_method"),
    ...stringsAt(body, "_method"),
  ];
  return [...new Set([...overrides.map((override) => override.toUpperCase()), method])];
}

/** What an API's reader makes of a call. The rest of the effect is the same for every API. */
export type EffectDraft = Pick<Effect, "class"> & Partial<Effect> & { operation?: string };

export function completeEffect(call: HttpCall, { operation = "", ...draft }: EffectDraft): Effect {
  const { method, path, url } = call;
  // A query says what a change is made to, as in `DELETE /users?id=7`.
  const fields =
    draft.class === "read"
      ? []
      : textFields(call.query ?? {})
          .map(({ path: name, text }) => `${name}=${text}`)
          .sort();
  const place = url.host + path.replace(/\/$/, "") + (fields.length > 0 ? `?${fields.join("&")}` : "");
  return {
    host: call.proposal.host,
    target: place,
    summary: operation ? `${operation} on ${url.host}` : `${method} ${place}`,
    reversible: draft.class === "read",
    text: `${method} ${url.origin}${path}`,
    payload: [],
    ruleMatches: [],
    http: { method, path, operation },
    ...draft,
  };
}

/** All that the request tells the destination, in its URL and its headers as much as in its body. */
export function requestPayload({ arguments: args, headers, path, proposal }: HttpCall): TextField[] {
  const { method, encoding, upload, sha256, querySha256, unscanned, ...carried } = args;
  const told = Object.entries(headers).filter(([name]) => !AUTHENTICATION.test(name) && !ROUTINE.test(name));
  const names = ["query", ...(encoding ? ["body"] : [])].flatMap((part) =>
    Object.keys(memberAt(args, part) ?? {}).map((text) => ({ path: part, text })),
  );
  return [
    ...textFields({ ...carried, path, headers: Object.fromEntries(told) }),
    ...names,
    ...(proposal.attachments ?? []),
  ];
}
