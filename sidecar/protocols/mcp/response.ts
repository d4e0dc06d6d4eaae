import { finished } from "node:stream/promises";
import { isJsonObject } from "#core/contract/json.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { LARGE_BYTES } from "../../large/parked.ts";
import { asText } from "../../large/parsing.ts";
import { inSlices, paced } from "../../large/slices.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { readUpTo } from "../body.ts";
import { relayResult } from "../http/result.ts";
import { respondWhole, write } from "../respond.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import { isEventStream } from "../sse.ts";
import { decompressed, discardUnreadable } from "./compression.ts";
import { EventRelay } from "./event-relay.ts";
import type { EventSink } from "./event-sink.ts";
import { LargeMessage } from "./large-message.ts";
import { idKey, readJson } from "./messages.ts";
import { httpErrorReply } from "./replies.ts";
import type { Responder } from "./responder.ts";
import { serverEvents } from "./server-events.ts";
import { type ResponseContext, screenMessages } from "./server-messages.ts";

type Context = Required<ResponseContext>;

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
  const small = await readUpTo(reply.body, LARGE_BYTES, beginning);
  if (small) await relayWhole(reply, small, request.exchange, responder, context);
  else await relayInRoom(reply, beginning, request.exchange, responder, context);
  responder.end();
  // On the legacy transport, a POST that is accepted is answered on the stream.
  if (!legacy || status >= 300) pending.giveUp(status < 300 ? "nothing" : "failed");
}

/** A large answer is held whole if it can be, and otherwise scanned as it streams. */
async function relayInRoom(
  reply: Reply,
  beginning: Buffer[],
  exchange: Exchange,
  responder: Responder,
  context: Context,
) {
  const { pending, results } = context;
  const { committed, legacy } = responder;
  const { status, headers } = reply;
  const stated = Number(headers["content-length"] ?? Number.NaN);
  // Without a stated length, its chunks are joined at the end.
  const room = await results.room(stated <= MAX_MESSAGE_BYTES ? stated : 2 * MAX_MESSAGE_BYTES);
  try {
    const whole = room && (await readUpTo(reply.body, MAX_MESSAGE_BYTES, beginning, { stated }));
    if (whole) room?.resize(whole.length);
    // If the worker fails on this, it is likely to fail on the scan too, which withholds the answer.
    if (whole && !(await results.thread.run("isTooDense", whole).catch(() => false))) {
      const sink = await relayWhole(reply, whole, exchange, responder, context);
      // It takes memory until the agent has read it.
      return sink && (await finished(sink, { readable: false, signal: exchange.signal }).catch(() => {}));
    }
    const [held, rest] = whole ? [inSlices([whole]), []] : [inSlices(beginning), paced(reply.body)];
    if (!committed) await relayLarge(reply, held, rest, exchange, context);
    else if (status >= 300) for (const one of pending.unanswered) committed.send(httpErrorReply(one, status, ""));
    else if (!legacy) await relayLargeAsEvent([held, rest], committed, context);
    discard(reply);
  } finally {
    room?.release();
  }
}

async function relayEvents({ body }: Reply, sink: EventSink, context: Context): Promise<void> {
  const { pending, sessions, session } = context;
  const events = new EventRelay(sink, context);
  try {
    for await (const part of serverEvents(body, context.results)) {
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
  const screened = await screenMessages(whole, context);
  if (screened.dropped) return pending.withhold(screened.dropped);
  if (!committed) return respondWhole(exchange, status, headers, screened.text);

  const text = asText(screened.text);
  const messages = [readJson(text) ?? []].flat().filter(isJsonObject);
  for (const message of messages) if ("method" in message || asked.has(idKey(message.id))) committed.send(message);
  const isAccepted = legacy ? status < 300 : status === 202;
  if (!isAccepted) for (const request of pending.unanswered) committed.send(httpErrorReply(request, status, text));
}

type Chunks = AsyncIterable<Buffer> | Buffer[];

/** What is found in the part that is held gets an outcome. After that, a body can only be cut. */
async function relayLarge(
  { status, headers }: Reply,
  held: Chunks,
  rest: Chunks,
  exchange: Exchange,
  context: Context,
) {
  const { pending } = context;
  const message = new LargeMessage(context);
  const first: Buffer[] = [];
  for await (const chunk of held) first.push(message.take(chunk));
  if (message.stop) return pending.withhold(message.stop);
  const sink = exchange.respond(status, headers);
  for (const released of first.splice(0)) await write(sink, released, exchange.signal);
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
