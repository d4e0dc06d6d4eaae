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
  respond(status: number, headers: ResponseHeaders): ResponseBody;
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
  addTrailers(trailers: Record<string, string>): void;
}

export type ExchangeHandler = (exchange: Exchange) => Promise<void>;

type Incoming = IncomingMessage | Http2ServerRequest;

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
    respond(status: number, headers: ResponseHeaders): ResponseBody {
      exchange.responded = true;
      return (response as ServerResponse).writeHead(status, lengthLast(headers));
    },
    cut: () => void (response.writableEnded || response.destroy()),
    upgrade,
    signal: leaving.signal,
  } satisfies Exchange;
  return exchange;
}

/** Once Node has seen a length, it decodes `content-disposition` again, which garbles a file name that is not ASCII. */
function lengthLast(headers: ResponseHeaders): ResponseHeaders {
  const ordered: ResponseHeaders = {};
  for (const name in headers)
    if (name !== "content-length" && headers[name] !== undefined) ordered[name] = headers[name];
  if (headers["content-length"] !== undefined) ordered["content-length"] = headers["content-length"];
  return ordered;
}

/** Repeats are joined, and only the joined value is forwarded, so the server cannot pick one that was not judged. */
function requestHeaders({ rawHeaders }: Incoming, url: URL): Record<string, string> {
  const headers: Record<string, string> = {};
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = (rawHeaders[index] as string).toLowerCase();
    const value = rawHeaders[index + 1] as string;
    if (name.startsWith(":")) continue;
    headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}${name === "cookie" ? "; " : ", "}${value}` : value;
  }
  // A signature may cover a default port that the agent spelled out.
  const spelledOut = `${url.hostname}:${url.protocol === "https:" ? 443 : 80}`;
  if (url.port !== "" || headers.host !== spelledOut) headers.host = url.host;
  return headers;
}
