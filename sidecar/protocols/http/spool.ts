import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** What all of a pod's waiting uploads may take on disk together. */
export const MAX_SPOOLED_BYTES = 2 ** 31;
const READ_BYTES = 256 * 1024;

/** The bytes that are left on disk. */
export interface DiskSpace {
  bytes: number;
}

/** An upload waits here for its verdict, since none of it may leave before all of it is bound. */
export class Spool {
  readonly #file: FileHandle;
  readonly #room: DiskSpace;
  #size = 0;

  private constructor(file: FileHandle, room: DiskSpace) {
    this.#file = file;
    this.#room = room;
  }

  /** The file has no name from the start, so that nothing is left of it however the process ends. */
  static async open(room: DiskSpace): Promise<Spool> {
    const path = join(tmpdir(), `cb4a-upload-${randomUUID()}`);
    const file = await open(path, "wx+", 0o600);
    await unlink(path);
    return new Spool(file, room);
  }

  /** False if the room ran out first. What was not taken is then still in `chunks`. */
  async fill(chunks: AsyncIterator<Buffer>): Promise<boolean> {
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
      this.#size += next.value.length;
      this.#room.bytes -= next.value.length;
      await this.#file.appendFile(next.value);
      if (this.#room.bytes < 0) return false;
    }
    return true;
  }

  async *read(): AsyncGenerator<Buffer> {
    for (let position = 0; position < this.#size; ) {
      const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(READ_BYTES), 0, READ_BYTES, position);
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async head(length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(length), 0, length, 0);
    return buffer.subarray(0, bytesRead);
  }

  close(): Promise<void> {
    this.#room.bytes += this.#size;
    return this.#file.close();
  }
}
