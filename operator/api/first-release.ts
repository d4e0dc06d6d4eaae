import type { PolicySource } from "#core/contract/link.ts";
import type { PolicySpec } from "#crds/policy.ts";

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
  const known = Object.entries(source.spec).filter(([field]) => KNOWN_FIELDS.has(field));
  return { ...source, spec: Object.fromEntries(known) };
}
