import type { ClientRequest, IncomingMessage } from "node:http";
import { Agent, request as startRequest } from "node:https";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { recently } from "#core/contract/memo.ts";
import { createOutbound } from "#runtime/outbound.ts";

const CONNECT_TIMEOUT_MS = 3000;
/** A server that announces a shorter time has its way. */
const MAX_IDLE_MS = 600_000;
const TCP_KEEP_ALIVE_MS = 60_000;

const trusting = recently((ca) => createOutbound(ca, []).secureContext);

export interface PinnedRequest {
  method: "GET" | "POST" | "DELETE";
  path: string;
  headers: Record<string, string>;
  /** A stream may stay open for as long as the response does. */
  body?: string | Buffer | Readable;
  signal?: AbortSignal;
  /** How long the server may stay silent, before its response and within it. */
  patienceMs: number;
}

/** Calls one server, and trusts only the given CA. It is built on `node:https`, since undici would cost each pod megabytes. */
export class PinnedClient {
  readonly #origin: string;
  readonly #agent: Agent;

  constructor(url: string, ca: string) {
    this.#origin = new URL(url).origin;
    this.#agent = new Agent({
      ...{ secureContext: trusting(ca), rejectUnauthorized: true },
      ...{ keepAlive: true, keepAliveMsecs: TCP_KEEP_ALIVE_MS, timeout: MAX_IDLE_MS },
    });
  }

  request({ method, path, headers, body, signal, patienceMs }: PinnedRequest): Promise<IncomingMessage> {
    const request = startRequest(this.#origin + path, { method, headers, signal, agent: this.#agent });
    let answer: IncomingMessage | undefined;
    request.once("socket", (socket) => request.reusedSocket || limitConnecting(request, socket));
    request.setTimeout(patienceMs, () =>
      (answer ?? request).destroy(new Error(`it has been silent for ${patienceMs / 1000} s`)),
    );
    if (body instanceof Readable) {
      request.setHeader("transfer-encoding", "chunked").flushHeaders();
      body.pipe(request);
    } else request.end(body);

    return new Promise((resolve, reject) => {
      request.on("error", reject).once("response", (response) => {
        answer = response.once("close", () => request.writableEnded || request.destroy());
        resolve(response);
      });
    });
  }
}

/**
 * A server that has accepted the connection is there, so its handshake gets the request's whole patience. A fleet that
 * gave up on slow handshakes would keep a new operator busy with nothing but those.
 */
function limitConnecting(request: ClientRequest, socket: Socket): void {
  const late = (): unknown => request.destroy(new Error(`no connection within ${CONNECT_TIMEOUT_MS / 1000} s`));
  const timer = setTimeout(late, CONNECT_TIMEOUT_MS);
  for (const event of ["connect", "close"]) socket.once(event, () => clearTimeout(timer));
}
