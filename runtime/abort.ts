/** What says that work has been given up. */
export type Abortable = AbortSignal | Abort;

/**
 * An `AbortController` and its signal in one, for what every call needs and few use. A real signal is among the
 * costliest objects that Node makes, so there is one only if somebody asks for it.
 */
export class Abort {
  #listeners: (() => void)[] = [];
  #controller?: AbortController;
  #aborted = false;

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#aborted ? this.signal.reason : undefined;
  }

  get signal(): AbortSignal {
    return this.#real().signal;
  }

  abort(reason?: unknown): void {
    if (this.#aborted) return;
    this.#aborted = true;
    this.#real().abort(reason);
    for (const listener of this.#listeners) listener();
  }

  addEventListener(_type: "abort", listener: () => void): void {
    if (!this.#aborted) this.#listeners.push(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.#listeners = this.#listeners.filter((other) => other !== listener);
  }

  #real(): AbortController {
    this.#controller ??= new AbortController();
    return this.#controller;
  }
}

export const realSignal = (source: Abortable): AbortSignal => (source instanceof Abort ? source.signal : source);
