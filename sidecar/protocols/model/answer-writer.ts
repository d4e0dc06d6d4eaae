import type { Writable } from "node:stream";
import type { Clock } from "#runtime/clock.ts";
import { everySoOften } from "#runtime/clock.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { ReplyHead } from "../../pipeline/ending.ts";
import { respondWhole, sendHead, write } from "../respond.ts";
import type { Framing } from "./apis/framing.ts";

const KEEP_ALIVE_MS = 5000;

/** The response that the agent gets to a model request. It keeps the client waiting while there is nothing to say. */
export class AnswerWriter {
  /** How this API streams, whether or not this answer does. */
  readonly streamFraming: Framing;
  /** The model's own, once it has replied. A long wait before that commits to a plain 200. */
  head?: ReplyHead;
  readonly #exchange: Exchange;
  readonly #clock: Clock;
  #sink?: Writable;
  #streams: boolean;
  #started = false;
  #keptAlive = false;
  #wroteAt: number;

  constructor(exchange: Exchange, framing: Framing, streams: boolean, clock: Clock) {
    this.streamFraming = framing;
    this.#streams = streams;
    this.#exchange = exchange;
    this.#clock = clock;
    this.#wroteAt = clock.now().getTime();
  }

  /** Absent where the answer is one JSON document. */
  get framing(): Framing | undefined {
    return this.#streams ? this.streamFraming : undefined;
  }

  /** A server may not answer in the form that was asked for. Throws if the agent has had bytes of the other form. */
  takeForm(streams: boolean): void {
    if (streams !== this.#streams && (this.#started || this.#keptAlive))
      throw new Error(`it is ${streams ? "a stream" : "one document"}, and the answer began in the other form`);
    this.#streams = streams;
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
    sendHead(sink);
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

  /** For the time in which events are held back, or the request itself is. */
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
    this.#keptAlive = true;
    // JSON may begin with any amount of white space.
    if (sink.writable) sink.write(this.framing?.keepAlive(this.#started) ?? " ");
  }
}
