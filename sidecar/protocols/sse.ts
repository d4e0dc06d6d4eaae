import { createParser, type EventSourceMessage } from "eventsource-parser";
import { MAX_MESSAGE_BYTES, tooLarge } from "./sizes.ts";

/** One block of a server-sent event stream, up to its blank line. A comment has no `message`. */
export interface SseEvent<Data = string> {
  /** Exactly what the server sent. */
  raw: Buffer;
  message?: Omit<EventSourceMessage, "data"> & { data: Data };
}

/** Part of an event that is too large to hold. The parts of one event follow each other. */
export interface SsePiece {
  bytes: Buffer;
  last: boolean;
}

const BLANK_LINE = /(?:\r\n|\n|\r(?!\n)){2}/g;
const LONGEST_PARTIAL_BLANK = 3;

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Yields each event as soon as it is whole. However the stream is cut into chunks, the bytes add up to the same. */
export const sseEvents = (chunks: Chunks): AsyncGenerator<SseEvent> =>
  splitEvents(chunks, MAX_MESSAGE_BYTES, (): never => {
    throw tooLarge("an event", MAX_MESSAGE_BYTES);
  });

/** As `sseEvents`, but an event that is over this limit comes in pieces. */
export const sseEventsOrPieces = (chunks: Chunks, limit: number): AsyncGenerator<SseEvent | SsePiece> =>
  splitEvents(chunks, limit, (piece) => piece);

async function* splitEvents<Large>(
  chunks: Chunks,
  limit: number,
  large: (piece: SsePiece) => Large,
): AsyncGenerator<SseEvent | Large> {
  let held: Buffer[] = [];
  let eventBytes = 0;
  let tail = "";
  const ending = (bytes: Buffer): SseEvent | Large =>
    eventBytes > limit ? large({ bytes, last: true }) : parseEvent(bytes);
  for await (const chunk of chunks) {
    const text = tail + chunk.toString("latin1");
    let start = 0;
    for (const blank of text.matchAll(BLANK_LINE)) {
      const end = blank.index + blank[0].length - tail.length;
      yield ending(Buffer.concat([...held, chunk.subarray(start, end)]));
      [held, eventBytes, start] = [[], 0, end];
    }
    tail = text.slice(start > 0 ? start + tail.length : 0).slice(-LONGEST_PARTIAL_BLANK);
    if (start < chunk.length) held.push(chunk.subarray(start));
    eventBytes += chunk.length - start;
    if (eventBytes > limit) for (const bytes of held.splice(0)) yield large({ bytes, last: false });
  }
  // The standard drops an unfinished event, but some clients act on it, so it is read like any other.
  if (eventBytes > 0) yield ending(Buffer.concat(held));
}

export function parseEvent(raw: Buffer): SseEvent {
  const event: SseEvent = { raw };
  const parser = createParser({ onEvent: (message) => Object.assign(event, { message }) });
  parser.feed(raw.toString());
  parser.feed("\n\n");
  return event;
}

/** For a large event's data, which as a text may take twice the memory. */
export const withBytes = (message: SseEvent["message"]): SseEvent<Buffer>["message"] =>
  message && { ...message, data: Buffer.from(message.data) };

export function sseText({ event, id, data }: EventSourceMessage): string {
  const lines = data.split(/\r\n|\r|\n/).map((line) => `data: ${line}`);
  const fields = [event && `event: ${event}`, id && `id: ${id}`, ...lines];
  return `${fields.filter(Boolean).join("\n")}\n\n`;
}

export const isEventStream = (contentType: unknown): boolean => /text\/event-stream/i.test(String(contentType));
