import type { Readable, Writable } from "node:stream";

/** One HTTP request that capture has read, and the way to answer it, whatever the HTTP version or capture mode. */
export interface Exchange {
  method: string;
  /** Where the request goes. Capture has checked it against the connection, and the executor connects to it. */
  url: URL;
  /** The request target as the agent sent it (path and query), which a signature may cover byte for byte. */
  path: string;
  /** Names in lower case, with `host` and no pseudo-headers. */
  headers: Record<string, string>;
  httpVersion: "1.1" | "2";
  body: Readable;
  /** Sends the response's head, and returns the stream for its body. */
  respond(status: number, headers: Record<string, string | string[]>): Writable;
  /** Aborts when the agent goes away. */
  signal: AbortSignal;
}

export type ExchangeHandler = (exchange: Exchange) => Promise<void>;
