import { errorMessage } from "#core/contract/errors.ts";
import { stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { unscannable } from "../../pipeline/outcomes.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { decodeUtf8, MAX_MESSAGE_BYTES, readUpTo, tooLarge } from "../body.ts";
import { respondWhole, write } from "../respond.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import { type CallSlot, type Dialect, objectsIn } from "./dialect.ts";
import { gatedEvents } from "./stream.ts";

const KEEP_ALIVE_MS = 5000;

export interface AnswerOptions {
  request: AgentRequest;
  dialect: Dialect;
  /** Whether the client will read the response as events, whatever type it is given. */
  asStream: boolean;
  settle(slots: CallSlot[]): Promise<boolean>;
}

/** Passes a model's answer on, with its tool calls settled. */
export async function relayAnswer(reply: Reply, results: ReplyChecks, options: AnswerOptions): Promise<void> {
  const { request, asStream } = options;
  const streams = asStream || isEventStream(reply.headers["content-type"]);
  try {
    if ((reply.headers["content-encoding"] ?? "identity") !== "identity")
      throw new Error("it is compressed, although that was declined");
    await (streams ? relayStream : relayWhole)(reply, options);
  } catch (error) {
    if (!request.exchange.signal.aborted) request.refuse(results.withhold(unscannable(errorMessage(error))));
  } finally {
    results.done({ uninspected: "the model's text" });
    discard(reply);
  }
}

async function relayWhole(
  { status, headers, body }: Reply,
  { request: { exchange }, dialect, settle }: AnswerOptions,
): Promise<void> {
  const bytes = await readUpTo(body, MAX_MESSAGE_BYTES);
  if (!bytes) throw tooLarge("it", MAX_MESSAGE_BYTES);
  const answer = parseJson(decodeUtf8(bytes));
  const changed = await settle(objectsIn(answer).flatMap(dialect.calls));
  respondWhole(exchange, status, headers, changed ? stringifyJson(answer) : bytes);
}

async function relayStream(
  { status, headers, body }: Reply,
  { request: { exchange }, dialect, settle }: AnswerOptions,
): Promise<void> {
  const sink = exchange.respond(status, { ...headers, "content-length": undefined });
  sink.flushHeaders();
  async function settleAlive(slots: CallSlot[]): Promise<boolean> {
    // A blank line is the one thing that every client's parser skips.
    const timer = setInterval(() => sink.write("\n"), KEEP_ALIVE_MS);
    return settle(slots).finally(() => clearInterval(timer));
  }
  for await (const bytes of gatedEvents(sseEvents(body), dialect.assembler(), settleAlive))
    await write(sink, bytes, exchange.signal);
  sink.end();
}
