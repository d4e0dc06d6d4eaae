import { describeProblem } from "#core/contract/errors.ts";
import type { PolicySource } from "#core/contract/link.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import { policyProblems } from "./validate.ts";

export interface PolicyInForce {
  /** Why the newest generation is not in force. */
  error?: string;
  /** The newest valid generation. Absent for a policy that never had one. */
  source?: PolicySource;
}

/** What is in force of a stored policy. `known` is for a valid generation that its status does not show yet. */
export function inForce(
  { metadata, spec, status }: Cb4aPolicy,
  operatorNamespace: string,
  known?: PolicySource,
): PolicyInForce {
  const { namespace = "", name, generation = 0 } = metadata;
  const identity = { namespace, name, cluster: namespace === operatorNamespace };
  const problems = policyProblems(spec, identity);
  if (problems.length === 0) return { source: { ...identity, generation, spec } };
  const stored = status?.inForce && { ...identity, ...status.inForce, spec: JSON.parse(status.inForce.spec) };
  const source = known && known.generation >= (stored?.generation ?? 0) ? known : stored;
  return { error: problems.map(describeProblem).join("; "), source };
}
