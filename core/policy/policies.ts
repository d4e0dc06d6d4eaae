import type { PolicySource } from "#core/contract/link.ts";
import type { Credential } from "#crds/credential.ts";
import type { Mode } from "#crds/policy.ts";
import type { PolicyRef } from "#crds/request.ts";
import { credentialsOf } from "./credentials.ts";
import { activeOverrides, applyOverrides } from "./override.ts";
import { pool, type Ruleset } from "./ruleset.ts";

/** All that governs one pod at one moment. */
export interface Policies {
  /** The built-in rules with the `Enforce` policies. */
  ruleset: Ruleset;
  /** The same with the `Audit` policies too, if there are any. */
  shadow?: Ruleset;
  /** The `Audit` policies, as namespace/name. */
  audited: string[];
  /** False only when policies select the pod and none enforces. */
  enforcing: boolean;
  refs: PolicyRef[];
  /** What they were compiled from. */
  sources: PolicySource[];
  /** Where each credential may go. A sidecar goes by what the operator has issued instead. */
  credentials: Credential[];
  /** When an override ends, and these must be worked out again. */
  validUntil?: Date;
}

export const policyKey = ({ namespace, name }: PolicySource): string => `${namespace}/${name}`;

export const inMode = (policies: PolicySource[], mode: Mode): PolicySource[] =>
  policies.filter(({ spec }) => (spec.mode ?? "Enforce") === mode);

/** The policies among `sources`, as their overrides leave them at this moment. */
export function effectivePolicies(sources: PolicySource[], now: Date): PolicySource[] {
  return sources
    .filter(({ spec }) => spec.override === undefined)
    .map((policy) => {
      const overrides = activeOverrides(policy, sources, now).flatMap(({ spec }) => spec.override ?? []);
      return { ...policy, spec: applyOverrides(policy.spec, overrides) };
    });
}

/** Whose `passthrough` and `endpoints` count. Traffic is read in one way, so Audit has a say only where none enforces. */
export const trafficRules = ({ ruleset, shadow, enforcing }: Policies): Ruleset =>
  enforcing ? ruleset : (shadow ?? ruleset);

/** `sources` are the policies that select the pod, and their overrides. Throws `InvalidInput` on a bad rule. */
export function policiesAt(sources: PolicySource[], now: Date): Policies {
  const selecting = sources
    .filter(({ spec }) => spec.override === undefined)
    .map((policy) => ({ policy, overriding: activeOverrides(policy, sources, now) }));
  const effective = effectivePolicies(sources, now);
  const [enforced, audited] = [inMode(effective, "Enforce"), inMode(effective, "Audit")];

  const inForce = selecting.flatMap(({ policy, overriding }) => [policy, ...overriding]);
  const endings = inForce.flatMap(({ spec }) => (spec.override ? Date.parse(spec.override.expiresAt) : []));
  return {
    ruleset: pool(enforced),
    shadow: audited.length > 0 ? pool([...enforced, ...audited]) : undefined,
    audited: audited.map(policyKey),
    enforcing: effective.length === 0 || enforced.length > 0,
    refs: inForce.map(({ namespace, name, generation }) => ({ namespace, name, generation })),
    sources,
    credentials: credentialsOf(selecting.map(({ policy }) => policy)).map(({ entry }) => entry),
    validUntil: endings.length > 0 ? new Date(Math.min(...endings)) : undefined,
  };
}
