import { matchesGlob } from "#core/contract/match.ts";
import { wordList } from "#core/contract/text.ts";
import type { Pack, Verdict } from "#crds/pack.ts";
import { EVERYTHING, type Pattern } from "./pattern.ts";

export interface KnownFunction {
  pack: string;
  /** As the pack spells it: `lower`, `st_*`, or with a kind and values, `set:role=none|default`. */
  text: string;
  verdict: Verdict;
  pattern: Pattern;
}

const kindOf = (name: string): string => name.slice(0, name.indexOf(":") + 1);

/** Finds SQL functions by name. An entry that spells the name out comes before one with a wildcard. */
export function indexFunctions(packs: Pack[]): (name: string) => KnownFunction[] {
  const byName = new Map<string, KnownFunction[]>();
  for (const { name: pack, functions = [] } of packs) {
    for (const { name: names, class: verdict } of functions) {
      for (const text of wordList(names.toLowerCase())) {
        const [name = "", values] = text.split("=");
        const pattern = values === undefined ? EVERYTHING : { ...EVERYTHING, words: [values.split("|")] };
        byName.set(name, [...(byName.get(name) ?? []), { pack, text, verdict, pattern }]);
      }
    }
  }
  const globs = [...byName].filter(([name]) => name.includes("*"));
  return (name) =>
    byName.get(name) ??
    globs.flatMap(([glob, known]) => (kindOf(glob) === kindOf(name) && matchesGlob(glob, name) ? known : []));
}
