import type { Duplex, Readable } from "node:stream";
import type { Abortable } from "#runtime/abort.ts";
import type { Exchange, ResponseHeaders } from "../capture/exchange.ts";

/** A request as it is written to a server. */
export interface Outgoing extends Pick<Exchange, "method" | "url" | "path" | "headers"> {
  /** `upgrade` offers to switch protocols, and over `http2` the request and its response may stream at once. */
  via: "http" | "upgrade" | "http2";
  body?: Buffer | Readable;
  signal: Abortable;
}

/** A server's response. */
export interface Reply {
  status: number;
  /** The words after the status, which only HTTP/1.1 has. */
  reason?: string;
  /** Without those that concern only the sidecar's own connection. */
  headers: ResponseHeaders;
  body: Readable;
  /** Filled in by the time that the body ends. */
  trailers?: ResponseHeaders;
  /** The server's connection, if it agreed to switch protocols. */
  socket?: Duplex;
}

/** A connection that had served before ended with no byte of an answer. Most likely the server had just closed it. */
export class StaleConnection extends Error {
  constructor(cause: Error) {
    super(cause.message, { cause });
  }
}

/** Closes a response that nobody will read to its end. */
export function discard({ body }: Reply): void {
  body.on("error", () => undefined).destroy();
}
