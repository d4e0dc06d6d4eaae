import { createHash, hash } from "node:crypto";
import { InvalidInput } from "#core/contract/errors.ts";
import { awsChunkParts } from "../protocols/http/aws-chunked.ts";
import { MAX_MESSAGE_BYTES } from "../protocols/sizes.ts";

/** Gives the next signature of a chain, in which each covers the one before it. */
export type SignLink = (algorithm: string, hashes: string[]) => Promise<string>;

const EMPTY_HASH = hash("sha256", "");
const TRAILER_SIGNATURE = "x-amz-trailer-signature:";

/** An S3 upload with each chunk and its trailer signed anew. Only signatures change, so its length stays. */
export async function* signChunks(body: AsyncIterable<Buffer> | Buffer[], sign: SignLink): AsyncGenerator<Buffer> {
  // A chunk's signature stands ahead of its data, so the data is held until it is whole.
  let chunk = { head: "", data: [] as Buffer[], sum: createHash("sha256") };
  let trailer = "";
  async function* signedChunk(): AsyncGenerator<Buffer> {
    const signature = await sign("AWS4-HMAC-SHA256-PAYLOAD", [EMPTY_HASH, chunk.sum.digest("hex")]);
    yield line(`${chunk.head.split(";")[0]};chunk-signature=${signature}`);
    yield* chunk.data;
  }

  for await (const part of awsChunkParts(body)) {
    if (part.kind === "head") {
      if (part.size > MAX_MESSAGE_BYTES) throw new InvalidInput("a chunk of the upload is too large to sign");
      chunk = { head: part.text, data: [], sum: createHash("sha256") };
      if (part.size === 0) yield* signedChunk();
    } else if (part.kind === "data") {
      chunk.data.push(part.data);
      chunk.sum.update(part.data);
    } else if (part.kind === "break") {
      yield* signedChunk();
      yield line("");
    } else if (part.text.startsWith(TRAILER_SIGNATURE)) {
      yield line(TRAILER_SIGNATURE + (await sign("AWS4-HMAC-SHA256-TRAILER", [hash("sha256", trailer)])));
    } else {
      if (part.text !== "") trailer += `${part.text.trimEnd()}\n`;
      yield line(part.text);
    }
  }
}

const line = (text: string): Buffer => Buffer.from(`${text}\r\n`);
