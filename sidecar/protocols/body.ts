import { Readable } from "node:stream";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import type { Exchange } from "../capture/exchange.ts";
import { SidecarBusy } from "../pipeline/codec.ts";

const MIB = 2 ** 20;
/** The largest message that is held whole in order to be judged. Model requests reach several MB. */
export const MAX_MESSAGE_BYTES = 16 * MIB;

/** What all of a pod's requests may hold in memory together. */
export const MAX_HELD_BYTES = 128 * MIB;
/** A request this small is always read, so that large ones cannot starve the rest. */
const SMALL_BYTES = 64 * 1024;
/** What a parsed value counts as, beside its text. */
const VALUE_BYTES = 16;

/** The bytes that are left of a budget which requests share. */
export interface Room {
  bytes: number;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export const tooLarge = (what: string, limit: number): InvalidInput =>
  new InvalidInput(`${what} is over the limit of ${limit / MIB} MiB`);

/** A request's body. Several codecs may look at it, and it is read and parsed once. */
export class RequestBody {
  readonly #stream: Readable;
  readonly #chunks: Buffer[] = [];
  readonly #room: Room;
  #held = 0;
  #outOfRoom = false;
  #whole?: Promise<Buffer | undefined>;
  #cleanUp?: () => Promise<void>;
  #json?: Promise<Json>;

  constructor({ body }: Exchange, room: Room = { bytes: MAX_HELD_BYTES }) {
    this.#stream = body;
    this.#room = room;
  }

  /** Absent if the body is over the limit, or has not ended within the patience of the first caller. */
  whole(patienceMs?: number): Promise<Buffer | undefined> {
    const fits = (size: number): boolean => this.#take(size - this.#held) && size <= MAX_MESSAGE_BYTES;
    this.#whole ??= readWhile(this.#stream, fits, this.#chunks, patienceMs);
    return this.#whole;
  }

  #take(bytes: number): boolean {
    this.#room.bytes -= bytes;
    this.#held += bytes;
    this.#outOfRoom = this.#held > SMALL_BYTES && this.#room.bytes < 0;
    return !this.#outOfRoom;
  }

  /** Takes room for what the body expands to. Throws `SidecarBusy`. */
  grow(bytes: number): void {
    this.#take(bytes);
    this.assertRoom();
  }

  shrink(bytes: number): void {
    this.#take(-bytes);
  }

  /** Gives its room back, once the request has been answered. */
  async release(): Promise<void> {
    this.#room.bytes += this.#held;
    this.#held = 0;
    await this.#cleanUp?.();
  }

  onRelease(cleanUp: () => Promise<void>): void {
    this.#cleanUp = cleanUp;
  }

  /** Throws `SidecarBusy` if reading stopped because other requests had taken the room. */
  assertRoom(): void {
    if (this.#outOfRoom)
      throw new SidecarBusy(`this pod's requests in flight are over the limit of ${MAX_HELD_BYTES / MIB} MiB`);
  }

  /** What `whole` had read when it gave up. */
  beginning(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  async bytes(): Promise<Buffer> {
    const whole = await this.whole();
    this.assertRoom();
    if (!whole) throw tooLarge("the request's body", MAX_MESSAGE_BYTES);
    return whole;
  }

  json(): Promise<Json> {
    this.#json ??= this.bytes().then((bytes) =>
      parseJson(decodeUtf8(bytes), (values) => this.grow(values * VALUE_BYTES)),
    );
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

export function decodeUtf8(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InvalidInput("the body is not valid UTF-8");
  }
}

/** The whole stream, or nothing if it is over the limit: it is then paused, with what was read left in `chunks`. */
export const readUpTo = (stream: Readable, limit: number, chunks: Buffer[] = []): Promise<Buffer | undefined> =>
  readWhile(stream, (size) => size <= limit, chunks);

function readWhile(
  stream: Readable,
  fits: (size: number) => boolean,
  chunks: Buffer[],
  patienceMs?: number,
): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    let size = 0;
    const end = (): void => {
      clearTimeout(timer);
      resolve(chunks.length === 1 ? chunks.pop() : Buffer.concat(chunks.splice(0), size));
    };
    const giveUp = (): void => {
      clearTimeout(timer);
      stream.pause().off("data", take).off("end", end);
      resolve(undefined);
    };
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (!fits(size)) giveUp();
    };
    const timer = patienceMs === undefined ? undefined : setTimeout(giveUp, patienceMs);
    stream.on("data", take).on("end", end).on("error", reject);
  });
}
