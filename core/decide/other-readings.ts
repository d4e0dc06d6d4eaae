import { isGated, type JudgedEffect } from "#core/contract/decision.ts";
import type { Proposal } from "#core/contract/proposal.ts";

/** Every single call that the same bytes may also be, with batches taken apart. */
export function otherReadings({ otherReadings: others = [], parts = [] }: Proposal): Proposal[] {
  return [
    ...others.flatMap((other) => [...(other.parts ?? [other]), ...otherReadings(other)]),
    ...parts.flatMap(otherReadings),
  ];
}

/** Of another reading's effects, those that tell an approver something that the known ones do not. */
export function newEffects(added: JudgedEffect[], known: JudgedEffect[], { housekeeping }: Proposal): JudgedEffect[] {
  return added.filter((effect) => {
    const alike = housekeeping
      ? known
      : known.filter((one) => one.target === effect.target && one.class === effect.class);
    return !alike.some((one) => saysAsMuch(one, effect));
  });
}

function saysAsMuch(known: JudgedEffect, added: JudgedEffect): boolean {
  return (
    known.tier >= added.tier &&
    (isGated(known) || !isGated(added)) &&
    added.dataClasses.every((kind) => known.dataClasses.includes(kind)) &&
    added.findings.every(({ rule, policy }) => known.findings.some((one) => one.rule === rule && one.policy === policy))
  );
}
