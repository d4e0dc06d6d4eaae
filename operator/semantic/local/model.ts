import { once } from "node:events";
import { Worker } from "node:worker_threads";
import PQueue from "p-queue";
import { errorMessage } from "#core/contract/errors.ts";
import type { Opinion } from "#core/contract/opinion.ts";
import type { Log } from "#runtime/log.ts";
import { downloadModel, MODEL_NAME, type ModelFiles, readModel } from "#runtime/model-files.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import type { Model } from "../model.ts";
import type { LocalSettings } from "../settings.ts";

const RETRY_MS = 30_000;
/** worker.ts, as it is bundled beside the operator. */
const WORKER = new URL("semantic.js", import.meta.url);

/** The built-in model. It loads in the background and runs on a thread of its own, so the operator never waits for it. */
export class LocalModel implements Model {
  readonly name = MODEL_NAME;
  readonly topics = ["content"] as const;
  problem: string | undefined = "it is still loading";
  readonly #files: () => Promise<ModelFiles>;
  readonly #log: Log;
  readonly #turns = new PQueue({ concurrency: 1 });
  #worker: Promise<Worker>;

  constructor({ folder, hub }: LocalSettings, outbound: Outbound, log: Log) {
    const dispatcher = new RoutedDispatcher(outbound);
    this.#files = () => (folder ? readModel(folder) : downloadModel(hub, dispatcher));
    this.#log = log;
    this.#worker = this.#start();
  }

  ask({ call }: { call: string }, signal: AbortSignal): Promise<Opinion> {
    // A turn outlasts its deadline, or its late answer would be taken for the next question's.
    const answer = this.#turns.add(async (): Promise<Opinion> => {
      const worker = await this.#worker;
      signal.throwIfAborted();
      worker.postMessage(call);
      const [opinion] = await once(worker, "message");
      return opinion;
    });
    return Promise.race([answer, once(signal, "abort").then(() => Promise.reject(signal.reason))]);
  }

  #start(): Promise<Worker> {
    const starting = this.#files().then(async (workerData) => {
      const worker = new Worker(WORKER, { workerData });
      await once(worker, "message");
      worker.once("error", (error) => this.#failed(error)).unref();
      this.problem = undefined;
      this.#log.info({ model: this.name }, "the semantic model is loaded");
      return worker;
    });
    starting.catch((error) => this.#failed(error));
    return starting;
  }

  #failed(error: unknown): void {
    this.problem = errorMessage(error);
    this.#log.error({ cause: this.problem }, "the semantic model is not running, and will be loaded again");
    this.#worker = Promise.reject(error);
    this.#worker.catch(() => {});
    setTimeout(() => {
      this.#worker = this.#start();
    }, RETRY_MS).unref();
  }
}
