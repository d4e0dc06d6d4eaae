import { InvalidInput } from "#core/contract/errors.ts";

const MAX_LINE = 256;
const MAX_TRAILER_LINES = 8;
const CHUNK_HEAD = /^([0-9a-f]{1,8})(;chunk-signature=[0-9a-f*]{64,144})?$/i;
const TRAILER = /^(x-amz-(checksum-\w{1,12}|trailer-signature):[\w+/=*]{1,144}\n?)?$/i;

export const isAwsChunked = (headers: Record<string, string>): boolean =>
  headers["x-amz-content-sha256"]?.startsWith("STREAMING-") === true;

/** The lines of the framing come without their ends. A `break` is the end of a chunk's data. */
export type AwsChunkPart =
  | { kind: "head"; text: string; size: number }
  | { kind: "data"; data: Buffer }
  | { kind: "break" }
  | { kind: "trailer"; text: string };

/** The data of an S3 upload, without the framing and the signatures that each attempt makes anew. Throws `InvalidInput`. */
export async function* awsChunkData(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
  for await (const part of awsChunkParts(chunks)) if (part.kind === "data") yield part.data;
}

/** Throws `InvalidInput`. */
export async function* awsChunkParts(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<AwsChunkPart> {
  let line = "";
  let dataLeft = 0;
  let expected: "head" | "break" | "trailer" = "head";
  let trailerLines = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; ) {
      if (dataLeft > 0) {
        const data = chunk.subarray(at, at + dataLeft);
        dataLeft -= data.length;
        at += data.length;
        yield { kind: "data", data };
        continue;
      }
      line += String.fromCharCode(chunk[at++] as number);
      if (line.length > MAX_LINE) throw malformed();
      if (!line.endsWith("\r\n")) continue;
      const text = line.slice(0, -2);
      line = "";
      if (expected === "trailer") {
        if (!TRAILER.test(text) || ++trailerLines > MAX_TRAILER_LINES) throw malformed();
        yield { kind: "trailer", text };
      } else if (expected === "break") {
        if (text !== "") throw malformed();
        expected = "head";
        yield { kind: "break" };
      } else {
        const size = CHUNK_HEAD.exec(text)?.[1];
        if (!size) throw malformed();
        dataLeft = Number.parseInt(size, 16);
        expected = dataLeft > 0 ? "break" : "trailer";
        yield { kind: "head", text, size: dataLeft };
      }
    }
  }
  if (expected !== "trailer" || line !== "") throw malformed();
}

const malformed = (): InvalidInput => new InvalidInput("the body is not valid aws-chunked");
