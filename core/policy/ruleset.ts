import type { PolicySource } from "#core/contract/link.ts";
import { credentialsOf, type Formats, toFormats } from "#core/detect/formats.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { PackIndex } from "#core/knowledge/pack-index.ts";
import { Packs } from "#core/knowledge/packs.ts";
import type { Matcher, Passthrough, PersonalData, PolicySpec, Role, Route } from "#crds/policy.ts";
import { type Duration, durationMs, type Tier } from "#crds/scalars.ts";
import { compileLimit, type Limit } from "./limit.ts";
import { compileRequirements, type Requirement } from "./require.ts";
import { compileRule, type Rule } from "./rule.ts";

export const DEFAULTS = { tier: 3, window: "30m", tokenTTL: "5m", refusalTTL: "1h", hold: "0s" } as const;

/** Each time under `approval`, and its name in a ruleset. */
export const APPROVAL_TIMES = [
  ["window", "windowMs"],
  ["tokenTTL", "tokenTtlMs"],
  ["refusalTTL", "refusalTtlMs"],
  ["hold", "holdMs"],
] as const;

export interface TieredRule extends Rule {
  type: "HARD" | "SOFT";
  tier: Tier;
}

/** Several policies as one. Where they set the same thing, the strictest setting wins. */
export interface Ruleset extends Knowledge {
  rules: TieredRule[];
  deny: Rule[];
  clear: Rule[];
  /** Each has its own count, so no policy can loosen the limit of another. */
  limits: Limit[];
  require: Requirement[];
  defaultTier: Tier;
  /** Set where a cluster policy chose `defaultTier`, below which no namespace's rule may go. */
  clusterDefaultTier?: Tier;
  /** Names of built-in rules that are turned off. */
  disabled: ReadonlySet<string>;
  passthrough: Passthrough[];
  /** With what namespaces teach under a cluster policy. That adds effects to a call, and takes none away. */
  addedKnowledge?: Knowledge;
  /** The credential formats that policies add. */
  formats?: Formats;
  personalData: PersonalData[];
  roles: Role[];
  maskResults: boolean;
  semantic: { wait: boolean; settleUnknown: boolean };
  approval: { windowMs: number; tokenTtlMs: number; refusalTtlMs: number; holdMs: number; notify: Route[] };
}

/** Those that may loosen anything. Where a cluster policy applies, only cluster policies may. */
export function leadingPolicies(sources: PolicySource[]): PolicySource[] {
  const cluster = sources.filter((source) => source.cluster);
  return cluster.length > 0 ? cluster : sources;
}

export function pool(sources: PolicySource[]): Ruleset {
  const all = sources.map(({ spec }) => spec);
  const cluster = sources.filter((source) => source.cluster).map(({ spec }) => spec);
  const leading = leadingPolicies(sources).map(({ spec }) => spec);
  const following = all.filter((spec) => !leading.includes(spec));
  const loosened = (choose: (spec: PolicySpec) => boolean | undefined): boolean =>
    leading.some(choose) && !all.some((spec) => choose(spec) === false);
  const taughtBy = (specs: PolicySpec[]) => teachings(sources.filter(({ spec }) => specs.includes(spec)));
  const knowledge: Knowledge = {
    ...taughtBy(leading),
    endpoints: all.flatMap((spec) =>
      (spec.endpoints ?? []).filter(({ protocol }) => protocol === "HTTP" || leading.includes(spec)),
    ),
    trustedServers: leading.flatMap((spec) => spec.trustedServers ?? []),
  };

  return {
    rules: compiled(sources, (spec) => spec.rules).map(([{ type, tier }, rule]) => ({ ...rule, type, tier })),
    deny: compiled(sources, (spec) => spec.deny).map(([, rule]) => rule),
    clear: compiled(sources, (spec) => spec.clear).map(([, rule]) => rule),
    limits: sources.flatMap(({ namespace, name, spec }) =>
      (spec.limits ?? []).map((entry) => compileLimit(entry, `${namespace}/${name}`)),
    ),
    require: compileRequirements(sources),
    defaultTier: strictestDefaultTier(all) ?? DEFAULTS.tier,
    clusterDefaultTier: strictestDefaultTier(cluster),
    disabled: new Set(leading.flatMap((spec) => spec.disable ?? [])),
    passthrough: leading.flatMap((spec) => spec.passthrough ?? []),
    ...knowledge,
    addedKnowledge: following.some(({ tools, packs }) => tools ?? packs)
      ? { ...knowledge, ...taughtBy(all) }
      : undefined,
    formats: taughtFormats(leading, following),
    personalData: all.flatMap((spec) => spec.personalData ?? []),
    roles: all.flatMap((spec) => spec.role ?? []),
    maskResults: loosened(({ results }) => results?.credentials && results.credentials === "Mask"),
    semantic: {
      wait: all.some((spec) => spec.semantic?.wait),
      settleUnknown: loosened((spec) => spec.semantic?.settleUnknown),
    },
    approval: approvalSettings(all),
  };
}

function teachings(sources: PolicySource[]): Pick<Knowledge, "tools" | "packs"> {
  const indexes = sources.flatMap(({ namespace, name, spec }) =>
    spec.packs ? new PackIndex(spec.packs, `${namespace}/${name}`) : [],
  );
  return { tools: sources.flatMap(({ spec }) => spec.tools ?? []), packs: new Packs(indexes) };
}

/** Any policy may add a credential. To call a key public is to loosen. */
function taughtFormats(leading: PolicySpec[], following: PolicySpec[]): Formats | undefined {
  const formatsOf = (specs: PolicySpec[]) => credentialsOf(specs.flatMap(({ packs = [] }) => packs));
  const added = formatsOf(following)
    .filter(({ confidence }) => confidence !== "public")
    .map((format) => ({ ...format, publicNear: undefined }));
  return toFormats([...formatsOf(leading), ...added]);
}

function compiled<Entry extends Matcher>(
  sources: PolicySource[],
  list: (spec: PolicySpec) => Entry[] | undefined,
): [Entry, Rule][] {
  return sources.flatMap(({ namespace, name, cluster, spec }) =>
    (list(spec) ?? []).map((entry): [Entry, Rule] => [entry, compileRule(entry, `${namespace}/${name}`, cluster)]),
  );
}

function strictestDefaultTier(specs: PolicySpec[]): Tier | undefined {
  const tiers = specs.flatMap((spec) => spec.defaultTier ?? []);
  return tiers.length > 0 ? (Math.max(...tiers) as Tier) : undefined;
}

function approvalSettings(specs: PolicySpec[]): Ruleset["approval"] {
  const setting = (name: "window" | "tokenTTL" | "refusalTTL" | "hold", strictest: typeof Math.min): number => {
    const chosen: Duration[] = specs.flatMap((spec) => spec.approval?.[name] ?? []);
    return strictest(...(chosen.length > 0 ? chosen : [DEFAULTS[name]]).map(durationMs));
  };
  const routes = specs.flatMap((spec) => spec.approval?.notify ?? []);
  return {
    windowMs: setting("window", Math.min),
    tokenTtlMs: setting("tokenTTL", Math.min),
    refusalTtlMs: setting("refusalTTL", Math.max),
    holdMs: setting("hold", Math.max),
    notify: [...new Map(routes.map((route) => [`${route.receiver} ${route.after}`, route])).values()],
  };
}
