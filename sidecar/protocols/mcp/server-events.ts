import type { Room } from "../../large/budget.ts";
import { LARGE_BYTES } from "../../large/parked.ts";
import { inSlices, paced } from "../../large/slices.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import { type SseEvent, type SsePiece, sseEventsOrPieces } from "../sse.ts";

/** A large one has its data as bytes. */
export type ServerEvent = SseEvent<string | Buffer>;

/** An event is held as it came, and as its data. */
const EVENT_WEIGHT = 2;
const NOTHING = Buffer.alloc(0);

/** A server's events: whole, unless one is too large or too dense to parse, or has found no room in time. */
export async function* serverEvents(
  body: AsyncIterable<Buffer>,
  results: ReplyChecks,
): AsyncGenerator<ServerEvent | SsePiece> {
  /** The large event that is being read. Without `held` it passes in pieces. */
  let large: { room?: Room; held?: Buffer[]; bytes: number } | undefined;
  try {
    for await (const part of sseEventsOrPieces(paced(body), LARGE_BYTES)) {
      if ("raw" in part) {
        yield part;
        continue;
      }
      if (!large) {
        const room = await results.room(EVENT_WEIGHT * MAX_MESSAGE_BYTES);
        large = { room, held: room && [], bytes: 0 };
      }
      large.bytes += part.bytes.length;
      large.held?.push(part.bytes);
      if (!large.held) yield part;
      else if (part.last) {
        large.room?.resize(EVENT_WEIGHT * large.bytes);
        yield* wholeEvent(Buffer.concat(large.held.splice(0)), results);
      } else if (large.bytes > MAX_MESSAGE_BYTES) {
        yield* pieces(large.held);
        large.held = undefined;
        large.room?.release();
      }
      if (!part.last) continue;
      large.room?.release();
      large = undefined;
    }
  } finally {
    large?.room?.release();
  }
}

async function* wholeEvent(raw: Buffer, { thread }: ReplyChecks): AsyncGenerator<ServerEvent | SsePiece> {
  // Where the worker fails, the scan of the pieces decides.
  const event = await thread.run("event", raw).catch(() => undefined);
  if (event) return yield { raw, ...event };
  yield* pieces([raw]);
  yield { bytes: NOTHING, last: true };
}

async function* pieces(chunks: Buffer[]): AsyncGenerator<SsePiece> {
  for await (const bytes of inSlices(chunks)) yield { bytes, last: false };
}
