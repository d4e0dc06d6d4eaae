import { once } from "node:events";
import { type IncomingMessage, request, STATUS_CODES } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext } from "node:tls";
import { errorMessage } from "#core/contract/errors.ts";
import { type Endpoint, isListed, type NoProxyEntry, parseNoProxy, splitNoProxy } from "#core/contract/no-proxy.ts";
import type { ProxyAccess } from "#core/contract/proxy.ts";

const TIMEOUT_MS = 10_000;

/** At the proxy these would mean the proxy's own machine, or nothing. */
const ALWAYS_DIRECT = [
  ...["localhost", "127.0.0.0/8", "0.0.0.0", "::1", "169.254.0.0/16", "fe80::/10", "fd00:ec2::/32"],
  ...["metadata.google.internal", "svc", "cluster.local", "kubernetes.default"],
];

/** Squid's names for failures that come before it has a connection to the server. */
const NEVER_CONNECTED = ["ERR_DNS_FAIL", "ERR_CONNECT_FAIL"];
/** Squid may try these twice, and then reports only its last try. */
const RETRIED_CHANGES = ["PUT", "DELETE"];

type Headers = Record<string, unknown>;

/** What a client needs of `Outbound` in order to choose its way. */
export interface Routes {
  readonly secureContext: SecureContext;
  readonly proxy: UpstreamProxy | undefined;
  proxyFor(to: Endpoint): Promise<UpstreamProxy | undefined>;
}

/** The proxy could not be reached, or answered in the server's place. The message names the proxy and the cause. */
export class ProxyFailure extends Error {
  /** Whether it is certain that the server saw no request. */
  readonly unsent: boolean;

  constructor(message: string, unsent = true) {
    super(message);
    this.unsent = unsent;
  }
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  return { host: hostname.replace(/^\[|\]$|\.$/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

const authority = ({ host, port }: Endpoint): string => `${host.includes(":") ? `[${host}]` : host}:${port}`;
const squidError = (headers: Headers): string | undefined =>
  /^ERR_[A-Z_]{1,40}/.exec(String(headers["x-squid-error"]))?.[0];

/** An HTTP proxy on the way out of the cluster. It is given names, so nothing here needs outside DNS. */
export class UpstreamProxy {
  readonly origin: string;
  readonly address: Endpoint;
  /** Trusts the proxy's CA too, so it is only for the proxy and for what is reached through it. */
  readonly secureContext: SecureContext;
  /** When the proxy last turned down this login. */
  loginRefusedAt?: number;
  readonly #direct: NoProxyEntry[];
  readonly #headers: Record<string, string> = {};

  constructor({ url, noProxy, login }: ProxyAccess, secureContext: SecureContext) {
    this.origin = new URL(url).origin;
    this.address = endpointOf(new URL(url));
    this.secureContext = secureContext;
    this.#direct = [...ALWAYS_DIRECT, ...splitNoProxy(noProxy)].flatMap((entry) => parseNoProxy(entry) ?? []);
    if (login) {
      this.#headers["proxy-authorization"] =
        `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}`;
    }
  }

  /** For each request to the proxy itself. They hold the password. */
  headers(): Record<string, string> {
    return this.#headers;
  }

  exempts(to: Endpoint): boolean {
    return isListed(this.#direct, to);
  }

  /** A connection to the proxy itself, for requests in absolute form. */
  async open(signal?: AbortSignal): Promise<Socket> {
    const { address, secureContext } = this;
    const secure = this.origin.startsWith("https:");
    const servername = isIP(address.host) ? undefined : address.host;
    const socket = secure
      ? connectTls({ ...address, servername, secureContext, rejectUnauthorized: true })
      : connect(address);
    socket.setNoDelay().on("error", () => socket.destroy());
    await this.#await(socket, once(socket, secure ? "secureConnect" : "connect", { signal }), "cannot be reached");
    return socket;
  }

  /** A connection to a server, by CONNECT. */
  async tunnel(to: Endpoint, signal?: AbortSignal): Promise<Socket> {
    const path = authority(to);
    const headers = { host: path, ...this.#headers };
    const socket = await this.open(signal);
    const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket });
    const answered = once(asking.on("error", () => socket.destroy()).end(), "connect", { signal });
    const answer = await this.#await(socket, answered, `gave no tunnel to ${path}`);
    const [{ statusCode = 0, headers: fields }, , early] = answer as [IncomingMessage, Socket, Buffer];
    if (statusCode < 200 || statusCode >= 300) {
      socket.destroy();
      throw new ProxyFailure(this.#answered(`a tunnel to ${path}`, statusCode, fields));
    }
    // A server that speaks first may have done so already.
    if (early.length > 0) socket.unshift(early);
    return socket;
  }

  /**
   * Set if the response to a request in absolute form is the proxy's own. Nobody may then see its page, which can
   * quote the request with the password. A 403 proves nothing: Squid also gives it for a reply that it will not pass.
   */
  refusal(method: string, to: Endpoint, status: number, headers: Headers): ProxyFailure | undefined {
    const error = squidError(headers);
    if (status !== 407 && !error) return undefined;
    const unsent = status === 407 || (NEVER_CONNECTED.includes(error ?? "") && !RETRIED_CHANGES.includes(method));
    return new ProxyFailure(this.#answered(`a request to ${authority(to)}`, status, headers), unsent);
  }

  /** A Squid that signs certificates anew answers inside the tunnel. So can the server, and then it has had the request. */
  refusalInTunnel(to: Endpoint, status: number, headers: Headers): ProxyFailure | undefined {
    if (!squidError(headers)) return undefined;
    return new ProxyFailure(this.#answered(`a request to ${authority(to)}`, status, headers), false);
  }

  /** It quotes none of the proxy's free text. */
  #answered(what: string, status: number, headers: Headers): string {
    const words = [status, STATUS_CODES[status], squidError(headers)].filter(Boolean).join(" ");
    const message = `the proxy ${this.origin} answered ${what} with ${words}`;
    if (status !== 407) return message;
    this.loginRefusedAt = Date.now();
    const hasLogin = "proxy-authorization" in this.#headers;
    return `${message}: it ${hasLogin ? "does not accept the" : "wants a"} login in upstreamProxy.secretName`;
  }

  async #await<Result>(socket: Socket, step: Promise<Result>, failure: string): Promise<Result> {
    const timer = setTimeout(() => socket.destroy(new Error(`no answer within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    try {
      return await step;
    } catch (error) {
      socket.destroy();
      const { code, reason } = error as { code?: string; reason?: string };
      const cause = code?.startsWith("ERR_SSL") ? reason : errorMessage(error);
      throw new ProxyFailure(`the proxy ${this.origin} ${failure} (${cause || code})`);
    } finally {
      clearTimeout(timer);
    }
  }
}
