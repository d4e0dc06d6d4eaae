import { InvalidInput } from "#core/contract/errors.ts";

/** A step in rebuilding an object from another, as gitformat-pack(5) gives it. */
type Instruction = { insert: Buffer } | { offset: number; length: number };

const malformed = (): InvalidInput => new InvalidInput("malformed git push: bad delta");

/** Reads a buffer from the front, and throws rather than run past its end. */
export class Cursor {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw new InvalidInput("malformed git push: the pack ends early");
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  byte(): number {
    return this.bytes[this.at] === undefined ? this.take(1).readUInt8() : (this.bytes[this.at++] as number);
  }

  /** Seven bits to a byte, the lowest first, for as long as the top bit is set. */
  size(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new InvalidInput("malformed git push: a size is too long");
  }
}

/** The size of the object that a delta builds, which can be far more than the delta's own. */
export function deltaSize(delta: Buffer): number {
  const cursor = new Cursor(delta);
  cursor.size();
  return cursor.size();
}

export function applyDelta(base: Buffer, delta: Buffer): Buffer {
  const result = Buffer.alloc(deltaSize(delta));
  let filled = 0;
  for (const step of readInstructions(delta)) {
    const piece = "insert" in step ? step.insert : new Cursor(base, step.offset).take(step.length);
    if (filled + piece.length > result.length) throw malformed();
    filled += piece.copy(result, filled);
  }
  if (filled !== result.length) throw malformed();
  return result;
}

/** What a delta adds to a base that only the server has, with a line break for each stretch that it keeps. */
export function deltaAdditions(delta: Buffer): Buffer {
  const added = Buffer.alloc(delta.length);
  let filled = 0;
  for (const step of readInstructions(delta)) {
    filled += "insert" in step ? step.insert.copy(added, filled) : added.write("\n", filled);
  }
  return added.subarray(0, filled);
}

function* readInstructions(delta: Buffer): Generator<Instruction> {
  const cursor = new Cursor(delta);
  cursor.size();
  cursor.size();
  /** Each set bit says that one byte of the number is present. */
  const sparse = (present: number, width: number): number => {
    let value = 0;
    for (let place = 0; place < width; place++) if (present & (1 << place)) value += cursor.byte() * 256 ** place;
    return value;
  };
  while (cursor.at < delta.length) {
    const code = cursor.byte();
    if (code === 0) throw malformed();
    yield code < 0x80
      ? { insert: cursor.take(code) }
      : { offset: sparse(code, 4), length: sparse(code >> 4, 3) || 0x10000 };
  }
}
