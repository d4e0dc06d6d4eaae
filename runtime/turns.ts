/**
 * Runs tasks one after another, and lets go of each as it ends. `PQueue` keeps its last hundred for as long as others
 * wait, and with them all that they refer to.
 */
export class Turns {
  #last: Promise<void> = Promise.resolve();
  #waiting = 0;
  #began?: number;

  get waiting(): number {
    return this.#waiting;
  }

  /** For how long the present task has run, or 0 if there is none. */
  get runningMs(): number {
    return this.#began === undefined ? 0 : performance.now() - this.#began;
  }

  /** The task never begins before this has returned. */
  take<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#waiting++;
    const turn = this.#last.then(() => {
      this.#waiting--;
      this.#began = performance.now();
      return task();
    });
    const end = (): void => {
      this.#began = undefined;
    };
    this.#last = turn.then(end, end);
    return turn;
  }
}
