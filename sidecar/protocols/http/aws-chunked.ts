import { InvalidInput } from "#core/contract/errors.ts";

const MAX_LINE = 256;
const MAX_TRAILER_LINES = 8;
const CHUNK_HEAD = /^([0-9a-f]{1,8})(;chunk-signature=[0-9a-f*]{64,144})?$/i;
const TRAILER = /^(x-amz-(checksum-\w{1,12}|trailer-signature):[\w+/=*]{1,144}\n?)?$/i;

export const isAwsChunked = (headers: Record<string, string>): boolean =>
  headers["x-amz-content-sha256"]?.startsWith("STREAMING-") === true;

/** The data of an S3 upload, without the framing and the signatures that each attempt makes anew. Throws `InvalidInput`. */
export async function* awsChunkData(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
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
        yield data;
        continue;
      }
      line += String.fromCharCode(chunk[at++] as number);
      if (line.length > MAX_LINE) throw malformed();
      if (!line.endsWith("\r\n")) continue;
      const text = line.slice(0, -2);
      line = "";
      if (expected === "trailer") {
        if (!TRAILER.test(text) || ++trailerLines > MAX_TRAILER_LINES) throw malformed();
      } else if (expected === "break") {
        if (text !== "") throw malformed();
        expected = "head";
      } else {
        const size = CHUNK_HEAD.exec(text)?.[1];
        if (!size) throw malformed();
        dataLeft = Number.parseInt(size, 16);
        expected = dataLeft > 0 ? "break" : "trailer";
      }
    }
  }
  if (expected !== "trailer" || line !== "") throw malformed();
}

const malformed = (): InvalidInput => new InvalidInput("the body is not valid aws-chunked");
