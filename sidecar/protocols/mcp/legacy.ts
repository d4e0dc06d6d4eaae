import { isJsonObject, type JsonObject } from "#core/contract/json.ts";
import type { EventSink } from "./event-sink.ts";
import { readJson } from "./messages.ts";

/** A session of the HTTP+SSE transport, where requests are POSTed to one URL and every answer comes on this stream. */
export class LegacyStream {
  readonly server: URL;
  /** False where the stream is at a URL that is not known to speak MCP. */
  readonly isMcpEndpoint: boolean;
  readonly sink: EventSink;
  /** The sidecar's own requests, whose answers the agent must not see. */
  readonly #own = new Map<string, (answer: JsonObject) => void>();

  constructor(server: URL, sink: EventSink, isMcpEndpoint: boolean) {
    this.isMcpEndpoint = isMcpEndpoint;
    this.server = server;
    this.sink = sink;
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
  intercepts(data: string | Buffer): boolean {
    const answer = this.#own.size > 0 ? readJson(String(data)) : undefined;
    const receive = isJsonObject(answer) ? this.#own.get(String(answer.id)) : undefined;
    receive?.(answer as JsonObject);
    return receive !== undefined;
  }
}
