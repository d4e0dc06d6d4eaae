import { errorMessage, listProblems, type Problem } from "#core/contract/errors.ts";
import { POD_PORTS } from "#core/contract/pod.ts";
import { protocolOfRoute } from "#core/effect/http/endpoint.ts";
import type { LabelSelector } from "#crds/meta.ts";
import { BUILT_IN_PREFIX } from "#crds/names.ts";
import { type Override, PolicySpec } from "#crds/policy.ts";
import { durationMs } from "#crds/scalars.ts";
import { builtInRule } from "./built-ins.ts";
import { compileCondition } from "./condition.ts";
import { credentialProblems } from "./credential-problems.ts";
import { compileSum } from "./limit.ts";
import { packProblems } from "./pack-problems.ts";
import { compilePattern } from "./pattern.ts";

type Path = Problem["path"];

const DURATION_LIMITS = { window: "7d", tokenTTL: "1d", refusalTTL: "30d", hold: "7d" } as const;

const problem = (path: Path, message: string): Problem => ({ path: ["spec", ...path], message });

/** Every mistake in a spec, those that a schema cannot see too. Paths start at `spec`. */
export function policyProblems(given: unknown, { cluster }: { cluster: boolean }): Problem[] {
  const { data: spec, error } = PolicySpec.safeParse(given);
  if (!spec) return listProblems(error).map(({ path, message }) => problem(path, message));
  if (spec.override) return [...overrideProblems(spec, spec.override)];
  return [
    ...selectorProblems("podSelector", spec.podSelector),
    ...selectorProblems("namespaceSelector", spec.namespaceSelector),
    ...(spec.namespaceSelector && !cluster
      ? [problem(["namespaceSelector"], "only a policy in the operator's namespace may select namespaces")]
      : []),
    ...ruleProblems(spec),
    ...limitProblems(spec),
    ...unknownBuiltIns(["disable"], spec.disable ?? []),
    ...endpointProblems(spec),
    ...packProblems(spec.packs ?? []).map(({ path, message }) => problem(["packs", ...path], message)),
    ...[...credentialProblems(spec.credentials ?? [])].map(({ path, message }) =>
      problem(["credentials", ...path], message),
    ),
    ...idleRouteProblems(spec),
    ...durationProblems(spec),
    ...requirementProblems(spec),
  ];
}

function* ruleProblems(spec: PolicySpec): Generator<Problem> {
  const names = new Set<string>();
  for (const list of ["rules", "deny", "clear"] as const) {
    for (const [index, { name, pattern, when }] of (spec[list] ?? []).entries()) {
      const at = (...rest: Path): Path => [list, index, ...rest];
      if (name.startsWith(BUILT_IN_PREFIX)) yield problem(at("name"), `${BUILT_IN_PREFIX} is for built-in rules`);
      if (names.has(name)) yield problem(at("name"), `another rule of this policy is named ${name}`);
      names.add(name);
      if (pattern === undefined && when === undefined) yield problem(at(), "a rule needs `pattern`, `when` or both");
      if (pattern !== undefined) yield* compileProblems(at("pattern"), () => compilePattern(pattern));
      if (when !== undefined) yield* compileProblems(at("when"), () => compileCondition(when));
    }
  }
}

function* limitProblems({ limits = [], rules = [], deny = [], clear = [] }: PolicySpec): Generator<Problem> {
  const names = new Set([...rules, ...deny, ...clear].map(({ name }) => name));
  for (const [index, { name, when, sum, max, per }] of limits.entries()) {
    const at = (field: string): Path => ["limits", index, field];
    if (name.startsWith(BUILT_IN_PREFIX)) yield problem(at("name"), `${BUILT_IN_PREFIX} is for built-in rules`);
    if (names.has(name)) yield problem(at("name"), `another rule or limit of this policy is named ${name}`);
    names.add(name);
    if (when !== undefined) yield* compileProblems(at("when"), () => compileCondition(when));
    if (sum !== undefined) yield* compileProblems(at("sum"), () => compileSum(sum));
    if (sum === undefined && !Number.isInteger(max)) yield problem(at("max"), "a number of effects must be whole");
    else if (Number(max.toFixed(6)) !== max) yield problem(at("max"), "must have at most six decimals");
    if (durationMs(per) === 0 || durationMs(per) > durationMs("31d"))
      yield problem(at("per"), "must be from 1s to 31d");
  }
}

function* compileProblems(path: Path, compile: () => unknown): Generator<Problem> {
  try {
    compile();
  } catch (error) {
    yield problem(path, errorMessage(error));
  }
}

function* selectorProblems(field: string, selector: LabelSelector | undefined): Generator<Problem> {
  for (const [index, { operator, values = [] }] of (selector?.matchExpressions ?? []).entries()) {
    const needsValues = operator === "In" || operator === "NotIn";
    if (needsValues === values.length > 0) continue;
    const message = `${operator} ${needsValues ? "needs at least one value" : "takes no values"}`;
    yield problem([field, "matchExpressions", index, "values"], message);
  }
}

function* unknownBuiltIns(path: Path, names: string[], only = (_name: string) => true): Generator<Problem> {
  for (const [index, name] of names.entries()) {
    if (only(name) && !builtInRule(name)) yield problem([...path, index], `no built-in rule is named ${name}`);
  }
}

function* endpointProblems({ endpoints = [] }: PolicySpec): Generator<Problem> {
  for (const [index, { host, path = "", protocol, localPort }] of endpoints.entries()) {
    const at = (field: string): Path => ["endpoints", index, field];
    if (host.includes("/")) yield problem(at("host"), "an endpoint has one host or *.suffix, and no CIDR range");
    if (/^[^:]*:\d+$/.test(host)) yield problem(at("host"), "the port goes in `port`");
    if (/\/\.\.?(\/|$)/.test(path)) yield problem(at("path"), "a path with a dot segment matches no request");
    if (protocol === "PostgreSQL" && path) yield problem(at("path"), "a PostgreSQL endpoint has no path");
    if (localPort === undefined) continue;
    if (protocol !== "PostgreSQL") yield problem(at("localPort"), "only a PostgreSQL endpoint has a local port");
    if (host.includes("*")) yield problem(at("localPort"), "a local port leads to one host, so the host has no *");
    const taken = [...Object.values(POD_PORTS), ...endpoints.slice(0, index).map((one) => one.localPort)];
    if (taken.includes(localPort)) yield problem(at("localPort"), "the sidecar or another endpoint has this port");
  }
}

/** Traffic to an MCP server or a model is judged by its messages, so a route that names such a path would do nothing. */
function* idleRouteProblems({ packs = [], endpoints = [] }: PolicySpec): Generator<Problem> {
  for (const [pack, { routes = [] }] of packs.entries()) {
    for (const [index, route] of routes.entries()) {
      const protocol = protocolOfRoute(route, endpoints);
      const message = `requests to this path are read as ${protocol}: declare it in \`endpoints\` with protocol HTTP`;
      if (protocol) yield problem(["packs", pack, "routes", index, "path"], message);
    }
  }
}

function* durationProblems({ approval = {} }: PolicySpec): Generator<Problem> {
  for (const [name, limit] of Object.entries(DURATION_LIMITS)) {
    const duration = approval[name as keyof typeof DURATION_LIMITS];
    if (duration === undefined) continue;
    if (durationMs(duration) > durationMs(limit)) yield problem(["approval", name], `must be at most ${limit}`);
    if (durationMs(duration) === 0 && name !== "hold") yield problem(["approval", name], "must be at least 1s");
  }
}

function* requirementProblems({ approval }: PolicySpec): Generator<Problem> {
  for (const [index, { when }] of (approval?.require ?? []).entries())
    if (when !== undefined)
      yield* compileProblems(["approval", "require", index, "when"], () => compileCondition(when));
}

/** Why an override would change nothing, given the other policies of its namespace. */
export function overrideMismatch(
  { policyName, suspendRules = [] }: Override,
  policies: { name: string; spec: PolicySpec }[],
): string | undefined {
  const { spec } = policies.find(({ name }) => name === policyName) ?? {};
  if (!spec) return `spec.override.policyName: this namespace has no valid policy named ${policyName}`;
  if (spec.override) return `spec.override.policyName: ${policyName} is an override, and overrides do not chain`;
  const names = [spec.rules, spec.deny, spec.clear, spec.limits].flatMap(
    (rules) => rules?.map(({ name }) => name) ?? [],
  );
  const stranger = suspendRules.find((name) => !names.includes(name) && !name.startsWith(BUILT_IN_PREFIX));
  return stranger && `spec.override.suspendRules: ${policyName} has no rule named ${stranger}`;
}

function* overrideProblems(spec: PolicySpec, { mode, suspendRules = [] }: Override): Generator<Problem> {
  for (const field of Object.keys(spec)) {
    if (field !== "override") yield problem([field], "an override's spec holds `override` and nothing else");
  }
  if (mode === undefined && suspendRules.length === 0)
    yield problem(["override"], "set `mode`, `suspendRules` or both");
  yield* unknownBuiltIns(["override", "suspendRules"], suspendRules, (name) => name.startsWith(BUILT_IN_PREFIX));
}
