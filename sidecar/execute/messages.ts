import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import type { Exchange, ResponseHeaders } from "../capture/exchange.ts";

export interface Outgoing extends Pick<Exchange, "method" | "url" | "path" | "headers" | "signal"> {
  body?: Buffer | Readable;
}

export interface Upstream<Body = Dispatcher.ResponseData["body"]> {
  status: number;
  /** Without those that concern only the sidecar's own connection. */
  headers: ResponseHeaders;
  body: Body;
}
