import { setImmediate } from "node:timers/promises";

/** A clock that stands still until a test moves it. */
export class TestClock {
  #now = Date.parse("2030-01-01T00:00:00Z");
  #sleepers = new Set<{ until: number; wake: () => void }>();

  now = () => new Date(this.#now);

  sleep = (milliseconds: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted || milliseconds <= 0) return resolve();
      const wake = () => {
        this.#sleepers.delete(sleeper);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const sleeper = { until: this.#now + milliseconds, wake };
      this.#sleepers.add(sleeper);
      signal?.addEventListener("abort", wake);
    });

  /** Wakes each sleeper at its own time, and lets what it starts run before the next. */
  async advance(milliseconds: number) {
    const end = this.#now + milliseconds;
    // A call that has just been made waits a turn for its wave.
    await setImmediate();
    for (;;) {
      await setImmediate();
      const [next] = [...this.#sleepers].filter(({ until }) => until <= end).sort((a, b) => a.until - b.until);
      this.#now = next?.until ?? end;
      if (!next) return;
      next.wake();
    }
  }
}
