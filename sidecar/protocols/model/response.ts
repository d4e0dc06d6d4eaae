import { errorMessage } from "#core/contract/errors.ts";
import { stringifyJson } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Upstream } from "../../execute/executor.ts";
import { unscannable } from "../../gate/outcomes.ts";
import type { Permit } from "../../gate/permit.ts";
import { decodeUtf8, MAX_MESSAGE_BYTES, readUpTo, tooLarge } from "../body.ts";
import { respondWhole, write } from "../respond.ts";
import { isEventStream, sseEvents } from "../sse.ts";
import { type Dialect, objectsIn, type Slot } from "./dialect.ts";
import { gatedEvents } from "./stream.ts";

const KEEP_ALIVE_MS = 5000;

export interface Relaying {
  exchange: Exchange;
  permit: Permit;
  dialect: Dialect;
  /** Whether the client will read the response as events, whatever type it is given. */
  asStream: boolean;
  settle(slots: Slot[]): Promise<boolean>;
}

/** Passes a model's answer on with its tool calls settled. Gives an outcome if the agent has had nothing yet. */
export async function relayAnswer(upstream: Upstream, relaying: Relaying): Promise<Outcome | undefined> {
  const { exchange, permit, asStream } = relaying;
  const { status, headers, body } = upstream;
  const ending = { result: "succeeded", status, uninspected: "the model's text" } as const;
  const streams = asStream || isEventStream(headers["content-type"]);
  const compressed = (headers["content-encoding"] ?? "identity") !== "identity";
  try {
    if (compressed) throw new Error("it is compressed, although that was declined");
    await (streams ? relayStream : relayWhole)(upstream, relaying);
    permit.finish(ending);
    return undefined;
  } catch (error) {
    const outcome = exchange.signal.aborted
      ? void permit.finish(ending)
      : permit.stop(ending, unscannable(errorMessage(error)));
    // Once the head has gone, only a broken connection tells the agent that this is not the whole answer.
    if (streams && !compressed) throw error;
    return outcome;
  } finally {
    body.on("error", () => undefined).destroy();
  }
}

async function relayWhole({ status, headers, body }: Upstream, { exchange, dialect, settle }: Relaying): Promise<void> {
  const bytes = await readUpTo(body, MAX_MESSAGE_BYTES);
  if (!bytes) throw tooLarge("it", MAX_MESSAGE_BYTES);
  const answer = parseJson(decodeUtf8(bytes));
  const changed = await settle(objectsIn(answer).flatMap(dialect.calls));
  respondWhole(exchange, status, headers, changed ? stringifyJson(answer) : bytes);
}

async function relayStream(
  { status, headers, body }: Upstream,
  { exchange, dialect, settle }: Relaying,
): Promise<void> {
  const sink = exchange.respond(status, { ...headers, "content-length": undefined });
  sink.flushHeaders();
  async function settleAlive(slots: Slot[]): Promise<boolean> {
    // A blank line is the one thing that every client's parser skips.
    const timer = setInterval(() => sink.write("\n"), KEEP_ALIVE_MS);
    return settle(slots).finally(() => clearInterval(timer));
  }
  for await (const bytes of gatedEvents(sseEvents(body), dialect.assembler(), settleAlive))
    await write(sink, bytes, exchange.signal);
  sink.end();
}
