import { isUtf8 } from "node:buffer";
import { recently } from "#core/contract/memo.ts";
import { hasSign, SIGN } from "./signs.ts";
import type { Span } from "./span.ts";
import { nextLongRun } from "./words.ts";

/** Encodings inside encodings are followed this far. */
const MAX_DEPTH = 3;
/** All the decoded forms of a text may be this many times its size, which keeps the work linear. */
const MAX_GROWTH = 8;

const ESCAPE = /(?:%[0-9a-f]{2}){1,4096}|\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt"/\\])|&#(?:x[0-9a-f]{1,4}|\d{1,5});/gi;
const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
/** Either alphabet, on one line or wrapped as `base64` and PEM wrap it. */
const BASE64 = /[\w+/-]+(?:(?=[\r\n])(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,4096}={0,2}/y;
const HEX = /^[0-9a-f]+$/i;
const PRINTABLE = /[\t\n\r -~]{16}[\t\n\r -~]*/g;
const CONTROL = /[^\P{Cc}\t\n\r]/u;

/** One way to read a text, or a part of it. */
export interface DecodedText {
  text: string;
  /** Where a span of this text stands in the original. */
  locate(span: Span): Span;
}

/** The text itself, then what it says once escapes, base64 and hex are undone. */
export const decodedTexts = (text: string): DecodedText[] =>
  hasSign(text, SIGN.encoding) ? decodedRecently(text) : [{ text, locate: inPlace }];

const decodedRecently = recently(decodeFully);

const inPlace: DecodedText["locate"] = (span) => span;
const hasEscape = (text: string): boolean => text.includes("%") || text.includes("\\") || text.includes("&#");

function decodeFully(text: string): DecodedText[] {
  const decoded: DecodedText[] = [{ text, locate: inPlace }];
  let room = text.length * MAX_GROWTH;
  for (let depth = 0, next = 0; depth < MAX_DEPTH && next < decoded.length; depth++) {
    const outers = decoded.slice(next);
    next = decoded.length;
    for (const outer of outers) {
      for (const inner of decodeOnce(outer.text)) {
        room -= inner.text.length;
        if (room < 0) return decoded;
        decoded.push({ text: inner.text, locate: (span) => outer.locate(inner.locate(span)) });
      }
    }
  }
  return decoded;
}

/** The other things that a text says: its URL, JSON and HTML escapes undone, and the text inside its base64 or hex. */
export function decodings(text: string): string[] {
  const views = decodedTexts(text);
  return views.length === 1 ? [] : [...new Set(views.map((view) => view.text))].slice(1);
}

function decodeOnce(text: string): DecodedText[] {
  const plain = hasEscape(text) ? text.replace(ESCAPE, unescaped) : text;
  const decoded: DecodedText[] = plain === text ? [] : [{ text: plain, locate: escapeLocator(text) }];
  for (let start = nextLongRun(text); start !== -1; start = nextLongRun(text, BASE64.lastIndex)) {
    BASE64.lastIndex = start;
    BASE64.test(text);
    const run = { start, end: BASE64.lastIndex };
    for (const inside of textsInside(text.slice(start, run.end))) decoded.push({ text: inside, locate: () => run });
  }
  return decoded;
}

function unescaped(sequence: string): string {
  if (sequence[0] === "%" && sequence.length === 3 && sequence < "%8") return decodeURIComponent(sequence);
  if (sequence[0] === "%") return Buffer.from(sequence.replaceAll("%", ""), "hex").toString();
  if (sequence[0] === "&") return String.fromCharCode(Number(`0${sequence.slice(2, -1)}`));
  if (sequence.length > 2) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  return SHORT_ESCAPES[sequence.charAt(1)] ?? sequence.charAt(1);
}

/** Few texts hold anything worth locating, so the list of escapes is made on first use. */
function escapeLocator(text: string): DecodedText["locate"] {
  let escapes: Escape[] | undefined;
  return ({ start, end }) => {
    escapes ??= escapesIn(text);
    return { start: sourceOf(start, escapes).start, end: sourceOf(end - 1, escapes).end };
  };
}

/** Where an escape stands, and where its characters stand in the unescaped text. */
type Escape = Span & { from: number; to: number };

function escapesIn(text: string): Escape[] {
  const escapes: Escape[] = [];
  let saved = 0;
  ESCAPE.lastIndex = 0;
  for (let match = ESCAPE.exec(text); match; match = ESCAPE.exec(text)) {
    const from = match.index - saved;
    const to = from + unescaped(match[0]).length;
    escapes.push({ start: match.index, end: ESCAPE.lastIndex, from, to });
    saved = ESCAPE.lastIndex - to;
  }
  return escapes;
}

/** What became one character of the unescaped text. */
function sourceOf(character: number, escapes: Escape[]): Span {
  let [low, high] = [0, escapes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((escapes[middle] as Escape).from <= character) low = middle + 1;
    else high = middle;
  }
  const nearest = escapes[low - 1];
  if (nearest && character < nearest.to) return nearest;
  const start = nearest ? character - nearest.to + nearest.end : character;
  return { start, end: start + 1 };
}

/** Encoded text may begin anywhere in a run, as it does after a URL's path, so each alignment is tried. */
function textsInside(run: string): string[] {
  if (HEX.test(run)) return [0, 1].flatMap((skip) => readableParts(Buffer.from(run.slice(skip), "hex")));
  // Paths and identifiers share the alphabet, but encoded text always has capitals.
  if (!/[A-Z].{0,12}[A-Z]/.test(run)) return [];
  return [0, 1, 2, 3].flatMap((skip) => readableParts(Buffer.from(run.slice(skip), "base64")));
}

function readableParts(bytes: Buffer): string[] {
  const whole = isUtf8(bytes) ? bytes.toString() : undefined;
  if (whole !== undefined && !CONTROL.test(whole)) return [whole];
  return bytes.toString("latin1").match(PRINTABLE) ?? [];
}
