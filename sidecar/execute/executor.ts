import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { errorMessage } from "#core/contract/errors.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Log } from "#runtime/log.ts";
import { failedToConnect, type Outbound } from "#runtime/outbound.ts";
import { indeterminate, unavailable } from "../gate/outcomes.ts";
import type { Permit } from "../gate/permit.ts";
import type { SidecarMetrics } from "../metrics.ts";
import { type Dial, DialFailure, dialer } from "./dial.ts";
import { forwardedHeaders, relayedHeaders, traced } from "./headers.ts";
import { type Duplexed, Http2Sessions } from "./http2.ts";
import type { Outgoing, Upstream } from "./messages.ts";
import { type Switched, switchProtocols } from "./upgrade.ts";

const CONNECT_TIMEOUT_MS = 10_000;

export type { Outgoing, Upstream };
export type Attempt<Answer> = { upstream: Answer; outcome?: undefined } | { outcome: Outcome; upstream?: undefined };
export type Execution = Attempt<Upstream>;

/** The only code that forwards a call. It sends each once, and follows no redirect. */
export class Executor {
  readonly #pooled: Dispatcher;
  readonly #fresh: Dispatcher;
  readonly #dial: Dial;
  readonly #sessions: Http2Sessions;
  readonly #metrics: SidecarMetrics;
  readonly #log: Log;

  constructor(outbound: Outbound, metrics: SidecarMetrics, log: Log) {
    // A quiet stream may stay open as long as it would without the sidecar.
    const options = { headersTimeout: 0, bodyTimeout: 0, connect: { timeout: CONNECT_TIMEOUT_MS } };
    this.#pooled = outbound.dispatcher(options);
    this.#fresh = outbound.dispatcher({ ...options, pipelining: 0 });
    this.#dial = dialer(outbound, CONNECT_TIMEOUT_MS);
    this.#sessions = new Http2Sessions(this.#dial);
    this.#metrics = metrics;
    this.#log = log;
  }

  /** With `upstream`, the caller finishes the permit once it has seen the result. With `outcome`, it is finished. */
  forward(permit: Permit, { method, url, path, headers, body, signal }: Outgoing): Promise<Execution> {
    // A pooled connection that the server has just closed would leave an approved call in doubt for no reason.
    const dispatcher = permit.approval ? this.#fresh : this.#pooled;
    return this.#attempt(permit, url, async () => {
      const response = await dispatcher.request({
        origin: url.origin,
        path,
        method,
        headers: forwardedHeaders(traced(headers, permit)),
        body,
        signal,
        idempotent: false,
        blocking: false,
      });
      return { status: response.statusCode, headers: relayedHeaders(response.headers), body: response.body };
    });
  }

  /** Offers to switch protocols, on a connection of its own. A server that declines gives an ordinary response. */
  upgrade(permit: Permit, outgoing: Outgoing): Promise<Attempt<Switched>> {
    return this.#attempt(permit, outgoing.url, () => switchProtocols(this.#dial, outgoing));
  }

  /** Sends a call over HTTP/2, whose request and response may both stream at once. */
  duplex(permit: Permit, outgoing: Outgoing & { body: Readable }): Promise<Attempt<Duplexed>> {
    return this.#attempt(permit, outgoing.url, () => this.#sessions.request(outgoing, permit.approval !== undefined));
  }

  async #attempt<Answer>(permit: Permit, url: URL, send: () => Promise<Answer>): Promise<Attempt<Answer>> {
    permit.use();
    try {
      return { upstream: await send() };
    } catch (error) {
      return { outcome: this.failed(permit, url, error) };
    }
  }

  /** Ends a call that broke before its result was whole. Unless it provably never left, it may have run. */
  failed(permit: Permit, { host }: URL, error: unknown): Outcome {
    const { code, name } = error as NodeJS.ErrnoException;
    const cause = errorMessage(error) || String(code);
    if (!failedToConnect(error) && !(error instanceof DialFailure)) {
      if (name !== "AbortError") this.#complain("upstream-interrupted", host, cause);
      return permit.stop({ result: "unknown" }, indeterminate("upstream-interrupted", `${host} broke off (${cause})`));
    }
    const isTls = /CERT|TLS|SSL|SIGNATURE|ISSUER/.test(code ?? "");
    const reason = isTls ? "upstream-tls" : "upstream-unreachable";
    this.#complain(reason, host, cause);
    const what = isTls
      ? `TLS to ${host} failed (${cause}); a private CA belongs in caBundle`
      : `${host} cannot be reached (${cause})`;
    return permit.stop({ result: "unsent" }, unavailable(reason, what));
  }

  #complain(reason: string, host: string, cause: string): void {
    this.#metrics.countUpstreamFailure(reason);
    this.#log.error({ reason, host, cause }, "a call got no answer");
  }
}
