import type { PolicySource } from "#core/contract/link.ts";
import type { LabelSelector, Labels } from "#crds/meta.ts";
import { BUILT_IN_PREFIX } from "#crds/names.ts";
import { credentialsOf, declaredBy } from "./credentials.ts";
import {
  address,
  type Ignored,
  ignoredSettings,
  missingFrom,
  type Pooled,
  policyNames,
  pooled,
  some,
  underCluster,
} from "./ignored.ts";
import { activeOverrides } from "./override.ts";
import { effectivePolicies, inMode, policyKey } from "./policies.ts";
import { policiesFor } from "./selector.ts";

/** Something that a valid policy does, or fails to do, and that its author would not expect. */
export interface Surprise {
  /** As namespace/name. */
  policy: string;
  /** Such as `spec.passthrough`. */
  field: string;
  message: string;
}

export interface Circumstances {
  now: Date;
  /** Whether the operator has a semantic model. Absent where that is not known. */
  hasModel?: boolean;
}

export interface Neighbourhood {
  namespace: string;
  namespaceLabels?: Labels;
  /** The labels of its guarded pods. */
  pods?: (Labels | undefined)[];
}

export const describeSurprise = ({ field, message }: Surprise): string => `${field}: ${message}`;

export const distinctSurprises = (surprises: Surprise[]): Surprise[] => [
  ...new Map(surprises.map((one) => [`${one.policy} ${describeSurprise(one)}`, one])).values(),
];

/** The surprises on one pod. `sources` are the policies that select it, and their overrides. */
export function surprisesOn(sources: PolicySource[], { now, hasModel }: Circumstances): Surprise[] {
  const effective = effectivePolicies(sources, now);
  const [enforced, audited] = [inMode(effective, "Enforce"), inMode(effective, "Audit")];
  const today = pooled(enforced, hasModel);
  const afterAudit = audited.length > 0 ? pooled([...enforced, ...audited], hasModel) : today;

  return [...enforced, ...audited].flatMap((policy) => {
    const overrides = activeOverrides(policy, sources, now);
    const isEnforced = enforced.includes(policy);
    // What an override suspends has joined its policy's `disable`, and is reported on the override instead.
    const own = { ...policy, spec: { ...policy.spec, disable: writtenIn(sources, policy)?.disable } };
    const ignored = isEnforced
      ? [...enforcedByDefault(own, audited), ...ignoredNowOrLater(own, today, afterAudit)]
      : [...auditBesideEnforcement(own, today), ...ignoredSettings(own, afterAudit)];
    return [
      ...[...ignored, ...shadowedCredentials(policy, sources)].map((one) => toSurprise(policy, one)),
      ...overrides.flatMap((override) => unsuspended(override, isEnforced ? today : afterAudit)),
    ];
  });
}

/**
 * The surprises among the policies of one namespace and those of the cluster. A policy is often written before its
 * pods exist, so each one also counts a pod with just the labels that it asks for.
 */
export function surprisesIn(sources: PolicySource[], place: Neighbourhood, circumstances: Circumstances): Surprise[] {
  const pods = [...(place.pods ?? []), ...sources.map(({ spec }) => leastLabels(spec.podSelector))];
  const different = new Map(pods.map((labels) => [JSON.stringify(labels), labels]));
  const selections = [...different.values()].map((labels) => policiesFor(sources, { ...place, labels }));
  const sets = new Map(selections.map((set) => [policyNames(set), set]));
  return distinctSurprises([...sets.values()].flatMap((set) => surprisesOn(set, circumstances)));
}

function leastLabels({ matchLabels, matchExpressions = [] }: LabelSelector = {}): Labels {
  const required = matchExpressions.filter(({ operator }) => operator === "In" || operator === "Exists");
  return { ...Object.fromEntries(required.map(({ key, values }) => [key, values?.[0] ?? ""])), ...matchLabels };
}

function toSurprise(source: PolicySource, [field, message]: Ignored): Surprise {
  return { policy: policyKey(source), field: `spec.${field}`, message };
}

const writtenIn = (sources: PolicySource[], policy: PolicySource) =>
  sources.find((source) => policyKey(source) === policyKey(policy))?.spec;

function* enforcedByDefault({ spec }: PolicySource, audited: PolicySource[]): Generator<Ignored> {
  if (spec.mode !== undefined || audited.length === 0) return;
  yield [
    "mode",
    `absent, which means Enforce, so calls are stopped on pods that are under Audit by ${policyNames(audited)}. Write mode: Audit, or mode: Enforce if that is meant`,
  ];
}

/** An Audit policy overrules nothing yet. Its first day of enforcement is a bad time to learn what it will. */
function* ignoredNowOrLater(policy: PolicySource, today: Pooled, afterAudit: Pooled): Generator<Ignored> {
  const already = [...ignoredSettings(policy, today)];
  yield* already;
  const audited = policyNames(inMode(afterAudit.sources, "Audit"));
  for (const [field, why] of audited ? ignoredSettings(policy, afterAudit) : []) {
    if (!already.some(([known]) => known === field)) yield [field, `once ${audited} enforces: ${why}`];
  }
}

/** A connection is read in one way only, so where anything enforces, an Audit policy has no say in which. */
function* auditBesideEnforcement({ spec }: PolicySource, { sources, ruleset }: Pooled): Generator<Ignored> {
  if (sources.length === 0) return;
  const byDefault = sources.filter((source) => source.spec.mode === undefined);
  if (byDefault.length > 0)
    yield [
      "mode",
      `Audit, yet calls are stopped on the pods of ${policyNames(byDefault)}, where no mode means Enforce`,
    ];
  for (const field of ["passthrough", "endpoints"] as const) {
    const unused = some(missingFrom(ruleset[field], spec[field]).map(address));
    if (unused) yield [field, `not used for ${unused} under Audit, on pods that ${policyNames(sources)} enforces`];
  }
}

function* shadowedCredentials(policy: PolicySource, sources: PolicySource[]): Generator<Ignored> {
  const own = new Set(declaredBy(policy).map(({ entry }) => entry.name));
  for (const { entry, policy: winner } of own.size > 0 ? credentialsOf(sources) : []) {
    if (own.has(entry.name) && policyKey(winner) !== policyKey(policy))
      yield ["credentials", `${entry.name} is overruled by the credential of that name in ${policyKey(winner)}`];
  }
}

function unsuspended(override: PolicySource, within: Pooled): Surprise[] {
  const builtIn = override.spec.override?.suspendRules?.filter((name) => name.startsWith(BUILT_IN_PREFIX));
  const names = some(missingFrom(within.ruleset.disabled, builtIn));
  const why = `ignored for ${names}, since ${underCluster(within)}`;
  return names ? [toSurprise(override, ["override.suspendRules", why])] : [];
}
