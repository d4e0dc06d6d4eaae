import { isJsonObject } from "#core/contract/json.ts";
import type { Tool } from "#core/contract/proposal.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import trained from "#core/knowledge/tool-weights.json" with { type: "json" };
import { firstSentence, ownName, type Verb, verbInDescription, verbInName } from "./find-verb.ts";
import { singular, splitWords } from "./verbs.ts";

/** For each feature of a definition, the log odds that it adds to "this tool only reads". */
export type Weights = ReadonlyMap<string, number>;

/** A logistic regression, written by scripts/train-tools.ts. It has no intercept, so no evidence gives even odds. */
export const WEIGHTS: Weights = new Map(Object.entries(trained.weights));

const MAX_PARAMETERS = 6;

function verbFeature(place: string, verb?: Verb): string[] {
  if (!verb || WORDS.twoFacedVerbs.has(verb.verb)) return [];
  return [`${place}:${verb.clear ? "clear" : "nounlike"}-${verb.class === "read" ? "read" : "change"}`];
}

/** Only the definition counts. The arguments are the agent's, which could add names to sway the result. */
export function features({ name, description = "", inputSchema }: Tool): string[] {
  const named = splitWords(ownName(name));
  const described = firstSentence(description).map(singular);
  const last = named.at(-1) ?? "";
  const parameters = isJsonObject(inputSchema?.properties) ? Object.keys(inputSchema.properties) : [];
  const all = [
    ...verbFeature("name", verbInName(name)),
    ...verbFeature("opening", verbInDescription(description)),
    ...(singular(last) === last ? [] : ["name:plural-ending"]),
    ...named.map((word) => `name:${word}`),
    ...described.slice(0, 1).map((word) => `opening:${word}`),
    ...described.map((word) => `description:${word}`),
    ...parameters.slice(0, MAX_PARAMETERS).flatMap((one) => `parameter:${splitWords(ownName(one)).at(-1)}`),
  ];
  return [...new Set(all)];
}

export function chanceOfReading(evidence: string[], weights: Weights): number {
  const logOdds = evidence.reduce((sum, feature) => sum + (weights.get(feature) ?? 0), 0);
  return 1 / (1 + Math.exp(-logOdds));
}
