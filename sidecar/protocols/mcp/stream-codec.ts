import type { Outcome } from "#core/contract/outcome.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { withHeader } from "../../transport/headers.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { write } from "../respond.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import type { McpPorts } from "./codec.ts";
import { LegacyStream } from "./legacy.ts";
import { housekeepingProposal } from "./proposals.ts";
import { Responder } from "./responder.ts";
import { screenEvent } from "./server-messages.ts";
import { sessionKey } from "./sessions.ts";

/** The requests that carry no message: a GET that opens an event stream, and a DELETE that ends a session. */
export class McpStreamCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #request: AgentRequest;
  readonly #ports: McpPorts;
  readonly #responder: Responder;

  constructor(request: AgentRequest, ports: McpPorts) {
    this.signal = request.exchange.signal;
    this.#request = request;
    this.#ports = ports;
    this.#responder = new Responder(request.exchange);
  }

  async decode(): Promise<Call> {
    const { method, url: server, headers } = this.#request.exchange;
    // Any server may stream events, so a GET is judged as any other would be.
    const proposal =
      method === "GET" ? this.#request.proposal() : housekeepingProposal({ server, headers }, "session/end");
    return {
      proposal,
      request: this.#request.outgoing({ headers: withHeader(headers, "accept-encoding", "identity") }),
    };
  }

  undecoded(): Call {
    return this.#request.undecoded();
  }

  async relay(reply: Reply, results: ReplyChecks): Promise<void> {
    if (!isEventStream(reply.headers["content-type"])) return relayResult(this.#request, reply, results);
    results.done({});
    const { catalog, sessions, isMcpEndpoint } = this.#ports;
    const { url: server, headers } = this.#request.exchange;
    const context = { server, session: sessionKey(server, headers["mcp-session-id"]), results, catalog, sessions };
    const sink = this.#responder.openStream(reply);
    const stream = new LegacyStream(server, sink, isMcpEndpoint);
    let postedTo: URL | undefined;
    let cause: unknown = "the stream ended";
    try {
      for await (const event of sseEvents(reply.body)) {
        const { event: type, data = "" } = event.message ?? {};
        const announced = type === "endpoint" && !postedTo ? announcedUrl(data, server) : undefined;
        if (announced) {
          postedTo = announced;
          context.session = sessionKey(postedTo);
          sessions.openLegacy(postedTo, stream);
        }
        if (stream.intercepts(data)) continue;
        await write(sink, announced ? event.raw : await screenEvent(event, context), this.signal);
      }
    } catch (error) {
      cause = error;
    }
    if (postedTo) sessions.closeLegacy(postedTo, stream, cause);
    sink.end();
  }

  refuse(outcome: Outcome): void {
    // A stream that is open may still have to carry the outcomes of the calls that wait on it.
    if (!this.#request.exchange.responded) this.#responder.refuse([], outcome);
    else setImmediate(() => this.#responder.refuse([], outcome));
  }
}

/** A stream speaks for its own server alone. */
function announcedUrl(data: string, server: URL): URL | undefined {
  const endpoint = URL.canParse(data, server.href) ? new URL(data, server) : undefined;
  return endpoint?.origin === server.origin ? endpoint : undefined;
}
