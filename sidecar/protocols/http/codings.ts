import type { Transform } from "node:stream";
import { constants, createBrotliDecompress, createGunzip, createInflate, type Zlib } from "node:zlib";
import { InvalidInput } from "#core/contract/errors.ts";
import type { RequestBody } from "../body.ts";

const DECODERS = new Map<string, () => Transform & Zlib>([
  ["gzip", () => createGunzip({ flush: constants.Z_SYNC_FLUSH })],
  ["deflate", () => createInflate({ flush: constants.Z_SYNC_FLUSH })],
  ["br", () => createBrotliDecompress()],
]);

const listed = (header = ""): string[] =>
  header
    .split(",")
    .map((item) => item.trim().toLowerCase())
    .filter((item) => item !== "");

const codingName = (item: string): string => item.split(";")[0]?.trim() ?? "";

/** The compression that a Content-Encoding names, or an empty string. `aws-chunked` is framing, not compression. */
export const contentCoding = (header?: string | string[]): string =>
  listed(header?.toString())
    .filter((coding) => coding !== "identity" && coding !== "aws-chunked")
    .join();

export const createDecoder = (coding: string): (Transform & Zlib) | undefined => DECODERS.get(coding)?.();

export const accepts = (acceptEncoding: string | undefined, coding: string): boolean =>
  listed(acceptEncoding).map(codingName).includes(coding);

/** Offers the server only codings whose result can be scanned. Otherwise the header stays as it is: it may be signed. */
export function withReadableCodings(headers: Record<string, string>): Record<string, string> {
  const offered = listed(headers["accept-encoding"]);
  const readable = offered.filter((item) => DECODERS.has(codingName(item)) || codingName(item) === "identity");
  return readable.length === offered.length
    ? headers
    : { ...headers, "accept-encoding": readable.join(", ") || "identity" };
}

/** Expands bytes of `body`, in its room. Absent for an unknown coding, or past the limit. Throws `InvalidInput`. */
export async function decompress(
  bytes: Buffer,
  coding: string,
  limit: number,
  body: RequestBody,
): Promise<Buffer | undefined> {
  if (coding === "" || bytes.length === 0) return bytes;
  const decoder = createDecoder(coding);
  if (!decoder) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of decoder.end(bytes)) {
      if (size + chunk.length > limit) {
        body.shrink(size);
        return undefined;
      }
      size += chunk.length;
      body.grow(chunk.length);
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof InvalidInput ? error : new InvalidInput(`the body is not valid ${coding}`);
  }
  if (decoder.bytesWritten < bytes.length) throw new InvalidInput(`bytes follow the end of the ${coding} body`);
  return Buffer.concat(chunks, size);
}
