const MINUTE_MS = 60_000;

/** Questions per namespace and minute, so that one busy agent cannot spend what the others need. */
export class Budget {
  readonly #limit: number;
  readonly #spent = new Map<string, number>();
  #endsAt = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The number of questions that the namespace had left before this one. At zero or below, it has none. */
  spend(namespace: string): number {
    if (Date.now() >= this.#endsAt) {
      this.#spent.clear();
      this.#endsAt = Date.now() + MINUTE_MS;
    }
    const spent = this.#spent.get(namespace) ?? 0;
    this.#spent.set(namespace, spent + 1);
    return this.#limit - spent;
  }
}
