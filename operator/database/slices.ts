import { setImmediate } from "node:timers/promises";
import { Turns } from "#runtime/turns.ts";

const SLICE_MS = 1;

/** Work that can wait. It is done in the order of its arrival, and lets all else run after each millisecond. */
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
