import { unique } from "#core/contract/group.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { visible } from "#core/contract/text.ts";
import { describeSurprise, distinctSurprises, surprisesIn } from "#core/policy/surprises.ts";

/** Files do not say which labels a namespace has, so each cluster policy counts for every namespace. */
export function warnOfSurprises(given: PolicySource[]): void {
  const sources = given.map((source) => ({ ...source, spec: { ...source.spec, namespaceSelector: undefined } }));
  const surprises = unique(sources.map(({ namespace }) => namespace)).flatMap((namespace) =>
    surprisesIn(sources, { namespace }, { now: new Date() }),
  );
  for (const surprise of distinctSurprises(surprises))
    console.error(visible(`warning: ${surprise.policy}: ${describeSurprise(surprise)}`));
}
