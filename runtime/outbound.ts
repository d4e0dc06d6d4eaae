import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { Agent, buildConnector } from "undici";
import { errorMessage } from "#core/contract/errors.ts";

/** The one place where a program decides whom it trusts. Every outbound client is built from it. */
export interface Outbound {
  /** The public roots and the `caBundle`, as PEM. */
  readonly ca: string[];
  /** For clients that open their own TLS sockets. Parsing the roots is slow, so all of them share one context. */
  readonly secureContext: SecureContext;
  /** A TCP connection, once it is open. */
  connect(to: { host: string; port: number }, signal?: AbortSignal): Promise<Socket>;
  /** An HTTP client that always verifies certificates. */
  dispatcher(options?: Omit<Agent.Options, "connect"> & { connect?: ConnectOptions }): Agent;
}

type ConnectOptions = { timeout?: number; allowH2?: boolean };

export function createOutbound(caBundlePem?: string, roots: readonly string[] = rootCertificates): Outbound {
  const ca = [...roots, ...(caBundlePem ? parseCertificates(caBundlePem) : [])];
  const secureContext = createSecureContext({ ca });
  return {
    ca,
    secureContext,
    async connect(to, signal) {
      const socket = connect({ ...to, noDelay: true });
      await once(socket, "connect", { signal }).catch((error) => {
        socket.destroy();
        throw error;
      });
      return socket;
    },
    dispatcher(options = {}) {
      const connector = buildConnector({ ...options.connect, secureContext, rejectUnauthorized: true });
      return new Agent({ ...options, connect: connector });
    },
  };
}

/** OpenSSL skips what it cannot read, which would turn a damaged bundle into puzzling TLS failures later. */
function parseCertificates(pem: string): string[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  if (blocks.length === 0) throw new Error("caBundle holds no PEM certificate");
  return blocks.map((block, index) => {
    try {
      return new X509Certificate(block).toString();
    } catch (error) {
      throw new Error(`certificate ${index + 1} of caBundle cannot be read: ${errorMessage(error)}`);
    }
  });
}
