import { PassThrough, Readable } from "node:stream";
import { policiesAt } from "#core/policy/policies.ts";
import { Conversations } from "#sidecar/conversations/conversations.ts";
import { Decisions } from "#sidecar/link/decisions.ts";
import { OperatorRefusal } from "#sidecar/link/operator-client.ts";
import { handle } from "#sidecar/pipeline/handle.ts";
import { createStages } from "#sidecar/pipeline/stages.ts";
import { router } from "#sidecar/protocols/router.ts";
import { bodyPorts } from "../thread.ts";
import type { MemoryOperator } from "./operator.ts";

const nothing = () => {};

/** The sidecar's real router, codecs and pipeline, between an agent, an operator and servers that are all in memory. */
export class MemorySidecar {
  readonly records = [];
  readonly stages;
  /** Stands for every server. It takes the URL and the parsed body, and gives `{status?, json}` or `{type, chunks}`. */
  serve;
  config;
  #route;

  constructor(
    operator: MemoryOperator,
    clock,
    { spec = undefined, repeatWaitMs = 0, transport = undefined, large = bodyPorts() } = {},
  ) {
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
    const decisions = new Decisions({ wait: overHttp("wait") }, clock);
    this.stages = createStages({
      ...large,
      ...{ clock, conversations, decisions, repeatWaitMs },
      config: { current: () => this.config },
      operator: {
        request: overHttp("request"),
        continue: overHttp("continue"),
        withdraw: overHttp("withdraw"),
        count: (request) => overHttp("count")(request, this.config.snapshot.policies),
      },
      tokens: {
        async take(_access, _origin, { argumentDigest, tier, require }) {
          const token = operator.takeToken(argumentDigest, tier, require);
          return token && { token, sameEpoch: token.epoch === operator.store.epoch };
        },
      },
      transport: transport ?? { send: (request) => this.#send(request) },
      records: {
        reserve: nothing,
        retry: nothing,
        fill: keep,
        record: keep,
        report: (report) => link.report(report).catch(nothing),
      },
      metrics: { countCall: nothing, countUpstreamFailure: nothing },
      log: { error: nothing, warn: nothing },
    });
    this.#route = router({
      submit: (codec) => handle(codec, this.stages),
      ...large,
      policies: () => this.config.policies,
      ...{ conversations, decisions, clock, apiServer: { port: 443 }, redirected: false },
    });
  }

  /** For the agent, and for any SDK that takes a `fetch`. */
  fetch = (url, { method = "POST", headers = {}, body = "", signal = new AbortController().signal } = {}) =>
    new Promise<Response>((resolve, reject) => {
      const response = Object.assign(new PassThrough(), { flushHeaders: nothing, addTrailers: nothing }).on(
        "error",
        nothing,
      );
      const { pathname, search } = new URL(url);
      const exchange = {
        method,
        url: new URL(url),
        path: pathname + search,
        headers: {
          ...Object.fromEntries(new Headers(headers)),
          "content-type": new Headers(headers).get("content-type") ?? "application/json",
        },
        httpVersion: "1.1",
        body: body instanceof Readable ? body : Readable.from([Buffer.from(body)]),
        signal,
        responded: false,
        respond(status, given) {
          exchange.responded = true;
          if (response.destroyed) return response;
          resolve(
            new Response(Readable.toWeb(response), {
              status,
              headers: Object.entries(given).filter(([, value]) => value),
            }),
          );
          return response;
        },
        cut() {
          reject(new Error("the response was cut"));
          if (!response.writableEnded) response.destroy(new Error("the response was cut"));
        },
      };
      signal.addEventListener("abort", exchange.cut);
      void this.#route(exchange);
    });

  /** Gives the JSON that the agent is answered with. */
  async post(url: string, json, init = {}) {
    return (await this.fetch(url, { ...init, body: JSON.stringify(json) })).json();
  }

  async #send({ url, body, headers }) {
    const {
      status = 200,
      json,
      type = "application/json",
      chunks = [JSON.stringify(json)],
    } = await this.serve(url, body && (headers["content-encoding"] ? body : JSON.parse(body)), headers);
    return {
      status,
      headers: { "content-type": type },
      body: Readable.from(chunks).map((chunk) => Buffer.from(chunk)),
    };
  }
}
