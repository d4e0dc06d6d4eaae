import { count } from "#core/contract/text.ts";
import type { Cb4aFreeze } from "#crds/freeze.ts";
import { type Fact, fact } from "./describe.ts";

const listed = (names: string[], total: number): string[] =>
  total > names.length ? [...names, `and ${total - names.length} more`] : names;

/** How far a freeze has got, for the terminal and the Inspector. */
export function reachFacts({ status }: Cb4aFreeze): Fact[] {
  if (!status) return fact("Pods", ["None is reached: no operator has answered. It takes hold as soon as one runs."]);
  const { pods, confirmed, confirmedPods, unreachedPods, outdatedPods } = status;
  if (pods === 0) {
    return fact("Pods", ["It matches none now, and holds for those that start. Name the pods' top-level owner."]);
  }
  const outdated = outdatedPods.map((pod) => `${pod} refuses new calls, but cannot cut open ones: delete the pod`);
  return [
    ...fact("Pods", [`${confirmed} of ${count(pods, "pod")} confirmed`]),
    ...fact("Confirmed", listed(confirmedPods, confirmed)),
    ...fact("Unreached", listed(unreachedPods, pods - confirmed)),
    ...fact("Outdated", outdated),
  ];
}
