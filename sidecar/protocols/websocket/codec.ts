import type { Duplex } from "node:stream";
import type { Outcome } from "#core/contract/outcome.ts";
import { isReadableSocket } from "#core/effect/http/socket-kind.ts";
import type { Endpoint } from "#crds/policy.ts";
import type { Call, Codec, ReplyChecks } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { relayResult } from "../http/result.ts";
import { handshake, switchProtocols, undecodedHandshake } from "../http/socket.ts";
import type { OpenSocket, SocketPorts } from "./open-socket.ts";

/** As the decision sees it. An ambiguous path is refused, or where nothing enforces, passes unread. */
export const hasReadableMessages = (request: AgentRequest, declared: Endpoint[]): boolean =>
  !request.hasAmbiguousPath &&
  request.undecoded().proposal.protocol === "websocket" &&
  isReadableSocket(request.exchange, declared);

/** The handshake of a WebSocket whose messages are judged. It stays open, and can be ended, for as long as the socket does. */
export class WebSocketCodec implements Codec {
  readonly signal: AbortSignal;
  readonly #request: AgentRequest;
  readonly #agent: Duplex;
  readonly #ports: SocketPorts;
  #socket?: OpenSocket;

  constructor(request: AgentRequest, agent: Duplex, ports: SocketPorts) {
    this.signal = request.exchange.signal;
    this.#request = request;
    this.#agent = agent;
    this.#ports = ports;
  }

  async decode(): Promise<Call> {
    return handshake(this.#request);
  }

  undecoded(): Call {
    return undecodedHandshake(this.#request);
  }

  async relay(reply: Reply, results: ReplyChecks): Promise<void> {
    const [request, agent, server] = [this.#request, this.#agent, reply.socket];
    if (!server) return relayResult(request, reply, results);
    server.on("error", () => server.destroy());
    // Most pods never open a socket, and need not load `ws`.
    const { SocketRelay } = await import("./relay.ts");
    if (request.exchange.responded) return void server.destroy();

    const { url } = request.exchange;
    const opening = { codec: this, url, proposal: request.proposal(), results, submit: this.#ports.submit };
    const subprotocol = reply.headers["sec-websocket-protocol"]?.toString();
    const relay = new SocketRelay(opening, { agent, server, subprotocol }, this.#ports);
    this.#socket = relay.socket;
    results.done({});
    switchProtocols(request, agent, reply);
    await relay.run();
  }

  refuse(outcome: Outcome): void {
    const socket = this.#socket;
    // An open socket may still have to carry the outcomes of the calls that wait on it.
    if (socket) setImmediate(() => socket.refuse(outcome));
    else this.#request.refuse(outcome);
  }
}
