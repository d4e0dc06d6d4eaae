import type { GatedCall, PolicySource } from "#core/contract/link.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { MAX_CONDITION_LENGTH, MAX_RULES, type Matcher, type PolicySpec } from "#crds/policy.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { HttpError } from "./http.ts";

/**
 * A sidecar of the first release cannot count approvers, so what would need them is refused. Its `deny` rules do that
 * for the classes that are gated as a rule. They cannot see a tier, so a gated read or write is refused here instead.
 */

const TOO_OLD = "its sidecar is too old for the policy's approval.require, until the pod is restarted";

const MILD_CLASSES: EffectClass[] = ["read", "write"];
const IS_GRAVE = `!(effect.class in ${JSON.stringify(MILD_CLASSES)})`;

export function withoutRequire(sources: PolicySource[], now: Date): PolicySource[] {
  if (!sources.some(({ spec }) => spec.approval?.require)) return sources;
  const enforced = policiesAt(sources, now).ruleset.require;
  return sources.map((source) => {
    const spec = asRefusals(source.spec);
    if (enforced.length > 0) spec.clear = spec.clear?.flatMap(onlyIfGrave);
    if (!source.cluster && enforced.some(({ cluster }) => cluster))
      spec.rules = spec.rules?.flatMap((rule) => (rule.type === "HARD" && rule.tier < 3 ? onlyIfGrave(rule) : rule));
    return { ...source, spec };
  });
}

function asRefusals(spec: PolicySpec): PolicySpec {
  const { require, ...approval } = spec.approval ?? {};
  if (!require) return { ...spec };
  const refusals = require.map(({ when }, index) => {
    const wholly = { name: `cb4a.require-${index + 1}`, when: IS_GRAVE, reason: TOO_OLD };
    // It would reject the snapshot for `effect.credentials`.
    return (when?.includes("credentials") ? undefined : onlyIfGrave({ ...wholly, when })[0]) ?? wholly;
  });
  const deny = [...refusals, ...(spec.deny ?? [])];
  const everything = { name: "cb4a.require", when: "true", reason: TOO_OLD };
  return { ...spec, approval, deny: deny.length <= MAX_RULES ? deny : [everything] };
}

/** The rule, kept away from reads and writes. Empty if that would make it too long. */
function onlyIfGrave<Rule extends Matcher>(rule: Rule): Rule[] {
  // The line break ends a comment.
  const when = `${IS_GRAVE} && (${rule.when ?? "true"}\n)`;
  return when.length <= MAX_CONDITION_LENGTH ? [{ ...rule, when }] : [];
}

/** Throws `HttpError` where such a sidecar brings a call that may need more people than it knows. */
export function assertCanCount({ require, effects, cut }: GatedCall, hasRequirements: () => boolean): void {
  if (require) return;
  const isUnchecked = cut.includes("effects") || effects.some((one) => one.gated && MILD_CLASSES.includes(one.class));
  if (isUnchecked && hasRequirements()) throw new HttpError(409, "sidecar-too-old", TOO_OLD);
}
