import { isIP, type Socket } from "node:net";
import { createServer as createTlsServer, type Server as TlsServer } from "node:tls";
import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import type { ConnectionRecord } from "#core/contract/record.ts";
import { trafficRules } from "#core/policy/policies.ts";
import type { KeyPair } from "#runtime/certificates.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { ProxyFailure } from "#runtime/upstream-proxy.ts";
import { parseServerName } from "./client-hello.ts";
import type { Database } from "./databases.ts";
import type { ExchangeHandler } from "./exchange.ts";
import { firstBytes } from "./first-bytes.ts";
import { HttpReader } from "./http-reader.ts";
import { listedName } from "./passthrough.ts";
import { LEAF_LIFETIME_MS, leafFor } from "./pod-authority.ts";
import { formatAuthority, parseAuthority, type Target } from "./target.ts";
import { FROZEN, type TunnelPorts, Tunnels } from "./tunnels.ts";

/** How long a client may stay silent. If it is waiting for the server to speak first, it is not speaking HTTP. */
const PATIENCE_MS = { enforcing: 10_000, auditing: 500 };

export interface ConnectionPorts extends TunnelPorts {
  authority: KeyPair;
  outbound: Pick<Outbound, "connect" | "proxy">;
  handle: ExchangeHandler;
  databases?: {
    declared(): Database[];
    /** Resolves to a reason where it leaves the socket to be passed through. */
    accept(socket: Socket, target: Target, dialled: string): Promise<string | undefined>;
  };
  record(connection: Omit<ConnectionRecord, "kind" | "id" | "at">): void;
}

/** Decides what becomes of each captured connection: it is read, passed through by policy, or refused. */
export class Connections {
  readonly reader: HttpReader;
  readonly tunnels: Tunnels;
  readonly #ports: ConnectionPorts;
  readonly #terminators: LRUCache<string, TlsServer, Target>;

  constructor(ports: ConnectionPorts) {
    this.#ports = ports;
    this.tunnels = new Tunnels(ports);
    this.reader = new HttpReader(
      ports.handle,
      (target, reason) => this.#recordUnread(target, "refused", reason),
      (socket, target) => this.accept(socket, target),
    );
    this.#terminators = new LRUCache({
      max: 256,
      ttl: LEAF_LIFETIME_MS / 2,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _stale, { context }) => this.#terminator(context),
    });
  }

  accept(socket: Socket, target: Target): void {
    socket.setNoDelay().on("error", () => socket.destroy());
    this.#dispatch(socket, target).catch((error) => this.#refuse(socket, target, errorMessage(error)));
  }

  async #dispatch(socket: Socket, address: Target): Promise<void> {
    const policies = this.#ports.policies();
    if (!policies) return this.#refuse(socket, address, "the sidecar has no policy yet");
    const ruleset = trafficRules(policies);
    // To pass the upstream proxy through would be to pass everything behind it.
    const passthrough = (await this.#isUpstreamProxy(address)) ? [] : ruleset.passthrough;
    const passed = await listedName(passthrough, address);
    if (passed) return this.#relay(socket, { ...address, name: passed }, `policy passes ${passed} through`);
    const { databases } = this.#ports;
    const database = await listedName(databases?.declared() ?? [], address);
    if (databases && database) {
      const dialled = address.named ? (socket.localAddress ?? database) : address.host;
      const unread = await databases.accept(socket, { ...address, host: database.toLowerCase(), named: true }, dialled);
      return unread === undefined ? undefined : this.#relay(socket, address, unread, true);
    }

    const { protocol, bytes } = await firstBytes(socket, PATIENCE_MS[policies.enforcing ? "enforcing" : "auditing"]);
    if (protocol === "silence" && (socket.destroyed || socket.readableEnded)) return void socket.destroy();
    if (protocol === "http" || protocol === "http2")
      return this.reader.read(socket, "http", address, protocol === "http2");
    if (protocol !== "tls") {
      const reason = protocol === "silence" ? "the client sent nothing" : "it speaks neither HTTP nor TLS";
      return policies.enforcing ? this.#refuse(socket, address, reason) : this.#relay(socket, address, reason, true);
    }

    const target = withServerName(address, parseServerName(bytes));
    if (target !== address && (await listedName(passthrough, target)) && !(await this.#isUpstreamProxy(target))) {
      return this.#relay(socket, target, `policy passes ${target.host} through`);
    }
    const key = `${target.named} ${target.tunnelled} ${formatAuthority(target)}`;
    (await this.#terminators.forceFetch(key, { context: target })).emit("connection", socket);
  }

  async #isUpstreamProxy(target: Target): Promise<boolean> {
    const { proxy } = this.#ports.outbound;
    if (!proxy) return false;
    return (await listedName([proxy.address], { ...target, named: !isIP(target.host) })) !== undefined;
  }

  async #terminator(target: Target): Promise<TlsServer> {
    const leaf = await leafFor(this.#ports.authority, target.host);
    // HTTP/1.1 comes first because it is the cheaper to relay. A client that needs HTTP/2, as gRPC does, offers only that.
    return createTlsServer({ ...leaf, ALPNProtocols: ["http/1.1", "h2"], handshakeTimeout: PATIENCE_MS.enforcing })
      .on("secureConnection", (socket) => this.reader.read(socket, "https", target, socket.alpnProtocol === "h2"))
      .on("tlsClientError", (error: NodeJS.ErrnoException, socket) => {
        const reason = `the TLS handshake failed (${error.code}): the client may pin certificates or not trust the pod's CA`;
        this.#recordUnread(target, "failed", reason);
        socket.destroy();
      });
  }

  /** `unenforced` traffic would be refused under enforcement, so its record says how to allow it. */
  async #relay(socket: Socket, target: Target & { name?: string }, reason: string, unenforced = false): Promise<void> {
    const { host, port } = target;
    const refuse = (why: string): void => {
      this.#ports.record({ host, port, verdict: "refused", reason: why });
      socket.destroy();
    };
    if (this.#ports.frozen?.()) return refuse(FROZEN);
    if (unenforced) this.#recordUnread(target, "passthrough", `${reason}, and no policy enforces`);
    else this.#ports.record({ host, port, verdict: "passthrough", reason });
    const leaving = new AbortController();
    socket.once("close", () => leaving.abort());
    let upstream: Socket | undefined;
    const cut = (why: string): void => {
      upstream?.destroy();
      refuse(`its open tunnel was closed, because ${why}`);
    };
    if (socket.destroyed) return;
    socket.once("close", this.tunnels.add({ target, cut }));
    upstream = await this.#ports.outbound.connect(target, leaving.signal).catch((error) => {
      if (error instanceof ProxyFailure && !leaving.signal.aborted) {
        this.#ports.record({ host, port, verdict: "failed", reason: error.message });
      }
      return undefined;
    });
    if (!upstream || socket.destroyed) {
      upstream?.destroy();
      return void socket.destroy();
    }
    upstream.allowHalfOpen = true;
    upstream.on("error", () => socket.destroy());
    socket.once("close", () => upstream.destroySoon());
    socket.pipe(upstream).pipe(socket);
  }

  #refuse(socket: Socket, target: Target, reason: string): void {
    this.#recordUnread(target, "refused", reason);
    socket.destroy();
  }

  #recordUnread({ host, port }: Target, verdict: ConnectionRecord["verdict"], reason: string): void {
    this.#ports.record({ host, port, verdict, reason, remedy: `passthrough: [{host: "${host}", port: ${port}}]` });
  }
}

/** From here on the connection goes to the name, never to the address that the agent chose for it. */
function withServerName(address: Target, serverName: string | undefined): Target {
  if (serverName === undefined) return address;
  const { host } = parseAuthority(serverName);
  if (!address.named) return { host, port: address.port, named: true };
  if (host !== address.host) throw new Error(`the TLS server name is ${host}, but the tunnel is to ${address.host}`);
  return address;
}
