import type { Json } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Reply } from "../../transport/messages.ts";
import { respondJson, respondWhole, sendHead } from "../respond.ts";
import { isEventStream } from "../sse.ts";
import { EventSink } from "./event-sink.ts";
import type { LegacyStream } from "./legacy.ts";
import { idKey, isRequest, type Message } from "./messages.ts";
import { replyTo } from "./replies.ts";

const STREAM_HEAD = { status: 200, headers: { "content-type": "text/event-stream", "cache-control": "no-cache" } };

/** Answers the requests of one POST where their client will look: in its body, on its stream, or on the session's. */
export class Responder {
  batch = false;
  readonly legacy?: LegacyStream;
  readonly #exchange: Exchange;
  #stream?: EventSink;
  #committed?: EventSink;

  constructor(exchange: Exchange, legacy?: LegacyStream) {
    this.#exchange = exchange;
    this.legacy = legacy;
  }

  /** Where the answers must go, whatever their form, because the POST was given a status before its server saw it. */
  get committed(): EventSink | undefined {
    return this.#committed;
  }

  openStream({ status, headers }: Pick<Reply, "status" | "headers">): EventSink {
    const body = this.#exchange.respond(status, { ...headers, "content-length": undefined });
    sendHead(body);
    this.#stream = new EventSink(body, this.#exchange.signal);
    return this.#stream;
  }

  keepWaiting(messages: Message[], progress: () => Json[]): void {
    if (!this.#exchange.responded) this.#committed = this.#commit(messages);
    this.#committed?.keepAlive(progress);
  }

  /** Ends the POST's own stream, and leaves a session's open. */
  end(): void {
    this.#stream?.end();
  }

  /** A client takes an answer to a request that it has cancelled for an error, so `cancelled` get none. */
  refuse(messages: Message[], outcome: Outcome, cancelled: ReadonlySet<string> = new Set()): void {
    const exchange = this.#exchange;
    const requests = messages.filter(isRequest);
    const replies = requests.filter(({ id }) => !cancelled.has(idKey(id))).map((request) => replyTo(request, outcome));
    const sink = this.legacy?.sink ?? this.#stream;
    for (const reply of replies) sink?.send(reply);
    if (exchange.responded) {
      if (this.#stream) this.#stream.end();
      else exchange.cut();
    } else if (requests.length === 0) {
      respondJson(exchange, statusWithoutRequest(outcome), replyTo({}, outcome));
    } else if (this.legacy || replies.length === 0) {
      this.#accept();
    } else {
      respondJson(exchange, 200, this.batch ? replies : (replies[0] as Json));
    }
  }

  #commit(messages: Message[]): EventSink | undefined {
    if (!messages.some(isRequest)) return undefined;
    if (this.legacy) {
      this.#accept();
      return this.legacy.sink;
    }
    // The answer to `initialize` names the session in a header, which could no longer be sent.
    const needsHeaders = messages.some(({ method }) => method === "initialize");
    return isEventStream(this.#exchange.headers.accept) && !needsHeaders ? this.openStream(STREAM_HEAD) : undefined;
  }

  #accept(): void {
    respondWhole(this.#exchange, 202, {}, "Accepted");
  }
}

function statusWithoutRequest({ status, reason }: Outcome): number {
  if (status === "unavailable") return 503;
  return reason === "invalid-call" ? 400 : 403;
}
