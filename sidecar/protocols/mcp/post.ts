import { type Json, stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Executor, Upstream } from "../../execute/executor.ts";
import { unscannable } from "../../gate/outcomes.ts";
import { MAX_MESSAGE_BYTES, readUpTo, tooLarge } from "../body.ts";
import { respondJson, respondWhole, write } from "../respond.ts";
import { isEventStream, sseEvents, sseText } from "../sse.ts";
import type { Flight } from "./flight.ts";
import type { Inbound, Inlet } from "./inbound.ts";
import type { LegacyStream } from "./legacy.ts";
import { isRequest, type Message } from "./messages.ts";
import { replyTo } from "./replies.ts";

/** With these a gateway says that it lost touch with the server, which may have acted all the same. */
const GATEWAY_FAILURES = new Set([502, 504]);
/** Drops a byte order mark, as clients do. */
const utf8 = new TextDecoder();

/** The messages of one POST, and how to answer them. */
export interface Post {
  exchange: Exchange;
  messages: Message[];
  batch: boolean;
  legacy?: LegacyStream;
}

/** Answers every request of the POST with the outcome, where the client will look for it. */
export function tell({ exchange, messages, batch, legacy }: Post, outcome: Outcome): void {
  const replies = messages.filter(isRequest).map((request) => replyTo(request, outcome));
  if (replies.length === 0) {
    respondJson(exchange, outcome.status === "unavailable" ? 503 : 403, replyTo({}, outcome));
  } else if (legacy) {
    for (const reply of replies) legacy.send(reply);
    respondWhole(exchange, 202, {}, "Accepted");
  } else {
    respondJson(exchange, 200, batch ? replies : (replies[0] as Json));
  }
}

/** Relays the response to a POST that was forwarded. A call whose answer is cut off is told so, and never sent again. */
export class PostRelay {
  readonly #inbound: Inbound;
  readonly #executor: Executor;

  constructor(inbound: Inbound, executor: Executor) {
    this.#inbound = inbound;
    this.#executor = executor;
  }

  async relay(post: Post, inlet: Inlet & { flight: Flight }, upstream: Upstream): Promise<void> {
    if (isEventStream(upstream.headers["content-type"])) return this.#stream(post, inlet, upstream);
    const { permit, flight, session } = inlet;
    const { status, headers } = upstream;
    let whole: Buffer | undefined;
    try {
      if (permit.approval && GATEWAY_FAILURES.has(status)) throw new Error(`a gateway answered ${status}`);
      whole = await readUpTo(upstream.body, MAX_MESSAGE_BYTES);
    } catch (error) {
      upstream.body.on("error", () => undefined).destroy();
      this.#inbound.unpark(session, flight);
      return tell(post, this.#executor.failed(permit, post.exchange.url, error));
    }
    if (!whole || (headers["content-encoding"] ?? "identity") !== "identity") {
      upstream.body.on("error", () => undefined).destroy();
      const cause = whole ? "it is compressed, although that was declined" : tooLarge("it", MAX_MESSAGE_BYTES).message;
      return tell(post, permit.stop({ result: status < 300 ? "succeeded" : "failed", status }, unscannable(cause)));
    }

    const text = utf8.decode(whole);
    const replies = this.#inbound.texts(inlet, text);
    const shown = replies.length > 1 ? `[${replies.join()}]` : (replies[0] ?? "");
    if (!post.legacy || status >= 300 || !post.messages.some(isRequest)) {
      if (post.legacy) this.#inbound.unpark(session, flight);
      permit.finish({ result: status < 300 ? "succeeded" : "failed", status });
    }
    respondWhole(post.exchange, status, headers, shown === text ? whole : shown);
  }

  async #stream({ exchange }: Post, inlet: Inlet & { flight: Flight }, { status, headers, body }: Upstream) {
    const { permit, flight, session } = inlet;
    const sink = exchange.respond(status, { ...headers, "content-length": undefined });
    sink.flushHeaders();
    let resumable = false;
    try {
      for await (const event of sseEvents(body)) {
        resumable ||= Boolean(event.message?.id);
        await write(sink, this.#inbound.event(inlet, event), exchange.signal);
      }
      if (flight.unanswered.length === 0) permit.finish({ result: "succeeded", status });
      else if (resumable) this.#inbound.park(session, flight);
      else throw new Error("the stream ended before the answer");
    } catch (error) {
      const replies =
        flight.unanswered.length > 0 ? flight.abandon(this.#executor.failed(permit, exchange.url, error)) : [];
      for (const reply of replies) sink.write(sseText({ event: "message", data: stringifyJson(reply) }));
      permit.finish({ result: "succeeded", status });
    }
    sink.end();
  }
}
