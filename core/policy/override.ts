import type { PolicySource } from "#core/contract/link.ts";
import { BUILT_IN_PREFIX } from "#crds/names.ts";
import { Mode, type Override, type PolicySpec } from "#crds/policy.ts";

/** The overrides among `sources` that change `policy` at this moment. */
export function activeOverrides(policy: PolicySource, sources: PolicySource[], now: Date): PolicySource[] {
  return sources.filter(
    ({ namespace, spec: { override } }) =>
      namespace === policy.namespace && override?.policyName === policy.name && new Date(override.expiresAt) > now,
  );
}

export function applyOverrides(spec: PolicySpec, overrides: Override[]): PolicySpec {
  if (overrides.length === 0) return spec;
  const suspended = overrides.flatMap((override) => override.suspendRules ?? []);
  const active = <Entry extends { name: string }>(rules?: Entry[]) =>
    rules?.filter(({ name }) => !suspended.includes(name));
  // The modes are listed from the strictest down.
  const mode = Mode.options.find((candidate) => overrides.some((override) => override.mode === candidate));
  return {
    ...spec,
    mode: mode ?? spec.mode,
    rules: active(spec.rules),
    deny: active(spec.deny),
    clear: active(spec.clear),
    limits: active(spec.limits),
    disable: [...(spec.disable ?? []), ...suspended.filter((name) => name.startsWith(BUILT_IN_PREFIX))],
  };
}
