import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { Readable } from "node:stream";
import type { ResponseHeaders } from "../capture/exchange.ts";
import type { Dial } from "./dial.ts";
import { forwardedHeaders, relayedHeaders } from "./headers.ts";
import type { Outgoing, Reply } from "./messages.ts";

const IDLE_MS = 60_000;

/** One HTTP/2 connection for each server, which its calls share. */
export class Http2Sessions {
  readonly #dial: Dial;
  readonly #shared = new Map<string, ClientHttp2Session>();

  constructor(dial: Dial) {
    this.#dial = dial;
  }

  /** A call that is `ownConnection` gets a new connection, which closes after it. */
  async request(
    { method, url, path, headers, body = Buffer.alloc(0), signal }: Outgoing,
    ownConnection: boolean,
  ): Promise<Reply> {
    const session = ownConnection ? await this.#open(url) : await this.#share(url);
    const { host, ...rest } = forwardedHeaders(headers);
    const head = { ...rest, te: "trailers", ":method": method, ":path": path, ":authority": host };
    const stream = session.request(head, { signal, endStream: false });
    if (ownConnection) stream.once("close", () => session.close());
    Readable.from(body, { objectMode: false })
      .on("error", (error) => stream.destroy(error))
      .pipe(stream);
    const trailers: ResponseHeaders = {};
    return new Promise((resolve, reject) => {
      stream
        .on("trailers", (fields) => Object.assign(trailers, plainFields(fields)))
        .on("response", (fields) =>
          resolve({ status: Number(fields[":status"]), headers: plainFields(fields), body: stream, trailers }),
        )
        .on("error", reject)
        .on("close", () => reject(new Error("the stream closed with no response")));
    });
  }

  async #share(url: URL): Promise<ClientHttp2Session> {
    const known = this.#shared.get(url.origin);
    if (known && !known.closed && !known.destroyed) return known;
    const session = await this.#open(url);
    this.#shared.set(url.origin, session);
    // Closing lets the calls that are open run to their end, however quiet they are.
    session.setTimeout(IDLE_MS, () => session.close());
    return session.once("close", () => this.#shared.get(url.origin) === session && this.#shared.delete(url.origin));
  }

  async #open(url: URL): Promise<ClientHttp2Session> {
    const socket = await this.#dial(url, "h2");
    const session = connect(url.origin, { createConnection: () => socket });
    // Each of its streams gets the error too.
    return session.on("error", () => session.destroy());
  }
}

const plainFields = (fields: IncomingHttpHeaders): ResponseHeaders =>
  relayedHeaders(Object.fromEntries(Object.entries(fields).filter(([name]) => !name.startsWith(":"))));
