import { Readable } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Exchange } from "../capture/exchange.ts";

const MIB = 2 ** 20;
/** The largest message that is held whole in order to be judged. Model requests reach several MB. */
export const MAX_MESSAGE_BYTES = 16 * MIB;

const utf8 = new TextDecoder("utf-8", { fatal: true });

export const tooLarge = (what: string, limit: number): InvalidInput =>
  new InvalidInput(`${what} is over the limit of ${limit / MIB} MiB`);

/** A request's body. Several adapters may look at it, and it is read and parsed once. */
export class RequestBody {
  readonly #stream: Readable;
  readonly #chunks: Buffer[] = [];
  #whole?: Promise<Buffer | undefined>;
  #json?: Promise<Json>;

  constructor({ body }: Exchange) {
    this.#stream = body;
  }

  /** Absent if the body is over the limit. */
  whole(): Promise<Buffer | undefined> {
    this.#whole ??= readUpTo(this.#stream, MAX_MESSAGE_BYTES, this.#chunks);
    return this.#whole;
  }

  async bytes(): Promise<Buffer> {
    const whole = await this.whole();
    if (!whole) throw tooLarge("the request's body", MAX_MESSAGE_BYTES);
    return whole;
  }

  json(): Promise<Json> {
    this.#json ??= this.bytes().then((bytes) => parseJson(textOf(bytes)));
    return this.#json;
  }

  /** All of it, however large: what was read, and then the rest as it comes. */
  async content(): Promise<Buffer | Readable> {
    const [chunks, stream] = [this.#chunks, this.#stream];
    async function* rejoined(): AsyncGenerator<Buffer> {
      yield* chunks.splice(0);
      yield* stream;
    }
    return (await this.whole()) ?? Readable.from(rejoined(), { objectMode: false });
  }
}

export function textOf(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InvalidInput("the body is not valid UTF-8");
  }
}

/** The whole stream, or nothing if it is over the limit: it is then paused, with what was read left in `chunks`. */
export function readUpTo(stream: Readable, limit: number, chunks: Buffer[] = []): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    let size = 0;
    const end = (): void => resolve(chunks.length === 1 ? chunks.pop() : Buffer.concat(chunks.splice(0), size));
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= limit) return;
      stream.pause().off("data", take).off("end", end);
      resolve(undefined);
    };
    stream.on("data", take).on("end", end).on("error", reject);
  });
}
