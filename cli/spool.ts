import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorMessage } from "#core/contract/errors.ts";

/** A list of texts in a temporary file. The file has no name, so it is gone however the process ends. */
export class Spool {
  readonly #file: number;
  /** Where each text begins, and where the last one ends. */
  readonly #offsets = [0];

  private constructor(file: number) {
    this.#file = file;
  }

  static async with<Result>(use: (spool: Spool) => Promise<Result>): Promise<Result> {
    const path = join(tmpdir(), `cb4a-${randomUUID()}`);
    const file = writing(() => openSync(path, "wx+", 0o600));
    try {
      unlinkSync(path);
      return await use(new Spool(file));
    } finally {
      closeSync(file);
    }
  }

  get length(): number {
    return this.#offsets.length - 1;
  }

  /** Gives the text's index. */
  add(text: string): number {
    const bytes = Buffer.from(text);
    writing(() => appendFileSync(this.#file, bytes));
    this.#offsets.push((this.#offsets.at(-1) as number) + bytes.length);
    return this.length - 1;
  }

  at(index: number): string {
    const [start = 0, end = 0] = this.#offsets.slice(index, index + 2);
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.toString("utf8", 0, readSync(this.#file, bytes, 0, bytes.length, start));
  }
}

function writing<Result>(write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    throw new Error(
      `records cannot be kept in ${tmpdir()}, so set TMPDIR to a folder with room: ${errorMessage(error)}`,
    );
  }
}
