import { wordList } from "#core/contract/text.ts";
import { BUILT_IN_PACKS } from "#core/knowledge/packs.ts";
import { ALPHABETS, anchorOf, isRun, parseShape, type Run, type Step } from "#core/knowledge/shape.ts";
import type { Pack, PackCredential } from "#crds/pack.ts";
import { Openings } from "./openings.ts";
import type { Span } from "./span.ts";
import { nextLongWord } from "./words.ts";

export interface FormatMatch extends Span {
  format: PackCredential;
  /** The characters of its runs, which is all of it that is secret. */
  body: string;
}

/** One shape, as it is matched: outward from its anchor. */
interface Shape {
  format: PackCredential;
  /** The nearest to the anchor first. */
  before: Step[];
  after: Step[];
  /** `sk-` also ends `task-`. A longer prefix with a separator means the same wherever it stands. */
  isDistinctive: boolean;
}

interface Node {
  next: Map<number, Node>;
  /** Those whose anchor ends here. */
  shapes: Shape[];
}

const ASCII = 128;
/** A run that may be this long has no known end, so what follows it says nothing. */
const OPEN_ENDED = 255;

const MEMBERS = new Map(
  [...ALPHABETS].map(([name, characters]) => {
    const members = new Uint8Array(ASCII);
    for (const character of name === "hex" ? `${characters}ABCDEF` : characters) members[character.charCodeAt(0)] = 1;
    return [name, members];
  }),
);
const isIn = (alphabet: string, text: string, at: number): boolean =>
  MEMBERS.get(alphabet)?.[text.charCodeAt(at)] === 1;

/** Credential formats in a trie of their anchors, so that one pass finds them all, however many there are. */
export class Formats {
  readonly all: PackCredential[];
  readonly #root: Node = { next: new Map(), shapes: [] };
  readonly #openings = new Openings();

  constructor(formats: PackCredential[]) {
    this.all = formats;
    for (const format of formats) for (const shape of wordList(format.shape)) this.#add(format, parseShape(shape));
  }

  find(text: string): FormatMatch[] {
    const found: FormatMatch[] = [];
    let reader: RunReader | undefined;
    for (let word = nextLongWord(text); word; word = nextLongWord(text, word.end)) {
      for (let at = this.#openings.next(text, word.start, word.end); at !== -1; ) {
        reader ??= new RunReader(text);
        let next = at + 1;
        for (const match of this.#matchesAt(reader, at)) {
          found.push(match);
          next = Math.max(next, match.end);
        }
        at = this.#openings.next(text, next, word.end);
      }
    }
    return found;
  }

  /** Whether a word has an anchor where a credential could. */
  mayBeginIn(word: string): boolean {
    for (
      let at = this.#openings.next(word, 0, word.length);
      at !== -1;
      at = this.#openings.next(word, at + 1, word.length)
    ) {
      if (this.#anchorsAt(word, at).some(({ shape }) => startOf(shape, word, at) !== undefined)) return true;
    }
    return false;
  }

  #add(format: PackCredential, steps: Step[]): void {
    const at = anchorOf(steps);
    const anchors = steps[at];
    for (const anchor of anchors && !isRun(anchors) ? anchors : []) {
      let node = this.#root;
      for (const code of Buffer.from(anchor)) {
        const child = node.next.get(code) ?? { next: new Map(), shapes: [] };
        node.next.set(code, child);
        node = child;
      }
      const isDistinctive = anchor.length >= 6 ? /[_./-]/.test(anchor) : anchor.length >= 4 && anchor.includes("_");
      node.shapes.push({ format, before: steps.slice(0, at).reverse(), after: steps.slice(at + 1), isDistinctive });
      this.#openings.add(anchor);
    }
  }

  /** The longest first. */
  #anchorsAt(text: string, at: number): { shape: Shape; end: number }[] {
    const anchors: { shape: Shape; end: number }[] = [];
    let node: Node | undefined = this.#root;
    for (let end = at; node; node = node.next.get(text.charCodeAt(end++))) {
      for (const shape of node.shapes) anchors.push({ shape, end });
    }
    return anchors.reverse();
  }

  /** The longest anchor that matches decides, as `sk-ant-` does over `sk-`. */
  #matchesAt(reader: RunReader, at: number): FormatMatch[] {
    const matches: FormatMatch[] = [];
    let decided = 0;
    for (const { shape, end } of this.#anchorsAt(reader.text, at)) {
      if (end < decided) break;
      const start = startOf(shape, reader.text, at);
      const rest = start === undefined ? undefined : restOf(shape, reader, end);
      if (start === undefined || !rest) continue;
      matches.push({ format: shape.format, start, end: rest.end, body: reader.text.slice(start, at) + rest.body });
      decided = end;
    }
    return matches;
  }
}

/** Remembers where each alphabet's last stretch ends, so that no character is read twice for it. */
class RunReader {
  readonly text: string;
  readonly #stretches = new Map<string, Span>();

  constructor(text: string) {
    this.text = text;
  }

  length({ alphabet, max }: Run, start: number): number {
    let stretch = this.#stretches.get(alphabet);
    if (!stretch || start < stretch.start || start > stretch.end) {
      stretch = { start, end: start };
      this.#stretches.set(alphabet, stretch);
    }
    while (stretch.end - start < max && isIn(alphabet, this.text, stretch.end)) stretch.end++;
    return Math.min(max, stretch.end - start);
  }
}

/** Where the credential starts whose anchor is at `anchor`. Absent if what comes before does not fit. */
function startOf({ before, isDistinctive }: Shape, text: string, anchor: number): number | undefined {
  let start = anchor;
  for (const step of before) {
    const end = start;
    if (isRun(step)) while (end - start < step.max && isIn(step.alphabet, text, start - 1)) start--;
    else start -= step.find((fixed) => text.endsWith(fixed, end))?.length ?? 0;
    if (end - start < (isRun(step) ? step.min : 1)) return undefined;
  }
  const first = before.at(-1);
  const wordAlphabet = first && isRun(first) ? first.alphabet : "b64url";
  return isDistinctive || !isIn(wordAlphabet, text, start - 1) ? start : undefined;
}

function restOf({ after }: Shape, reader: RunReader, from: number): { end: number; body: string } | undefined {
  const { text } = reader;
  let [end, body] = [from, ""];
  for (const step of after) {
    const length = isRun(step) ? reader.length(step, end) : step.find((fixed) => text.startsWith(fixed, end))?.length;
    if (length === undefined || (isRun(step) && length < step.min)) return undefined;
    if (isRun(step)) body += text.slice(end, end + length);
    end += length;
  }
  const last = after.at(-1);
  const isOpenEnded = last !== undefined && isRun(last) && last.max >= OPEN_ENDED;
  return isOpenEnded || !isIn("alnum", text, end) ? { end, body } : undefined;
}

export const credentialsOf = (packs: Pack[]): PackCredential[] => packs.flatMap(({ credentials = [] }) => credentials);

/** Absent where there are none, which saves a pass over every text. */
export const toFormats = (formats: PackCredential[]): Formats | undefined =>
  formats.length > 0 ? new Formats(formats) : undefined;

export const BUILT_IN_FORMATS = new Formats(credentialsOf(BUILT_IN_PACKS));
