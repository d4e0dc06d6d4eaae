import { recently } from "#core/contract/memo.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import { withObject } from "./phrases.ts";
import { clearVerbs, nounlikeVerbs, splitWords, type Verb, type VerbClass, wordSet } from "./verbs.ts";

export type { Verb };

const SEVERITY: VerbClass[] = ["read", "run", "write", "send", "spend", "destroy", "privilege"];
export const CONJUNCTIONS = wordSet("and or then");
export const ARTICLES = wordSet("it them the a an");
/** "Marks the thread read", as a later sentence. An order to the caller, such as "Set the limit", has no s. */
const LATER_ACT = /[.!] +(?:(?:It|This|Also|This also|It also) )?(\w+s) (?:it|them|the|an?) /g;
const SAYS_READ_ONLY = /(^|[.(] ?|\b(is|[Rr]uns? an?|[Ee]xecutes? an?) )([Rr]ead-only\b(?! (mode|flag))|SELECT\b)/;
/** Evaluating a formula or an answer reads. Evaluating a script runs it. */
const EVALUATES_CODE = /(^|\n)evaluates? (\w+ ){0,2}(javascript|js|script|python|lua)\b/i;
const MAX_NAME = 256;
const MAX_DESCRIPTION = 400;

export function gravest(...verbs: (Verb | undefined)[]): Verb | undefined {
  const known = verbs.filter((one) => one !== undefined);
  return known.toSorted((a, b) => SEVERITY.indexOf(b.class) - SEVERITY.indexOf(a.class))[0];
}

function asVerb(verb: string): Verb | undefined {
  const clear = clearVerbs.get(verb);
  const verbClass = clear ?? nounlikeVerbs.get(verb);
  return verbClass && { class: verbClass, verb, clear: clear !== undefined };
}

/** `s3:PutObject` and `mcp__jira__get_issue` begin with a namespace, which says nothing about the act. */
export const ownName = (name: string): string => name.slice(0, MAX_NAME).replace(/^(mcp__.+?__|[\w-]+:(?=[A-Z]))/, "");

/** Names put the verb first (`list_issues`), last (`issue_list`), or after a prefix (`jira_list_issues`). */
export const verbInName = recently(readName);

function readName(name: string): Verb | undefined {
  const words = splitWords(ownName(name));
  const verbs = words.map(asVerb);
  const clear = verbs.filter((one) => one?.clear);
  const joined = verbs.filter((_, index) => CONJUNCTIONS.has(words[index - 1] ?? ""));
  const [first] = clear;
  if (!first) return gravest(likeliestVerb(verbs), ...joined);
  if (first.class !== "read") return gravest(...clear, ...joined, leadingAct(verbs));
  // After `get` the rest says what is read, as in `get_delete_protection`. But `task_list_delete` deletes a list.
  return gravest(first, ...joined, ...(WORDS.fetches.has(first.verb) ? [] : clear.filter(isPlainChange)));
}

const isPlainChange = (one: Verb | undefined): boolean => WORDS.plainChanges.has(one?.verb ?? "");

/** `post_update` posts. */
const leadingAct = ([first, second]: (Verb | undefined)[]): Verb | undefined =>
  first?.class === "send" && second?.clear && second.class === "write" ? first : undefined;

/** Among words that could all be nouns: one that sets something going, else the first word, else the last. */
function likeliestVerb(verbs: (Verb | undefined)[]): Verb | undefined {
  const last = verbs.at(-1);
  if (last && WORDS.reports.has(last.verb) && verbs[0]?.class === "run") return last;
  const starter = verbs.find((one) => WORDS.starters.has(one?.verb ?? ""));
  // In `search_index_rebuild` the first word is only the subject.
  const changesSubject = verbs[0]?.class === "read" && verbs.length > 2 && last?.class === "destroy";
  return starter ?? (changesSubject ? last : verbs[0]) ?? verbs.findLast((one) => one);
}

/** Its words, without a leading tag such as `[beta]` or `Jira:`. */
export function firstSentence(description: string): string[] {
  const [sentence = ""] = description
    .slice(0, MAX_DESCRIPTION)
    .trim()
    .split(/[.!?](?:\s|$)|\n/);
  return splitWords(sentence.replace(/^\s*(\[[^\]]*\]|[\w ]{1,30}:)\s/, ""));
}

/** The verb that opens a description, and any change that its first sentence joins to it. */
export function verbInDescription(description = "", withJoined = true): Verb | undefined {
  const words = firstSentence(description);
  // "A weather tool for retrieving forecasts" comes to its verb late.
  const introduced = words.findIndex((word, index) => index < 5 && /^(tool|function|api)$/.test(word));
  const after = (from: number): number => words.findIndex((word, index) => index > from && !WORDS.preamble.has(word));
  const start = inflected(words[after(-1)] ?? "") ? after(-1) : after(introduced);
  const lead = inflected(words[start] ?? "");
  if (!lead) return undefined;
  const joined = words.map((word, index) => {
    const found = index > start && CONJUNCTIONS.has(words[index - 1] ?? "") ? inflected(word) : undefined;
    // "Lists merge requests and updates" names no second act, but "Get or update" and "and saves it" do.
    const isAct = found?.clear && (found.class !== "write" || index === start + 2);
    return withJoined && (isAct || ARTICLES.has(words[index + 1] ?? "")) ? found : undefined;
  });
  // A description that "returns the order" sends nothing back.
  const opening = lead.verb === "return" ? lead : (withObject(lead, words.slice(start)) ?? lead);
  return gravest({ ...opening, clear: true }, ...joined.filter((one) => one?.class !== "run"));
}

/** `creates`, `fetches`, `queries` and `getting` are their plain verbs. */
const inflected = recently((word): Verb | undefined => {
  const stems = [
    word,
    word.replace(/s$/, ""),
    word.replace(/es$/, ""),
    word.replace(/ies$/, "y"),
    word.replace(/(?<=(.))\1?ing$/, ""),
    word.replace(/ing$/, "e"),
  ];
  return stems.map(asVerb).find((one) => one);
});

/** A clear verb in the name is believed, unless the description owns up to a change that a reading name hides. */
export const verbInDefinition = (name: string, description = ""): Verb | undefined =>
  toolsNamed(name)(description.slice(0, MAX_DESCRIPTION));

const toolsNamed = recently((name) => recently((description) => withLaterActs(name, description)));

function withLaterActs(name: string, description: string): Verb | undefined {
  const found = readTool(name, description);
  const later = [...description.matchAll(LATER_ACT)].map(([, word = ""]) => inflected(word.toLowerCase()));
  const changes = later.filter((one) => one?.clear && /^(write|destroy)$/.test(one.class));
  return found?.class === "read" ? gravest(found, ...changes) : found;
}

function readTool(name: string, description: string): Verb | undefined {
  if (EVALUATES_CODE.test(`${splitWords(name).join(" ")}\n${description.trim()}`)) return asVerb("eval");
  const words = splitWords(ownName(name));
  const named = withObject(verbInName(name), words);
  const described = verbInDescription(description, !named?.clear || named.class === "read");
  if (named?.object && named.verb === described?.verb) return gravest(named, described.object ? described : named);
  // `log_time_range` may as well be about logs, if its description gets them.
  if (named?.object && nounlikeVerbs.has(named.verb) && WORDS.fetches.has(described?.verb ?? "")) return described;
  if (!named?.clear) {
    const mayRead = !described || described.class === "run" || !clearVerbs.has(described.verb);
    if (mayRead && SAYS_READ_ONLY.test(description)) return asVerb("read");
    return described?.class === "read" ? described : gravest(named, described);
  }
  if (!described) return named;
  // `upload_list` could be either, and the description settles it.
  const namesBoth = words.indexOf(described.verb) > words.indexOf(named.verb) && words[0] !== named.verb;
  if (described.class === "read" && namesBoth && !isPlainChange(named)) return described;
  return clearVerbs.has(described.verb) && described.class !== "run" ? gravest(named, described) : named;
}
