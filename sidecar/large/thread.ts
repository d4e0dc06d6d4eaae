import { Worker } from "node:worker_threads";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { Policies } from "#core/policy/policies.ts";
import { Turns } from "#runtime/turns.ts";
import { CallFailure } from "../pipeline/outcomes.ts";
import { type Luggage, pack, sendTexts, takeTexts, unpack } from "./crossing.ts";
import { type Input, type JobName, type Output, runJob } from "./jobs.ts";
import type { Answer, Order } from "./messages.ts";
import { isLarge, park, parkedContainer, type Source } from "./parked.ts";

const IDLE_MS = 15_000;
/** For one step of one call. The largest bodies take seconds, and a CPU limit stretches that. */
const PATIENCE_MS = 120_000;
const YOUNG_HEAP_MIB = 12;
const END_OF_TIME = 8.64e15;

/** The worker died, ran out of memory or took too long. What it was working on does not go on. */
export class ThreadFailure extends CallFailure {
  constructor(cause: string) {
    super("judging-failed", `it is large, and the thread that reads large content ${cause}`);
  }
}

export interface ThreadOptions {
  /** The worker's program. */
  entry: URL;
  heapMib: number;
  idleMs?: number;
  patienceMs?: number;
}

interface Terms {
  policies?: Policies;
  /** A job that is given up while it waits is not begun. */
  signal?: AbortSignal;
  /** For a small input whose job belongs to work on a large one. */
  isLarge?: boolean;
}

/** Runs jobs on large input in a worker thread, one at a time and in order. The thread lives only while there is work. */
export class Thread {
  readonly #options: ThreadOptions;
  readonly #turns = new Turns();
  #worker?: Worker;
  #hear?: (answer: Answer | ThreadFailure) => void;
  #idle?: NodeJS.Timeout;
  /** The sources that the worker still has. */
  #kept: number[] = [];
  #lastId = 0;

  constructor(options: ThreadOptions) {
    this.#options = options;
  }

  /** Runs a job here if its input is small, and otherwise on the worker. Throws what the job does, or `ThreadFailure`. */
  async run<Name extends JobName>(job: Name, input: Input<Name>, terms: Terms = {}): Promise<Output<Name>> {
    return (
      (terms.isLarge ?? isLarge(input)) ? this.#inTurn(job, input, terms) : runJob(job, input, terms.policies)
    ) as Output<Name>;
  }

  /** As `run`, for a job whose output is large too. Its heavy parts are parked. */
  async read<Name extends JobName>(job: Name, input: Input<Name>, large = isLarge(input)): Promise<Output<Name>> {
    return (large ? this.#inTurn(job, input, {}, this.#source(job, input)) : runJob(job, input)) as Output<Name>;
  }

  /** A job's output, all of it parked. The job runs only when and where that is needed. */
  later<Name extends JobName>(job: Name, input: Input<Name>): Output<Name> {
    return parkedContainer({ source: this.#source(job, input), path: [] }, {}) as Output<Name>;
  }

  #source(job: JobName, input: unknown): Source {
    let loaded: unknown;
    const load = (): unknown => {
      loaded ??= runJob(job, input);
      return loaded;
    };
    return { id: ++this.#lastId, job, input, load };
  }

  #inTurn(job: JobName, input: unknown, terms: Terms, source?: Source): Promise<unknown> {
    return this.#turns.take(() => this.#onWorker(job, input, terms, source));
  }

  async #onWorker(job: JobName, input: unknown, { policies, signal }: Terms, source?: Source): Promise<unknown> {
    signal?.throwIfAborted();
    const luggage = { buffers: [], texts: [] };
    const order = { job, keepAs: source?.id, policies: policies && recipeOf(policies), ...this.#pack(input, luggage) };
    this.#kept = [];
    const answer = await this.#ask(order, luggage);
    if ("error" in answer) throw answer.isInvalidInput ? new InvalidInput(answer.error) : new Error(answer.error);
    this.#kept = [...order.sources.map(({ id }) => id), ...(source ? [source.id] : [])];
    const texts = answer.texts ? await takeTexts(answer.texts) : [];
    return unpack(answer.output, {
      texts,
      fillGap: source && ((holder, key, gap) => park(holder, key, gap, source)),
    })[0];
  }

  /** Lists each source after those that its own input needs. */
  #pack(input: unknown, shared: Omit<Luggage, "places">): Pick<Order, "input" | "sources"> {
    const sources: Order["sources"] = [];
    const packWithSources = (value: unknown): Order["input"] => {
      const luggage: Luggage = { ...shared, places: [] };
      const packed = pack(value, luggage);
      for (const { source } of luggage.places) {
        const { id, job } = source;
        if (sources.some((one) => one.id === id)) continue;
        const own = this.#kept.includes(id) ? undefined : packWithSources(source.input);
        sources.push({ id, job, input: own });
      }
      return packed;
    };
    return { input: packWithSources(input), sources };
  }

  async #ask(order: Omit<Order, "texts">, luggage: Omit<Luggage, "places">): Promise<Answer> {
    const { idleMs = IDLE_MS, patienceMs = PATIENCE_MS } = this.#options;
    clearTimeout(this.#idle);
    const texts = await sendTexts(luggage.texts);
    const late = setTimeout(() => this.#end(`took over ${patienceMs / 1000} s`), patienceMs);
    try {
      const answer = await new Promise<Answer | ThreadFailure>((resolve) => {
        this.#hear = resolve;
        this.#worker ??= this.#start();
        this.#worker.postMessage({ ...order, texts } satisfies Order, [texts, ...luggage.buffers]);
      });
      if (answer instanceof ThreadFailure) throw answer;
      return answer;
    } finally {
      clearTimeout(late);
      this.#hear = undefined;
      this.#idle = setTimeout(() => this.#end("was idle"), idleMs).unref();
    }
  }

  #start(): Worker {
    const { entry, heapMib } = this.#options;
    const resourceLimits = { maxOldGenerationSizeMb: heapMib, maxYoungGenerationSizeMb: YOUNG_HEAP_MIB };
    const worker = new Worker(entry, { resourceLimits, env: {} });
    const ended = (cause: string): unknown => this.#worker === worker && this.#end(cause);
    worker
      .on("message", (answer: Answer) => this.#worker === worker && this.#hear?.(answer))
      .on("messageerror", (error) => ended(`could not be understood (${errorMessage(error)})`))
      .on("error", (error: NodeJS.ErrnoException) =>
        ended(
          error.code === "ERR_WORKER_OUT_OF_MEMORY"
            ? `ran out of its ${heapMib} MiB of memory. A higher memory limit for the sidecar gives it more`
            : `failed (${errorMessage(error)})`,
        ),
      )
      .on("exit", () => ended("ended"))
      .unref();
    return worker;
  }

  /** The next job starts a new worker. */
  #end(cause: string): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
    this.#kept = [];
    this.#hear?.(new ThreadFailure(cause));
  }
}

/** Policies stay the same until their first override ends, so any moment up to then gives the same ones. */
const recipeOf = ({ sources, validUntil }: Policies): Order["policies"] => ({
  sources,
  at: new Date(validUntil ? validUntil.getTime() - 1 : END_OF_TIME),
});
