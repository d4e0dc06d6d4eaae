import type { PolicySource } from "#core/contract/link.ts";
import { count } from "#core/contract/text.ts";
import type { PolicyInForce } from "#core/policy/in-force.ts";
import { activeOverrides, applyOverrides } from "#core/policy/override.ts";
import { describeSurprise, type Surprise } from "#core/policy/surprises.ts";
import { overrideMismatch } from "#core/policy/validate.ts";
import { type ConditionState, updateConditions } from "#crds/conditions.ts";
import { AS_WRITTEN, AUTHOR_ANNOTATION } from "#crds/names.ts";
import type { Cb4aPolicy, Override, PolicyStatus } from "#crds/policy.ts";
import type { Credentials } from "../credentials/credentials.ts";
import { credentialsReady } from "../credentials/status.ts";
import { type DriftState, describeDrift } from "./drift.ts";
import type { PodCount } from "./policy-coverage.ts";

const MAX_WARNING_MS = 300_000;
const MAX_SURPRISES = 10;

export interface PolicyFacts {
  inForce: PolicyInForce;
  /** The valid policies and overrides of its namespace. */
  neighbours: PolicySource[];
  podCount: PodCount;
  credentials: Pick<Credentials, "valueFor">;
  drift: DriftState;
  /** The names of the operator's receivers. */
  receivers: string[];
  surprises: Surprise[];
}

export function policyStatus(policy: Cb4aPolicy, facts: PolicyFacts, now: Date): PolicyStatus {
  const {
    metadata: { generation },
    status,
  } = policy;
  const { source } = facts.inForce;
  const { owner, drift, syncedAt } = facts.drift;
  const { pods, sidecars, proxied } = facts.podCount;
  const override = source?.spec.override;
  const overrides = source && !override ? activeOverrides(source, facts.neighbours, now) : [];
  const conditions = {
    Ready: ready(facts),
    [AS_WRITTEN]: source && asWritten(facts.surprises),
    CredentialsReady: source && credentialsReady(source, facts.credentials, facts.podCount.shadowed),
    Active: override && active(policy, override, now),
    Overridden: override ? undefined : overridden(overrides),
    Drifted: owner ? drifted(facts.drift) : undefined,
    Bypassable:
      proxied > 0
        ? ([
            "True",
            "ProxyCapture",
            `${count(proxied, "pod")} with Proxy capture, which an agent can go around.`,
          ] as ConditionState)
        : undefined,
  };
  const effective =
    source &&
    applyOverrides(
      source.spec,
      overrides.flatMap(({ spec }) => spec.override ?? []),
    );
  const whole: PolicyStatus = {
    observedGeneration: generation,
    conditions: updateConditions(conditions, status?.conditions, now, generation),
    mode: override ? override.mode : effective && (effective.mode ?? "Enforce"),
    ...{ owner, pods, sidecars, drift, syncedAt },
    inForce: source && { generation: source.generation, spec: JSON.stringify(source.spec) },
  };
  return JSON.parse(JSON.stringify(whole));
}

function ready({ inForce: { source, error }, neighbours, receivers }: PolicyFacts): ConditionState {
  if (error || !source)
    return [
      "False",
      "Invalid",
      `${error}. ${source ? `Generation ${source.generation} stays in force.` : "It is not in force."}`,
    ];
  const mismatch = source.spec.override && overrideMismatch(source.spec.override, neighbours);
  if (mismatch) return ["False", "NoEffect", `${mismatch}.`];
  const unknown = source.spec.approval?.notify?.find(({ receiver }) => !receivers.includes(receiver));
  if (unknown)
    return [
      "False",
      "UnknownReceiver",
      `spec.approval.notify: the operator has no receiver named ${unknown.receiver}. The rest is in force.`,
    ];
  return ["True", "InForce", `Generation ${source.generation} is in force.`];
}

/** It is apart from `Ready`, so that a GitOps controller does not call a working policy degraded. */
export function asWritten(surprises: Surprise[]): ConditionState {
  if (surprises.length === 0) return ["True", "NoSurprises", "No setting is known to be ignored or overruled."];
  const sentences = surprises.slice(0, MAX_SURPRISES).map((surprise) => `${describeSurprise(surprise)}.`);
  if (surprises.length > MAX_SURPRISES) sentences.push(`There are ${surprises.length - MAX_SURPRISES} more.`);
  const reason = surprises.some(({ field }) => field === "spec.mode") ? "EnforcedByDefault" : "SettingIgnored";
  return ["False", reason, sentences.join(" ")];
}

/** When the end of an override is announced: in its last fifth, and at most five minutes ahead. */
export function warningTime({ metadata }: Cb4aPolicy, { expiresAt }: Override): number {
  const end = Date.parse(expiresAt);
  return end - Math.min(MAX_WARNING_MS, (end - Date.parse(metadata.creationTimestamp ?? "")) / 5);
}

export function describeOverride(
  { metadata }: Cb4aPolicy,
  { policyName, mode, suspendRules, reason }: Override,
): string {
  const changes = [mode && `mode ${mode}`, suspendRules?.length && `${suspendRules.join(", ")} suspended`].filter(
    Boolean,
  );
  return `The override of ${policyName} by ${metadata.annotations?.[AUTHOR_ANNOTATION]} (${changes.join(", ")}: ${reason})`;
}

function active(policy: Cb4aPolicy, override: Override, now: Date): ConditionState {
  const subject = describeOverride(policy, override);
  if (new Date(override.expiresAt) <= now)
    return ["False", "OverrideEnded", `${subject} ended at ${override.expiresAt}.`];
  if (now.getTime() >= warningTime(policy, override))
    return ["True", "OverrideEnding", `${subject} ends at ${override.expiresAt}. Commit the change if it must last.`];
  return ["True", "OverrideStarted", `${subject} holds until ${override.expiresAt}.`];
}

function overridden(overrides: PolicySource[]): ConditionState {
  const described = overrides.map(({ name, spec }) => `${name} until ${spec.override?.expiresAt}`);
  return described.length > 0
    ? ["True", "Overridden", `Overridden by ${described.join(", ")}.`]
    : ["False", "NoOverride", "No override is active."];
}

export function drifted({ owner, drift }: DriftState): ConditionState {
  if (!drift) return ["False", "InSync", "No manual change is known."];
  if (drift.revertedAt)
    return [
      "False",
      "DriftReverted",
      `${describeDrift(drift)} (noticed at ${drift.since}), and ${owner} undid that at ${drift.revertedAt}.`,
    ];
  return [
    "True",
    "DriftDetected",
    `${describeDrift(drift)} at ${drift.since}. ${owner} may revert that: commit it, or use kubectl cb4a override.`,
  ];
}
