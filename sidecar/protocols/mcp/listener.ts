import { httpProposal } from "#core/effect/http/http.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Upstream } from "../../execute/executor.ts";
import type { Stages } from "../adapter.ts";
import { relayResult } from "../http/result.ts";
import { write } from "../respond.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import type { Inbound, Inlet } from "./inbound.ts";
import { LegacyStream } from "./legacy.ts";
import { tell } from "./post.ts";
import { housekeepingProposal } from "./proposals.ts";

/** Serves the requests that carry no message: a GET that opens an event stream, and a DELETE that ends a session. */
export class Listener {
  readonly #inbound: Inbound;
  readonly #stages: Stages;
  /** By the URL that their requests are POSTed to. */
  readonly #legacy = new Map<string, LegacyStream>();

  constructor(inbound: Inbound, stages: Stages) {
    this.#inbound = inbound;
    this.#stages = stages;
  }

  legacyStream(postedTo: URL): LegacyStream | undefined {
    return this.#legacy.get(postedTo.href);
  }

  async serve(exchange: Exchange, session: string): Promise<void> {
    const { url: server, method, headers, signal } = exchange;
    // Nothing shows yet that a GET is for MCP, so it is judged as any other GET would be.
    const proposal =
      method === "GET"
        ? httpProposal({ method, url: server.href, headers })
        : housekeepingProposal({ server, headers }, "session/end");
    const post = { exchange, messages: [], batch: false };
    const { permit, outcome } = await this.#stages.gate.admit(proposal, { signal });
    if (!permit) return tell(post, outcome);
    const { upstream, outcome: failure } = await this.#stages.executor.forward(permit, {
      ...exchange,
      body: undefined,
    });
    if (!upstream) return tell(post, failure);

    if (!isEventStream(upstream.headers["content-type"])) {
      const stopped = await relayResult(exchange, upstream, permit);
      return stopped && tell(post, stopped);
    }
    permit.finish({ result: "succeeded", status: upstream.status });
    await this.#relay(exchange, { server, session, permit }, upstream);
  }

  async #relay(exchange: Exchange, inlet: Inlet, { status, headers, body }: Upstream): Promise<void> {
    const sink = exchange.respond(status, { ...headers, "content-length": undefined });
    sink.flushHeaders();
    const stream = new LegacyStream(inlet.server, sink);
    let postedTo: URL | undefined;
    let cause: unknown = "the stream ended";
    try {
      for await (const event of sseEvents(body)) {
        const { event: type, data = "" } = event.message ?? {};
        const announced = type === "endpoint" && !postedTo ? endpointOf(data, inlet.server) : undefined;
        if (announced) {
          postedTo = announced;
          inlet.session = sessionKey(postedTo);
          this.#legacy.set(postedTo.href, stream);
        }
        if (stream.intercepts(data)) continue;
        await write(sink, announced ? event.raw : this.#inbound.event(inlet, event), exchange.signal);
      }
    } catch (error) {
      cause = error;
    }
    if (postedTo) this.#close(postedTo, stream, cause);
    sink.end();
  }

  /** A legacy session ends with its stream, and so do the calls that wait on it. */
  #close(postedTo: URL, stream: LegacyStream, cause: unknown): void {
    if (this.#legacy.get(postedTo.href) === stream) this.#legacy.delete(postedTo.href);
    for (const flight of this.#inbound.unpark(sessionKey(postedTo))) {
      const outcome = this.#stages.executor.failed(flight.permit, postedTo, cause);
      for (const reply of flight.abandon(outcome)) stream.send(reply);
    }
  }
}

export const sessionKey = (url: URL, sessionId: unknown = ""): string => `${url.href} ${sessionId}`;

/** A stream speaks for its own server alone. */
function endpointOf(data: string, server: URL): URL | undefined {
  const endpoint = URL.canParse(data, server.href) ? new URL(data, server) : undefined;
  return endpoint?.origin === server.origin ? endpoint : undefined;
}
