import { pipeline, type Transform } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw, type Zlib } from "node:zlib";
import { InvalidInput } from "#core/contract/errors.ts";
import { expandZstd } from "./zstd.ts";

type CreateDecoder = (beginning: Buffer) => Transform & Zlib;

/** The codings that can be undone as they stream. */
const DECODERS = new Map<string, CreateDecoder>([
  ["gzip", () => createGunzip()],
  // Many servers leave out the zlib wrapper, whose first byte names method 8, and clients put up with that.
  ["deflate", (beginning) => (beginning.readUInt8() % 16 === 8 ? createInflate() : createInflateRaw())],
  ["br", () => createBrotliDecompress()],
]);
/** As many as curl undoes. */
const MAX_STACKED = 5;

const listed = (header = ""): string[] =>
  header
    .split(",")
    .map((item) => item.trim().toLowerCase())
    .filter((item) => item !== "");

const codingName = (item: string): string => (item.split(";")[0] ?? "").trim().replace(/^x-gzip$/, "gzip");

/** The compression that a Content-Encoding names, or an empty string. `aws-chunked` is framing, not compression. */
export const contentCoding = (header?: string | string[]): string =>
  listed(header?.toString())
    .filter((coding) => coding !== "identity" && coding !== "aws-chunked")
    .map(codingName)
    .join();

/** Offers the server only codings whose result can be scanned. Otherwise the header stays as it is: it may be signed. */
export function withReadableCodings(headers: Record<string, string>): Record<string, string> {
  const offered = listed(headers["accept-encoding"]);
  const readable = offered.filter((item) => DECODERS.has(codingName(item)) || codingName(item) === "identity");
  return readable.length === offered.length
    ? headers
    : { ...headers, "accept-encoding": readable.join(", ") || "identity" };
}

/** A result's plain bytes as they come. Absent unless the client offered each of its codings, and each can be undone. */
export function decompressOffered(
  chunks: AsyncIterable<Buffer>,
  coding: string,
  acceptEncoding: string | undefined,
): AsyncIterable<Buffer> | undefined {
  if (coding === "") return undefined;
  const offered = listed(acceptEncoding).map(codingName);
  const decoders = coding.split(",").map((name) => (offered.includes(name) ? DECODERS.get(name) : undefined));
  if (decoders.length > MAX_STACKED || !decoders.every((create) => create !== undefined)) return undefined;
  return decoders.reduceRight<AsyncIterable<Buffer>>(decoded, chunks);
}

/** An empty body stays empty, whatever coding it claims. */
async function* decoded(chunks: AsyncIterable<Buffer>, create: CreateDecoder): AsyncGenerator<Buffer> {
  const rest = chunks[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const decoder = create(first.value);
  decoder.write(first.value);
  // A failure of either stream reaches whoever reads the decoder.
  yield* pipeline({ [Symbol.asyncIterator]: () => rest }, decoder, () => {});
}

/** Gives nothing if the result is longer than `limit`. */
export type Expand = (limit: number) => Promise<Buffer | undefined>;

/** Expands bytes of `body`, in its room. Absent for an unknown coding, or past the limit. Throws `InvalidInput`. */
export async function decompress(
  bytes: Buffer,
  coding: string,
  limit: number,
  body: { expanded(limit: number, expand: Expand): Promise<Buffer | undefined> },
): Promise<Buffer | undefined> {
  const stacked = listed(coding);
  if (stacked.length > MAX_STACKED) return undefined;
  let plain: Buffer | undefined = bytes;
  for (const name of stacked.reverse()) {
    const coded: Buffer | undefined = plain;
    if (coded?.length)
      plain =
        name === "zstd" || DECODERS.has(name)
          ? await body.expanded(limit, (most) => expand(coded, name, most))
          : undefined;
  }
  return plain;
}

async function expand(bytes: Buffer, coding: string, limit: number): Promise<Buffer | undefined> {
  if (coding === "zstd") return expandZstd(bytes, limit);
  const decoder = DECODERS.get(coding)?.(bytes);
  if (!decoder) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of decoder.end(bytes)) {
      size += chunk.length;
      if (size > limit) return undefined;
      chunks.push(chunk);
    }
  } catch {
    throw new InvalidInput(`the body is not valid ${coding}`);
  }
  if (decoder.bytesWritten < bytes.length) throw new InvalidInput(`bytes follow the end of the ${coding} body`);
  return Buffer.concat(chunks, size);
}
