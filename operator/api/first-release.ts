import type { GatedCall, PolicySource } from "#core/contract/link.ts";
import { MAX_CONDITION_LENGTH, MAX_RULES, type PolicySpec } from "#crds/policy.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { HttpError } from "./http.ts";

const KNOWN_FIELDS = new Set<string>([
  ...(["podSelector", "namespaceSelector", "mode", "defaultTier", "rules", "deny", "clear", "disable"] as const),
  ...(["passthrough", "trustedServers", "tools", "personalData", "role", "semantic", "results"] as const),
  ...(["approval", "override"] as const),
] satisfies (keyof PolicySpec)[]);

/**
 * A sidecar of the first release rejects a whole snapshot for one policy field that it does not know. It would then
 * keep a stale policy, and hear of no denial.
 */
export function forFirstRelease(source: PolicySource): PolicySource {
  const known = Object.entries(withLimitsDenied(source.spec)).filter(([field]) => KNOWN_FIELDS.has(field));
  return { ...source, spec: withoutRequire(Object.fromEntries(known)) };
}

const TOO_OLD = "its sidecar is too old for the policy's approval.require, until the pod is restarted";

/** These run at once unless a rule raises them, so `approval.require` seldom speaks of them. */
const MILD_CLASSES: EffectClass[] = ["read", "write"];
const IS_MILD = `effect.class in ${JSON.stringify(MILD_CLASSES)}`;

/** It cannot count approvers, so it refuses what would need them. `assertCanCount` sees to the mild classes. */
function withoutRequire(spec: PolicySpec): PolicySpec {
  const { require, ...approval } = spec.approval ?? {};
  if (!require) return spec;
  const refusals = require.map(({ when }, index) => ({
    name: `cb4a.require-${index + 1}`,
    // It would reject the snapshot for `effect.credentials`.
    when: both(`!(${IS_MILD})`, when?.includes("credentials") ? undefined : when),
    reason: TOO_OLD,
  }));
  const deny = [...refusals, ...(spec.deny ?? [])];
  return {
    ...spec,
    approval,
    deny: deny.length <= MAX_RULES ? deny : [{ name: "cb4a.require", when: "true", reason: TOO_OLD }],
  };
}

/** The line break ends a comment. A condition that would be too long is left out, which only refuses more. */
function both(first: string, second = "true"): string {
  const joined = `${first} && (${second}\n)`;
  return joined.length <= MAX_CONDITION_LENGTH ? joined : first;
}

/** Throws `HttpError` where a first-release sidecar brings a call that may need more people than it knows. */
export function assertCanCount({ require, effects, cut }: GatedCall, hasRequirements: () => boolean): void {
  if (require) return;
  const isUnchecked = cut.includes("effects") || effects.some((one) => one.gated && MILD_CLASSES.includes(one.class));
  if (isUnchecked && hasRequirements()) throw new HttpError(409, "sidecar-too-old", TOO_OLD);
}

/** It cannot count, and a rule that only gates could be cleared or granted. The name stays, for overrides. */
function withLimitsDenied(spec: PolicySpec): PolicySpec {
  if (!spec.limits) return spec;
  const reason = "a limit applies to it, and this pod's sidecar is too old to count: restart the pod";
  const limits = spec.limits.map(({ name, when = "true" }) => ({
    name,
    when: when.includes("credentials") ? "true" : when,
    reason,
  }));
  const deny = [...(spec.deny ?? []), ...limits];
  return { ...spec, deny: deny.length <= MAX_RULES ? deny : [{ name: "cb4a.limit", when: "true", reason }] };
}
