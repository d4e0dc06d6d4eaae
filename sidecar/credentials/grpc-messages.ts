import { promisify } from "node:util";
import { unzip } from "node:zlib";
import { MAX_MESSAGE_BYTES, tooLarge } from "../protocols/sizes.ts";

const PREFIX_BYTES = 5;

/** gRPC compresses each message by itself, with gzip or deflate. This gives them all uncompressed, which is always valid. */
export async function* expandMessages(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let [size, needed] = [0, PREFIX_BYTES];
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let rest = Buffer.concat(held);
    for (needed = nextLength(rest); rest.length >= needed; needed = nextLength(rest)) {
      yield await expanded(rest.subarray(0, needed));
      rest = rest.subarray(needed);
    }
    [held, size] = [[rest], rest.length];
  }
  if (size > 0) throw new Error("a gRPC message is cut short");
}

function nextLength(bytes: Buffer): number {
  const length = bytes.length < PREFIX_BYTES ? 0 : bytes.readUInt32BE(1);
  if (length > MAX_MESSAGE_BYTES) throw tooLarge("a gRPC message's size", MAX_MESSAGE_BYTES);
  return PREFIX_BYTES + length;
}

async function expanded(message: Buffer): Promise<Buffer> {
  const flags = message.readUInt8();
  if (flags % 2 === 0) return message;
  const plain = await promisify(unzip)(message.subarray(PREFIX_BYTES), { maxOutputLength: MAX_MESSAGE_BYTES });
  const prefix = Buffer.of(flags - 1, 0, 0, 0, 0);
  prefix.writeUInt32BE(plain.length, 1);
  return Buffer.concat([prefix, plain]);
}
