import { setImmediate as nextTurn } from "node:timers/promises";

/** A small call takes several turns of the event loop, and waits for a slice in each. */
const SLICE_BYTES = 16 * 1024;
const BATCH_CHARACTERS = 2 ** 20;

/** For a scan that streams, and so needs no thread: gives it large bytes in slices, and lets other calls go on between. */
export async function* inSlices(chunks: Buffer[]): AsyncGenerator<Buffer> {
  for (let chunk = chunks.shift(); chunk; chunk = chunks.shift()) {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
      await nextTurn();
      yield chunk.subarray(at, at + SLICE_BYTES);
    }
  }
}

/** Passes a stream on. A socket or a decompressor can have megabytes ready, which would be scanned without a break. */
export async function* paced(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let sinceBreak = 0;
  for await (const chunk of chunks) {
    sinceBreak += chunk.length;
    if (sinceBreak < SLICE_BYTES) yield chunk;
    else {
      sinceBreak = 0;
      yield* inSlices([chunk]);
    }
  }
}

/** For texts that are read each by itself, so that the worker is sent copies of a few at a time. */
export function inBatches<Item>(items: Item[], length: (item: Item) => number): Item[][] {
  const batches: Item[][] = [];
  let [start, characters] = [0, 0];
  for (const [index, item] of items.entries()) {
    characters += length(item);
    if (characters < BATCH_CHARACTERS && index < items.length - 1) continue;
    batches.push(items.slice(start, index + 1));
    [start, characters] = [index + 1, 0];
  }
  return batches;
}
