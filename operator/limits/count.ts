import type { CountAnswer, CountRequest } from "#core/contract/limit.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { limitTerms } from "#core/policy/limit.ts";
import type { Limit } from "#crds/policy.ts";
import type { Origin } from "#crds/scalars.ts";
import { HttpError } from "../api/http.ts";
import type { LimitCounts } from "../store/limit-counts.ts";

export function findLimit(policies: PolicySource[], sought: { policy: string; name: string }): Limit | undefined {
  const source = policies.find(({ namespace, name }) => `${namespace}/${name}` === sought.policy);
  return source?.spec.limits?.find(({ name }) => name === sought.name);
}

/** Whose count it is comes from the sidecar's token, and its terms from the `policies` that select that pod. */
export async function countCall(
  counts: Pick<LimitCounts, "count">,
  { namespace, workload }: Origin,
  policies: PolicySource[],
  { id, dryRun, charges }: CountRequest,
): Promise<CountAnswer> {
  const resolved = charges.map(({ policy, name, ...charge }) => {
    const limit = findLimit(policies, { policy, name });
    if (!limit) throw new HttpError(409, "unknown-limit", `no policy of this pod has the limit ${policy}/${name}`);
    const { shared, ...terms } = limitTerms(limit);
    return { ...charge, ...terms, counter: { namespace, policy, name, workload: shared ? undefined : workload } };
  });
  return counts.count(namespace, id, dryRun, resolved);
}
