import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { policiesAt } from "#core/policy/policies.ts";
import { Conversations } from "#sidecar/conversations/conversations.ts";
import { OperatorRefusal } from "#sidecar/link/operator-client.ts";
import { handle } from "#sidecar/pipeline/handle.ts";
import { createStages } from "#sidecar/pipeline/stages.ts";
import { router } from "#sidecar/protocols/router.ts";
import type { MemoryOperator } from "./operator.ts";

const nothing = () => {};

/** The sidecar's real router, codecs and pipeline, between an agent, an operator and servers that are all in memory. */
export class MemorySidecar {
  readonly records = [];
  readonly stages;
  /** Stands for every server. It takes the URL and the parsed body, and gives `{status?, json}`. */
  serve;
  config;
  #route;

  constructor(operator: MemoryOperator, clock, { spec = undefined, repeatWaitMs = 0 } = {}) {
    const { origin, digestKey, link } = operator;
    const sources = spec ? [{ namespace: origin.namespace, name: "test", generation: 1, cluster: false, spec }] : [];
    const snapshot = { origin, digestKey, pod: "coder-1", policies: sources, refusals: [], semantic: false };
    this.config = { snapshot, policies: policiesAt(sources, clock.now()) };
    const overHttp =
      (method) =>
      (...args) =>
        link[method](...args).catch((error) =>
          Promise.reject(error.status ? new OperatorRefusal(error.status, error) : error),
        );
    const keep = (build) => this.records.push(build());
    const conversations = new Conversations(clock);
    this.stages = createStages({
      ...{ clock, conversations, repeatWaitMs },
      config: { current: () => this.config },
      operator: { request: overHttp("request"), wait: overHttp("wait"), continue: overHttp("continue") },
      tokens: {
        async take(_access, _origin, digest, tier) {
          const token = operator.takeToken(digest, tier);
          return token && { token, sameEpoch: token.epoch === operator.store.epoch };
        },
      },
      transport: { send: (request) => this.#send(request) },
      records: {
        reserve: nothing,
        retry: nothing,
        fill: keep,
        record: keep,
        report: (report) => link.report(report).catch(nothing),
      },
      metrics: { countCall: nothing, countUpstreamFailure: nothing },
      log: { error: nothing },
    });
    this.#route = router({
      submit: (codec) => handle(codec, this.stages),
      policies: () => this.config.policies,
      ...{ conversations, clock, apiServer: { port: 443 }, redirected: false },
    });
  }

  /** A POST from the agent. Gives the JSON that it is answered with. */
  async post(url: string, json, { headers = {}, signal = new AbortController().signal } = {}) {
    const response = Object.assign(new PassThrough(), { flushHeaders: nothing });
    const exchange = {
      method: "POST",
      url: new URL(url),
      path: new URL(url).pathname,
      headers: { "content-type": "application/json", ...headers },
      httpVersion: "1.1",
      body: Readable.from([Buffer.from(JSON.stringify(json))]),
      signal,
      responded: false,
      respond() {
        exchange.responded = true;
        return response;
      },
      cut: () => response.writableEnded || response.destroy(new Error("the response was cut")),
    };
    void this.#route(exchange);
    return JSON.parse(await text(response));
  }

  async #send({ url, body }) {
    const { status = 200, json } = await this.serve(url, JSON.parse(body));
    return {
      status,
      headers: { "content-type": "application/json" },
      body: Readable.from([Buffer.from(JSON.stringify(json))]),
    };
  }
}
