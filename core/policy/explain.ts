import type { PolicySource } from "#core/contract/link.ts";
import type { Mode, Override, PolicySpec } from "#crds/policy.ts";
import { durationMs, formatDuration } from "#crds/scalars.ts";
import { credentialsOf } from "./credentials.ts";
import { activeOverrides } from "./override.ts";
import { effectivePolicies, inMode, policiesAt, policyKey, trafficRules } from "./policies.ts";
import { APPROVAL_TIMES, leadingPolicies, type Ruleset } from "./ruleset.ts";
import { type Circumstances, type Surprise, surprisesOn } from "./surprises.ts";

/** One value of one field, or one entry of a list. */
export interface Setting {
  field: string;
  value: unknown;
  /** The policies that set it, as namespace/name. Empty for a default. */
  from: string[];
}

export interface PolicySummary {
  /** As namespace/name. */
  policy: string;
  generation: number;
  cluster: boolean;
  /** After overrides. */
  mode: Mode;
  /** As the policy has it. */
  writtenMode?: Mode;
  overrides: (Override & { name: string })[];
}

/** What governs one pod, and where each part comes from. */
export interface Explanation {
  mode: Mode;
  /** The policies that have this mode. Empty where none selects the pod, and the built-in rules enforce. */
  modeFrom: string[];
  policies: PolicySummary[];
  inForce: Setting[];
  /** What the `Audit` policies would add or change if they enforced. */
  audited: Setting[];
  surprises: Surprise[];
}

/** These say how traffic is read, which they do under Audit too. */
const TRAFFIC_FIELDS = ["passthrough", "endpoints"];

/** `sources` are the policies that select the pod, and their overrides. Values are read from the sidecar's own pool. */
export function explain(sources: PolicySource[], circumstances: Circumstances): Explanation {
  const { now } = circumstances;
  const policies = policiesAt(sources, now);
  const effective = effectivePolicies(sources, now);
  const [enforced, audited] = [inMode(effective, "Enforce"), inMode(effective, "Audit")];
  const mode = policies.enforcing ? "Enforce" : audited.length > 0 ? "Audit" : "Off";

  const governing = settingsOf(trafficRules(policies), policies.enforcing ? enforced : audited);
  const inForce = [
    ...governing.filter(({ field }) => policies.enforcing || TRAFFIC_FIELDS.includes(field)),
    ...credentialSettings(sources),
  ];
  const identity = ({ field, value }: Setting) => JSON.stringify([field, value]);
  const known = new Set(inForce.map(identity));
  const shadow = policies.shadow ? settingsOf(policies.shadow, [...enforced, ...audited]) : [];
  return {
    mode,
    modeFrom: inMode(effective, mode).map(policyKey),
    policies: effective.map((policy) => summarize(policy, sources, now)),
    inForce,
    audited: shadow.filter((setting) => !known.has(identity(setting))),
    surprises: surprisesOn(sources, circumstances),
  };
}

function summarize(effective: PolicySource, sources: PolicySource[], now: Date): PolicySummary {
  const { generation, cluster, spec } = effective;
  const policy = policyKey(effective);
  return {
    policy,
    generation,
    cluster,
    mode: spec.mode ?? "Enforce",
    writtenMode: sources.find((source) => policyKey(source) === policy)?.spec.mode,
    overrides: activeOverrides(effective, sources, now).flatMap(({ name, spec: { override } }) =>
      override ? { name, ...override } : [],
    ),
  };
}

const settingsOf = (ruleset: Ruleset, sources: PolicySource[]): Setting[] => [
  ...listSettings(ruleset, sources),
  ...knowledgeSettings(sources),
  ...singleSettings(ruleset, sources),
];

function listSettings(ruleset: Ruleset, sources: PolicySource[]): Setting[] {
  const leaders = leadingPolicies(sources);
  const entries = <Entry>(field: string, of: (spec: PolicySpec) => Entry[] | undefined, among = sources) =>
    among.flatMap((source) => (of(source.spec) ?? []).map((value) => ({ field, value, from: [policyKey(source)] })));
  const keptIn = <Entry>(pooled: Iterable<Entry>, asked: { field: string; value: Entry; from: string[] }[]) => {
    const kept = new Set(pooled);
    return asked.filter(({ value }) => kept.has(value));
  };
  const rules = (field: "rules" | "deny" | "clear") => {
    const kept = new Set(ruleset[field].map(({ policy, name }) => `${policy} ${name}`));
    return entries(field, (spec) => spec[field]).filter(({ value, from }) => kept.has(`${from[0]} ${value.name}`));
  };
  const asked = {
    disable: entries("disable", (spec) => spec.disable, leaders),
    passthrough: entries("passthrough", (spec) => spec.passthrough),
    endpoints: entries("endpoints", (spec) => spec.endpoints),
    trustedServers: entries("trustedServers", (spec) => spec.trustedServers, leaders),
    role: entries("role", ({ role }) => role && [role]),
    personalData: entries("personalData", ({ personalData }) => personalData && [personalData]),
    notify: entries("approval.notify", (spec) => spec.approval?.notify),
  };
  return [
    ...rules("rules"),
    ...rules("deny"),
    ...rules("clear"),
    ...ruleset.limits.map(({ entry, policy }) => ({ field: "limits", value: entry, from: [policy] })),
    ...keptIn(ruleset.disabled, asked.disable),
    ...keptIn(ruleset.passthrough, asked.passthrough),
    ...keptIn(ruleset.endpoints, asked.endpoints),
    ...keptIn(ruleset.trustedServers, asked.trustedServers),
    ...keptIn(ruleset.roles, asked.role),
    ...keptIn(ruleset.personalData, asked.personalData),
    ...keptIn(ruleset.approval.notify, asked.notify),
    ...entries("approval.require", (spec) => spec.approval?.require),
  ];
}

/** A pack can be long, so it goes by its name. */
function knowledgeSettings(sources: PolicySource[]): Setting[] {
  const leaders = leadingPolicies(sources);
  return sources.flatMap((source) => {
    const { tools = [], packs = [] } = source.spec;
    const [from, reach] = [[policyKey(source)], leaders.includes(source) ? {} : { onlyRaises: true }];
    return [
      ...tools.map((tool) => ({ field: "tools", value: { ...tool, ...reach }, from })),
      ...packs.map(({ name }) => ({ field: "packs", value: { name, ...reach }, from })),
    ];
  });
}

function singleSettings(ruleset: Ruleset, sources: PolicySource[]): Setting[] {
  const single = (field: string, value: unknown, of: (spec: PolicySpec) => unknown): Setting => ({
    field,
    value,
    from: sources.filter(({ spec }) => of(spec) === value).map(policyKey),
  });
  return [
    single("defaultTier", ruleset.defaultTier, (spec) => spec.defaultTier),
    single("results.credentials", ruleset.maskResults ? "Mask" : "Withhold", (spec) => spec.results?.credentials),
    single("semantic.wait", ruleset.semantic.wait, (spec) => spec.semantic?.wait),
    single("semantic.settleUnknown", ruleset.semantic.settleUnknown, (spec) => spec.semantic?.settleUnknown),
    ...APPROVAL_TIMES.map(([name, pooledName]) =>
      single(`approval.${name}`, formatDuration(ruleset.approval[pooledName]), ({ approval }) => {
        const written = approval?.[name];
        return written && formatDuration(durationMs(written));
      }),
    ),
  ];
}

/** Whoever reads this may have no rights where the Secret is, so it is not named. */
function credentialSettings(sources: PolicySource[]): Setting[] {
  return credentialsOf(sources).map(({ entry: { name, hosts }, policy }) => ({
    field: "credentials",
    value: { name, hosts },
    from: [policyKey(policy)],
  }));
}
