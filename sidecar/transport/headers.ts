import type { ResponseHeaders } from "../capture/exchange.ts";

/** These concern one connection, and end at the sidecar (RFC 9110, 7.6.1). */
const HOP_BY_HOP = new Set([
  ...["connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate"],
  ...["te", "trailer", "transfer-encoding", "upgrade", "expect", "http2-settings"],
]);

/** Not a spread: on Node 20, adding a key to one gives each copy a shape of its own, which slows all that read it. */
export function withHeader<Value>(headers: Record<string, Value | string>, name: string, value: string) {
  const copy = Object.assign({}, headers);
  copy[name] = value;
  return copy;
}

export function forwardedHeaders(headers: Record<string, string>): Record<string, string> {
  const forwarded: Record<string, string> = {};
  for (const name in headers) {
    if (!HOP_BY_HOP.has(name) && !name.startsWith("x-cb4a-")) forwarded[name] = headers[name] as string;
  }
  return forwarded;
}

/** The server's span goes under ours, if the agent traces at all and its signature does not cover the header. */
export function withTraceparent(headers: Record<string, string>, traceparent?: string): Record<string, string> {
  if (!traceparent || !headers.traceparent) return headers;
  const isSigned = `${headers.authorization} ${headers["signature-input"]}`.includes("traceparent");
  return isSigned ? headers : { ...headers, traceparent };
}

export function relayedHeaders(headers: ResponseHeaders): ResponseHeaders {
  const relayed: ResponseHeaders = {};
  for (const name in headers) {
    // Alt-Svc would send the client to QUIC, which capture rejects.
    if (!HOP_BY_HOP.has(name) && name !== "alt-svc") relayed[name] = headers[name];
  }
  return relayed;
}
