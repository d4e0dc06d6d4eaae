import { Readable } from "node:stream";
import type { Reply } from "../../transport/messages.ts";
import { MAX_MESSAGE_BYTES } from "../body.ts";

/** A model's reply, kept as it is read: the model may have to be reminded of it, or a retry be given it. */
export class Recording {
  readonly #reply: Reply;
  #kept?: Buffer[] = [];
  #bytes = 0;

  constructor(reply: Reply) {
    this.#reply = reply;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    for await (const chunk of this.#reply.body) {
      this.#bytes += chunk.length;
      if (this.#bytes > MAX_MESSAGE_BYTES) this.#kept = undefined;
      this.#kept?.push(chunk);
      yield chunk;
    }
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
