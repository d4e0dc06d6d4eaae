import type { Quorum } from "#crds/policy.ts";
import { unique } from "./group.ts";

const ANYONE: Quorum = { approvers: 1 };

/** The same demands in one order, without those that another implies. Empty where any one person will do. */
export function strictest(quorums: Quorum[]): Quorum[] {
  const spelled = quorums.map(({ approvers, groups }) =>
    JSON.stringify({ approvers, groups: groups && unique(groups).sort() }),
  );
  const distinct = unique(spelled)
    .sort()
    .map((text): Quorum => JSON.parse(text));
  return distinct.filter(
    (quorum) => !implies(ANYONE, quorum) && !distinct.some((other) => other !== quorum && implies(other, quorum)),
  );
}

function implies(one: Quorum, { approvers, groups }: Quorum): boolean {
  const isWithinGroups = !groups || (one.groups?.every((group) => groups.includes(group)) ?? false);
  return one.approvers >= approvers && isWithinGroups;
}
