import { createServer, type IncomingMessage, type Server, ServerResponse } from "node:http";
import { createServer as createHttp2Server, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { Socket } from "node:net";
import { errorMessage } from "#core/contract/errors.ts";
import { createExchange, type ExchangeHandler } from "./exchange.ts";
import { type AcceptTunnel, type Destination, serveAbsoluteForm, serveConnect } from "./proxy-requests.ts";
import { requestUrl, type Target } from "./target.ts";

const MAX_HEADER_BYTES = 64 * 1024;
/** More than any response that the sidecar takes from a server. */
const MAX_SENT_HEADER_BYTES = 2 ** 20;
const HEADERS_TIMEOUT_MS = 30_000;
/** `kubectl exec` and `port-forward` fall back to SPDY. */
const SOCKET_PROTOCOL = /^(websocket|spdy\/3\.1)$/i;

type Incoming = IncomingMessage | Http2ServerRequest;
type Outgoing = ServerResponse | Http2ServerResponse;
type Refuse = (target: Target, reason: string) => void;

/** An HTTP/1.1 server that sets no limit on how long an upload or an idle connection may last, as a wire does not. */
export function patientServer(serve: (request: IncomingMessage, response: ServerResponse, upgrade?: Socket) => void) {
  const limits = { maxHeaderSize: MAX_HEADER_BYTES, headersTimeout: HEADERS_TIMEOUT_MS, requestTimeout: 0 };
  const server: Server = createServer({ ...limits, keepAliveTimeout: 0 }, serve);
  return server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    if (!SOCKET_PROTOCOL.test(request.headers.upgrade ?? "")) {
      socket.unshift(headWithoutUpgrade(request));
      server.emit("connection", socket);
      return;
    }
    // Node hands over the bare socket, but a refusal is still an HTTP response.
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.once("finish", () => socket.end());
    serve(request, response, socket);
  });
}

/** Any other offer, such as Java's `h2c` on every plain request, is declined: the request is read again without it. */
function headWithoutUpgrade({ method, url, httpVersion, headersDistinct }: IncomingMessage): Buffer {
  const { upgrade, "http2-settings": settings, ...kept } = headersDistinct;
  const lines = Object.entries(kept).flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}\r\n`));
  return Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join("")}\r\n`, "latin1");
}

/** Reads HTTP from connections whose destination capture already knows. */
export class HttpReader {
  readonly #handle: ExchangeHandler;
  readonly #refuse: Refuse;
  readonly #tunnels = new WeakMap<object, { scheme: string; target: Target }>();
  readonly #http1: Server;

  constructor(handle: ExchangeHandler, refuse: Refuse, accept: AcceptTunnel) {
    this.#handle = handle;
    this.#refuse = refuse;
    this.#http1 = patientServer((request, response, upgrade) => {
      const tunnel = this.#tunnels.get(request.socket);
      if (!tunnel) return;
      if (!tunnel.target.tunnelled && serveAbsoluteForm(this, request, response, upgrade)) return;
      this.serve(request, response, { path: request.url ?? "", upgrade, ...tunnel });
    });
    // Under Redirect capture, an agent with proxy variables of its own believes that it has reached that proxy.
    this.#http1.on("connect", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      const target = this.#tunnels.get(socket)?.target;
      if (target && !target.tunnelled) return serveConnect(accept, request, socket, head);
      if (target) refuse(target, "it asks for a tunnel inside a tunnel");
      socket.destroy();
    });
    this.#http1.on("clientError", (error: NodeJS.ErrnoException, socket: Socket) => {
      const tunnel = this.#tunnels.get(socket);
      if (tunnel && error.code?.startsWith("HPE_")) refuse(tunnel.target, `it is not valid HTTP (${error.code})`);
      socket.destroy();
    });
    // Node starts to enforce the header timeout on this event, and this server is only ever handed connections.
    this.#http1.emit("listening");
  }

  read(socket: Socket, scheme: "http" | "https", target: Target, http2: boolean): void {
    if (!http2) {
      this.#tunnels.set(socket, { scheme, target });
      this.#http1.emit("connection", socket);
      socket.resume();
      return;
    }
    createHttp2Server({ settings: { maxConcurrentStreams: 256 }, maxSendHeaderBlockLength: MAX_SENT_HEADER_BYTES })
      .on("request", (request, response) => this.serve(request, response, { scheme, target, path: request.url }))
      .on("sessionError", () => socket.destroy())
      .emit("connection", socket);
  }

  serve(request: Incoming, response: Outgoing, to: Destination) {
    let url: URL;
    try {
      const host = request.headers[":authority"] ?? request.headers.host ?? "";
      url = requestUrl(to.scheme, to.target, String(host), to.path);
    } catch (error) {
      this.#refuse(to.target, errorMessage(error));
      (response as ServerResponse)
        .writeHead(421, { "content-type": "text/plain" })
        .end(`CB4A: ${errorMessage(error)}\n`);
      return;
    }
    this.#handle(createExchange(request, response, url, to)).catch(() => response.destroy());
  }
}
