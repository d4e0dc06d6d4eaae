import { LEXICON } from "#core/knowledge/lexicon.ts";
import { nounlikeVerbs, singular, type Verb, wordSet } from "./verbs.ts";

const OBJECT_ENDS = wordSet("by to as for from in into with of on and or");

/** Some verbs read or act by their object: `convert_time` reads, and `convert_funds` spends. `words` hold the verb. */
export function withObject(found: Verb | undefined, words: string[]): Verb | undefined {
  if (!found) return undefined;
  const at = words.findIndex((word) => singular(word) === found.verb);
  const after = at < 0 ? [] : words.slice(at + 1);
  const phrasal = LEXICON.phrasalVerbs.get(`${found.verb}_${after[0]}`);
  if (phrasal) return { class: phrasal, verb: found.verb, object: after[0], clear: true };

  const spelled = directObject(after);
  const object = spelled.map(singular);
  const head = object.at(-1) ?? "";
  // `report_user_count` is about a count.
  const namesReport = nounlikeVerbs.get(spelled.at(-1) ?? "") === "read";
  const phrase = LEXICON.phrases.find(
    ({ verbs, objects, class: phraseClass }) =>
      verbs.has(found.verb) &&
      (objects.has(head) || (phraseClass !== "read" && !namesReport && object.some((noun) => objects.has(noun)))),
  );
  return phrase
    ? { class: phrase.class, verb: found.verb, object: spelled.at(-1), clear: phrase.class !== "read" }
    : found;
}

/** Up to the first preposition, unless the verb has no object before it, as in `convert_to_pdf`. */
function directObject(words: string[]): string[] {
  const end = words.findIndex((word) => OBJECT_ENDS.has(word));
  return end < 0 || /^(in)?to$/.test(words[0] ?? "") ? words : words.slice(0, end);
}
