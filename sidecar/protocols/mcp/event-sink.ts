import type { Writable } from "node:stream";
import type { Json } from "#core/contract/json.ts";
import { write } from "../respond.ts";
import { messageEvent } from "./messages.ts";

const COMMENT = ": waiting for a person\n\n";
/** An event's last `event` field counts, and clients act only on `message`. It is safe at any place in a line. */
const VOID_EVENT = ":\nevent: cb4a-void\n\n";

/** An event stream to the agent. It carries a server's events and the sidecar's own, and never one inside another. */
export class EventSink {
  readonly #body: Writable;
  readonly #signal: AbortSignal;
  /** What waits for the end of an event that is partly written. Absent between events. */
  #queued?: string[];

  constructor(body: Writable, signal: AbortSignal) {
    this.#body = body;
    this.#signal = signal;
  }

  get ended(): boolean {
    return this.#body.writableEnded;
  }

  send(message: Json): void {
    if (this.#queued) this.#queued.push(messageEvent(message));
    else this.#write(messageEvent(message));
  }

  /** Shows the client that the stream is alive. An event that is under way does so already. */
  keepAlive(notifications: () => Json[]): void {
    if (!this.#queued) this.#write(COMMENT + notifications().map(messageEvent).join(""));
  }

  /** Writes a server's bytes at the pace at which the agent reads. */
  async relay(bytes: Buffer | string, { endsEvent = true } = {}): Promise<void> {
    if (this.ended) return;
    if (!endsEvent) this.#queued ??= [];
    await write(this.#body, bytes, this.#signal);
    if (endsEvent) this.#flush();
  }

  /** Makes the client ignore an event that is partly written. The stream stays usable. */
  voidUnfinished(): void {
    if (this.#queued) this.#write(VOID_EVENT);
    this.#flush();
  }

  end(): void {
    this.voidUnfinished();
    if (!this.ended) this.#body.end();
  }

  #flush(): void {
    for (const event of this.#queued ?? []) this.#write(event);
    this.#queued = undefined;
  }

  #write(text: string): void {
    if (!this.ended) this.#body.write(text);
  }
}
