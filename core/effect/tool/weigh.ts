import type { Tool } from "#core/contract/proposal.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import { chanceOfReading, features, WEIGHTS } from "./evidence.ts";
import {
  ARTICLES,
  CONJUNCTIONS,
  firstSentence,
  ownName,
  type Verb,
  verbInDefinition,
  verbInDescription,
  verbInName,
} from "./find-verb.ts";
import { clearVerbs, singular, splitWords } from "./verbs.ts";

/** What a tool is taken to do, and why. With no verb, CB4A abstains. */
export interface Reading {
  verb?: Verb;
  decidedBy: string;
}

/** How likely a read must be, by what the verbs say. The server's hint is a second witness, and never the only one. */
const NEEDED = {
  clearRead: { alone: 0.02, hinted: 0 },
  likelyRead: { alone: 0.4, hinted: 0.2 },
  doubt: { alone: 0.85, hinted: 0.7 },
  likelyChange: { alone: 0.9, hinted: 0.8 },
};

type Stance = keyof typeof NEEDED;

export const byVerb = (verb?: Verb): Reading => ({
  verb,
  decidedBy: verb ? `the verb "${[verb.verb, verb.object].join(" ").trim()}"` : "no verb that CB4A knows",
});

/** The verbs propose, and the rest of the definition confirms a read or withholds it. A clear change always stands. */
export function weighDefinition(tool: Tool, weights = WEIGHTS): Reading {
  const verb = verbInDefinition(tool.name, tool.description);
  const stance = stanceOf(verb, tool);
  if (!stance) return byVerb(verb);
  const act = otherAct(tool, stance);
  if (act) return stance === "likelyChange" ? byVerb(verb) : { decidedBy: `"${act}", an act of no known class` };
  const chance = chanceOfReading(features(tool), weights);
  const hinted = tool.annotations?.readOnlyHint === true;
  const reads = chance >= NEEDED[stance][hinted ? "hinted" : "alone"];
  if (verb && reads === (verb.class === "read")) return byVerb(verb);
  const evidence = `the weighed evidence (${Math.round(chance * 100)}% for a read)`;
  if (!reads) return { decidedBy: `${evidence}, which is too weak` };
  return {
    verb: { class: "read", verb: "read", clear: false },
    decidedBy: hinted ? `${evidence} and the server's readOnlyHint` : evidence,
  };
}

function stanceOf(verb: Verb | undefined, { name, description = "" }: Tool): Stance | undefined {
  if (!verb) return "doubt";
  if (verb.class === "run") return undefined;
  if (verb.class !== "read") return !verb.clear || WORDS.mildChanges.has(verb.verb) ? "likelyChange" : undefined;
  const namesIt = verbInName(name)?.verb === verb.verb;
  if (WORDS.twoFacedVerbs.has(verb.verb) && !verb.object) return namesIt ? "doubt" : "likelyRead";
  if (verb.object || clearVerbs.get(verb.verb) === "read") return "clearRead";
  // A word before "the" is a verb, and one that is not known may do anything.
  const [first = "", second = ""] = firstSentence(description);
  const opensWithStranger = ARTICLES.has(second) && !WORDS.preamble.has(first) && !verbInDescription(description);
  return opensWithStranger ? "doubt" : "likelyRead";
}

/** `transition_issue_status` is no status report, and "Get a quote and swap the tokens" does more than get. */
function otherAct({ name, description = "" }: Tool, stance: Stance): string | undefined {
  const words = firstSentence(description);
  const joined = words.filter((_, at) => CONJUNCTIONS.has(words[at - 1] ?? "") && ARTICLES.has(words[at + 1] ?? ""));
  // A description that opens with a known verb says better what the name's first words are.
  const isExplained = stance === "clearRead" || verbInDescription(description);
  const leading = isExplained ? [] : [...words.slice(0, 1).map(singular), ...splitWords(ownName(name)).slice(0, 2)];
  return [...leading, ...joined.map(singular)].find((word) => WORDS.otherActs.has(word));
}
