import type { PolicySource } from "#core/contract/link.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { Pack } from "#crds/pack.ts";
import type { PolicySpec } from "#crds/policy.ts";
import { durationMs, formatDuration } from "#crds/scalars.ts";
import { policyKey } from "./policies.ts";
import { APPROVAL_TIMES, leadingPolicies, pool, type Ruleset } from "./ruleset.ts";

/** A setting that does not do what it says, and why not. `field` starts below `spec`. */
export type Ignored = [field: string, why: string];

/** Policies that are pooled, and what comes of them. */
export interface Pooled {
  sources: PolicySource[];
  leaders: PolicySource[];
  ruleset: Ruleset;
  /** Whether the operator has a semantic model. Absent where that is not known. */
  hasModel?: boolean;
}

/** A read or a write is what an author declares in order to let something run. */
const LOWERING_CLASSES = ["read", "write"];

export function pooled(sources: PolicySource[], hasModel?: boolean): Pooled {
  const ruleset = pool(sources.map((source) => ({ ...source, spec: withoutCompiled(source.spec) })));
  return { sources, leaders: leadingPolicies(sources), ruleset, hasModel };
}

/** Compiling is slow, and no setting below depends on what is compiled. */
function withoutCompiled({ rules, deny, clear, limits, packs, approval, ...rest }: PolicySpec): PolicySpec {
  return { ...rest, approval: { ...approval, require: undefined } };
}

/** Compares what one policy asks for with what the pool has made of it. */
export function* ignoredSettings({ spec, cluster }: PolicySource, within: Pooled): Generator<Ignored> {
  yield* leftToTheCluster(spec, within);
  if (!cluster && within.leaders.some((leader) => leader.cluster)) yield* loweredKnowledge(spec, within);
  yield* overruledChoices(spec, within);
  yield* overruledTimes(spec, within);
  yield* overruledPersonalData(spec, within);
  yield* pastTheWindow(spec, within);
  yield* idleSettings(spec, within);
}

export const policyNames = (sources: PolicySource[]): string => sources.map(policyKey).sort().join(", ");

export const underCluster = ({ leaders }: Pooled): string =>
  `only a cluster policy may loosen where one applies (${policyNames(leaders)})`;

function overruledBy({ sources }: Pooled, sets: (spec: PolicySpec) => unknown): string {
  return `overruled by ${policyNames(sources.filter(({ spec }) => sets(spec)))}`;
}

/** The entries that `kept` has no equal of. What a cluster policy lists too is in force, whoever asked for it. */
export function missingFrom<Entry>(kept: Iterable<Entry>, asked: Entry[] = []): Entry[] {
  const text = (entry: Entry) => JSON.stringify(typeof entry === "object" ? Object.entries(entry ?? {}).sort() : entry);
  const present = new Set([...kept].map(text));
  return asked.filter((entry) => !present.has(text(entry)));
}

const MAX_NAMED = 3;
export const some = (names: string[]): string =>
  names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "");

export const address = ({ host, port }: { host: string; port?: number }): string => (port ? `${host}:${port}` : host);

function* leftToTheCluster(spec: PolicySpec, within: Pooled): Generator<Ignored> {
  const { ruleset } = within;
  const dropped = {
    passthrough: missingFrom(ruleset.passthrough, spec.passthrough).map(address),
    endpoints: missingFrom(ruleset.endpoints, spec.endpoints).map(address),
    trustedServers: missingFrom(ruleset.trustedServers, spec.trustedServers),
    disable: missingFrom(ruleset.disabled, spec.disable),
  };
  for (const [field, names] of Object.entries(dropped)) {
    if (names.length > 0) yield [field, `ignored for ${some(names)}, since ${underCluster(within)}`];
  }
}

function* loweredKnowledge(spec: PolicySpec, within: Pooled): Generator<Ignored> {
  const clusterPacks = within.leaders.flatMap((leader) => leader.spec.packs ?? []);
  const lowering = {
    tools: missingFrom(within.ruleset.tools, spec.tools).filter((tool) => LOWERING_CLASSES.includes(tool.class ?? "")),
    packs: missingFrom(clusterPacks, spec.packs).filter(wouldLower),
  };
  for (const [field, entries] of Object.entries(lowering)) {
    const names = some(entries.map(({ name }) => name));
    if (names) yield [field, `${names} can raise a call and cannot lower one, since ${underCluster(within)}`];
  }
}

function wouldLower({ programs = [], routes = [], actions = [], functions = [], credentials = [] }: Pack): boolean {
  const verdicts = [
    ...[...programs, ...routes, ...actions, ...functions].map((entry) => entry.class),
    ...programs.flatMap(({ commands = {} }) => Object.values(commands)),
  ];
  return (
    verdicts.some((verdict) => LOWERING_CLASSES.includes(verdict ?? "")) ||
    programs.some(({ inert }) => inert) ||
    credentials.some(({ confidence, publicNear }) => confidence === "public" || publicNear)
  );
}

function* overruledChoices({ defaultTier, results, semantic }: PolicySpec, within: Pooled): Generator<Ignored> {
  const { ruleset, sources } = within;
  const refused = (objects: (spec: PolicySpec) => boolean): string =>
    sources.some(({ spec }) => objects(spec)) ? overruledBy(within, objects) : `ignored, since ${underCluster(within)}`;

  if (defaultTier && defaultTier !== ruleset.defaultTier) {
    const winners = overruledBy(within, (spec) => spec.defaultTier === ruleset.defaultTier);
    yield ["defaultTier", `${defaultTier} is ${winners} with ${ruleset.defaultTier}`];
  }
  if (results?.credentials === "Mask" && !ruleset.maskResults)
    yield ["results.credentials", `Mask is ${refused((spec) => spec.results?.credentials === "Withhold")}`];
  if (semantic?.settleUnknown && !ruleset.semantic.settleUnknown)
    yield ["semantic.settleUnknown", `true is ${refused((spec) => spec.semantic?.settleUnknown === false)}`];
  if (semantic?.wait === false && ruleset.semantic.wait)
    yield ["semantic.wait", `false is ${overruledBy(within, (spec) => spec.semantic?.wait)}`];
}

function* overruledTimes({ approval = {} }: PolicySpec, within: Pooled): Generator<Ignored> {
  for (const [name, pooledName] of APPROVAL_TIMES) {
    const [asked, inForce] = [approval[name], within.ruleset.approval[pooledName]];
    if (asked === undefined || durationMs(asked) === inForce) continue;
    const winners = overruledBy(within, (spec) => spec.approval?.[name] && durationMs(spec.approval[name]) === inForce);
    yield [`approval.${name}`, `${asked} is ${winners} with ${formatDuration(inForce)}`];
  }
}

/** Personal data goes only where every policy that has `personalData` allows it. */
function* overruledPersonalData({ personalData }: PolicySpec, within: Pooled): Generator<Ignored> {
  const wanted = (personalData?.allow ?? []).flatMap(({ classes, hosts }) =>
    hosts.flatMap((host) => classes.map((name) => ({ host, name }))),
  );
  const objects = ({ personalData: other }: PolicySpec): boolean =>
    other !== undefined &&
    other !== personalData &&
    wanted.some(
      ({ host, name }) =>
        !other.allow?.some(({ classes, hosts }) => classes.includes(name) && hosts.some((to) => matchesHost(to, host))),
    );
  if (within.sources.some(({ spec }) => objects(spec)))
    yield ["personalData.allow", `${overruledBy(within, objects)}, which does not allow all of the same`];
}

function* pastTheWindow({ approval = {} }: PolicySpec, { ruleset }: Pooled): Generator<Ignored> {
  const { windowMs } = ruleset.approval;
  const window = `the window of ${formatDuration(windowMs)}`;
  if (approval.hold && durationMs(approval.hold) > windowMs)
    yield ["approval.hold", `a call is not held for ${approval.hold}, since its request expires with ${window}`];
  for (const [index, { receiver, after }] of (approval.notify ?? []).entries()) {
    if (after && durationMs(after) >= windowMs)
      yield [`approval.notify[${index}].after`, `${receiver} is never asked, since ${after} is not within ${window}`];
  }
}

function* idleSettings({ tools = [], semantic, role }: PolicySpec, { ruleset, hasModel }: Pooled): Generator<Ignored> {
  const empty = tools.filter((tool) => !tool.class && Object.keys(tool.arguments ?? {}).length === 0);
  if (empty.length > 0)
    yield ["tools", `neither a class nor arguments are declared for ${some(empty.map(({ name }) => name))}`];

  const noModel = "ignored, since the operator has no semantic model";
  if (hasModel === false && (semantic?.wait || semantic?.settleUnknown)) yield ["semantic", noModel];
  if (hasModel === false && role?.description) yield ["role.description", noModel];
  if (semantic?.settleUnknown && ruleset.defaultTier !== 3)
    yield ["semantic.settleUnknown", `it settles effects at T3 only, and defaultTier is ${ruleset.defaultTier}`];
}
