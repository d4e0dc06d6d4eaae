import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type IncomingHttpHeaders,
} from "node:http2";
import type { Socket } from "node:net";
import { PassThrough, Readable } from "node:stream";
import { realSignal } from "#runtime/abort.ts";
import type { ResponseHeaders } from "../capture/exchange.ts";
import { forwardedHeaders, MAX_RESPONSE_HEADER_BYTES, relayedHeaders } from "./headers.ts";
import { type Outgoing, type Reply, StaleConnection } from "./messages.ts";

const IDLE_MS = 60_000;
const MAX_HEADER_FIELDS = 2000;

/** One HTTP/2 connection for each server, which its calls share. */
export class Http2Sessions {
  readonly #shared = new Map<string, ClientHttp2Session>();

  /** Absent if the server has no open connection. */
  reuse(outgoing: Outgoing): Promise<Reply> | undefined {
    const session = this.#shared.get(outgoing.url.origin);
    return session && !session.closed && !session.destroyed ? request(session, outgoing, true) : undefined;
  }

  /** Starts a session with its first request. Unless it is `shared`, it closes after that. */
  start(socket: Socket, outgoing: Outgoing, shared: boolean): Promise<Reply> {
    const { origin } = outgoing.url;
    const session = connect(origin, {
      createConnection: () => socket,
      maxHeaderListPairs: MAX_HEADER_FIELDS,
      settings: { enablePush: false, maxHeaderListSize: MAX_RESPONSE_HEADER_BYTES },
    });
    // Each of its streams gets the error too.
    session.on("error", () => session.destroy());
    if (!shared) return request(session, outgoing, false, () => session.close());
    this.#shared.set(origin, session);
    // Closing lets the calls that are open run to their end, however quiet they are.
    session.setTimeout(IDLE_MS, () => session.close());
    session.once("close", () => this.#shared.get(origin) === session && this.#shared.delete(origin));
    return request(session, outgoing, false);
  }
}

async function request(
  session: ClientHttp2Session,
  { method, path, headers, body = Buffer.alloc(0), signal }: Outgoing,
  reused: boolean,
  onClose = (): void => {},
): Promise<Reply> {
  const { host, ...fields } = forwardedHeaders(headers);
  if (fields["content-type"]?.startsWith("application/grpc")) fields.te = "trailers";
  if (Buffer.isBuffer(body) && "content-length" in fields) fields["content-length"] = String(body.length);
  const endStream = Buffer.isBuffer(body) && body.length === 0;
  const head = { ...fields, ":method": method, ":path": path, ":authority": host };
  const stream = session.request(head, { signal: realSignal(signal), endStream }).once("close", onClose);
  if (!endStream) {
    Readable.from(body, { objectMode: false })
      .on("error", (error) => stream.destroy(error))
      .pipe(stream);
  }
  const trailers: ResponseHeaders = {};
  return new Promise((resolve, reject) => {
    let heard = false;
    const fail = (error: Error): void => reject(reused && !heard ? new StaleConnection(error) : error);
    stream
      .on("headers", () => {
        heard = true;
      })
      .on("trailers", (given) => Object.assign(trailers, plainFields(given)))
      .on("response", (given) => {
        resolve({ status: Number(given[":status"]), headers: plainFields(given), body: wholeBody(stream), trailers });
      })
      .on("error", fail)
      .on("close", () => fail(new Error("the stream closed with no response")));
  });
}

/** Node ends a stream that was cancelled, or whose connection broke, as if it were whole. */
function wholeBody(stream: ClientHttp2Stream): Readable {
  const body = new PassThrough().on("error", () => {});
  const finish = (): unknown =>
    stream.rstCode || !stream.readableEnded ? body.destroy(new Error("the stream broke off")) : body.end();
  body.once("close", () => stream.close(constants.NGHTTP2_CANCEL));
  stream.once("end", finish).once("close", () => body.writableEnded || finish());
  return stream.pipe(body, { end: false });
}

const plainFields = (fields: IncomingHttpHeaders): ResponseHeaders =>
  relayedHeaders(Object.fromEntries(Object.entries(fields).filter(([name]) => !name.startsWith(":"))));
