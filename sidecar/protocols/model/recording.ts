import { Readable } from "node:stream";
import type { Reply } from "../../transport/messages.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";

/** A model's reply, kept as it is read: the model may have to be reminded of it, or a retry be given it. */
export class Recording {
  readonly #reply: Reply;
  #kept?: Buffer[] = [];
  #bytes = 0;
  readonly #chunks: AsyncIterator<Buffer>;
  /** Read to learn the reply's form, and not yet given out. */
  readonly #ahead: Buffer[] = [];

  constructor(reply: Reply) {
    this.#reply = reply;
    this.#chunks = reply.body[Symbol.asyncIterator]();
  }

  /** Its first character that is not white space, if it has one. The reply can still be read from its start. */
  async firstCharacter(): Promise<string | undefined> {
    for (let chunk = await this.#read(); chunk; chunk = await this.#read()) {
      this.#ahead.push(chunk);
      const [first] = /[^ \t\r\n]/.exec(chunk.toString("latin1")) ?? [];
      if (first || !this.#kept) return first ?? " ";
    }
    return undefined;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    yield* this.#ahead.splice(0);
    for (let chunk = await this.#read(); chunk; chunk = await this.#read()) yield chunk;
  }

  async #read(): Promise<Buffer | undefined> {
    const { done, value: chunk } = await this.#chunks.next();
    if (done) return undefined;
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_MESSAGE_BYTES) this.#kept = undefined;
    this.#kept?.push(chunk);
    return chunk;
  }

  /** Once it has been read to its end. Absent if it was too large to keep. */
  get whole(): Buffer | undefined {
    return this.#kept && Buffer.concat(this.#kept);
  }

  /** The same reply again. */
  replay(): Reply | undefined {
    const { whole } = this;
    return whole && { ...this.#reply, body: Readable.from([whole]) };
  }
}
