import type { ReplyHead } from "../pipeline/ending.ts";

/** The bytes that an agent asked for: from `first` to `last`, or else the final `suffix` of them. */
export type ByteRange = { first: number; last: number } | { suffix: number };

/** Absent for several ranges, or another unit. */
export function parseRange(header: string): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d{0,15})-(\d{0,15})$/i.exec(header) ?? [];
  if (!first) return last ? { suffix: Number(last) } : undefined;
  const range = { first: Number(first), last: last ? Number(last) : Number.POSITIVE_INFINITY };
  return range.first <= range.last ? range : undefined;
}

/** A range could cut a secret into pieces that no mask knows. With a margin, one that it touches is seen whole. */
export function widened(range: ByteRange, margin: number): string {
  if ("suffix" in range) return `bytes=-${range.suffix + margin}`;
  return `bytes=${Math.max(0, range.first - margin)}-${Number.isFinite(range.last) ? range.last + margin : ""}`;
}

/** The reply to the agent's own range, and which bytes of the wider one it has. Absent if the server's is unreadable. */
export function narrowed(
  { headers }: ReplyHead,
  range: ByteRange,
): (ReplyHead & { from: number; to: number }) | undefined {
  const [, start, end, total] =
    /^bytes (\d{1,15})-(\d{1,15})\/(\d{1,15}|\*)$/i.exec(String(headers["content-range"])) ?? [];
  if (!start || !end) return undefined;
  const asked = "suffix" in range ? { first: Number(end) + 1 - range.suffix, last: Number(end) } : range;
  const [first, last] = [Math.max(asked.first, Number(start)), Math.min(asked.last, Number(end))];
  const { "content-md5": _md5, "content-digest": _digest, ...rest } = headers;
  if (first > last) {
    return {
      status: 416,
      headers: { ...rest, "content-range": `bytes */${total}`, "content-length": "0" },
      from: 0,
      to: 0,
    };
  }
  const described = { "content-range": `bytes ${first}-${last}/${total}`, "content-length": String(last - first + 1) };
  return { status: 206, headers: { ...rest, ...described }, from: first - Number(start), to: last + 1 - Number(start) };
}

export async function* slice(chunks: AsyncIterable<Buffer>, from: number, to: number): AsyncGenerator<Buffer> {
  let at = 0;
  for await (const chunk of chunks) {
    const part = chunk.subarray(Math.max(0, from - at), Math.max(0, to - at));
    at += chunk.length;
    if (part.length > 0) yield part;
  }
}
