import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { errorMessage } from "#core/contract/errors.ts";
import { recently } from "#core/contract/memo.ts";
import type { Endpoint } from "#core/contract/no-proxy.ts";
import type { ProxyAccess } from "#core/contract/proxy.ts";
import { ClusterNames } from "./cluster-names.ts";
import { UpstreamProxy } from "./upstream-proxy.ts";

/** The one place where a program decides whom it trusts and which way it goes. Every outbound client is built from it. */
export class Outbound {
  /** The public roots and the `caBundle`, as PEM. */
  readonly ca: string[];
  /** For clients that open their own TLS sockets. Parsing the roots is slow, so all of them share one context. */
  readonly secureContext: SecureContext;
  readonly #clusterNames = new ClusterNames();
  #upstream?: { access: ProxyAccess; proxy: UpstreamProxy };

  constructor(ca: string[]) {
    this.ca = ca;
    this.secureContext = createSecureContext({ ca });
  }

  get proxy(): UpstreamProxy | undefined {
    return this.#upstream?.proxy;
  }

  /** Holds for new connections. Those that are open stay as they are. */
  setProxy(access: ProxyAccess | undefined): void {
    if (isDeepStrictEqual(access, this.#upstream?.access)) return;
    const ca = access?.ca && [...this.ca, ...parseCertificates(access.ca, "upstreamProxy.ca")];
    const secureContext = ca ? createSecureContext({ ca }) : this.secureContext;
    this.#upstream = access && { access, proxy: new UpstreamProxy(access, secureContext) };
  }

  /** Absent where the way to this server is direct. */
  async proxyFor(to: Endpoint): Promise<UpstreamProxy | undefined> {
    const { proxy } = this;
    return !proxy || proxy.exempts(to) || (await this.#clusterNames.has(to.host)) ? undefined : proxy;
  }

  /**
   * A TCP connection, once it is open. Where `host` is an address, `name` is what policy calls it. A proxy is asked for
   * the name, since its rules go by names, and either of the two can be on the no-proxy list.
   */
  async connect({ host, port, name = host }: Endpoint & { name?: string }, signal?: AbortSignal): Promise<Socket> {
    const named = { host: name, port };
    const proxy = this.proxy?.exempts({ host, port }) ? undefined : await this.proxyFor(named);
    if (proxy) return proxy.tunnel(named, signal);
    const socket = connect({ host, port, noDelay: true });
    await once(socket, "connect", { signal }).catch((error) => {
      socket.destroy();
      throw error;
    });
    return socket;
  }
}

export function createOutbound(caBundlePem?: string, roots: readonly string[] = rootCertificates): Outbound {
  return new Outbound([...roots, ...(caBundlePem ? parseCertificates(caBundlePem, "caBundle") : [])]);
}

/** Linux starts no program with a variable of 128 KiB or more. */
const MAX_VARIABLE_BYTES = 120_000;

/** What a sidecar's environment must carry of a bundle. People often give a whole trust store, whose public roots it has. */
export const privateCertificates = recently((caBundle): string => {
  const known = new Set(rootCertificates.map((pem) => new X509Certificate(pem).toString()));
  const own = [...new Set(parseCertificates(caBundle, "caBundle"))].filter((pem) => !known.has(pem)).join("");
  if (own.length > MAX_VARIABLE_BYTES)
    throw new Error(
      `caBundle holds ${own.length} bytes of private certificates, and a sidecar takes ${MAX_VARIABLE_BYTES}`,
    );
  return own;
});

/** OpenSSL skips what it cannot read, which would turn a damaged bundle into puzzling TLS failures later. */
function parseCertificates(pem: string, setting: string): string[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  if (blocks.length === 0) throw new Error(`${setting} holds no PEM certificate`);
  return blocks.map((block, index) => {
    try {
      return new X509Certificate(block).toString();
    } catch (error) {
      throw new Error(`certificate ${index + 1} of ${setting} cannot be read: ${errorMessage(error)}`);
    }
  });
}
