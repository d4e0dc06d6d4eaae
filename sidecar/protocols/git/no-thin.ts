import { gitService } from "#core/effect/http/git.ts";
import type { Exchange, ResponseHeaders } from "../../capture/exchange.ts";
import { packet } from "./report.ts";

const CAPABILITY = "no-thin";
const LENGTH_BYTES = 4;
const MAX_PACKET_BYTES = 65_520;
/** The service's name, a flush and perhaps the version come before the first ref. */
const MAX_OPENING_PACKETS = 4;
const BEFORE_REFS = /^(# service=git-receive-pack|version 1|)\n?$/;
/** An empty repository has a line of the same form, for the name `capabilities^{}`. */
const FIRST_REF = /^[0-9a-f]{40,64} [^\0\n]+\0([^\0\n]*)\n?$/i;
/** These vouch for the server's own bytes. */
const DIGEST_HEADERS = ["etag", "content-md5", "content-digest", "repr-digest"];

interface PlainReply {
  headers: ResponseHeaders;
  body: AsyncIterable<Buffer>;
}

/** Whether a reply is the list of refs and capabilities that git asks for before it pushes. */
export function isPushAdvertisement({ method, url }: Pick<Exchange, "method" | "url">, status: number, type = "") {
  const asked = gitService(url.pathname) === "discover" && url.searchParams.get("service") === "git-receive-pack";
  return method === "GET" && asked && status === 200 && /^application\/x-git-receive-pack-advertisement\b/i.test(type);
}

/**
 * Adds `no-thin` (gitprotocol-capabilities(5)) to an advertisement, so that git sends no delta against an object that
 * only the server has. Such a delta can be neither named nor scanned whole. Only the opening is held, and one that is
 * not as gitprotocol-http(5) gives it stays as it is.
 */
export async function withNoThin({ headers, body }: PlainReply): Promise<PlainReply> {
  const opening = new Opening(body);
  const ref = await firstRef(opening);
  const edited = ref && withCapability(ref.line);
  if (!edited) return { headers, body: opening.resume(opening.bytes) };

  const { bytes } = opening;
  const start = Buffer.concat([bytes.subarray(0, ref.start), edited, bytes.subarray(ref.end)]);
  const kept = Object.fromEntries(Object.entries(headers).filter(([name]) => !DIGEST_HEADERS.includes(name)));
  if (kept["content-length"]) {
    kept["content-length"] = String(Number(kept["content-length"]) + start.length - bytes.length);
  }
  return { headers: kept, body: opening.resume(start) };
}

/** The first pkt-line past the preamble. It is read as Latin-1, which keeps the bytes of any ref's name. */
async function firstRef(opening: Opening): Promise<{ line: string; start: number; end: number } | undefined> {
  for (let start = 0, count = 0; count < MAX_OPENING_PACKETS; count++) {
    const prefix = await opening.text(start, start + LENGTH_BYTES);
    if (!prefix || !/^[0-9a-f]{4}$/i.test(prefix)) return undefined;
    const end = start + Math.max(Number.parseInt(prefix, 16), LENGTH_BYTES);
    const line = await opening.text(start + LENGTH_BYTES, end);
    if (line === undefined) return undefined;
    if (!BEFORE_REFS.test(line)) return { line, start, end };
    start = end;
  }
  return undefined;
}

/** Absent if the line lists no capabilities, has this one already, or has no room for it. */
function withCapability(line: string): Buffer | undefined {
  const capabilities = FIRST_REF.exec(line)?.[1];
  if (capabilities === undefined || capabilities.split(" ").includes(CAPABILITY)) return undefined;
  const added = capabilities === "" || capabilities.endsWith(" ") ? CAPABILITY : ` ${CAPABILITY}`;
  const edited = Buffer.from(`${line.replace(/\n$/, "")}${added}\n`, "latin1");
  return edited.length + LENGTH_BYTES <= MAX_PACKET_BYTES ? packet(edited) : undefined;
}

/** Reads no more of a body than it is asked for. */
class Opening {
  bytes = Buffer.alloc(0);
  readonly #rest: AsyncIterator<Buffer>;

  constructor(body: AsyncIterable<Buffer>) {
    this.#rest = body[Symbol.asyncIterator]();
  }

  /** Absent if the body ends sooner. */
  async text(start: number, end: number): Promise<string | undefined> {
    const chunks: Buffer[] = [this.bytes];
    for (let size = this.bytes.length; size < end; ) {
      const read = await this.#rest.next();
      if (read.done) break;
      chunks.push(read.value);
      size += read.value.length;
    }
    this.bytes = Buffer.concat(chunks);
    return this.bytes.length < end ? undefined : this.bytes.toString("latin1", start, end);
  }

  /** The body, with `start` in place of what has been read. */
  async *resume(start: Buffer): AsyncGenerator<Buffer> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => this.#rest };
  }
}
