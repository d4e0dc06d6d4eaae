import { createHash } from "node:crypto";
import { type Content, sha256 as hashOf, textIn } from "#core/effect/http/content.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";

const SHOWN_CHARACTERS = 2000;

/** A body that is too large to hold: its beginning, and a hash of all of it. */
export interface Sample {
  head: Buffer;
  sha256: string;
  bytes: number;
}

/** A multipart boundary is drawn afresh for each attempt, so the hash covers where it stands and not what it is. */
export async function sampleUpload(chunks: AsyncIterable<Buffer>, boundary?: string): Promise<Sample> {
  const [content, cuts] = [createHash("sha256"), createHash("sha256")];
  const head = Buffer.allocUnsafe(MAX_MESSAGE_BYTES);
  let bytes = 0;
  for await (const piece of boundary ? splitAt(chunks, Buffer.from(`--${boundary}`)) : chunks) {
    if (piece === CUT) {
      cuts.update(`${bytes},`);
      continue;
    }
    content.update(piece);
    if (bytes < head.length) piece.copy(head, bytes);
    bytes += piece.length;
  }
  const sha256 = (boundary ? cuts.update(content.digest()) : content).digest("hex");
  return { head: head.subarray(0, bytes), sha256, bytes };
}

const CUT = Buffer.alloc(0);

/** The bytes between delimiters, with `CUT` for each delimiter. */
async function* splitAt(chunks: AsyncIterable<Buffer>, delimiter: Buffer): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    for (let at = rest.indexOf(delimiter); at !== -1; at = rest.indexOf(delimiter)) {
      yield* [rest.subarray(0, at), CUT];
      rest = rest.subarray(at + delimiter.length);
    }
    // The end may be the beginning of a delimiter.
    const safe = Math.max(0, rest.length - delimiter.length + 1);
    yield rest.subarray(0, safe);
    rest = rest.subarray(safe);
  }
  yield rest;
}

export function uploadContent({ head, sha256, bytes }: Sample, unscanned: string): Content {
  return { arguments: { upload: { bytes, sha256 }, unscanned }, attachments: [{ path: "body", text: textIn(head) }] };
}

/** A gRPC request: its bytes, and the messages in them, expanded. */
export function grpcContent({ bytes, messages }: { bytes: Buffer; messages: Buffer[] }): Content {
  const text = messages.map(textIn).join("\n");
  return {
    arguments: { upload: { bytes: bytes.length, sha256: hashOf(bytes) }, strings: text.slice(0, SHOWN_CHARACTERS) },
    attachments: text.length > SHOWN_CHARACTERS ? [{ path: "messages", text }] : [],
  };
}
