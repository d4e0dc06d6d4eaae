import type { Socket } from "node:net";
import { endpointOf, type Routes, type UpstreamProxy } from "#runtime/upstream-proxy.ts";
import { Dialer, DialFailure, negotiatedProtocol } from "./dial.ts";
import { requestOverHttp1 } from "./http1.ts";
import { Http2Sessions } from "./http2.ts";
import { IdleConnections } from "./idle-connections.ts";
import { discard, type Outgoing, type Reply } from "./messages.ts";

/**
 * Proxies commonly allow CONNECT only to port 443, so plain HTTP is handed to them. TRACE never is: a proxy may answer
 * it by quoting the request, with the proxy's password.
 */
const goesInAbsoluteForm = ({ via, url, method }: Outgoing): boolean =>
  via === "http" && url.protocol === "http:" && method !== "TRACE";

/** Writes requests to servers. It sends each once, follows no redirect, and lets a quiet stream stay open. */
export class Transport {
  readonly #routes: Routes;
  readonly #dialer: Dialer;
  readonly #idle = new IdleConnections();
  readonly #sessions = new Http2Sessions();

  constructor(routes: Routes) {
    this.#routes = routes;
    this.#dialer = new Dialer(routes.secureContext);
  }

  /**
   * A request that is `ownConnection` gets a new connection, which closes after it. Throws `DialFailure` if the server
   * cannot have seen it, `StaleConnection` if a connection that was used before gave no answer, and `ProxyFailure` if
   * the upstream proxy answered for a server that may have seen it.
   */
  async send(request: Outgoing, ownConnection: boolean): Promise<Reply> {
    const shared = !ownConnection && request.via !== "upgrade";
    const proxy = this.#routes.proxy && (await this.#routes.proxyFor(endpointOf(request.url)));
    if (request.signal.aborted) throw new DialFailure(request.signal.reason);
    if (!proxy) return await this.#toServer(request, shared);

    const [to, absolute] = [endpointOf(request.url), goesInAbsoluteForm(request)];
    const reply = await (absolute ? this.#toProxy(proxy, request, shared) : this.#toServer(request, shared, proxy));
    const refusal = absolute
      ? proxy.refusal(request.method, to, reply.status, reply.headers)
      : proxy.refusalInTunnel(to, reply.status, reply.headers);
    if (!refusal) return reply;
    discard(reply);
    throw refusal.unsent ? new DialFailure(refusal) : refusal;
  }

  #toServer(request: Outgoing, shared: boolean, proxy?: UpstreamProxy): Promise<Reply> {
    return (shared ? this.#reuse(request) : undefined) ?? this.#onNew(request, shared, proxy);
  }

  async #onNew(request: Outgoing, shared: boolean, proxy?: UpstreamProxy): Promise<Reply> {
    const socket = stillWanted(await this.#dial(request, proxy), request);
    if (request.via === "http2" || negotiatedProtocol(socket) === "h2") {
      return this.#sessions.start(socket, request, shared);
    }
    return shared ? this.#onShared(socket, request, false) : requestOverHttp1({ socket, reused: false }, request);
  }

  async #toProxy(proxy: UpstreamProxy, request: Outgoing, shared: boolean): Promise<Reply> {
    const pool = `proxy ${proxy.origin}`;
    const idle = shared ? this.#idle.take(pool) : undefined;
    const socket = idle ?? stillWanted(await this.#dialer.dialProxy(proxy), request);
    const keep = shared ? (keepAlive: unknown): void => this.#idle.keep(pool, socket, keepAlive) : undefined;
    const connection = { socket, reused: idle !== undefined, keep, proxyHeaders: proxy.headers() };
    return requestOverHttp1(connection, request);
  }

  #reuse(request: Outgoing): Promise<Reply> | undefined {
    const socket = request.via === "http" ? this.#idle.take(request.url.origin) : undefined;
    return socket ? this.#onShared(socket, request, true) : this.#sessions.reuse(request);
  }

  #dial({ via, url }: Outgoing, proxy?: UpstreamProxy): Promise<Socket> {
    if (via === "http") return this.#dialer.dialAnyVersion(url, proxy);
    return this.#dialer.dial(url, [via === "http2" ? "h2" : "http/1.1"], proxy);
  }

  #onShared(socket: Socket, request: Outgoing, reused: boolean): Promise<Reply> {
    const keep = (keepAlive: unknown): void => this.#idle.keep(request.url.origin, socket, keepAlive);
    return requestOverHttp1({ socket, reused, keep }, request);
  }
}

function stillWanted(socket: Socket, { signal }: Outgoing): Socket {
  if (!signal.aborted) return socket;
  socket.destroy();
  throw new DialFailure(signal.reason);
}
