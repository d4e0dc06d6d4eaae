import type { Clock } from "#runtime/clock.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";

const MAX_WAITING = 1000;
const MAX_PER_SECOND = 2000;
/** A message that has not gone by now most likely waits for a person. */
const PATIENCE_MS = 250;

/** Waits for a message that is about to go, and not for one that is held. */
export async function briefly(sent: Promise<unknown>, clock: Clock): Promise<void> {
  const done = new AbortController();
  await Promise.race([sent, clock.sleep(PATIENCE_MS, done.signal)]);
  done.abort();
}

/** Keeps an agent's messages in order. Past its limits nothing is refused: the agent's connection is read more slowly. */
export class Outbox {
  readonly #clock: Clock;
  readonly #waiting = { count: 0, bytes: 0 };
  #last: Promise<void> = Promise.resolve();
  #second = { endsAt: 0, count: 0 };

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get empty(): Promise<void> {
    return this.#last;
  }

  /** Resolves when there is room for another. */
  async add(bytes: number, send: () => Promise<void>): Promise<void> {
    const waiting = this.#waiting;
    waiting.count++;
    waiting.bytes += bytes;
    this.#last = this.#last.then(send).then(() => {
      waiting.count--;
      waiting.bytes -= bytes;
    });
    if (waiting.count >= MAX_WAITING || waiting.bytes >= MAX_MESSAGE_BYTES) await this.#last;
    await this.#pace();
  }

  /** For a ping or a pong, without which the socket would be taken for dead while a message is held. */
  async slipIn(send: () => Promise<void>): Promise<void> {
    if (this.#waiting.count > 0) await briefly(this.#last, this.#clock);
    await send();
    await this.#pace();
  }

  async #pace(): Promise<void> {
    const now = this.#clock.now().getTime();
    if (now >= this.#second.endsAt) this.#second = { endsAt: now + 1000, count: 0 };
    if (++this.#second.count >= MAX_PER_SECOND) await this.#clock.sleep(this.#second.endsAt - now);
  }
}
