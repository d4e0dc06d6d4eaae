import type { Clock } from "#runtime/clock.ts";

const MIB = 2 ** 20;
/** The chart's default. */
const DEFAULT_LIMIT_MIB = 512;
/** Where a container has no limit, Node reports none, or one beyond any machine. */
const NO_LIMIT_MIB = 2 ** 20;
/** The program itself, its small calls, the worker's code, an overdrawn budget, and garbage that is yet to be collected. */
const BASE_MIB = 272;
/** With less, the largest bodies would be refused. */
const LEAST_SPARE_MIB = 208;
/** Of what is left. To judge rows of JSON takes over ten times their size. */
const HEAP_SHARE = 0.77;
/** Enough for the largest bodies under several policies. A higher limit lets more of them wait for their servers. */
const MAX_HEAP_MIB = 512;
export const MAX_WAIT_MS = 120_000;
export const MAX_WAITING = 256;

/** How a container's memory is shared out between the worker's heap and the bodies that are held. */
export function shareOut(limitBytes = 0): { heapMib: number; budgetBytes: number } {
  const limitMib = limitBytes / MIB;
  const spare = Math.max(
    (limitMib > 0 && limitMib < NO_LIMIT_MIB ? limitMib : DEFAULT_LIMIT_MIB) - BASE_MIB,
    LEAST_SPARE_MIB,
  );
  const heapMib = Math.min(Math.floor(spare * HEAP_SHARE), MAX_HEAP_MIB);
  return { heapMib, budgetBytes: Math.floor(spare - heapMib) * MIB };
}

type Use = "request" | "result";

/** A body's part of the budget. */
export interface Room {
  /** Says what the body costs now. It never waits, so whoever has room can always finish. */
  resize(bytes: number): void;
  release(): void;
}

interface Waiter {
  bytes: number;
  admit(room: Room): void;
}

/** What requests may take of the budget. The rest is kept for results, whose end frees their requests' room. */
const REQUEST_SHARE = 0.75;

/**
 * The memory that a pod's large requests and results share. Each takes room once, for the most that it may cost, and
 * waits its turn for that. A result never waits for a request to end, so a request cannot be stuck behind its own.
 */
export class MemoryBudget {
  readonly #limits: Record<Use, number>;
  readonly #clock: Pick<Clock, "sleep">;
  readonly #used = { request: 0, result: 0 };
  /** The part of the requests' room that went to those which passed a larger one. */
  #passed = 0;
  readonly #waiting = { request: new Set<Waiter>(), result: new Set<Waiter>() };

  constructor(bytes: number, clock: Pick<Clock, "sleep">) {
    this.#limits = { request: bytes * REQUEST_SHARE, result: bytes };
    this.#clock = clock;
  }

  /** Absent if too many wait already, if its turn has not come in time, or if the signal aborts. */
  async take(use: Use, bytes: number, signal: AbortSignal): Promise<Room | undefined> {
    const queue = this.#waiting[use];
    if (queue.size === 0 && this.#fits(use, bytes)) return this.#room(use, bytes);
    if (this.#mayPass(use, bytes)) return this.#room(use, bytes, true);
    if (queue.size >= MAX_WAITING || signal.aborted) return undefined;

    let room: Room | undefined;
    const over = new AbortController();
    const end = (): void => over.abort();
    const admit = (given: Room): void => {
      room = given;
      end();
    };
    const waiter = { bytes, admit };
    queue.add(waiter);
    signal.addEventListener("abort", end);
    await this.#clock.sleep(MAX_WAIT_MS, over.signal);
    signal.removeEventListener("abort", end);
    if (queue.delete(waiter)) this.#admit();
    return room;
  }

  /**
   * No body waits for more than half of its share to be free, or one long call would hold up each that may be large. The
   * first of its kind always fits. So the budget can be overdrawn by one request and one result.
   */
  #fits(use: Use, bytes: number): boolean {
    const [used, limits] = [this.#used, this.#limits];
    const needed = Math.min(bytes, limits[use] / 2);
    return (
      used[use] === 0 || (used[use] + needed <= limits[use] && used.request + used.result + needed <= limits.result)
    );
  }

  /**
   * A request that waits may be stuck behind calls that wait for a person, so smaller ones pass it. They leave it the
   * half that it needs.
   */
  #mayPass(use: Use, bytes: number): boolean {
    return use === "request" && this.#passed + bytes <= this.#limits.request / 2 && this.#fits(use, bytes);
  }

  #room(use: Use, bytes: number, hasPassed = false): Room {
    let held: number | undefined = bytes;
    const count = (more: number): void => {
      this.#used[use] += more;
      if (hasPassed) this.#passed += more;
    };
    count(bytes);
    const resize = (to: number | undefined): void => {
      if (held === undefined) return;
      count((to ?? 0) - held);
      held = to;
      this.#admit();
    };
    return { resize, release: () => resize(undefined) };
  }

  #admit(): void {
    for (const use of ["result", "request"] as const) {
      let isBehind = false;
      for (const waiter of this.#waiting[use]) {
        if (isBehind ? this.#mayPass(use, waiter.bytes) : this.#fits(use, waiter.bytes)) {
          this.#waiting[use].delete(waiter);
          waiter.admit(this.#room(use, waiter.bytes, isBehind));
        } else isBehind = true;
      }
    }
  }
}
