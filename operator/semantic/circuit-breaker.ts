export const FAILURES_TO_OPEN = 5;
export const COOL_DOWN_MS = 30_000;

/** Stops asking a server that keeps failing. After each cool-down, one question goes through to see if it is back. */
export class CircuitBreaker {
  #failures = 0;
  #retryAt = 0;

  get isOpen(): boolean {
    return this.#failures >= FAILURES_TO_OPEN;
  }

  admits(): boolean {
    if (!this.isOpen) return true;
    if (Date.now() < this.#retryAt) return false;
    this.#retryAt = Date.now() + COOL_DOWN_MS;
    return true;
  }

  succeeded(): void {
    this.#failures = 0;
  }

  failed(): void {
    this.#failures++;
    this.#retryAt = Date.now() + COOL_DOWN_MS;
  }
}
