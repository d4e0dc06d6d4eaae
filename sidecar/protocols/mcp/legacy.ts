import type { Writable } from "node:stream";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import { sseText } from "../sse.ts";
import { readJson } from "./messages.ts";

/** A session of the HTTP+SSE transport, where requests are POSTed to one URL and every answer comes on this stream. */
export class LegacyStream {
  readonly server: URL;
  readonly #sink: Writable;
  /** The sidecar's own requests, whose answers the agent must not see. */
  readonly #own = new Map<string, (answer: JsonObject) => void>();

  constructor(server: URL, sink: Writable) {
    this.server = server;
    this.#sink = sink;
  }

  send(message: Json): void {
    if (!this.#sink.writableEnded) this.#sink.write(sseText({ event: "message", data: stringifyJson(message) }));
  }

  /** Resolves to nothing if the signal aborts first. */
  answerTo(id: string, signal: AbortSignal): Promise<JsonObject | undefined> {
    return new Promise((resolve) => {
      this.#own.set(id, resolve);
      signal.addEventListener("abort", () => {
        this.#own.delete(id);
        resolve(undefined);
      });
    });
  }

  /** Whether this event's data answered one of the sidecar's own requests. */
  intercepts(data: string): boolean {
    const answer = this.#own.size > 0 ? readJson(data) : undefined;
    const receive = isJsonObject(answer) ? this.#own.get(String(answer.id)) : undefined;
    receive?.(answer as JsonObject);
    return receive !== undefined;
  }
}
