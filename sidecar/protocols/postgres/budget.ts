const MIB = 2 ** 20;

export interface Limits {
  /** Of prepared statements and portals. */
  heldBytes: number;
  /** Of requests that the server has not answered. Each call is kept until then, in several times its size. */
  unansweredBytes: number;
}

export const POD_LIMITS: Limits = { heldBytes: 64 * MIB, unansweredBytes: 16 * MIB };
export const SESSION_LIMITS: Limits = { heldBytes: 32 * MIB, unansweredBytes: 4 * MIB };

/** Bytes that are kept in memory. What a session keeps also counts against its pod's budget. */
export class Budget {
  readonly #limit: number;
  #pod?: Budget;
  #used = 0;

  constructor(limit: number, pod?: Budget) {
    this.#limit = limit;
    this.#pod = pod;
  }

  hasRoom(bytes = 0): boolean {
    return this.#used + bytes <= this.#limit && (this.#pod?.hasRoom(bytes) ?? true);
  }

  add(bytes: number): void {
    this.#used += bytes;
    this.#pod?.add(bytes);
  }

  /** Gives everything back to the pod, for good. */
  close(): void {
    this.#pod?.add(-this.#used);
    this.#pod = undefined;
  }
}

export interface Budgets {
  held: Budget;
  unanswered: Budget;
}

export const budgetsOf = ({ heldBytes, unansweredBytes }: Limits, pod?: Budgets): Budgets => ({
  held: new Budget(heldBytes, pod?.held),
  unanswered: new Budget(unansweredBytes, pod?.unanswered),
});
