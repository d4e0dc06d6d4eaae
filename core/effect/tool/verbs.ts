import { recently } from "#core/contract/memo.ts";
import { LEXICON, type VerbClass } from "#core/knowledge/lexicon.ts";
import type { EffectClass } from "#crds/scalars.ts";

export type { VerbClass };

/** What a name or a description says that a tool does. */
export interface Verb {
  class: VerbClass;
  verb: string;
  /** The word after it that settled its class, as `funds` does for `convert`. */
  object?: string;
  /** False where the verb could as well be a noun. */
  clear: boolean;
}

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

export const { clearVerbs, nounlikeVerbs } = LEXICON;

export const isChangingVerb = (word: string): boolean => (clearVerbs.get(word) ?? "read") !== "read";

/** The class that a word has when it is known to be a verb. */
export function classifyVerb(word: string): Exclude<EffectClass, "unknown"> | undefined {
  const verbClass = clearVerbs.get(word) ?? nounlikeVerbs.get(word);
  return verbClass === "run" ? undefined : verbClass;
}

export const mentions = (words: string[], list: ReadonlySet<string>): boolean => words.some((word) => list.has(word));

export const singular = (word: string): string => word.replace(/(?<!s)s$/, "");

/** `listHTTPRoutes`, `list-http-routes` and `list_http_routes` all give list, http, routes. */
export const splitWords = (text: string): string[] => [...cachedWords(text)];

const cachedWords = recently((text) =>
  (text.match(/[A-Z]{1,40}(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase()),
);
