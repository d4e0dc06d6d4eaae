import { matchesGlob } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import type { PackRoute } from "#crds/pack.ts";
import type { Operation } from "./operation.ts";

/** Globs, of which one must match. */
type Choices = string[];

const ANY_WORDS = "**";

/** Which operations an entry of a pack is about. Words ignore case, and flags do not. */
export interface Pattern {
  /** The words that the operation starts with. */
  words: (Choices | typeof ANY_WORDS)[];
  /** Whether no other word may follow. */
  closed: boolean;
  flags: Choices[];
  /** Words and flags that must be absent. */
  without: Choices;
  /** How many of its words say nothing, and so do not count among its terms. */
  blanks?: number;
}

export const EVERYTHING: Pattern = { words: [], closed: false, flags: [], without: [] };

const choices = (term: string): Choices => term.split("|");
const wordTerm = (term: string): Pattern["words"][number] => (term === ANY_WORDS ? term : choices(term.toLowerCase()));

/** `stash drop|clear`, `reset --hard`, `restore !--staged`, `** keys list`, and `branch $` for nothing more. */
export function commandPattern(text: string): Pattern {
  const terms = wordList(text);
  return {
    words: terms.filter((term) => !/^[-!]|^\$$/.test(term)).map(wordTerm),
    closed: terms.includes("$"),
    flags: terms.filter((term) => term.startsWith("-")).map(choices),
    without: terms.filter((term) => term.startsWith("!")).flatMap((term) => choices(term.slice(1))),
  };
}

/** One of a route's paths, such as `/quotes/**` or `/index.php?action=view`. */
export function routePattern({ method = "*", calls = "*", class: verdict }: PackRoute, path: string): Pattern {
  const [segments = "", query] = path.split("?");
  const terms = [method, wordList(calls).join("|"), ...segments.split("/").filter((segment) => segment !== "")];
  return {
    words: terms.map(wordTerm),
    closed: true,
    flags: query?.split("&").map((term) => queryChoices(term, verdict)) ?? [],
    without: [],
    blanks: terms.filter((term) => term === "*").length,
  };
}

/**
 * In `action=close|merge`, `merge` is a value of `action`. It may also be meant as a field of its own, and counts as one
 * too, but not where that would let `?action=delete&merge` borrow a route that needs no approval.
 */
function queryChoices(term: string, verdict: PackRoute["class"]): Choices {
  let field = "";
  return choices(term).flatMap((choice) => {
    if (choice.includes("=")) field = choice.slice(0, choice.indexOf("=") + 1);
    if (choice.includes("=") || field === "") return choice;
    return verdict === "read" || verdict === "write" ? field + choice : [field + choice, choice];
  });
}

/** Where several patterns match, the one that says the most decides. */
export function countTerms({ words, closed, flags, without, blanks = 0 }: Pattern): number {
  const named = words.filter((term) => term !== ANY_WORDS).length - blanks;
  return named + flags.length + Number(closed) + Number(without.length > 0);
}

const fits = (globs: Choices, text: string): boolean => globs.some((glob) => matchesGlob(glob, text));

/** How many of the operation's words the pattern takes up, or nothing where it does not match. */
export function matchPattern(pattern: Pattern, { words, flags }: Operation): number | undefined {
  // Every place that the terms so far can reach, so that `**` needs no backtracking.
  let places = [0];
  for (const term of pattern.words) {
    const [first] = places;
    if (first === undefined) return undefined;
    places =
      term === ANY_WORDS
        ? Array.from({ length: words.length - first + 1 }, (_, offset) => first + offset)
        : places.filter((at) => at < words.length && fits(term, words[at]?.toLowerCase() ?? "")).map((at) => at + 1);
  }
  const end = places.find((at) => !pattern.closed || at === words.length);
  if (end === undefined || !pattern.flags.every((term) => flags.some((flag) => fits(term, flag)))) return undefined;
  const isExcluded = (text: string): boolean => fits(pattern.without, text);
  return pattern.without.length > 0 && (flags.some(isExcluded) || words.some(isExcluded)) ? undefined : end;
}

/** Of a long list of choices, an explanation needs only those that are given. */
export const narrowChoices = (text: string, { words, flags }: Operation): string =>
  text.replace(/ ![^ "]+|(?<=[ "/])[^ "/|]+(\|[^ "/|]+)+/g, (term) => {
    const given = (glob: string): boolean =>
      flags.some((flag) => matchesGlob(glob, flag)) ||
      words.some((word) => matchesGlob(glob.toLowerCase(), word.toLowerCase()));
    return term.startsWith(" !") ? "" : choices(term).filter(given).join("|") || term;
  });
