import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Effect } from "#core/contract/effect.ts";
import type { TextField } from "#core/contract/json.ts";
import { decodings } from "./decode.ts";
import { allMatches, joinOverlaps, replaceSpans, type Span, textBefore, toSpan } from "./span.ts";

export const CREDENTIAL_MASK = "[redacted credential]";

const MAX_PLACES = 10_000;
/** In a stream, a mask is a run of asterisks as long as the credential, and no credential is shorter than this. */
const MASK = /\[redacted credential\]|\*{5,}/g;
/** A model that copies a longer run miscounts it. */
const COUNTABLE_RUN = 20;
const REACH = 120;
const WORD = /[A-Za-z][\w-]*/g;
/** Text is often JSON inside a string, where a line break is an escape. */
const ESCAPED_SPACE = /\\+([nrt])/g;

/** A hash of a mask and the word beside it. It says where a credential stood, and holds nothing of it. */
export type MaskPlace = string;

/** Replaces credentials with the mask. `name` is the key that the text stands under. */
export function maskCredentials(text: string, secrets: Span[], name: string): { text: string; places: MaskPlace[] } {
  if (secrets.length === 0) return { text, places: [] };
  const masked = replaceSpans(text, secrets, () => CREDENTIAL_MASK);
  let shift = 0;
  const places = joinOverlaps(secrets).flatMap(({ start, end }) => {
    const at = start + shift;
    shift += CREDENTIAL_MASK.length - (end - start);
    return placesBeside(masked, { start: at, end: at + CREDENTIAL_MASK.length }, name, true);
  });
  return { text: masked, places };
}

/** The places of the runs of asterisks that cover these spans. */
export function starredPlaces(masked: string, covered: Span[]): MaskPlace[] {
  const spans = joinOverlaps(covered);
  let next = 0;
  const covers = (run: Span): boolean => {
    while ((spans[next]?.end ?? Infinity) <= run.start) next++;
    return (spans[next]?.start ?? Infinity) < run.end;
  };
  return masksIn(masked).flatMap((run) => (covers(run) ? placesBeside(masked, run, "", true) : []));
}

/** Where this pod's agent was shown a mask in place of a credential. */
export class Masks {
  readonly #places = new LRUCache<MaskPlace, true>({ max: MAX_PLACES });

  get places(): MaskPlace[] {
    return [...this.#places.keys()];
  }

  remember(places: MaskPlace[]): void {
    for (const place of places) this.#places.set(place, true);
  }

  /** Whether the effect would store one of the masks where its credential belongs. A message only quotes it. */
  areWrittenBy(effect: Effect): boolean {
    const stores = effect.class === "send" ? effect.http !== undefined : effect.class !== "read";
    return stores && this.#places.size > 0 && effect.payload.some((field) => this.#areIn(field));
  }

  #areIn({ path, text }: TextField): boolean {
    return [text, ...decodings(text)].some((view) =>
      masksIn(view).some((mask) => placesBeside(view, mask, path, false).some((place) => this.#places.has(place))),
    );
  }
}

const masksIn = (text: string): Span[] => allMatches(MASK, text).map(toSpan);

/**
 * A mask is known by the nearest word on its line, which outlasts line numbers, a diff's signs and quoting. One that is
 * alone on its line is known by the lines around it, and one that is all there is by its key.
 */
function placesBeside(text: string, { start, end }: Span, name: string, isShown: boolean): MaskPlace[] {
  const mask = text.slice(start, end);
  const place = (side: string, word: string, form = mask): MaskPlace =>
    hash("sha256", `${side} ${word} ${form}`, "base64").slice(0, 12);
  const [before, after] = [lines(textBefore(text, start, REACH)), lines(text.slice(end, end + REACH))];
  const roughly = mask.startsWith("*") && mask.length >= COUNTABLE_RUN ? "*" : mask;
  const [left, right] = [lastWord(before.at(-1)), firstWord(after[0])];
  if (left) return [place("after", left, roughly)];
  if (right) return [place("before", right, roughly)];

  const [above, below] = [lastWord(before.join(" ")), firstWord(after.join(" "))];
  const key = mask === text ? lastWord(name) : undefined;
  return [
    ...(above ? [place("below", above)] : []),
    ...(below ? [place("above", below)] : []),
    ...(key ? [place("after", key, roughly)] : []),
    // The lines around what was shown may be a tool's own wrapping, which is not written back.
    ...(isShown || !(above || below) ? [place("alone", "")] : []),
  ];
}

const lines = (text: string): string[] =>
  text.replace(ESCAPED_SPACE, (_, letter) => (letter === "t" ? " " : "\n")).split(/[\r\n]/);
const firstWord = (text = ""): string | undefined => text.match(WORD)?.[0];
const lastWord = (text = ""): string | undefined => text.match(WORD)?.at(-1);
