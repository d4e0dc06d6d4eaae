import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { HttpMethod, RequestContext } from "@kubernetes/client-node/dist/gen/http/http.js";
import { type Dispatcher, request } from "undici";
import { errorMessage } from "#core/contract/errors.ts";
import { type Collection, type KubeObject, selfReviews, type UserInfo } from "./resources.ts";

const TIMEOUT_MS = 15_000;
const PAGE_SIZE = 500;

/** The API server answered with a failure. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const isStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export type Query = Record<string, string | number | undefined>;

interface Call {
  body?: unknown;
  query?: Query;
  contentType?: string;
}

export interface Page<Item> {
  items: Item[];
  metadata: { resourceVersion?: string; continue?: string };
}

/** Kubernetes as plain JSON. The library's typed models rename fields, and know nothing of custom resources. */
export class Kube {
  readonly config: KubeConfig;
  readonly #headers: Record<string, string | string[] | undefined>;
  #dispatcher?: Dispatcher;

  /** `agent` is also the name of the field manager. */
  constructor(config: KubeConfig, agent: string, impersonate: { user?: string; groups?: string[] } = {}) {
    this.config = config;
    const { user, groups } = impersonate;
    this.#headers = { "User-Agent": agent, ...(user && { "Impersonate-User": user, "Impersonate-Group": groups }) };
  }

  /** In whose name this client acts. */
  async user(): Promise<UserInfo> {
    return (await this.create(selfReviews(), {})).status.userInfo;
  }

  get<Item>(collection: Collection<Item>, name: string, query?: Query): Promise<Item> {
    return this.call("GET", itemPath(collection, name), { query });
  }

  /** Absent if there is none. */
  find<Item>(collection: Collection<Item>, name: string): Promise<Item | undefined> {
    return this.get(collection, name).catch((error) => (isStatus(error, 404) ? undefined : Promise.reject(error)));
  }

  async list<Item>(collection: Collection<Item>, query?: Query, most = Number.POSITIVE_INFINITY): Promise<Page<Item>> {
    const whole: Page<Item> = { items: [], metadata: {} };
    for await (const { items, metadata } of this.pages(collection, query, most)) {
      for (const item of items) whole.items.push(item);
      whole.metadata = metadata;
    }
    return whole;
  }

  /** For a list that is too large to hold whole. */
  async *pages<Item>(
    { path }: Collection<Item>,
    query?: Query,
    most = Number.POSITIVE_INFINITY,
  ): AsyncIterable<Page<Item>> {
    let [left, next] = [most, query?.continue];
    do {
      const limit = Math.min(PAGE_SIZE, left);
      const page = await this.call<Page<Item>>("GET", path, { query: { ...query, limit, continue: next } });
      [left, next] = [left - page.items.length, page.metadata.continue];
      yield page;
    } while (next && left > 0);
  }

  create<Item>({ path }: Collection<Item>, body: object, query?: Query): Promise<Item> {
    return this.call("POST", path, { body, query });
  }

  /** An array is a JSON Patch. Anything else is a merge patch, in which a `resourceVersion` is a precondition. */
  patch<Item>(collection: Collection<Item>, name: string, body: object, query?: Query): Promise<Item> {
    const contentType = `application/${Array.isArray(body) ? "json" : "merge"}-patch+json`;
    return this.call("PATCH", itemPath(collection, name), { body, query, contentType });
  }

  /** Replaces the status, and fails with 409 if the object has changed since it was read. */
  writeStatus<Item extends KubeObject>(collection: Collection<Item>, object: Item, status: object): Promise<Item> {
    return this.call("PUT", `${itemPath(collection, object.metadata.name)}/status`, { body: { ...object, status } });
  }

  patchStatus<Item extends KubeObject>(
    collection: Collection<Item>,
    { name, uid }: KubeObject["metadata"],
    status: object,
  ): Promise<Item> {
    const body = { metadata: { uid }, status };
    return this.call("PATCH", `${itemPath(collection, name)}/status`, {
      body,
      contentType: "application/merge-patch+json",
    });
  }

  async delete(collection: Collection<unknown>, { name, uid }: KubeObject["metadata"]): Promise<void> {
    await this.call("DELETE", itemPath(collection, name), { body: { preconditions: { uid } } });
  }

  /** The events of a watch that the server ends, read no faster than they are used. */
  async watch<Event>({ path }: Collection<Event>, query?: Query, signal?: AbortSignal): Promise<AsyncIterable<Event>> {
    const body = await this.send("GET", path, { query: { ...query, watch: "true" } }, signal);
    return (async function* () {
      const decoder = new TextDecoder();
      let rest = "";
      for await (const chunk of body) {
        const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
        rest = lines.pop() as string;
        for (const line of lines) yield JSON.parse(line);
      }
    })();
  }

  async call<Reply>(method: Dispatcher.HttpMethod, path: string, call: Call = {}): Promise<Reply> {
    const body = await this.send(method, path, call, AbortSignal.timeout(TIMEOUT_MS));
    return JSON.parse(await body.text());
  }

  /** Every call goes through this. */
  async send(
    method: Dispatcher.HttpMethod,
    path: string,
    { body, query = {}, contentType }: Call,
    signal?: AbortSignal,
  ) {
    const server = this.config.getCurrentCluster()?.server;
    const url = new URL(server + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const context = new RequestContext(url.href, HttpMethod.GET);
    await this.config.applySecurityAuthentication(context);
    // The library makes a new pool for each request.
    this.#dispatcher ??= context.getDispatcher() as Dispatcher | undefined;

    const response = await request(url, {
      method,
      headers: {
        ...context.getHeaders(),
        ...this.#headers,
        accept: "application/json",
        "content-type": contentType ?? "application/json",
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      dispatcher: this.#dispatcher,
      signal,
    }).catch((error) => {
      throw new Error(`the API server at ${server} cannot be reached: ${errorMessage(error) || error.code}`);
    });
    if (response.statusCode < 400) return response.body;
    const text = await response.body.text();
    const isJson = String(response.headers["content-type"]).includes("json");
    throw new ApiError(response.statusCode, isJson ? JSON.parse(text).message : text.trim());
  }
}

const itemPath = ({ path }: Collection<unknown>, name: string): string => `${path}/${encodeURIComponent(name)}`;
