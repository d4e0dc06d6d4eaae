import type { Writable } from "node:stream";
import type { Clock } from "#runtime/clock.ts";
import { everySoOften } from "#runtime/clock.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { ReplyHead } from "../../pipeline/ending.ts";
import { respondWhole, write } from "../respond.ts";
import type { Framing } from "./apis/framing.ts";

const KEEP_ALIVE_MS = 5000;

/** The response that the agent gets to a model request. It keeps the client waiting while there is nothing to say. */
export class AnswerWriter {
  /** Absent where the answer is one JSON document. */
  framing?: Framing;
  /** The model's own, once it has replied. A long wait before that commits to a plain 200. */
  head?: ReplyHead;
  readonly #exchange: Exchange;
  readonly #clock: Clock;
  #sink?: Writable;
  #started = false;
  #wroteAt: number;

  constructor(exchange: Exchange, framing: Framing | undefined, clock: Clock) {
    this.framing = framing;
    this.#exchange = exchange;
    this.#clock = clock;
    this.#wroteAt = clock.now().getTime();
  }

  /** Whether the head has gone, so that an error can no longer be told by its status. */
  get committed(): boolean {
    return this.#sink !== undefined;
  }

  open(): Writable {
    if (this.#sink) return this.#sink;
    const { status, headers } = this.head ?? {
      status: 200,
      headers: { "content-type": this.framing?.contentType ?? "application/json" },
    };
    const sink = this.#exchange.respond(status, { ...headers, "content-length": undefined });
    sink.flushHeaders();
    this.#sink = sink;
    return sink;
  }

  write(bytes: Buffer | string): Promise<void> {
    [this.#started, this.#wroteAt] = [true, this.#clock.now().getTime()];
    return write(this.open(), bytes, this.#exchange.signal);
  }

  end(bytes: Buffer | string = ""): void {
    if (this.#sink || !this.head) this.open().end(bytes);
    else respondWhole(this.#exchange, this.head.status, this.head.headers, bytes);
  }

  /** For the time in which events come and are held back. */
  keepAliveIfQuiet(): void {
    if (this.#clock.now().getTime() - this.#wroteAt >= KEEP_ALIVE_MS) this.#keepAlive();
  }

  keepAliveDuring<Value>(waiting: Promise<Value>): Promise<Value> {
    return everySoOften(this.#clock, KEEP_ALIVE_MS, () => this.#keepAlive(), waiting);
  }

  #keepAlive(): void {
    this.#wroteAt = this.#clock.now().getTime();
    if (this.#exchange.signal.aborted || (!this.#sink && this.#exchange.responded)) return;
    const sink = this.open();
    // JSON may begin with any amount of white space.
    if (sink.writable) sink.write(this.framing?.keepAlive(this.#started) ?? " ");
  }
}
