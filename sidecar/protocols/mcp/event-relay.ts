import type { SsePiece } from "../sse.ts";
import type { EventSink } from "./event-sink.ts";
import { LargeMessage } from "./large-message.ts";
import type { ServerEvent } from "./server-events.ts";
import { type ResponseContext, screenEvent } from "./server-messages.ts";

const DATA_FIELD = "data:";

/** Passes the events of one stream to the agent, screened: whole where they can be held, and otherwise piece by piece. */
export class EventRelay {
  /** Whether the server has numbered an event, so that the client can resume the stream. */
  resumable = false;
  readonly #sink: EventSink;
  readonly #context: ResponseContext;
  #large?: LargeMessage;
  /** The first characters of the line that a large event has reached. */
  #lineStart = "";

  constructor(sink: EventSink, context: ResponseContext) {
    this.#sink = sink;
    this.#context = context;
  }

  async pass(part: ServerEvent | SsePiece): Promise<void> {
    if (!("raw" in part)) return this.#passPiece(part);
    this.resumable ||= Boolean(part.message?.id);
    await this.#sink.relay(await screenEvent(part, this.#context));
  }

  /** A withheld event is still read to its end, where its id may be. */
  async #passPiece({ bytes, last }: SsePiece): Promise<void> {
    this.#large ??= new LargeMessage(this.#context);
    const message = this.#large;
    const released = message.take(bytes, this.#dataIn(bytes));
    if (!last) return message.stop ? this.#sink.voidUnfinished() : this.#sink.relay(released, { endsEvent: false });

    this.#large = undefined;
    const rest = Buffer.concat([released, message.end()]);
    const outcomes = await message.settle();
    if (!message.stop) return this.#sink.relay(rest);
    this.#sink.voidUnfinished();
    for (const outcome of outcomes) this.#sink.send(outcome);
  }

  /** What the `data` lines of a piece hold. JSON needs nothing in place of their line breaks. */
  #dataIn(bytes: Buffer): Buffer {
    const lines = bytes.toString("latin1").split(/[\r\n]/);
    const data = lines.map((line, index) => {
      const before = index === 0 ? this.#lineStart : "";
      const nameLength = DATA_FIELD.length - before.length;
      this.#lineStart = before + line.slice(0, nameLength);
      this.resumable ||= this.#lineStart.startsWith("id:");
      return this.#lineStart === DATA_FIELD ? line.slice(nameLength) : "";
    });
    return Buffer.from(data.join(""), "latin1");
  }
}
