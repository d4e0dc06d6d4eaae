import { type ClientRequest, type IncomingMessage, request as startRequest } from "node:http";
import type { Socket } from "node:net";
import type { ResponseHeaders } from "../capture/exchange.ts";
import { collectFields, forwardedHeaders, MAX_RESPONSE_HEADER_BYTES, relayedHeaders } from "./headers.ts";
import { type Outgoing, type Reply, StaleConnection } from "./messages.ts";

/** As long as curl waits for a server that does not know `Expect`. */
const CONTINUE_WAIT_MS = 1000;
/** Node gives any other method a body, in chunks unless it is told the length. */
const BODILESS_METHODS = new Set(["GET", "HEAD", "DELETE", "OPTIONS", "TRACE"]);

export interface Http1Connection {
  socket: Socket;
  reused: boolean;
  /** Set where the connection is to a proxy, which takes the whole URL and headers of its own. */
  proxyHeaders?: Record<string, string>;
  /** Takes the connection when it is fit for another request. Without this, it closes after the response. */
  keep?(keepAliveHeader: unknown): void;
}

/** Sends one request, and skips interim responses. A server that declines to switch protocols gives an ordinary reply. */
export function requestOverHttp1(connection: Http1Connection, outgoing: Outgoing): Promise<Reply> {
  const { socket, reused, keep, proxyHeaders } = connection;
  const { method, url, path, signal } = outgoing;
  const bytesBefore = socket.bytesRead;
  const request = startRequest({
    method,
    path: proxyHeaders ? url.origin + path : path,
    headers: headerList(outgoing, keep !== undefined, proxyHeaders),
    maxHeaderSize: MAX_RESPONSE_HEADER_BYTES,
    createConnection: () => socket,
  });
  // Without an `Agent`, Node would close every connection. It announces with `free` that one may be used again.
  request.shouldKeepAlive = keep !== undefined;
  const abort = (): void => void request.destroy(signal.reason);
  signal.addEventListener("abort", abort);

  return new Promise((resolve, reject) => {
    let answered = false;
    request.on("response", (response) => {
      answered = true;
      const fields = collectFields(response.rawHeaders);
      if (keep && request.shouldKeepAlive) socket.once("free", () => keep(fields["keep-alive"]));
      resolve(toReply(response, fields));
    });
    request.on("error", (error) => {
      reject(reused && socket.bytesRead === bytesBefore ? new StaleConnection(error) : error);
    });
    request.on("close", () => {
      signal.removeEventListener("abort", abort);
      if (!answered) reject(new Error("the connection closed with no response"));
    });
    if (outgoing.via === "upgrade") request.on("upgrade", (response, _, head) => resolve(switched(response, head)));
    writeBody(request, outgoing);
  });
}

const expectsContinue = ({ headers, body }: Outgoing): boolean =>
  headers.expect !== undefined && body !== undefined && !(Buffer.isBuffer(body) && body.length === 0);

/** Names and values in turn. The length comes last, since Node garbles a `content-disposition` that follows it. */
function headerList(outgoing: Outgoing, keepAlive: boolean, proxyHeaders?: Record<string, string>): string[] {
  const { via, method, url, headers, body = Buffer.alloc(0) } = outgoing;
  const list = ["host", headers.host ?? url.host];
  if (proxyHeaders) list.push(...Object.entries(proxyHeaders).flat());
  const forwarded = forwardedHeaders(headers);
  for (const name in forwarded) {
    if (name !== "host" && name !== "content-length") list.push(name, forwarded[name] as string);
  }
  if (via === "upgrade") list.push("connection", "Upgrade", "upgrade", headers.upgrade as string);
  else list.push("connection", keepAlive ? "keep-alive" : "close");
  if (expectsContinue(outgoing)) list.push("expect", "100-continue");

  const length = Buffer.isBuffer(body) ? String(body.length) : headers["content-length"];
  if (length === undefined) list.push("transfer-encoding", "chunked");
  else if (length !== "0" || "content-length" in headers || !BODILESS_METHODS.has(method)) {
    list.push("content-length", length);
  }
  return list;
}

/** An agent that expects `100 Continue` lets the server refuse an upload unread, and so does the sidecar. */
function writeBody(request: ClientRequest, outgoing: Outgoing): void {
  const { body } = outgoing;
  function write(): void {
    if (body === undefined || Buffer.isBuffer(body)) request.end(body?.length ? body : undefined);
    else body.on("error", (error) => request.destroy(error)).pipe(request);
  }
  if (body !== undefined && (!Buffer.isBuffer(body) || body.length > 0)) request.on("response", dropRefusedUpload);
  if (!expectsContinue(outgoing)) return void write();

  const timer = setTimeout(proceed, CONTINUE_WAIT_MS);
  function stopWaiting(): void {
    clearTimeout(timer);
    request.off("continue", proceed);
  }
  function proceed(): void {
    stopWaiting();
    write();
  }
  request.on("continue", proceed).on("close", stopWaiting);
  request.on("response", ({ statusCode = 0 }) => statusCode >= 300 && stopWaiting());
}

/** A server that has refused an upload may never read the rest, which would hold the connection for good. */
function dropRefusedUpload(this: ClientRequest, response: IncomingMessage): void {
  if ((response.statusCode as number) < 300 || this.writableFinished) return;
  this.shouldKeepAlive = false;
  response.once("end", () => this.destroy());
}

function toReply(response: IncomingMessage, fields: ResponseHeaders): Reply {
  const status = response.statusCode as number;
  const reply: Reply = { status, reason: response.statusMessage, headers: relayedHeaders(fields), body: response };
  if ("transfer-encoding" in fields) {
    const trailers: ResponseHeaders = {};
    response.once("end", () => Object.assign(trailers, relayedHeaders(collectFields(response.rawTrailers))));
    reply.trailers = trailers;
  }
  return reply;
}

function switched(response: IncomingMessage, head: Buffer): Reply {
  const { socket } = response;
  socket.unshift(head);
  const reply = toReply(response, collectFields(response.rawHeaders));
  const switching = { connection: "Upgrade", upgrade: response.headers.upgrade };
  return { ...reply, headers: { ...reply.headers, ...switching }, socket };
}
