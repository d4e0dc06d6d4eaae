import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext, type TLSSocket } from "node:tls";
import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import type { Endpoint } from "#core/contract/no-proxy.ts";
import { endpointOf, type UpstreamProxy } from "#runtime/upstream-proxy.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** Probes keep a quiet stream alive through NAT, and find a server that has vanished. */
const TCP_KEEP_ALIVE_MS = 60_000;
const REMEMBERED_SERVERS = { max: 256, ttl: 600_000 };
const NO_SHARED_PROTOCOL = "ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL";

/** No connection was made, so the server has seen nothing. */
export class DialFailure extends Error {
  readonly code?: string;

  constructor(cause: unknown) {
    // OpenSSL's message names its own source files, and its reason says the same in words.
    const { code, reason } = cause as { code?: string; reason?: string };
    super(code?.startsWith("ERR_SSL") && reason ? reason : errorMessage(cause), { cause });
    this.code = code;
  }
}

type Protocol = "http/1.1" | "h2";

/** What TLS runs over, if not a connection of its own, and whom it trusts there. */
type Way = { socket?: Socket; secureContext: SecureContext };

async function viaProxy(opening: Promise<Socket>): Promise<Socket> {
  const socket = await opening.catch((error) => Promise.reject(new DialFailure(error)));
  return socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS);
}

export const negotiatedProtocol = (socket: Socket): string | undefined =>
  (socket as TLSSocket).alpnProtocol || undefined;

/** Opens verified connections to servers. Its methods throw `DialFailure`. */
export class Dialer {
  readonly #secureContext: SecureContext;
  readonly #tlsSessions = new LRUCache<string, Buffer>(REMEMBERED_SERVERS);
  readonly #offeredBoth = new LRUCache<string, true>(REMEMBERED_SERVERS);

  constructor(secureContext: SecureContext) {
    this.#secureContext = secureContext;
  }

  /** HTTP/1.1 is the cheaper to relay, so HTTP/2 is offered only to a server that has not agreed to it. */
  async dialAnyVersion(url: URL, proxy?: UpstreamProxy): Promise<Socket> {
    if (!this.#offeredBoth.has(url.origin)) {
      const socket = await this.dial(url, ["http/1.1"], proxy).catch((error: DialFailure) => {
        if (error.code !== NO_SHARED_PROTOCOL) throw error;
      });
      if (socket && (url.protocol === "http:" || negotiatedProtocol(socket))) return socket;
      // Agreeing to nothing is what an old server does, and also one in Go that speaks only HTTP/2.
      socket?.destroy();
      this.#offeredBoth.set(url.origin, true);
    }
    return this.dial(url, ["http/1.1", "h2"], proxy);
  }

  async dial(url: URL, protocols: Protocol[], proxy?: UpstreamProxy): Promise<Socket> {
    const secure = url.protocol === "https:";
    const to = endpointOf(url);
    const tunnel = proxy && (await viaProxy(proxy.tunnel(to)));
    if (tunnel && !secure) return tunnel;
    const way = { socket: tunnel, secureContext: proxy?.secureContext ?? this.#secureContext };
    const socket = secure ? this.#connectTls(to, protocols, way) : connect(to);
    const late = (): unknown => socket.destroy(new Error(`no connection within ${CONNECT_TIMEOUT_MS / 1000} s`));
    const timer = setTimeout(late, CONNECT_TIMEOUT_MS);
    // A socket outlives its requests, and must not throw between them.
    socket.on("error", () => socket.destroy());
    try {
      await once(socket, secure ? "secureConnect" : "connect");
      return socket.setNoDelay().setKeepAlive(true, TCP_KEEP_ALIVE_MS);
    } catch (error) {
      throw new DialFailure(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** For requests in absolute form. */
  dialProxy(proxy: UpstreamProxy): Promise<Socket> {
    return viaProxy(proxy.open());
  }

  #connectTls({ host, port }: Endpoint, ALPNProtocols: Protocol[], way: Way): TLSSocket {
    const key = `${host} ${port} ${ALPNProtocols} ${way.socket ? "tunnelled" : "direct"}`;
    return connectTls({
      ...{ host, port, ALPNProtocols, servername: isIP(host) ? undefined : host },
      ...{ ...way, rejectUnauthorized: true, session: this.#tlsSessions.get(key) },
    })
      .on("session", (session) => this.#tlsSessions.set(key, session))
      .on("error", () => this.#tlsSessions.delete(key));
  }
}
