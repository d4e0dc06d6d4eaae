import type { Writable } from "node:stream";
import type { Json } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Reply } from "../../transport/messages.ts";
import { respondJson, respondWhole } from "../respond.ts";
import type { LegacyStream } from "./legacy.ts";
import { isRequest, type Message, messageEvent } from "./messages.ts";
import { replyTo } from "./replies.ts";

/** Answers the requests of one POST where their client will look: in its body, on its stream, or on the session's. */
export class Responder {
  batch = false;
  readonly legacy?: LegacyStream;
  readonly #exchange: Exchange;
  #stream?: Writable;

  constructor(exchange: Exchange, legacy?: LegacyStream) {
    this.#exchange = exchange;
    this.legacy = legacy;
  }

  openStream({ status, headers }: Pick<Reply, "status" | "headers">): Writable {
    const stream = this.#exchange.respond(status, { ...headers, "content-length": undefined });
    stream.flushHeaders();
    this.#stream = stream;
    return stream;
  }

  refuse(messages: Message[], outcome: Outcome): void {
    const exchange = this.#exchange;
    const replies = messages.filter(isRequest).map((request) => replyTo(request, outcome));
    for (const reply of replies) this.legacy?.send(reply);
    if (exchange.responded) {
      if (this.#stream?.writableEnded === false) this.#stream.end(replies.map(messageEvent).join(""));
    } else if (replies.length === 0) {
      respondJson(exchange, statusWithoutRequest(outcome), replyTo({}, outcome));
    } else if (this.legacy) {
      respondWhole(exchange, 202, {}, "Accepted");
    } else {
      respondJson(exchange, 200, this.batch ? replies : (replies[0] as Json));
    }
  }
}

function statusWithoutRequest({ status, reason }: Outcome): number {
  if (status === "unavailable") return 503;
  return reason === "invalid-call" ? 400 : 403;
}
