import type { Exchange, ResponseHeaders } from "../../capture/exchange.ts";
import type { Room } from "../../large/budget.ts";
import { LARGE_BYTES } from "../../large/parked.ts";
import { paced } from "../../large/slices.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { withheld } from "../../pipeline/outcomes.ts";
import { discard, type Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { isPushAdvertisement, withNoThin } from "../git/no-thin.ts";
import { write } from "../respond.ts";
import { contentCoding, decompressOffered } from "./codings.ts";
import { BodyScan } from "./result-scan.ts";

/** A result that ends within the hold is scanned whole, so that an outcome can take its place. */
const HOLD_BYTES = 2 ** 20;
/** It is held as it came, joined, and as it is released. */
const HOLD_WEIGHT = 3;
const HOLD_MS = 100;
const STATED_HOLD_MS = 2000;
/** These describe the compressed bytes, and the agent gets the plain ones. */
const CODED_HEADERS = ["content-encoding", "content-length", "content-md5", "content-digest"];

/** Passes a result on as it arrives, scanned. */
export async function relayResult(request: AgentRequest, reply: Reply, results: ReplyChecks): Promise<void> {
  const { exchange } = request;
  const plain = decompressed(reply, exchange, results);
  const type = plain.readable ? String(plain.headers["content-type"] ?? "") : undefined;
  const scan = new BodyScan(results, exchange.url.pathname, type);
  let room: Room | undefined;
  const makeRoom = async (): Promise<void> => {
    room = await results.room(HOLD_WEIGHT * HOLD_BYTES);
  };
  try {
    const asksForWholePack = results.enforced && isPushAdvertisement(exchange, reply.status, type);
    const { headers, body } = asksForWholePack ? await withNoThin(plain) : plain;
    const chunks = (Number(headers["content-length"]) <= LARGE_BYTES ? body : paced(body))[Symbol.asyncIterator]();
    let { bytes, next } = await readBeginning(chunks, holdTime(headers), makeRoom);
    let release = bytes.length > LARGE_BYTES ? await scan.takeInSlices(bytes, !next) : scan.take(bytes, !next);
    const sink = release.withhold ? undefined : exchange.respond(reply.status, headers, reply.reason);
    while (sink && next && !release.withhold) {
      // Even an empty write sends the head. Node's `flushHeaders` would garble its bytes beyond ASCII.
      await write(sink, release.bytes, exchange.signal);
      room?.release();
      const read: Awaited<Next> | undefined = await until(next, scan.heldUntil);
      release = scan.take(read?.value ?? Buffer.alloc(0), read?.done === true);
      if (read) next = read.done ? undefined : awaited(chunks.next());
    }
    if (release.withhold) return request.refuse(results.withhold(withheld(release.findings)));
    if (reply.trailers) sink?.addTrailers(reply.trailers);
    sink?.end(release.bytes);
  } catch {
    // The status line has told how the call ended, and the agent sees the break as it would without the sidecar.
    exchange.cut();
  } finally {
    room?.release();
    results.done(scan.report());
    discard(reply);
  }
}

/** Events wait for nothing, and a short result of a stated length is worth waiting for. */
function holdTime(headers: ResponseHeaders): number {
  if (String(headers["content-type"]).startsWith("text/event-stream")) return 0;
  return Number(headers["content-length"]) <= HOLD_BYTES ? STATED_HOLD_MS : HOLD_MS;
}

/** Compression that the client asked for is undone. Any other is part of a stored file, which must arrive as it is. */
function decompressed({ headers, body, status }: Reply, exchange: Exchange, { enforced }: ReplyChecks) {
  const coding = contentCoding(headers["content-encoding"]);
  const hasBody = exchange.method !== "HEAD" && ![204, 206, 304].includes(status);
  const expanded = enforced && hasBody && decompressOffered(body, coding, exchange.headers["accept-encoding"]);
  if (!expanded) return { headers, body, readable: coding === "" };
  const plain: ResponseHeaders = Object.fromEntries(
    Object.entries(headers).filter(([name]) => !CODED_HEADERS.includes(name)),
  );
  return { headers: plain, body: expanded, readable: true };
}

type Next = Promise<IteratorResult<Buffer, undefined>>;

/** A read that is still open when the agent leaves fails with nobody waiting for it. */
function awaited(next: Next): Next {
  next.catch(() => {});
  return next;
}

/** The read, or nothing if the deadline comes first. */
function until(next: Next, deadline: number | undefined): Promise<Awaited<Next> | undefined> {
  if (deadline === undefined) return next;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), deadline - performance.now());
    next.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** What arrives within the hold. `next` is the read that follows it, and is absent if the result has ended. */
async function readBeginning(
  chunks: AsyncIterator<Buffer>,
  holdMs: number,
  makeRoom: () => Promise<void>,
): Promise<{ bytes: Buffer; next?: Next }> {
  let deadline = performance.now() + holdMs;
  const held: Buffer[] = [];
  for (let size = 0; ; ) {
    const next = awaited(chunks.next());
    const read = size < HOLD_BYTES ? await until(next, deadline) : undefined;
    if (!read || read.done) return { bytes: Buffer.concat(held), next: read ? undefined : next };
    held.push(read.value);
    if (size <= LARGE_BYTES && size + read.value.length > LARGE_BYTES) {
      const since = performance.now();
      await makeRoom();
      deadline += performance.now() - since;
    }
    size += read.value.length;
  }
}
