import { isCertain, secretsIn } from "#core/detect/credentials.ts";
import type { Span } from "#core/detect/span.ts";
import { hasTokenPrefix } from "#core/detect/tokens.ts";
import { unfinishedFrom } from "#core/detect/unfinished.ts";
import type { Finding } from "#crds/request.ts";
import type { ReplyChecks } from "../../pipeline/codec.ts";
import { type FieldText, fieldTexts } from "./event-fields.ts";

/** The longest that an event waits for the rest of a credential. What comes later is masked all the same. */
const HOLD_MS = 2000;
const MAX_HELD_BYTES = 2 ** 20;
const MAX_FIELDS = 256;
/** How much of a field's earlier text is read again, for a name or a prefix that began there. */
const LOOK_BACK = 128;
/** A text this long that comes twice in a row is a label, such as an id, and not a piece of something longer. */
const LABEL_LENGTH = 6;
const LINE_END = /(?<=[\r\n])/;
/** The beginnings, other than a token's prefix, of what is certain to be a credential. */
const OPENING = /PRIVATE KEY|:\/\/[^/@]*:\d*[^\d/@][^/@]*@?$/;
const NAMED = /(?:(?:access|account|secret)_?key|aws_?secret|password|pwd)\\?["']? {0,4}[:=] {0,4}\\?["']?[^\s"';]+$/i;

interface Line {
  bytes: Buffer;
  heldUntil: number;
  /** The fields in which this line may hold the start of a credential. */
  open: Set<string>;
}

/** A stretch of a field's joined text, and where it came from. */
interface Piece extends Span {
  line: Line;
  source: FieldText;
}

interface JoinedField {
  text: string;
  pieces: Piece[];
}

/**
 * Finds credentials that an event stream delivers in pieces, as a model's deltas do. It joins each field's text from
 * event to event, and holds a line back only while its text may be the start of a credential.
 */
export class SplitCredentials {
  /** Set if the result must be withheld. Nothing more is released then. */
  withheldFor?: Finding[];
  readonly #results: Pick<ReplyChecks, "scan" | "formats">;
  readonly #fields = new Map<string, JoinedField>();
  readonly #held: Line[] = [];
  #heldBytes = 0;
  #unfinished = "";
  #unfinishedUntil = 0;

  constructor(results: Pick<ReplyChecks, "scan" | "formats">) {
    this.#results = results;
  }

  /** When to `push` again even if nothing has come, on the clock of `performance.now`. Absent if nothing is held. */
  get heldUntil(): number | undefined {
    return this.#held[0]?.heldUntil ?? (this.#unfinished ? this.#unfinishedUntil : undefined);
  }

  /** Gives the bytes that may go on, which are the stream's own but for masks of the same length. */
  push(chunk: Buffer, last: boolean, now = performance.now()): Buffer {
    if (this.#unfinished === "") this.#unfinishedUntil = now + HOLD_MS;
    for (const part of chunk.toString("latin1").split(LINE_END)) {
      this.#unfinished += part;
      if (/[\r\n]$/.test(part)) this.#finishLine(now);
    }
    const overdue = last || now >= this.#unfinishedUntil || this.#unfinished.length > MAX_HELD_BYTES;
    if (overdue && this.#unfinished) this.#finishLine(now);
    return this.withheldFor ? Buffer.alloc(0) : this.#release(last ? Number.POSITIVE_INFINITY : now);
  }

  #finishLine(now: number): void {
    const line = { bytes: Buffer.from(this.#unfinished, "latin1"), heldUntil: now + HOLD_MS, open: new Set<string>() };
    for (const source of fieldTexts(this.#unfinished)) this.#join(line, source);
    this.#held.push(line);
    this.#heldBytes += line.bytes.length;
    this.#unfinished = "";
    this.#unfinishedUntil = now + HOLD_MS;
  }

  #join(line: Line, source: FieldText): void {
    const { name } = source;
    const { text: before, pieces } = this.#fields.get(name) ?? { text: "", pieces: [] };
    for (const piece of pieces) piece.line.open.delete(name);
    if (source.text.length >= LABEL_LENGTH && source.text === pieces.at(-1)?.source.text) return;

    const text = before + source.text;
    pieces.push({ start: before.length, end: text.length, line, source });
    if (pieces.length > 1) this.#mask({ text, pieces });
    const openFrom = unfinishedFrom(text, this.#results.formats);
    const word = text.slice(openFrom);
    if (
      word !== "" &&
      (hasTokenPrefix(word, this.#results.formats) || OPENING.test(word) || NAMED.test(text.slice(-LOOK_BACK)))
    ) {
      for (const piece of pieces) if (piece.end > openFrom) piece.line.open.add(name);
    }
    // Fields are kept in the order of their last use, and the oldest makes room.
    this.#fields.delete(name);
    this.#fields.set(name, keepFrom({ text, pieces }, openFrom - LOOK_BACK));
    if (this.#fields.size > MAX_FIELDS) this.#fields.delete(this.#fields.keys().next().value as string);
  }

  #mask({ text, pieces }: JoinedField): void {
    const secrets = secretsIn(text, this.#results.formats).filter(isCertain);
    // The policy says whether a credential in this result passes, is masked or withholds it.
    const scan = secrets.length > 0 ? this.#results.scan(text) : undefined;
    if (scan?.verdict === "withhold") this.withheldFor ??= scan.findings;
    if (scan?.verdict !== "mask") return;
    for (const secret of secrets) {
      for (const { start, end, line, source } of pieces) {
        const [from, to] = [Math.max(secret.start, start) - start, Math.min(secret.end, end) - start];
        if (from < to && line.bytes.length > 0) line.bytes.fill("*", source.offset(from), source.offset(to));
      }
    }
  }

  #release(now: number): Buffer {
    const released: Buffer[] = [];
    for (const { bytes, open, heldUntil } of this.#held) {
      if (open.size > 0 && now < heldUntil && this.#heldBytes <= MAX_HELD_BYTES) break;
      released.push(bytes);
      this.#heldBytes -= bytes.length;
    }
    // A piece may outlive its line, and must not keep all of its bytes.
    for (const line of this.#held.splice(0, released.length)) line.bytes = Buffer.alloc(0);
    return Buffer.concat(released);
  }
}

function keepFrom({ text, pieces }: JoinedField, from: number): JoinedField {
  if (from <= 0) return { text, pieces };
  const kept = pieces.filter(({ end }) => end > from);
  return {
    text: text.slice(from),
    pieces: kept.map(({ start, end, line, source }) => ({ start: start - from, end: end - from, line, source })),
  };
}
