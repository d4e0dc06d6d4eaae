import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { InvalidInput } from "#core/contract/errors.ts";
import { type Content, parseMediaType, sha256 } from "#core/effect/http/content.ts";
import { gitService, type Push, readPush } from "#core/effect/http/git.ts";
import { LARGE_BYTES } from "../../large/parked.ts";
import type { AgentRequest } from "../agent-request.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../sizes.ts";
import { awsChunkData, isAwsChunked } from "./aws-chunked.ts";
import { contentCoding, decompress } from "./codings.ts";
import { type DiskSpace, MAX_SPOOLED_BYTES, Spool } from "./spool.ts";
import { sampleUpload } from "./upload.ts";

const LIMIT = `${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;

/** Source code shrinks to about a quarter in a pack. */
const LARGE_PACK_BYTES = LARGE_BYTES / 4;

type Parts = Pick<AgentRequest, "exchange" | "body">;

/** A body without its framing and compression, or a sample of it if it cannot be expanded. Throws `InvalidInput`. */
export async function readWhole(raw: Buffer, { exchange: { headers }, body }: Parts): Promise<Buffer | Content> {
  const data = isAwsChunked(headers) ? await buffer(awsChunkData([raw])) : raw;
  const bytes = await decompress(data, contentCoding(headers["content-encoding"]), MAX_MESSAGE_BYTES, body);
  if (bytes) return bytes;
  const sample = { head: data, sha256: sha256(data), bytes: data.length };
  return body.thread.read("upload", { sample, why: `its compression is not known, or expands past ${LIMIT}` });
}

/** A request's body, kept from the server until it has been judged, and then sent exactly as it came. */
export class HeldBody {
  /** Set once the body has been read as a git push. */
  push?: Push;
  readonly #request: Parts;
  readonly #disk: DiskSpace;
  #source?: Promise<Buffer | AsyncIterableIterator<Buffer>>;
  #spool?: Spool;

  constructor(request: Parts, disk: DiskSpace) {
    this.#request = request;
    this.#disk = disk;
  }

  /** What is to be judged. Throws `InvalidInput`. */
  read(): Promise<Buffer | Content> {
    // Room that was taken for an expansion which never came is not kept while the call waits.
    return this.#decode().finally(() => this.#request.body.keeps(0));
  }

  async #decode(): Promise<Buffer | Content> {
    const source = await this.#open();
    this.#request.body.assertReadable();
    if (!Buffer.isBuffer(source)) return this.#readLarge(source);
    const whole = await readWhole(source, this.#request);
    return (Buffer.isBuffer(whole) && (await this.#readPush(whole, false))) || whole;
  }

  /** Every byte, also where reading gave up halfway. */
  async outgoing(): Promise<Buffer | Readable> {
    const [source, spool] = [await this.#open(), this.#spool];
    if (Buffer.isBuffer(source)) return source;
    async function* rejoined(): AsyncGenerator<Buffer> {
      if (spool) yield* spool.read();
      yield* source as AsyncIterable<Buffer>;
    }
    return Readable.from(rejoined(), { objectMode: false });
  }

  /** The body once more, for a preview: all of it as `read` saw it, or the beginning of a large one. */
  async reread(): Promise<{ bytes: Buffer; truncated: boolean }> {
    const source = await this.#open();
    if (!Buffer.isBuffer(source))
      return { bytes: await (this.#spool as Spool).head(MAX_MESSAGE_BYTES), truncated: true };
    const whole = await readWhole(source, this.#request);
    if (!Buffer.isBuffer(whole)) throw new Error("the body cannot be expanded");
    return { bytes: whole, truncated: false };
  }

  #open(): Promise<Buffer | AsyncIterableIterator<Buffer>> {
    this.#source ??= this.#request.body
      .content()
      .then((all) => (Buffer.isBuffer(all) ? all : all[Symbol.asyncIterator]()));
    return this.#source;
  }

  async #readLarge(source: AsyncIterator<Buffer>): Promise<Content> {
    const {
      exchange: { headers },
      body,
    } = this.#request;
    const full = tooLarge("the size of this pod's waiting uploads", MAX_SPOOLED_BYTES);
    if (Number(headers["content-length"]) > this.#disk.bytes) throw full;
    const spool = await Spool.open(this.#disk);
    this.#spool = spool;
    body.onRelease(() => spool.close());
    if (!(await spool.fill(source))) throw full;
    const data = isAwsChunked(headers) ? awsChunkData(spool.read()) : spool.read();
    const sample = await sampleUpload(data, parseMediaType(headers["content-type"]).boundary);
    const upload = (why: string): Promise<Content> => body.thread.read("upload", { sample, why });
    if (contentCoding(headers["content-encoding"])) return upload(`it is compressed, and over ${LIMIT}`);
    return (await this.#readPush(sample.head, true)) ?? upload(`only its first ${LIMIT} were scanned`);
  }

  async #readPush(bytes: Buffer, truncated: boolean): Promise<Content | undefined> {
    const {
      exchange: { method, url, headers },
      body,
    } = this.#request;
    if (method !== "POST" || gitService(url.pathname) !== "push") return undefined;
    if (headers["content-type"] !== "application/x-git-receive-pack-request") {
      throw new InvalidInput("a git push must have the type application/x-git-receive-pack-request");
    }
    this.push = readPush(bytes);
    return body.thread.read("push", { bytes, truncated }, bytes.length > LARGE_PACK_BYTES);
  }
}
