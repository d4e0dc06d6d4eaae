import { once } from "node:events";
import type { Writable } from "node:stream";
import { type Json, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange, ResponseBody, ResponseHeaders } from "../capture/exchange.ts";
import { withHeader } from "../transport/headers.ts";

export const outcomeJson = (outcome: Outcome): string => stringifyJson(outcome as Json);

export function respondWhole(
  exchange: Exchange,
  status: number,
  headers: ResponseHeaders,
  body: Buffer | string,
): Writable {
  // With a string, Node would write the head as UTF-8 too, and garble header bytes beyond ASCII.
  const bytes = Buffer.isBuffer(body) ? body : Buffer.from(body);
  return exchange.respond(status, withHeader(headers, "content-length", String(bytes.length))).end(bytes);
}

export function respondJson(exchange: Exchange, status: number, value: Json, headers?: ResponseHeaders): void {
  respondWhole(exchange, status, { ...headers, "content-type": "application/json" }, stringifyJson(value));
}

/** Sends the head before there is a body. Node's `flushHeaders` would garble its bytes beyond ASCII. */
export function sendHead(sink: Writable): void {
  sink.write(Buffer.alloc(0));
}

export function endWith(sink: ResponseBody, trailers: Record<string, string>): void {
  sink.addTrailers(trailers);
  sink.end();
}

/** Writes at the pace at which the agent reads. Throws if it has left. */
export async function write(sink: Writable, bytes: Buffer | string, signal: AbortSignal): Promise<void> {
  if (!sink.write(bytes)) await once(sink, "drain", { signal });
}
