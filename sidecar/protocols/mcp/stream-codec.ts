import type { Outcome } from "#core/contract/outcome.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import { withHeader } from "../../transport/headers.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { isEventStream } from "../sse.ts";
import type { McpPorts } from "./codec.ts";
import { decompressed, discardUnreadable } from "./compression.ts";
import { EventRelay } from "./event-relay.ts";
import { LegacyStream } from "./legacy.ts";
import { housekeepingProposal } from "./proposals.ts";
import { Responder } from "./responder.ts";
import { serverEvents } from "./server-events.ts";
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

  async relay(sent: Reply, results: ReplyChecks): Promise<void> {
    const { catalog, sessions, isMcpEndpoint } = this.#ports;
    if (!isEventStream(sent.headers["content-type"])) return relayResult(this.#request, sent, results);
    const reply = decompressed(sent);
    if (!reply && !(results.enforced && isMcpEndpoint)) return relayResult(this.#request, sent, results);
    if (!reply) return this.refuse(results.withhold(discardUnreadable(sent)));

    results.done({});
    const { url: server, headers } = this.#request.exchange;
    const context = { server, session: sessionKey(server, headers["mcp-session-id"]), results, catalog, sessions };
    const sink = this.#responder.openStream(reply);
    const stream = new LegacyStream(server, sink, isMcpEndpoint);
    const events = new EventRelay(sink, context);
    let postedTo: URL | undefined;
    let cause: unknown = "the stream ended";
    try {
      for await (const part of serverEvents(reply.body, results)) {
        const { event: type, data = "" } = ("raw" in part && part.message) || {};
        const announced = type === "endpoint" && !postedTo ? announcedUrl(String(data), server) : undefined;
        if (announced && "raw" in part) {
          postedTo = announced;
          context.session = sessionKey(postedTo);
          sessions.openLegacy(postedTo, stream);
          await sink.relay(part.raw);
        } else if (!stream.intercepts(data)) await events.pass(part);
      }
    } catch (error) {
      cause = error;
    }
    sink.voidUnfinished();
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
