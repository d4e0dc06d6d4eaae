import { setTimeout as sleep } from "node:timers/promises";

/** Waits that double up to a cap. Each is jittered, so that a fleet does not come back all at once. */
export class Backoff {
  readonly #firstMs: number;
  readonly #capMs: number;
  #failures = 0;

  constructor(firstMs: number, capMs: number) {
    this.#firstMs = firstMs;
    this.#capMs = capMs;
  }

  next(): number {
    return Math.min(this.#capMs, this.#firstMs * 2 ** this.#failures++) * (0.25 + 0.75 * Math.random());
  }

  wait(signal?: AbortSignal): Promise<void> {
    return pause(this.next(), signal);
  }

  reset(): void {
    this.#failures = 0;
  }
}

/** Sleeps, and wakes early without complaint if the signal aborts. */
export const pause = (milliseconds: number, signal?: AbortSignal): Promise<void> =>
  sleep(milliseconds, undefined, { signal }).catch(() => undefined);
