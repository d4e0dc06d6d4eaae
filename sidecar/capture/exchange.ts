import { setMaxListeners } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import type { Duplex, Readable, Writable } from "node:stream";
import { remembered } from "#core/contract/memo.ts";

export type ResponseHeaders = Record<string, string | string[] | undefined>;

/** One HTTP request that capture has read, and the way to answer it, whatever the HTTP version or capture mode. */
export interface Exchange {
  method: string;
  /** Where the request goes. Capture has checked it against the connection, and the sender connects to it. */
  url: URL;
  /** The request target as the agent sent it (path and query), which a signature may cover byte for byte. */
  path: string;
  /** Names in lower case, with `host` and no pseudo-headers. */
  headers: Record<string, string>;
  httpVersion: "1.1" | "2";
  body: Readable;
  /** Sends the response's head, without the headers that are undefined, and returns the stream for its body. */
  respond(status: number, headers: ResponseHeaders, reason?: string): ResponseBody;
  readonly responded: boolean;
  /** Breaks off a response that has not ended. Once its head has gone, nothing else tells the agent that it is not whole. */
  cut(): void;
  /** The agent's connection, where the request asks to switch protocols. */
  upgrade?: Duplex;
  /** Aborts when the agent goes away. */
  readonly signal: AbortSignal;
}

export interface ResponseBody extends Writable {
  /** Sends the head now. Otherwise it leaves with the first bytes, which a quiet stream may never have. */
  flushHeaders(): void;
  addTrailers(trailers: ResponseHeaders): void;
}

export type ExchangeHandler = (exchange: Exchange) => Promise<void>;

type Incoming = IncomingMessage | Http2ServerRequest;

const REASON_PHRASE = /^[\t -~\x80-\xff]+$/;
const BODILESS = [101, 204, 304];

/** A signal is costly to make. On HTTP/1.1 an agent can leave only by closing the connection, so one serves all of it. */
const departure = remembered((_connection: object) => {
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  return leaving;
});

export function createExchange(
  request: Incoming,
  response: ServerResponse | Http2ServerResponse,
  url: URL,
  { path, upgrade }: Pick<Exchange, "path" | "upgrade">,
): Exchange {
  const leaving = departure(request.httpVersionMajor === 2 ? request : request.socket);
  response.on("close", () => response.writableEnded || leaving.abort());
  const exchange = {
    method: request.method ?? "GET",
    url,
    path,
    headers: requestHeaders(request, url),
    httpVersion: request.httpVersionMajor === 2 ? ("2" as const) : ("1.1" as const),
    body: request,
    responded: false as boolean,
    respond(status: number, headers: ResponseHeaders, reason?: string): ResponseBody {
      const fields = sendableHeaders(request, status, headers);
      const body = response as ServerResponse;
      if (request.httpVersionMajor === 1 && reason && REASON_PHRASE.test(reason)) body.statusMessage = reason;
      body.writeHead(status, fields);
      exchange.responded = true;
      return body as ResponseBody;
    },
    // Without an error, HTTP/2 would reset the stream with NO_ERROR, which clients take for its end.
    cut: () => void (response.writableEnded || response.destroy(new Error("the response broke off"))),
    upgrade,
    signal: leaving.signal,
  } satisfies Exchange;
  return exchange;
}

/** The headers in a form that Node neither refuses nor garbles. */
function sendableHeaders({ method, httpVersion }: Incoming, status: number, headers: ResponseHeaders): ResponseHeaders {
  const fields: ResponseHeaders = {};
  for (const name in headers) {
    const value = headers[name];
    if (value === undefined || name === "content-length" || name === "trailer") continue;
    // Over HTTP/2, Node lets few fields repeat.
    fields[name] = httpVersion === "2.0" && name !== "set-cookie" && Array.isArray(value) ? value.join(", ") : value;
  }
  const { "content-length": length, trailer } = headers;
  // Once Node has seen a length, it decodes `content-disposition` again, which garbles a file name that is not ASCII.
  if (length !== undefined) fields["content-length"] = length;
  // Only a body in chunks has room for trailers.
  const chunked = length === undefined && httpVersion !== "1.0" && method !== "HEAD" && !BODILESS.includes(status);
  if (trailer !== undefined && chunked) fields.trailer = trailer;
  return fields;
}

/** Repeats are joined, and only the joined value is forwarded, so the server cannot pick one that was not judged. */
function requestHeaders({ rawHeaders }: Incoming, url: URL): Record<string, string> {
  const headers: Record<string, string> = {};
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = (rawHeaders[index] as string).toLowerCase();
    const value = rawHeaders[index + 1] as string;
    // A login for a proxy ends here, and must reach no record.
    if (name.startsWith(":") || name === "proxy-authorization") continue;
    headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}${name === "cookie" ? "; " : ", "}${value}` : value;
  }
  // A signature may cover a default port that the agent spelled out.
  const spelledOut = `${url.hostname}:${url.protocol === "https:" ? 443 : 80}`;
  if (url.port !== "" || headers.host !== spelledOut) headers.host = url.host;
  return headers;
}
