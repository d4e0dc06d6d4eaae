import type { FreezeOrder, PolicySource } from "#core/contract/link.ts";
import { freezeRef } from "#core/policy/freeze.ts";
import { MAX_RULES, type PolicySpec } from "#crds/policy.ts";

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
  return { ...source, spec: Object.fromEntries(known) };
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

/** It knows no freeze, so each becomes a cluster policy that enforces and denies, and nothing is passed through. */
export function frozenForFirstRelease(sources: PolicySource[], freezes: FreezeOrder[]): PolicySource[] {
  if (freezes.length === 0) return sources;
  const denials = freezes.map((freeze): PolicySource => {
    const when = freeze.allowReads ? 'effect.class != "read"' : "true";
    const deny = [{ name: "frozen", when, reason: "a person has frozen this workload" }];
    return { ...freezeRef(freeze, { cuts: false }), cluster: true, spec: { mode: "Enforce", deny } };
  });
  return [...sources.map((source) => ({ ...source, spec: { ...source.spec, passthrough: undefined } })), ...denials];
}
