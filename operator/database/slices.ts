import { setImmediate } from "node:timers/promises";
import { Turns } from "#runtime/turns.ts";

/** A transaction has some twenty statements, and the answer to each may wait this long. */
const SLICE_MS = 0.25;

/** Work that can wait. It is done in the order of its arrival, and lets all else run between its slices. */
export class Slices {
  readonly #turns = new Turns();
  #usedMs = 0;

  map<Item, Result>(items: Item[], work: (item: Item) => Result): Promise<Result[]> {
    return this.#turns.take(async () => {
      const results: Result[] = [];
      for (const item of items) {
        if (this.#usedMs >= SLICE_MS) this.#usedMs = await setImmediate(0);
        const began = performance.now();
        results.push(work(item));
        this.#usedMs += performance.now() - began;
      }
      return results;
    });
  }
}
