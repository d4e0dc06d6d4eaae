import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { PassThrough, type Readable } from "node:stream";
import { json } from "node:stream/consumers";
import PQueue from "p-queue";
import * as z from "zod";
import { CountAnswer, type CountRequest } from "#core/contract/limit.ts";
import {
  Answer,
  type Continuation,
  type ExecutionReport,
  type GatedCall,
  LinkError,
  type PolicyReport,
  PreviewWanted,
  REPORTS_HEADER,
  ROUTES,
} from "#core/contract/link.ts";
import { Opinion, type Question } from "#core/contract/opinion.ts";
import { PinnedClient, type PinnedRequest } from "./pinned-client.ts";

const TIMEOUT_MS = 8000;
/** Each would open a connection, and a runaway agent's thousand handshakes would all time out. */
const REQUESTS_AT_ONCE = 32;
const RequestAnswer = z.discriminatedUnion("state", [Answer, PreviewWanted]);

/** The operator answered, and said no. */
export class OperatorRefusal extends Error {
  readonly status: number;
  readonly reason: string;

  constructor(status: number, { reason, message }: LinkError) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

interface Request extends Omit<PinnedRequest, "headers" | "patienceMs"> {
  patienceMs?: number;
  contentType?: string;
  traceparent?: string;
}

/** The operator's endless stream, and the way to answer it. */
export interface Subscription {
  messages: Readable;
  confirm(report: PolicyReport): Promise<void>;
}

/** The operator's API, as this sidecar's identity may use it. */
export class OperatorClient {
  readonly #tokenFile: string;
  readonly #client: PinnedClient;
  readonly #requests = new PQueue({ concurrency: REQUESTS_AT_ONCE });

  /** The token goes to a server that `ca` vouches for and no other, however many the caBundle holds. */
  constructor(url: string, tokenFile: string, ca: string) {
    this.#tokenFile = tokenFile;
    this.#client = new PinnedClient(url, ca);
  }

  request(call: GatedCall, traceparent?: string): Promise<Answer | PreviewWanted> {
    const send = (): Promise<Answer | PreviewWanted> =>
      this.#json(RequestAnswer, { method: "POST", path: ROUTES.requests, body: JSON.stringify(call), traceparent });
    return this.#requests.add(send, { signal: AbortSignal.timeout(2 * TIMEOUT_MS) });
  }

  /** Answers when the request is no longer pending, or when the time is up. */
  wait(name: string, waitMs: number, signal?: AbortSignal): Promise<Answer> {
    const path = `${ROUTES.requests}/${encodeURIComponent(name)}?waitSeconds=${waitMs / 1000}`;
    return this.#json(Answer, { method: "GET", path, signal, patienceMs: waitMs + TIMEOUT_MS });
  }

  withdraw(name: string): Promise<Answer> {
    return this.#json(Answer, { method: "DELETE", path: `${ROUTES.requests}/${encodeURIComponent(name)}` });
  }

  count(request: CountRequest, patienceMs: number): Promise<CountAnswer> {
    const [body, signal] = [JSON.stringify(request), AbortSignal.timeout(patienceMs)];
    return this.#json(CountAnswer, { method: "POST", path: ROUTES.counts, body, signal });
  }

  async continue(continuation: Continuation): Promise<void> {
    await this.#json(z.unknown(), { method: "POST", path: ROUTES.continuations, body: JSON.stringify(continuation) });
  }

  async report(execution: ExecutionReport): Promise<void> {
    await this.#json(z.unknown(), { method: "POST", path: ROUTES.executions, body: JSON.stringify(execution) });
  }

  /** While the stream is open, the operator knows that the run `startId` is alive. */
  async subscribe(startId: string, patienceMs: number, signal: AbortSignal): Promise<Subscription> {
    const reports = new PassThrough();
    const messages = await this.#open({
      method: "GET",
      path: `${ROUTES.snapshots}?start=${startId}`,
      body: reports,
      contentType: "application/jsonl",
      signal,
      patienceMs,
    });
    return {
      messages,
      confirm: async (report) => {
        const body = JSON.stringify(report);
        if (messages.headers[REPORTS_HEADER]) reports.write(`${body}\n`);
        else await this.#json(z.unknown(), { method: "POST", path: ROUTES.standing, body });
      },
    };
  }

  /** Takes a `RecordBatch` as JSON. */
  async record(batch: Buffer): Promise<void> {
    await this.#json(z.unknown(), { method: "POST", path: ROUTES.records, body: batch });
  }

  ask(question: Question): Promise<Opinion> {
    return this.#json(Opinion, { method: "POST", path: ROUTES.opinions, body: JSON.stringify(question) });
  }

  async #open({
    patienceMs = TIMEOUT_MS,
    contentType = "application/json",
    traceparent,
    ...request
  }: Request): Promise<IncomingMessage> {
    // The kubelet rotates the token, so it is read afresh each time.
    const token = (await readFile(this.#tokenFile, "utf8")).trim();
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": contentType,
      ...(traceparent && { traceparent }),
    };
    const response = await this.#client.request({ ...request, headers, patienceMs });
    const status = response.statusCode as number;
    if (status >= 400) throw new OperatorRefusal(status, LinkError.parse(await json(response)));
    return response;
  }

  async #json<Schema extends z.ZodType>(schema: Schema, request: Request): Promise<z.output<Schema>> {
    return schema.parse(await json(await this.#open(request)));
  }
}
