const MINUTE_MS = 60_000;

/** An allowance for each key and minute, so that one busy agent cannot spend what the others need. */
export class RateLimiter {
  readonly #limit: number;
  readonly #spent = new Map<string, number>();
  #endsAt = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** What the key had left before this use. At zero or below, it has nothing. */
  spend(key: string): number {
    if (Date.now() >= this.#endsAt) {
      this.#spent.clear();
      this.#endsAt = Date.now() + MINUTE_MS;
    }
    const spent = this.#spent.get(key) ?? 0;
    this.#spent.set(key, spent + 1);
    return this.#limit - spent;
  }
}
