import type { Dispatcher } from "undici";
import { failedToConnect, type Outbound } from "#runtime/outbound.ts";
import { type Dial, DialFailure, dialer } from "./dial.ts";
import { forwardedHeaders, relayedHeaders } from "./headers.ts";
import { Http2Sessions } from "./http2.ts";
import type { Outgoing, Reply } from "./messages.ts";
import { switchProtocols } from "./upgrade.ts";

const CONNECT_TIMEOUT_MS = 10_000;

/** Writes requests to servers. It sends each once, and follows no redirect. */
export class Transport {
  readonly #pooled: Dispatcher;
  readonly #fresh: Dispatcher;
  readonly #dial: Dial;
  readonly #sessions: Http2Sessions;

  constructor(outbound: Outbound) {
    // A quiet stream may stay open as long as it would without the sidecar.
    const options = { headersTimeout: 0, bodyTimeout: 0, connect: { timeout: CONNECT_TIMEOUT_MS } };
    this.#pooled = outbound.dispatcher(options);
    this.#fresh = outbound.dispatcher({ ...options, pipelining: 0 });
    this.#dial = dialer(outbound, CONNECT_TIMEOUT_MS);
    this.#sessions = new Http2Sessions(this.#dial);
  }

  /** A request that is `ownConnection` gets a new connection. Throws `DialFailure` if the server cannot have seen it. */
  send(request: Outgoing, ownConnection: boolean): Promise<Reply> {
    if (request.via === "upgrade") return switchProtocols(this.#dial, request);
    if (request.via === "http2") return this.#sessions.request(request, ownConnection);
    return this.#request(ownConnection ? this.#fresh : this.#pooled, request);
  }

  async #request(dispatcher: Dispatcher, { method, url, path, headers, body, signal }: Outgoing): Promise<Reply> {
    try {
      const response = await dispatcher.request({
        origin: url.origin,
        path,
        method,
        headers: forwardedHeaders(headers),
        body,
        signal,
        idempotent: false,
        blocking: false,
      });
      return { status: response.statusCode, headers: relayedHeaders(response.headers), body: response.body };
    } catch (error) {
      throw failedToConnect(error) ? new DialFailure(error) : error;
    }
  }
}
