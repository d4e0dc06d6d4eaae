import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { connect, createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import { LRUCache } from "lru-cache";
import { serialize } from "pg-protocol";
import type { KeyPair } from "#runtime/certificates.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { LEAF_LIFETIME_MS, leafFor } from "../../capture/pod-authority.ts";
import type { Target } from "../../capture/target.ts";
import { DialFailure } from "../../transport/dial.ts";

const HANDSHAKE_MS = 10_000;
const TCP_KEEP_ALIVE_MS = 60_000;
const ALPNProtocols = ["postgresql"];

/** The server's connection, in TLS if that is asked for and the server has it. Throws `DialFailure`. */
export async function dialServer(outbound: Outbound, { host, port }: Target, wantsTls: boolean): Promise<Socket> {
  const signal = AbortSignal.timeout(HANDSHAKE_MS);
  let socket: Socket | undefined;
  try {
    socket = quiet(await outbound.connect({ host, port }, signal)).setKeepAlive(true, TCP_KEEP_ALIVE_MS);
    if (!wantsTls || !(await agreesToTls(socket, signal))) return socket;
    const { secureContext } = outbound;
    const servername = isIP(host) ? undefined : host;
    socket = quiet(connect({ socket, host, servername, secureContext, ALPNProtocols, rejectUnauthorized: true }));
    await once(socket, "secureConnect", { signal });
    return socket;
  } catch (error) {
    socket?.destroy();
    throw new DialFailure(signal.aborted ? new Error(`no connection within ${HANDSHAKE_MS / 1000} s`) : error);
  }
}

/** Anything after the one letter would be taken as having come inside TLS (CVE-2021-23222). */
async function agreesToTls(socket: Socket, signal: AbortSignal): Promise<boolean> {
  socket.write(serialize.requestSsl());
  await once(socket, "readable", { signal });
  const answer = String(socket.read());
  if (answer !== "S" && answer !== "N") throw new Error("it did not answer as PostgreSQL does");
  return answer === "S";
}

const quiet = (socket: Socket): Socket => socket.on("error", () => socket.destroy());

/** Stands for the server in the agent's TLS, with certificates from the pod's CA. */
export class AgentTls {
  readonly #contexts: LRUCache<string, SecureContext>;

  constructor(authority: KeyPair) {
    this.#contexts = new LRUCache({
      max: 256,
      ttl: LEAF_LIFETIME_MS / 2,
      ignoreFetchAbort: true,
      fetchMethod: async (host) => createSecureContext(await leafFor(authority, host)),
    });
  }

  /** `dialled` is the name on the certificate where the client asks for none. What it asks for chooses no server. */
  async accept(socket: Socket, dialled: string): Promise<Socket> {
    const secure = new TLSSocket(socket, {
      isServer: true,
      ALPNProtocols,
      secureContext: await this.#contexts.forceFetch(dialled),
      SNICallback: (name, done) => this.#contexts.forceFetch(name).then((context) => done(null, context), done),
    });
    await once(quiet(secure), "secure", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
    return secure;
  }
}
