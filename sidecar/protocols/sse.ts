import { createParser, type EventSourceMessage } from "eventsource-parser";
import { MAX_MESSAGE_BYTES, tooLarge } from "./body.ts";

/** One block of a server-sent event stream, up to its blank line. A comment has no `message`. */
export interface SseEvent {
  /** Exactly what the server sent. */
  raw: Buffer;
  message?: EventSourceMessage;
}

const BLANK_LINE = /(?:\r\n|\n|\r(?!\n)){2}/g;
const LONGEST_PARTIAL_BLANK = 3;

/** Yields each event as soon as it is whole. However the stream is cut into chunks, the bytes add up to the same. */
export async function* sseEvents(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<SseEvent> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let tail = "";
  for await (const chunk of chunks) {
    const text = tail + chunk.toString("latin1");
    let start = 0;
    for (const blank of text.matchAll(BLANK_LINE)) {
      const end = blank.index + blank[0].length - tail.length;
      yield parseEvent(Buffer.concat([...held, chunk.subarray(start, end)]));
      [held, heldBytes, start] = [[], 0, end];
    }
    tail = text.slice(start > 0 ? start + tail.length : 0).slice(-LONGEST_PARTIAL_BLANK);
    if (start < chunk.length) held.push(chunk.subarray(start));
    heldBytes += chunk.length - start;
    if (heldBytes > MAX_MESSAGE_BYTES) throw tooLarge("an event", MAX_MESSAGE_BYTES);
  }
  // The standard drops an unfinished event, but some clients act on it, so it is read like any other.
  if (heldBytes > 0) yield parseEvent(Buffer.concat(held));
}

function parseEvent(raw: Buffer): SseEvent {
  const event: SseEvent = { raw };
  createParser({ onEvent: (message) => Object.assign(event, { message }) }).feed(`${raw.toString()}\n\n`);
  return event;
}

export function sseText({ event, id, data }: EventSourceMessage): string {
  const fields = [event && `event: ${event}`, id && `id: ${id}`, ...data.split("\n").map((line) => `data: ${line}`)];
  return `${fields.filter(Boolean).join("\n")}\n\n`;
}

export const isEventStream = (contentType: unknown): boolean => /text\/event-stream/i.test(String(contentType));
