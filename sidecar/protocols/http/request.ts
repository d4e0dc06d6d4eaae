import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { InvalidInput } from "#core/contract/errors.ts";
import { type Content, parseMediaType, sha256 } from "#core/effect/http/content.ts";
import { gitService, type Push, readPush } from "#core/effect/http/git.ts";
import type { Exchange } from "../../capture/exchange.ts";
import { MAX_MESSAGE_BYTES, type RequestBody, type Room, tooLarge } from "../body.ts";
import { inspectPush } from "../git/push.ts";
import { awsChunkData, isAwsChunked } from "./aws-chunked.ts";
import { contentCoding, decompress } from "./codings.ts";
import { MAX_SPOOLED_BYTES, Spool } from "./spool.ts";
import { sampleUpload, uploadContent } from "./upload.ts";

const LIMIT = `${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;

/** A request's body, kept from the server until it has been judged, and then sent exactly as it came. */
export class HeldBody {
  /** Set once the body has been read as a git push. */
  push?: Push;
  readonly #exchange: Exchange;
  readonly #body: RequestBody;
  readonly #source: Buffer | AsyncIterableIterator<Buffer>;
  readonly #room: Room;
  #spool?: Spool;

  private constructor(exchange: Exchange, body: RequestBody, source: Buffer | Readable, room: Room) {
    this.#exchange = exchange;
    this.#body = body;
    this.#source = Buffer.isBuffer(source) ? source : source[Symbol.asyncIterator]();
    this.#room = room;
  }

  static async of(exchange: Exchange, body: RequestBody, room: Room): Promise<HeldBody> {
    return new HeldBody(exchange, body, await body.content(), room);
  }

  /** What is to be judged. Throws `InvalidInput`. */
  async read(): Promise<Buffer | Content> {
    this.#body.assertRoom();
    return Buffer.isBuffer(this.#source) ? this.#readWhole(this.#source) : this.#readLarge(this.#source);
  }

  /** Every byte, also where reading gave up halfway. */
  outgoing(): Buffer | Readable {
    const [source, spool] = [this.#source, this.#spool];
    if (Buffer.isBuffer(source)) return source;
    async function* rejoined(): AsyncGenerator<Buffer> {
      if (spool) yield* spool.read();
      yield* source as AsyncIterable<Buffer>;
    }
    return Readable.from(rejoined(), { objectMode: false });
  }

  async close(): Promise<void> {
    await this.#spool?.close();
  }

  async #readWhole(raw: Buffer): Promise<Buffer | Content> {
    const { headers } = this.#exchange;
    const data = isAwsChunked(headers) ? await buffer(awsChunkData([raw])) : raw;
    const bytes = await decompress(data, contentCoding(headers["content-encoding"]), MAX_MESSAGE_BYTES, this.#body);
    if (bytes) return this.#readPush(bytes, false) ?? bytes;
    const sample = { head: data, sha256: sha256(data), bytes: data.length };
    return uploadContent(sample, `its compression is not known, or expands past ${LIMIT}`);
  }

  async #readLarge(source: AsyncIterator<Buffer>): Promise<Content> {
    const { headers } = this.#exchange;
    const full = tooLarge("the size of this pod's waiting uploads", MAX_SPOOLED_BYTES);
    if (Number(headers["content-length"]) > this.#room.bytes) throw full;
    this.#spool = await Spool.open(this.#room);
    if (!(await this.#spool.fill(source))) throw full;
    const data = isAwsChunked(headers) ? awsChunkData(this.#spool.read()) : this.#spool.read();
    const sample = await sampleUpload(data, parseMediaType(headers["content-type"]).boundary);
    if (contentCoding(headers["content-encoding"])) return uploadContent(sample, `it is compressed, and over ${LIMIT}`);
    return this.#readPush(sample.head, true) ?? uploadContent(sample, `only its first ${LIMIT} were scanned`);
  }

  #readPush(bytes: Buffer, truncated: boolean): Content | undefined {
    const { method, url, headers } = this.#exchange;
    if (method !== "POST" || gitService(url.pathname) !== "push") return undefined;
    if (headers["content-type"] !== "application/x-git-receive-pack-request") {
      throw new InvalidInput("a git push must have the type application/x-git-receive-pack-request");
    }
    this.push = readPush(bytes);
    const content = inspectPush(this.push, bytes, truncated);
    for (const { text } of content.attachments) this.#body.grow(text.length);
    return content;
  }
}
