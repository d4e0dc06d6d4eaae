import { Transform, type TransformCallback } from "node:stream";
import type { PieceMask } from "./mask.ts";

/** A message may end with a secret's first few bytes by chance, and its sender may then wait for an answer. */
const CHANCE = { bytes: 8, holdMs: 100 };

/** Masks a body as it streams. Only what may begin a secret is held back. */
export class MaskedBody extends Transform {
  readonly #pieces: PieceMask;
  #timer?: NodeJS.Timeout;

  constructor(pieces: PieceMask) {
    super();
    this.#pieces = pieces;
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    clearTimeout(this.#timer);
    this.#pass(this.#pieces.push(chunk));
    const { openBytes } = this.#pieces;
    if (openBytes > 0 && openBytes <= CHANCE.bytes) {
      this.#timer = setTimeout(() => this.#pass(this.#pieces.release()), CHANCE.holdMs);
    }
    done();
  }

  override _flush(done: TransformCallback): void {
    clearTimeout(this.#timer);
    this.#pass(this.#pieces.release());
    done();
  }

  #pass(bytes: Buffer): void {
    if (bytes.length > 0 && !this.destroyed) this.push(bytes);
  }
}
