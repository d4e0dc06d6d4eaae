import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { errorMessage } from "#core/contract/errors.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { hostName } from "../capture/target.ts";

/** No connection was made, so the server has seen nothing. */
export class DialFailure extends Error {
  readonly code?: string;

  constructor(cause: unknown) {
    super(errorMessage(cause), { cause });
    this.code = (cause as NodeJS.ErrnoException).code;
  }
}

export type Dial = (url: URL, protocol: "http/1.1" | "h2") => Promise<Socket>;

/** Opens verified connections for the calls that undici does not make: upgrades and gRPC. */
export function dialer({ secureContext }: Outbound, timeoutMs: number): Dial {
  return async (url, protocol) => {
    const secure = url.protocol === "https:";
    const to = { host: hostName(url), port: Number(url.port || (secure ? 443 : 80)) };
    const tls = { secureContext, rejectUnauthorized: true, servername: isIP(to.host) ? undefined : to.host };
    const socket = secure ? connectTls({ ...to, ...tls, ALPNProtocols: [protocol] }) : connect(to);
    try {
      await once(socket, secure ? "secureConnect" : "connect", { signal: AbortSignal.timeout(timeoutMs) });
      return socket.setNoDelay();
    } catch (error) {
      socket.destroy();
      throw new DialFailure(error);
    }
  };
}
