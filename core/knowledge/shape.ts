import { createHash } from "node:crypto";

const [UPPER, LOWER, DIGITS] = ["ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"];
const ALNUM = UPPER + LOWER + DIGITS;

export const ALPHABETS = new Map([
  ["digits", DIGITS],
  ["hex", `${DIGITS}abcdef`],
  ["upper", UPPER + DIGITS],
  ["lower", LOWER + DIGITS],
  ["alnum", ALNUM],
  ["b64", `${ALNUM}+/`],
  ["b64url", `${ALNUM}-_`],
  ["url", `${ALNUM}-_.~`],
  ["any", `${ALNUM}-_.~+/=`],
]);

/** Characters of one alphabet. A run takes as many as it may and gives none back, so matching never backtracks. */
export interface Run {
  alphabet: string;
  min: number;
  max: number;
}

/** A run, or the choices for a stretch of fixed text. */
export type Step = Run | string[];

export const isRun = (step: Step): step is Run => !Array.isArray(step);

const RUN = /\{\{(\w+):(\d{1,5})(?:-(\d{1,5}))?\}\}/g;
const UUID = "{{hex:8}}-{{hex:4}}-{{hex:4}}-{{hex:4}}-{{hex:12}}";
const LONGEST_FILLER = 8192;

/** Reads a shape such as `acme_|acmetest_{{alnum:32-40}}`. */
export function parseShape(shape: string): Step[] {
  const text = shape.replaceAll("{{uuid}}", UUID);
  const steps: Step[] = [];
  let position = 0;
  for (const { 0: whole, 1: alphabet = "", 2: min, 3: max = min, index } of text.matchAll(RUN)) {
    if (index > position) steps.push(text.slice(position, index).split("|"));
    steps.push({ alphabet, min: Number(min), max: Number(max) });
    position = index + whole.length;
  }
  return position < text.length ? [...steps, text.slice(position).split("|")] : steps;
}

export const shortest = (step: Step): number =>
  isRun(step) ? step.min : Math.min(...step.map(({ length }) => length));

/** Which step a scan looks for: the longest fixed text. -1 if there is none. */
export function anchorOf(steps: Step[]): number {
  const lengths = steps.map((step) => (isRun(step) ? 0 : shortest(step)));
  const longest = Math.max(0, ...lengths);
  return longest === 0 ? -1 : lengths.indexOf(longest);
}

/** Puts characters in place of each run. They look random and are the same every time, so no file holds a key. */
export function fillRuns(text: string, seed = ""): string {
  return text.replaceAll("{{uuid}}", UUID).replace(RUN, (whole, name, length, _max, at) => {
    const alphabet = ALPHABETS.get(name);
    if (!alphabet || Number(length) > LONGEST_FILLER) return whole;
    const bytes = createHash("shake256", { outputLength: Number(length) }).update(`${seed} ${at} ${text}`);
    return Array.from(bytes.digest(), (byte) => alphabet[byte % alphabet.length]).join("");
  });
}
