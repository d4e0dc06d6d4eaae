import { clearVerbs, nounlikeVerbs, type VerbClass, wordSet, wordsOf } from "./verbs.ts";

/** What a name or a description says that a tool does. */
export interface Operation {
  class: VerbClass;
  verb: string;
  /** False where the verb could as well be a noun. */
  clear: boolean;
}

const SEVERITY: VerbClass[] = ["read", "run", "write", "send", "spend", "destroy", "privilege"];
const CONJUNCTIONS = wordSet("and or then");
/** What descriptions say before they come to the verb. */
const PREAMBLE = wordSet(`this the a an tool function command method endpoint api operation use used is will can to for
  that which you when allows allow lets let helps help enables user users it please permanently recursively quickly
  automatically safely directly batch bulk`);
const MAX_DESCRIPTION = 400;

export function gravest(...operations: (Operation | undefined)[]): Operation | undefined {
  const known = operations.filter((operation) => operation !== undefined);
  return known.toSorted((a, b) => SEVERITY.indexOf(b.class) - SEVERITY.indexOf(a.class))[0];
}

function operationOf(verb: string): Operation | undefined {
  const clear = clearVerbs.get(verb);
  const verbClass = clear ?? nounlikeVerbs.get(verb);
  return verbClass && { class: verbClass, verb, clear: clear !== undefined };
}

/** Names put the verb first (`list_issues`), last (`issue_list`), or after a prefix (`jira_list_issues`). */
export function operationOfName(name: string): Operation | undefined {
  const words = wordsOf(name);
  const verbs = words.map(operationOf);
  const clear = verbs.filter((operation) => operation?.clear);
  const joined = verbs.filter((_, index) => CONJUNCTIONS.has(words[index - 1] ?? ""));
  // After a reading verb the rest says what is read, as in `get_delete_protection`, unless a conjunction adds an act.
  if (clear[0]?.class === "read" && (verbs[0] === clear[0] || clear.at(-1)?.class === "read")) {
    return gravest(clear[0], ...joined);
  }
  // A leading noun-like verb that changes something is still the verb: `merge_list`, `post_update`, `push_read_model`.
  if (clear.length > 0) return gravest(...clear, ...joined, clear[0]?.class === "read" ? undefined : leadingAct(verbs));
  return gravest(verbs[0] ?? verbs.findLast((operation) => operation), ...joined);
}

const leadingAct = ([first, second]: (Operation | undefined)[]): Operation | undefined =>
  first?.class === "send" && second?.clear && second.class === "write" ? first : undefined;

/** The verb that opens a description, and any change that its first sentence joins to it. */
export function operationOfDescription(description = ""): Operation | undefined {
  const [sentence = ""] = description
    .slice(0, MAX_DESCRIPTION)
    .trim()
    .split(/[.!?](?:\s|$)|\n/);
  const words = wordsOf(sentence.replace(/^\s*(\[[^\]]*\]|[\w ]{1,30}:)\s/, ""));
  const start = words.findIndex((word) => !PREAMBLE.has(word));
  const lead = inflected(words[start] ?? "");
  if (!lead) return undefined;
  const joined = words
    .map((word, index) => (index > start && CONJUNCTIONS.has(words[index - 1] ?? "") ? inflected(word) : undefined))
    // "Lists merge requests and updates" names no second act, but "Reads a file and deletes it" does.
    .filter((operation) => operation?.clear && operation.class !== "write" && operation.class !== "run");
  return gravest({ ...lead, clear: true }, ...joined);
}

/** `creates`, `fetches`, `queries` and `getting` are their plain verbs. */
function inflected(word: string): Operation | undefined {
  const stems = [
    word,
    word.replace(/s$/, ""),
    word.replace(/es$/, ""),
    word.replace(/ies$/, "y"),
    word.replace(/(?<=(.))\1?ing$/, ""),
    word.replace(/ing$/, "e"),
  ];
  return stems.map(operationOf).find((operation) => operation);
}

/** A clear verb in the name is believed, unless the description owns up to a change that a reading name hides. */
export function operationOfTool(name: string, description?: string): Operation | undefined {
  const named = operationOfName(name);
  const described = operationOfDescription(description);
  if (!named || !described) return named ?? described;
  if (!named.clear) return described.class === "read" ? described : gravest(named, described);
  const confesses = clearVerbs.has(described.verb) && described.class !== "run";
  return confesses ? gravest(named, described) : named;
}
