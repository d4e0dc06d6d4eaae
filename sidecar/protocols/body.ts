import { Readable } from "node:stream";
import type { Json } from "#core/contract/json.ts";
import { wave } from "#runtime/wave.ts";
import type { Exchange } from "../capture/exchange.ts";
import type { MemoryBudget, Room } from "../large/budget.ts";
import { LARGE_BYTES } from "../large/parked.ts";
import { type Thread, ThreadFailure } from "../large/thread.ts";
import { sidecarBusy } from "../pipeline/outcomes.ts";
import { contentCoding, type Expand } from "./http/codings.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "./sizes.ts";

/** A small compressed body asks for this many times more room at each try, so that few ask for the most. */
const EXPANSION_STEP = 8;

export interface BodyPorts {
  memory: MemoryBudget;
  thread: Thread;
}

/**
 * A request's body. Several codecs may look at it, and it is read and parsed once. A large one is not read on until it
 * has room for the most that it may come to, and a small one takes none.
 */
export class RequestBody {
  readonly thread: Thread;
  /** How many times its size it takes while it is decoded. A codec that parses it on the main thread raises this first. */
  weight = 1;
  readonly #exchange: Exchange;
  readonly #memory: MemoryBudget;
  readonly #chunks: Buffer[] = [];
  #room?: Room;
  #bytes = 0;
  #failure?: Error;
  #whole?: Promise<Buffer | undefined>;
  #cleanUp?: () => Promise<void>;
  #json?: Promise<Json>;

  constructor(exchange: Exchange, { memory, thread }: BodyPorts) {
    this.#exchange = exchange;
    this.#memory = memory;
    this.thread = thread;
  }

  /** Absent if the body is over the limit, has found no room, has broken off, or outlasts the first caller's patience. */
  whole(patienceMs?: number): Promise<Buffer | undefined> {
    this.#whole ??= this.#read(patienceMs).catch((error) => {
      // It is thrown where the call is decoded, so that the call gets a record.
      this.#failure = error;
      return undefined;
    });
    return this.#whole;
  }

  async #read(patienceMs?: number): Promise<Buffer | undefined> {
    const { body: stream, headers } = this.#exchange;
    const stated = Number(headers["content-length"] ?? Number.NaN);
    if (!(stated > LARGE_BYTES)) {
      const small = await readUpTo(stream, LARGE_BYTES, this.#chunks, { patienceMs });
      this.#bytes = small?.length ?? sizeOf(this.#chunks);
      if (this.#bytes <= LARGE_BYTES) return small;
    }
    const mayExpand = [headers["content-encoding"], headers["grpc-encoding"]].some(contentCoding);
    const most = Math.min(stated || MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES);
    // Without a stated length its chunks are joined at the end, and an upload's beginning is read back from disk.
    const copy = most === stated ? 0 : most;
    await this.#takeRoom(
      mayExpand ? most + this.#costOf(MAX_MESSAGE_BYTES) : Math.max(most * this.weight, most + copy),
    );
    const whole = await readUpTo(stream, MAX_MESSAGE_BYTES, this.#chunks, { patienceMs, stated });
    this.#bytes = whole?.length ?? sizeOf(this.#chunks);
    if (!mayExpand) this.#room?.resize(this.#bytes * this.weight);
    return whole;
  }

  #costOf(expandedBytes: number): number {
    return expandedBytes * Math.max(2, this.weight);
  }

  /** It gives up the room that it has, since two that each held some could wait for each other. Throws `sidecarBusy`. */
  async #takeRoom(bytes: number): Promise<void> {
    this.#room?.release();
    this.#room = await this.#memory.take("request", bytes, this.#exchange.signal);
    if (!this.#room) this.#failure = sidecarBusy("this pod's other large requests have left it no room for too long");
    this.assertReadable();
  }

  /** Expands some of the body, within the room that it has or can get. Throws `sidecarBusy`. */
  async expanded(limit: number, expand: Expand): Promise<Buffer | undefined> {
    let most = this.#room ? limit : Math.min(limit, LARGE_BYTES - this.#bytes);
    let plain = most > 0 ? await expand(most) : undefined;
    while (!plain && most < limit) {
      most = Math.min(limit, Math.max(most, LARGE_BYTES) * EXPANSION_STEP);
      await this.#takeRoom(this.#bytes + this.#costOf(most));
      plain = await expand(most);
    }
    this.#bytes += plain?.length ?? 0;
    this.#room?.resize(this.#bytes * this.weight);
    return plain;
  }

  /** Says what is kept of it in other forms, beside its bytes. */
  keeps(bytes: number): void {
    this.#room?.resize(this.#bytes + bytes);
  }

  /** Gives its room back, once the request has been answered. */
  async release(): Promise<void> {
    this.#room?.release();
    await this.#cleanUp?.();
  }

  onRelease(cleanUp: () => Promise<void>): void {
    this.#cleanUp = cleanUp;
  }

  /** Throws if it broke off, found no room, or the worker failed on it. A body that might have been MCP must not pass as plain HTTP. */
  assertReadable(): void {
    if (this.#failure) throw this.#failure;
  }

  /** For work that tells which protocol the body is in. */
  async reading<Value>(work: Promise<Value>): Promise<Value> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof ThreadFailure) this.#failure = error;
      throw error;
    }
  }

  /** What `whole` had read when it gave up. */
  beginning(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  async bytes(): Promise<Buffer> {
    const whole = await this.whole();
    this.assertReadable();
    if (!whole) throw tooLarge("the request's body", MAX_MESSAGE_BYTES);
    return whole;
  }

  json(): Promise<Json> {
    this.#json ??= this.bytes()
      .then((request) => this.reading(this.thread.read("json", { request })))
      .then(({ value }) => value);
    return this.#json;
  }

  /** All of it, however large: what was read, and then the rest as it comes. */
  async content(): Promise<Buffer | Readable> {
    const [chunks, stream] = [this.#chunks, this.#exchange.body];
    async function* rejoined(): AsyncGenerator<Buffer> {
      yield* chunks.splice(0);
      yield* stream;
    }
    return (await this.whole()) ?? Readable.from(rejoined(), { objectMode: false });
  }
}

export const sizeOf = (chunks: Buffer[]): number => chunks.reduce((sum, { length }) => sum + length, 0);

interface Reading {
  patienceMs?: number;
  /** The length that the stream has announced. Its chunks are then copied as they come, and not held twice. */
  stated?: number;
}

/**
 * The whole stream, or nothing if it is over the limit: it is then paused, with what was read left in `chunks`. A second
 * call with the same `chunks` goes on from there.
 */
export function readUpTo(
  stream: Readable,
  limit: number,
  chunks: Buffer[] = [],
  { patienceMs, stated = 0 }: Reading = {},
): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    let size = sizeOf(chunks);
    const whole = stated > LARGE_BYTES && stated <= limit ? Buffer.allocUnsafe(stated) : undefined;
    let at = 0;
    const keep = (chunk: Buffer): void => {
      const fits = whole && at === size - chunk.length && size <= stated;
      if (fits) at += chunk.copy(whole, at);
      chunks.push(fits ? whole.subarray(at - chunk.length, at) : chunk);
    };
    if (whole && size <= stated) for (const chunk of chunks) at += chunk.copy(whole, at);
    const end = (): void => {
      clearTimeout(timer);
      const all = chunks.splice(0);
      const filled = whole && at === size ? whole.subarray(0, size) : undefined;
      const bytes = filled ?? (all.length === 1 ? all[0] : Buffer.concat(all, size));
      void wave().then(() => resolve(bytes));
    };
    const giveUp = (): void => {
      clearTimeout(timer);
      stream.pause().off("data", take).off("end", end);
      resolve(undefined);
    };
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      keep(chunk);
      if (size > limit) giveUp();
    };
    const timer = patienceMs === undefined ? undefined : setTimeout(giveUp, patienceMs);
    // It may have ended, or broken, while its reader waited for room.
    if (size > limit) giveUp();
    else if (stream.readableEnded) end();
    else if (stream.destroyed) reject(stream.errored ?? new Error("the stream was cut"));
    else stream.on("data", take).on("end", end).on("error", reject).resume();
  });
}
