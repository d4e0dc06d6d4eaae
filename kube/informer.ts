import { EventEmitter } from "node:events";
import { Watch } from "@kubernetes/client-node/dist/watch.js";
import { errorMessage } from "#core/contract/errors.ts";
import { Backoff } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import type { Kube, Query } from "./client.ts";
import { type Collection, type KubeObject, objectKey } from "./resources.ts";

export interface InformerOptions<Item> {
  query?: Query;
  /** Keeps only what is needed of each object. It may be given what it has returned. */
  slim?: (item: Item) => Item;
  /** The server is asked to end each watch after half of this, so a longer silence means that the line is dead. */
  silenceMs: number;
}

/** Versions are compared as numbers, which Kubernetes guarantees within one type of resource. */
const isNewer = (a: KubeObject, b: KubeObject): boolean =>
  BigInt(a.metadata.resourceVersion ?? 0) > BigInt(b.metadata.resourceVersion ?? 0);

/** A live copy of a collection. The library's informers stop for good after one error, and this never does. */
export class Informer<Item extends KubeObject> extends EventEmitter<{
  change: [now: Item | undefined, before: Item | undefined];
}> {
  /** When the API server last showed that the copy was up to date. */
  heardAt = 0;
  readonly #byNamespace = new Map<string, Map<string, Item>>();
  readonly #kube: Kube;
  readonly #collection: Collection<Item>;
  readonly #options: InformerOptions<Item>;
  readonly #log: Log;

  constructor(kube: Kube, collection: Collection<Item>, log: Log, options: InformerOptions<Item>) {
    super();
    this.setMaxListeners(0);
    this.#kube = kube;
    this.#collection = collection;
    this.#options = options;
    this.#log = log;
  }

  get(namespace: string | undefined, name: string): Item | undefined {
    return this.#byNamespace.get(namespace ?? "")?.get(name);
  }

  at(key: string): Item | undefined {
    const [namespace, name = ""] = key.split("/");
    return this.get(namespace, name);
  }

  in(namespace: string): Item[] {
    return [...(this.#byNamespace.get(namespace)?.values() ?? [])];
  }

  all(): Item[] {
    const all: Item[] = [];
    for (const items of this.#byNamespace.values()) for (const item of items.values()) all.push(item);
    return all;
  }

  /** Calls back on each change until the signal aborts. */
  follow(signal: AbortSignal, listener: (now: Item | undefined, before: Item | undefined) => void): void {
    this.on("change", listener);
    signal.addEventListener("abort", () => this.off("change", listener));
  }

  /** Takes in the reply to a write, so that the writer does not act again on what it has just replaced. */
  update(item: Item): Item {
    const known = this.get(item.metadata.namespace, item.metadata.name);
    // An unknown object may have been deleted since, and only the watch can tell.
    if (known && isNewer(item, known)) this.#put(item);
    return item;
  }

  /** Resolves once the copy is whole, and keeps it so until the signal aborts. */
  start(signal: AbortSignal): Promise<void> {
    return new Promise((synced) => void this.#run(signal, synced));
  }

  async #run(signal: AbortSignal, synced: () => void): Promise<void> {
    const backoff = new Backoff(200, 5000);
    while (!signal.aborted) {
      try {
        let version = await this.#relist();
        synced();
        while (!signal.aborted) {
          version = await this.#watch(version, signal);
          this.heardAt = Date.now();
          backoff.reset();
        }
      } catch (error) {
        if (!signal.aborted)
          this.#log.warn(
            { path: this.#collection.path, cause: errorMessage(error) },
            "a watch broke, and starts afresh",
          );
        await backoff.wait(signal);
      }
    }
  }

  async #relist(): Promise<string | undefined> {
    const { query, slim } = this.#options;
    const [items, askedAt] = [[] as Item[], Date.now()];
    let version: string | undefined;
    for await (const page of this.#kube.pages(this.#collection, query)) {
      for (const item of page.items) items.push(slim?.(item) ?? item);
      version = page.metadata.resourceVersion;
    }
    const listed = new Set(items.map(objectKey));
    for (const item of this.all()) if (!listed.has(objectKey(item))) this.#remove(item);
    for (const item of items) this.#receive(item);
    this.heardAt = askedAt;
    return version;
  }

  /** Resolves to the version that was reached, when the server ends the watch in good order. */
  async #watch(from: string | undefined, signal: AbortSignal): Promise<string | undefined> {
    const { query, silenceMs } = this.#options;
    let version = from;
    let end: (failure?: unknown) => void = () => {};
    const ended = new Promise<unknown>((resolve) => {
      end = resolve;
    });
    const onEvent = (type: string, object: Item & { message?: string }): void => {
      // The library swallows what a handler throws.
      try {
        if (type === "ERROR") throw new Error(object.message);
        version = object.metadata.resourceVersion;
        if (type === "DELETED") this.#remove(object);
        else if (type !== "BOOKMARK") this.#receive(object);
      } catch (error) {
        end(error);
      }
    };
    const watch = new Watch(this.#kube.config);
    Object.assign(watch, { requestTimeoutMs: silenceMs });
    const parameters = {
      ...query,
      resourceVersion: from,
      allowWatchBookmarks: true,
      timeoutSeconds: Math.ceil(silenceMs / 2000),
    };
    const stop = (): void => end();
    signal.addEventListener("abort", stop);
    const connection = await watch.watch(this.#collection.path, parameters, onEvent, end);
    const failure = await ended;
    signal.removeEventListener("abort", stop);
    connection.abort();
    if (failure) throw failure;
    return version;
  }

  #receive(item: Item): void {
    const known = this.get(item.metadata.namespace, item.metadata.name);
    if (!known || isNewer(item, known)) this.#put(item);
  }

  #put(whole: Item): void {
    const item = this.#options.slim?.(whole) ?? whole;
    const { namespace = "", name, uid } = item.metadata;
    const known = this.get(namespace, name);
    // The name was used again while nobody was watching.
    if (known && known.metadata.uid !== uid) this.#remove(known);
    const before = this.get(namespace, name);
    this.#byNamespace.set(namespace, (this.#byNamespace.get(namespace) ?? new Map()).set(name, item));
    this.emit("change", item, before);
  }

  #remove({ metadata: { namespace = "", name, uid } }: Item): void {
    const items = this.#byNamespace.get(namespace);
    const before = items?.get(name);
    if (!items || before?.metadata.uid !== uid) return;
    items.delete(name);
    if (items.size === 0) this.#byNamespace.delete(namespace);
    this.emit("change", undefined, before);
  }
}
