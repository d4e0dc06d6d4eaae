import { createHash } from "node:crypto";
import { type Inflate, inflateSync } from "node:zlib";
import { InvalidInput } from "#core/contract/errors.ts";
import { applyDelta, Cursor, deltaAdditions, deltaSize } from "./delta.ts";

export const MAX_PACK_OBJECTS = 50_000;

export type GitObject =
  | { type: "commit" | "tree" | "blob" | "tag"; id: string; data: Buffer }
  /** What a delta adds to an object that the server already has. */
  | { type: "addition"; data: Buffer };

export interface Pack {
  objects: GitObject[];
  /** False if reading stopped at a limit. */
  complete: boolean;
}

export interface PackReading {
  hash: "sha1" | "sha256";
  /** How many bytes the objects may expand to. */
  budget: number;
  /** Whether the bytes are only the pack's beginning. */
  truncated: boolean;
}

const TYPES = { 1: "commit", 2: "tree", 3: "blob", 4: "tag" } as const;
const OFFSET_DELTA = 6;
const REFERENCE_DELTA = 7;

export const idLength = (hash: PackReading["hash"]): number => (hash === "sha1" ? 20 : 32);

/** Reads a packfile's objects in order, as far as the limits allow. Git writes the commits first. Throws `InvalidInput`. */
export function readPack(bytes: Buffer, reading: PackReading): Pack {
  if (bytes.length === 0) return { objects: [], complete: true };
  const reader = new PackReader(bytes, reading);
  try {
    return { complete: reader.readAll(), objects: reader.objects };
  } catch (error) {
    if (reading.truncated && error instanceof InvalidInput) return { objects: reader.objects, complete: false };
    throw error;
  }
}

class PackReader {
  readonly objects: GitObject[] = [];
  /** Objects by where they begin and by id, the two ways in which a delta names its base. */
  readonly #bases = new Map<number | string, GitObject>();
  readonly #cursor: Cursor;
  readonly #hash: PackReading["hash"];
  #budget: number;

  constructor(bytes: Buffer, { hash, budget }: PackReading) {
    this.#cursor = new Cursor(bytes);
    this.#hash = hash;
    this.#budget = budget;
  }

  readAll(): boolean {
    const cursor = this.#cursor;
    const header = cursor.take(12);
    if (header.toString("latin1", 0, 4) !== "PACK") throw new InvalidInput("malformed git push: expected a packfile");
    for (let left = header.readUInt32BE(8); left > 0; left--) {
      const start = cursor.at;
      const object = this.objects.length < MAX_PACK_OBJECTS ? this.#next() : undefined;
      if (!object) return false;
      this.objects.push(object);
      this.#bases.set(start, object);
      if (object.type !== "addition") this.#bases.set(object.id, object);
    }
    cursor.take(idLength(this.#hash));
    if (cursor.at < cursor.bytes.length) throw new InvalidInput("malformed git push: bytes follow the pack");
    return true;
  }

  /** Absent if the object is over the budget. */
  #next(): GitObject | undefined {
    const cursor = this.#cursor;
    const start = cursor.at;
    const first = cursor.byte();
    const code = (first >> 4) & 7;
    const size = (first & 15) + (first & 0x80 ? cursor.size() * 16 : 0);
    if (!this.#spend(size)) return undefined;
    if (code in TYPES) return this.#identified(TYPES[code as keyof typeof TYPES], this.#inflate(size));
    if (code !== OFFSET_DELTA && code !== REFERENCE_DELTA)
      throw new InvalidInput("malformed git push: bad object type");

    const name = code === OFFSET_DELTA ? start - this.#distance() : cursor.take(idLength(this.#hash)).toString("hex");
    const base = this.#bases.get(name);
    const delta = this.#inflate(size);
    if (!base || base.type === "addition") return { type: "addition", data: deltaAdditions(delta) };
    return this.#spend(deltaSize(delta)) ? this.#identified(base.type, applyDelta(base.data, delta)) : undefined;
  }

  #spend(bytes: number): boolean {
    this.#budget -= bytes;
    return this.#budget >= 0;
  }

  #distance(): number {
    let byte = this.#cursor.byte();
    let distance = byte & 0x7f;
    while (byte & 0x80) {
      byte = this.#cursor.byte();
      distance = (distance + 1) * 128 + (byte & 0x7f);
    }
    return distance;
  }

  #inflate(size: number): Buffer {
    const cursor = this.#cursor;
    try {
      // One chunk of the stated size, so that a small object does not keep a large buffer alive.
      const options = { info: true, maxOutputLength: size + 1, chunkSize: Math.max(64, size + 1) };
      const result: unknown = inflateSync(cursor.bytes.subarray(cursor.at), options);
      const { buffer, engine } = result as { buffer: Buffer; engine: Inflate };
      cursor.at += engine.bytesWritten;
      return buffer;
    } catch {
      throw new InvalidInput("malformed git push: an object does not inflate to its stated size");
    }
  }

  #identified(type: (typeof TYPES)[keyof typeof TYPES], data: Buffer): GitObject {
    return { type, data, id: createHash(this.#hash).update(`${type} ${data.length}\0`).update(data).digest("hex") };
  }
}
