import PQueue from "p-queue";
import { errorMessage } from "#core/contract/errors.ts";
import { isStatus } from "#kube/client.ts";
import type { Informer } from "#kube/informer.ts";
import { type KubeObject, objectKey } from "#kube/resources.ts";
import { Backoff } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";

const CONCURRENCY = 16;
/** Timers count in 32 bits, and clocks get set. */
const MAX_SLEEP_MS = 600_000;

/** Brings one object to its true state, and gives the time at which to look again, if any. */
export type Reconcile<Item> = (item: Item) => Promise<number | undefined>;

interface Work {
  state: "asleep" | "queued" | "running" | "running-stale";
  timer?: ReturnType<typeof setTimeout>;
  backoff: Backoff;
}

/** Reconciles each object when it changes and when it asks, one run at a time, and again after a failure. */
export class Controller<Item extends KubeObject> {
  readonly #informer: Informer<Item>;
  readonly #reconcile: Reconcile<Item>;
  readonly #term: { signal: AbortSignal; log: Log };
  readonly #queue = new PQueue({ concurrency: CONCURRENCY });
  readonly #work = new Map<string, Work>();

  constructor(informer: Informer<Item>, term: { signal: AbortSignal; log: Log }, reconcile: Reconcile<Item>) {
    this.#informer = informer;
    this.#reconcile = reconcile;
    this.#term = term;
    informer.follow(term.signal, (now, before) => this.touch(objectKey((now ?? before) as Item)));
    term.signal.addEventListener("abort", () => {
      this.#queue.clear();
      for (const { timer } of this.#work.values()) clearTimeout(timer);
    });
    for (const item of informer.all()) this.touch(objectKey(item));
  }

  /** A change goes ahead of the objects that only wake on their timer. */
  touch(key: string, priority = 1): void {
    if (this.#term.signal.aborted) return;
    const work = this.#work.get(key) ?? { state: "asleep", backoff: new Backoff(100, 30_000) };
    this.#work.set(key, work);
    clearTimeout(work.timer);
    if (work.state === "running") work.state = "running-stale";
    if (work.state !== "asleep") return;
    work.state = "queued";
    void this.#queue.add(() => this.#run(key, work), { priority });
  }

  async #run(key: string, work: Work): Promise<void> {
    const item = this.#informer.at(key);
    if (!item) return void this.#work.delete(key);
    work.state = "running";
    let due: number | undefined;
    try {
      due = await this.#reconcile(item);
      work.backoff.reset();
    } catch (error) {
      // These two say only that the informer is behind.
      if (!isStatus(error, 409) && !isStatus(error, 404))
        this.#term.log.error({ object: key, cause: errorMessage(error) }, "a reconcile failed");
      due = Date.now() + work.backoff.next();
    }
    const stale = (work.state as Work["state"]) === "running-stale";
    work.state = "asleep";
    if (stale) this.touch(key);
    else if (due !== undefined && !this.#term.signal.aborted) {
      work.timer = setTimeout(() => this.touch(key, 0), Math.min(Math.max(due - Date.now(), 1), MAX_SLEEP_MS));
    }
  }
}
