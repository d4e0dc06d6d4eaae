import type { Socket } from "node:net";
import type { Outbound } from "#runtime/outbound.ts";
import { Dialer, DialFailure, negotiatedProtocol } from "./dial.ts";
import { requestOverHttp1 } from "./http1.ts";
import { Http2Sessions } from "./http2.ts";
import { IdleConnections } from "./idle-connections.ts";
import type { Outgoing, Reply } from "./messages.ts";

/** Writes requests to servers. It sends each once, follows no redirect, and lets a quiet stream stay open. */
export class Transport {
  readonly #dialer: Dialer;
  readonly #idle = new IdleConnections();
  readonly #sessions = new Http2Sessions();

  constructor({ secureContext }: Pick<Outbound, "secureContext">) {
    this.#dialer = new Dialer(secureContext);
  }

  /**
   * A request that is `ownConnection` gets a new connection, which closes after it. Throws `DialFailure` if the server
   * cannot have seen it, and `StaleConnection` if a connection that was used before gave no answer.
   */
  async send(request: Outgoing, ownConnection: boolean): Promise<Reply> {
    const shared = !ownConnection && request.via !== "upgrade";
    const reply = shared ? this.#reuse(request) : undefined;
    if (reply) return reply;

    const socket = await this.#dial(request);
    if (request.signal.aborted) {
      socket.destroy();
      throw new DialFailure(request.signal.reason);
    }
    if (request.via === "http2" || negotiatedProtocol(socket) === "h2") {
      return this.#sessions.start(socket, request, shared);
    }
    return shared ? this.#onShared(socket, request, false) : requestOverHttp1({ socket, reused: false }, request);
  }

  #reuse(request: Outgoing): Promise<Reply> | undefined {
    const socket = request.via === "http" ? this.#idle.take(request.url.origin) : undefined;
    return socket ? this.#onShared(socket, request, true) : this.#sessions.reuse(request);
  }

  #dial({ via, url }: Outgoing): Promise<Socket> {
    if (via === "http") return this.#dialer.dialAnyVersion(url);
    return this.#dialer.dial(url, [via === "http2" ? "h2" : "http/1.1"]);
  }

  #onShared(socket: Socket, request: Outgoing, reused: boolean): Promise<Reply> {
    const keep = (keepAlive: unknown): void => this.#idle.keep(request.url.origin, socket, keepAlive);
    return requestOverHttp1({ socket, reused, keep }, request);
  }
}
