import type { ResponseHeaders } from "../capture/exchange.ts";

/** These concern one connection, and end at the sidecar (RFC 9110, 7.6.1). */
const HOP_BY_HOP = new Set([
  ...["connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate"],
  ...["te", "transfer-encoding", "upgrade", "expect", "http2-settings"],
]);

/** Four times what a request may have, since cookies and security policies add up. */
export const MAX_RESPONSE_HEADER_BYTES = 256 * 1024;

/** Not a spread: on Node 20, adding a key to one gives each copy a shape of its own, which slows all that read it. */
export function withHeader<Value>(headers: Record<string, Value | string>, name: string, value: string) {
  const copy = Object.assign({}, headers);
  copy[name] = value;
  return copy;
}

export function forwardedHeaders(headers: Record<string, string>): Record<string, string> {
  const forwarded: Record<string, string> = {};
  for (const name in headers) {
    // A request's trailers are not judged, so they are neither sent nor announced.
    if (HOP_BY_HOP.has(name) || name === "trailer" || name.startsWith("x-cb4a-")) continue;
    forwarded[name] = headers[name] as string;
  }
  if (headers.te?.includes("trailers")) forwarded.te = "trailers";
  return forwarded;
}

/** The server's span goes under ours, if the agent traces at all and its signature does not cover the header. */
export function withTraceparent(headers: Record<string, string>, traceparent?: string): Record<string, string> {
  if (!traceparent || !headers.traceparent) return headers;
  const isSigned = `${headers.authorization} ${headers["signature-input"]}`.includes("traceparent");
  return isSigned ? headers : { ...headers, traceparent };
}

/** Takes names and values in turn. Node's own reading would drop or join repeats. */
export function collectFields(raw: string[]): ResponseHeaders {
  const fields: ResponseHeaders = {};
  for (let index = 0; index < raw.length; index += 2) {
    const name = (raw[index] as string).toLowerCase();
    const value = raw[index + 1] as string;
    fields[name] = Object.hasOwn(fields, name) ? [fields[name] ?? [], value].flat() : value;
  }
  return fields;
}

export function relayedHeaders(headers: ResponseHeaders): ResponseHeaders {
  const relayed: ResponseHeaders = {};
  for (const name in headers) {
    // Alt-Svc would send the client to QUIC, which capture rejects.
    if (!HOP_BY_HOP.has(name) && name !== "alt-svc") relayed[name] = headers[name];
  }
  return relayed;
}
