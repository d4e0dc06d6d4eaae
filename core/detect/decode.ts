import { isUtf8 } from "node:buffer";
import { recently } from "#core/contract/memo.ts";
import { allMatches, type Span, toSpan } from "./span.ts";
import { nextLongWord } from "./words.ts";

/** Encodings inside encodings are followed this far. */
const MAX_DEPTH = 3;
/** All the decoded forms of a text may be this many times its size, which keeps the work linear. */
const MAX_GROWTH = 8;

const ESCAPE = /(?:%[0-9a-f]{2}){1,4096}|\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt"/\\])|&#(?:x[0-9a-f]{1,4}|\d{1,5});/gi;
const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
/** Either alphabet, on one line or wrapped as `base64` and PEM wrap it. */
const BASE64 = /(?<![\w+/-])[\w+/-]{16}[\w+/-]*(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,4096}={0,2}/g;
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
export const decodedTexts = recently(decodeFully);

const inPlace: DecodedText["locate"] = (span) => span;
const mayBeEncoded = (text: string): boolean => hasEscape(text) || nextLongWord(text) !== undefined;
const hasEscape = (text: string): boolean => text.includes("%") || text.includes("\\") || text.includes("&#");

function decodeFully(text: string): DecodedText[] {
  const decoded: DecodedText[] = [{ text, locate: inPlace }];
  if (!mayBeEncoded(text)) return decoded;
  let room = text.length * MAX_GROWTH;
  for (let depth = 0, next = 0; depth < MAX_DEPTH; depth++) {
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
  return [...new Set(decodedTexts(text).map((view) => view.text))].slice(1);
}

function decodeOnce(text: string): DecodedText[] {
  const plain = hasEscape(text) ? text.replace(ESCAPE, unescaped) : text;
  const runs = (nextLongWord(text) ? allMatches(BASE64, text) : []).flatMap((run) =>
    textsInside(run[0]).map((inside): DecodedText => ({ text: inside, locate: () => toSpan(run) })),
  );
  return plain === text ? runs : [{ text: plain, locate: escapeLocator(text) }, ...runs];
}

function unescaped(sequence: string): string {
  if (sequence[0] === "%") return Buffer.from(sequence.replaceAll("%", ""), "hex").toString();
  if (sequence[0] === "&") return String.fromCharCode(Number(`0${sequence.slice(2, -1)}`));
  if (sequence.length > 2) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  return SHORT_ESCAPES[sequence.charAt(1)] ?? sequence.charAt(1);
}

/** Few texts hold anything worth locating, so the table of offsets is built on first use. */
function escapeLocator(text: string): DecodedText["locate"] {
  let offsets: { starts: Uint32Array; ends: Uint32Array } | undefined;
  return ({ start, end }) => {
    offsets ??= escapeOffsets(text);
    return { start: offsets.starts[start] ?? 0, end: offsets.ends[end - 1] ?? text.length };
  };
}

/** For each character of the unescaped text, where its source starts and ends. */
function escapeOffsets(text: string): { starts: Uint32Array; ends: Uint32Array } {
  const starts = new Uint32Array(text.length);
  const ends = new Uint32Array(text.length);
  let source = 0;
  let target = 0;
  const advance = (end: number, characters: number): void => {
    starts.fill(source, target, target + characters);
    ends.fill(end, target, target + characters);
    source = end;
    target += characters;
  };
  for (const match of allMatches(ESCAPE, text)) {
    while (source < match.index) advance(source + 1, 1);
    advance(toSpan(match).end, unescaped(match[0]).length);
  }
  while (source < text.length) advance(source + 1, 1);
  return { starts, ends };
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
