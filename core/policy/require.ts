import type { PolicySource } from "#core/contract/link.ts";
import type { Quorum } from "#crds/policy.ts";
import { compileCondition } from "./condition.ts";
import type { Facts } from "./facts.ts";

/** One entry of `approval.require`. */
export interface Requirement {
  quorum: Quorum;
  cluster: boolean;
  /** Also true where the condition fails to evaluate. */
  applies(facts: () => Facts): boolean;
}

export function compileRequirements(sources: PolicySource[]): Requirement[] {
  return sources.flatMap(({ cluster, spec }) =>
    (spec.approval?.require ?? []).map(({ when, ...quorum }): Requirement => {
      const condition = when === undefined ? undefined : compileCondition(when);
      return { quorum, cluster, applies: (facts) => condition?.(facts()) !== false };
    }),
  );
}
