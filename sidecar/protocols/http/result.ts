import { pipeline, type Readable } from "node:stream";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Exchange, ResponseHeaders } from "../../capture/exchange.ts";
import type { Upstream } from "../../execute/executor.ts";
import { withheld } from "../../gate/outcomes.ts";
import type { Permit } from "../../gate/permit.ts";
import { write } from "../respond.ts";
import { accepts, contentCoding, createDecoder } from "./codings.ts";
import { ResultScan } from "./result-scan.ts";

/** A result that ends within the hold is scanned whole, so that an outcome can take its place. */
const HOLD_BYTES = 2 ** 20;
const HOLD_MS = 100;
const STATED_HOLD_MS = 2000;
/** These describe the compressed bytes, and the agent gets the plain ones. */
const CODED_HEADERS = ["content-encoding", "content-length", "content-md5", "content-digest"];

/** Passes a result on as it arrives, scanned. Gives an outcome if the agent has had nothing and must get that instead. */
export async function relayResult(
  exchange: Exchange,
  upstream: Upstream<Readable>,
  permit: Permit,
): Promise<Outcome | undefined> {
  const { headers, body, readable } = plainOf(upstream, exchange, permit);
  const chunks = body[Symbol.asyncIterator]();
  const scan = new ResultScan(permit, upstream.status, readable ? String(headers["content-type"] ?? "") : undefined);
  try {
    let { bytes, next } = await beginningOf(chunks, holdOf(headers));
    let release = scan.take(bytes, !next);
    if (release.withhold) return permit.stop(scan.ending(), withheld(release.findings));
    const sink = exchange.respond(upstream.status, headers);
    if (next) sink.flushHeaders();
    while (next) {
      await write(sink, release.bytes, exchange.signal);
      const { done = false, value = Buffer.alloc(0) } = await next;
      release = scan.take(value, done);
      if (release.withhold) {
        // The head has gone, so only a broken connection can tell the agent that this is not the whole result.
        permit.stop(scan.ending(), withheld(release.findings));
        sink.destroy();
        return undefined;
      }
      next = done ? undefined : awaited(chunks.next());
    }
    sink.end(release.bytes);
    return undefined;
  } finally {
    permit.finish(scan.ending());
    body.destroy();
  }
}

/** Events wait for nothing, and a short result of a stated length is worth waiting for. */
function holdOf(headers: ResponseHeaders): number {
  if (String(headers["content-type"]).startsWith("text/event-stream")) return 0;
  return Number(headers["content-length"]) <= HOLD_BYTES ? STATED_HOLD_MS : HOLD_MS;
}

/** Compression that the client asked for is undone. Any other is part of a stored file, which must arrive as it is. */
function plainOf({ headers, body, status }: Upstream<Readable>, exchange: Exchange, { ruleset }: Permit) {
  const coding = contentCoding(headers["content-encoding"]);
  const hasBody = exchange.method !== "HEAD" && ![204, 206, 304].includes(status);
  const decoder = ruleset && hasBody && accepts(exchange.headers["accept-encoding"], coding) && createDecoder(coding);
  if (!decoder) return { headers, body, readable: coding === "" };
  const plain: ResponseHeaders = Object.fromEntries(
    Object.entries(headers).filter(([name]) => !CODED_HEADERS.includes(name)),
  );
  // A failure of either stream reaches whoever reads the decoder.
  return { headers: plain, body: pipeline(body, decoder, () => {}) as Readable, readable: true };
}

type Next = Promise<IteratorResult<Buffer, undefined>>;

/** A read that is still open when the agent leaves fails with nobody waiting for it. */
function awaited(next: Next): Next {
  next.catch(() => {});
  return next;
}

/** What arrives within the hold. `next` is the read that follows it, and is absent if the result has ended. */
async function beginningOf(chunks: AsyncIterator<Buffer>, holdMs: number): Promise<{ bytes: Buffer; next?: Next }> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const deadline = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), holdMs);
  });
  const held: Buffer[] = [];
  try {
    for (let size = 0; ; ) {
      const next = awaited(chunks.next());
      const read = size < HOLD_BYTES ? await Promise.race([next, deadline]) : undefined;
      if (!read || read.done) return { bytes: Buffer.concat(held), next: read ? undefined : next };
      held.push(read.value);
      size += read.value.length;
    }
  } finally {
    clearTimeout(timer);
  }
}
