import { isJsonObject } from "#core/contract/json.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { MAX_MESSAGE_BYTES, readUpTo } from "../body.ts";
import { relayResult } from "../http/result.ts";
import { respondWhole, write } from "../respond.ts";
import { isEventStream, sseEventsOrPieces } from "../sse.ts";
import { decompressed, discardUnreadable } from "./compression.ts";
import { EventRelay } from "./event-relay.ts";
import type { EventSink } from "./event-sink.ts";
import { LargeMessage } from "./large-message.ts";
import { idKey, isTooDense, readJson } from "./messages.ts";
import { httpErrorReply } from "./replies.ts";
import type { Responder } from "./responder.ts";
import { type ResponseContext, screenMessages } from "./server-messages.ts";

type Context = Required<ResponseContext>;

/** Drops a byte order mark, as clients do. */
const utf8 = new TextDecoder();

/** Passes the response to a POST on to the agent, in whichever form the agent can still take it. */
export async function relayAnswers(sent: Reply, request: AgentRequest, responder: Responder, context: Context) {
  const { pending, results } = context;
  const reply = decompressed(sent);
  if (!reply) {
    if (results.enforced) return pending.withhold(discardUnreadable(sent));
    await relayResult(request, sent, results);
    return void pending.abandon();
  }
  const { status, headers } = reply;
  const { committed, legacy } = responder;
  if (isEventStream(headers["content-type"]) && !(committed && status >= 300)) {
    await relayEvents(reply, committed ?? responder.openStream(reply), context);
    return responder.end();
  }

  const beginning: Buffer[] = [];
  const whole = await readUpTo(reply.body, MAX_MESSAGE_BYTES, beginning);
  if (whole && !isTooDense(whole)) await relayWhole(reply, whole, request.exchange, responder, context);
  else {
    const [held, rest] = whole ? [[whole], []] : [beginning, reply.body];
    if (!committed) await relayLarge(reply, held, rest, request.exchange, context);
    else if (status >= 300) for (const one of pending.unanswered) committed.send(httpErrorReply(one, status, ""));
    else if (!legacy) await relayLargeAsEvent([held, rest], committed, context);
    discard(reply);
  }
  responder.end();
  // On the legacy transport, a POST that is accepted is answered on the stream.
  if (!legacy || status >= 300) pending.giveUp(status < 300 ? "nothing" : "failed");
}

async function relayEvents({ body }: Reply, sink: EventSink, context: Context): Promise<void> {
  const { pending, sessions, session } = context;
  const events = new EventRelay(sink, context);
  try {
    for await (const part of sseEventsOrPieces(body)) {
      await events.pass(part);
      if (sink.ended) break;
    }
    if (events.resumable) sessions.park(session, pending);
    else pending.lose("the stream ended before the answer");
  } catch (error) {
    pending.lose(error);
  }
}

async function relayWhole(reply: Reply, whole: Buffer, exchange: Exchange, responder: Responder, context: Context) {
  const { pending } = context;
  const { status, headers } = reply;
  const { committed, legacy } = responder;
  const asked = new Set(pending.unanswered.map(({ id }) => idKey(id)));
  const text = utf8.decode(whole);
  const screened = await screenMessages(text, context);
  if (screened.dropped) return pending.withhold(screened.dropped);
  if (!committed) return respondWhole(exchange, status, headers, screened.text === text ? whole : screened.text);

  const messages = [readJson(screened.text) ?? []].flat().filter(isJsonObject);
  for (const message of messages) if ("method" in message || asked.has(idKey(message.id))) committed.send(message);
  const isAccepted = legacy ? status < 300 : status === 202;
  if (!isAccepted)
    for (const request of pending.unanswered) committed.send(httpErrorReply(request, status, screened.text));
}

type Chunks = AsyncIterable<Buffer> | Buffer[];

/** What is found in the part that is held gets an outcome. After that, a body can only be cut. */
async function relayLarge(
  { status, headers }: Reply,
  held: Buffer[],
  rest: Chunks,
  exchange: Exchange,
  context: Context,
) {
  const { pending } = context;
  const message = new LargeMessage(context);
  const first = held.splice(0).map((chunk) => message.take(chunk));
  if (message.stop) return pending.withhold(message.stop);
  const sink = exchange.respond(status, headers);
  await write(sink, Buffer.concat(first.splice(0)), exchange.signal);
  for await (const chunk of rest) {
    const released = message.take(chunk);
    if (message.stop) return pending.withhold(message.stop);
    await write(sink, released, exchange.signal);
  }
  const last = message.end();
  if (message.stop) return pending.withhold(message.stop);
  await message.settle();
  sink.end(last);
}

async function relayLargeAsEvent(sources: Chunks[], sink: EventSink, context: Context): Promise<void> {
  const events = new EventRelay(sink, context);
  const pass = (text: string, last = false) => events.pass({ bytes: Buffer.from(text, "latin1"), last });
  await pass("event: message\ndata: ");
  // In JSON a line break can only be white space.
  for (const chunks of sources)
    for await (const chunk of chunks) await pass(chunk.toString("latin1").replace(/[\r\n]/g, " "));
  await pass("\n\n", true);
}
