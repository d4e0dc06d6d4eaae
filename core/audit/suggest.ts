import { createHash } from "node:crypto";
import { groupBy, unique } from "#core/contract/group.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { count } from "#core/contract/text.ts";
import { whyUngrantable } from "#core/decide/grant.ts";
import { builtInRule } from "#core/policy/built-ins.ts";
import { compileCondition } from "#core/policy/condition.ts";
import { callFacts, effectFacts, withMatchedRules } from "#core/policy/facts.ts";
import { isFreezeRevoker } from "#core/policy/freeze.ts";
import type { Matcher, TierRule } from "#crds/policy.ts";
import type { Finding, ShownCall, ShownEffect } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import type { Entry } from "./entry.ts";
import { EVIDENCE } from "./evidence.ts";
import type { ReviewItem } from "./review.ts";
import { approvalResolution, type Resolution, settledApprovals } from "./stats.ts";
import { type Teaching, teachingFor } from "./teach.ts";

/** RFC 6902, as `kubectl patch --type json` and Kustomize take it. */
export type Patch = { op: "add" | "replace" | "test"; path: string; value: unknown }[];

export interface Suggestion {
  id: string;
  kind: "clear" | "lower" | "raise" | "teach";
  namespace: string;
  policy: string;
  summary: string;
  /** The traces of the decisions that it rests on. */
  evidence: string[];
  /** What the change would have done to the recorded calls. `deniedPassing` is 0, or it is not suggested. */
  replay: { stopsSaved: number; stopsAdded: number; deniedChecked: number; deniedPassing: number };
  patch: Patch;
}

/** A recorded call, and what a person made of it. */
interface Case {
  origin: Origin;
  call: ShownCall;
  answer: Resolution | "revoked" | "flagged" | "ran";
}

/** Policy changes that the decisions of one namespace support. `policies` are that namespace's own. */
export function findSuggestions(approvals: Entry[], items: ReviewItem[], policies: PolicySource[]): Suggestion[] {
  const cases = collectCases(approvals, items);
  const lowered = policies.flatMap((policy) => suggestLowerTiers(policy, cases));
  const kinds = groupBy(cases, ({ origin, call }) =>
    JSON.stringify([
      origin.workload,
      call.tool.server,
      call.tool.name,
      mainEffect(call)?.host,
      mainEffect(call)?.class,
    ]),
  );
  const others = [...kinds.values()].flatMap((alike) => {
    const policy = policyOver(alike, policies);
    const explained = lowered.some(({ evidence }) => alike.every(({ call }) => evidence.includes(call.traceId)));
    return (
      (policy &&
        (suggestFloor(policy, alike, cases) ?? (explained ? undefined : suggestClearRule(policy, alike, cases)))) ??
      []
    );
  });
  return [...lowered, ...others, ...suggestTeachings(policies, cases)];
}

function policyOver(cases: Case[], policies: PolicySource[]): PolicySource | undefined {
  const judgedBy = cases.flatMap(({ call }) => call.policies);
  return policies.find(
    ({ namespace, name, spec }) =>
      !spec.override && judgedBy.some((ref) => ref.namespace === namespace && ref.name === name),
  );
}

const mainEffect = ({ effects, tier }: ShownCall): ShownEffect | undefined =>
  effects.find((effect) => effect.tier === tier);
const isRefused = ({ answer }: Case): boolean => ["denied", "edited", "revoked", "flagged"].includes(answer);
const isApproved = ({ answer }: Case): boolean => answer === "approved";
const gating = ({ findings }: ShownCall): Finding[] => findings.filter(({ tier }) => tier >= 3);

function collectCases(approvals: Entry[], items: ReviewItem[]): Case[] {
  return [
    ...settledApprovals(approvals).map(
      (record): Case => ({
        origin: record.request.origin,
        call: record.request,
        answer:
          record.reason === "Revoked" && !isFreezeRevoker(record.revokedBy) && record.decision?.verdict !== "Deny"
            ? "revoked"
            : (approvalResolution(record) as Resolution),
      }),
    ),
    ...items.map(
      ({ entry: { namespace, serviceAccount = "", workload = "", record }, state }): Case => ({
        origin: { namespace, serviceAccount, workload },
        call: record.call,
        answer: state === "flagged" || state === "closed" ? "flagged" : "ran",
      }),
    ),
  ];
}

/** Where every request that one SOFT rule alone caused was approved, that rule asks for too much. */
function suggestLowerTiers(policy: PolicySource, cases: Case[]): Suggestion[] {
  return (policy.spec.rules ?? []).flatMap(({ name, type, tier }, index) => {
    const isOwn = (finding: Finding) =>
      finding.rule === name && finding.policy === `${policy.namespace}/${policy.name}`;
    const freed = ({ call }: Case) =>
      call.tier === 3 &&
      !call.require &&
      gating(call).length > 0 &&
      gating(call).every(isOwn) &&
      call.effects.every((effect) => ["read", "write"].includes(effect.class));
    const basis = cases.filter((one) => isApproved(one) && freed(one));
    const contested = cases.some((one) => isRefused(one) && one.call.findings.some(isOwn));
    if (type !== "SOFT" || tier !== 3 || basis.length < EVIDENCE.approvals || contested) return [];
    const path = `/spec/rules/${index}`;
    return suggestion(policy, "lower", basis, {
      summary: `lower the rule ${name} to T2: all ${count(basis.length, "request")} that it caused were approved`,
      replay: replayCases(cases, freed),
      patch: [
        { op: "test", path: `${path}/name`, value: name },
        { op: "replace", path: `${path}/tier`, value: 2 },
      ],
    });
  });
}

function suggestClearRule(policy: PolicySource, alike: [Case, ...Case[]], cases: Case[]): Suggestion | undefined {
  // Only a SOFT rule may be cleared, and only where this policy has a say over it.
  const isSoft = ({ rule, policy: home }: Finding) =>
    (home === `${policy.namespace}/${policy.name}`
      ? policy.spec.rules?.find(({ name }) => name === rule)
      : builtInRule(rule)
    )?.type === "SOFT";
  const approved = alike.filter(
    (one) => isApproved(one) && !whyUngrantable(one.call) && !one.call.require && one.call.findings.every(isSoft),
  );
  const gatedTargets = ({ call }: Case) => unique(call.effects.flatMap(({ gated, target }) => (gated ? target : [])));
  // Each target needs its own evidence: approving POST /jobs says nothing of POST /transfers.
  const targets = [...groupBy(approved.flatMap(gatedTargets), (target) => target)]
    .flatMap(([target, { length }]) => (length >= EVIDENCE.approvals ? target : []))
    .sort()
    .slice(0, EVIDENCE.maxTargets);
  const basis = approved.filter((one) => gatedTargets(one).every((target) => targets.includes(target)));
  if (basis.length === 0 || alike.some(isRefused)) return undefined;

  const rules = unique(basis.flatMap(({ call }) => call.findings.map(({ rule }) => rule))).sort();
  const when = `${similarCallCondition(alike[0])} && effect.target in ${JSON.stringify(targets)} && effect.rules.all(rule, rule in ${JSON.stringify(rules)})`;
  const matches = matcher(when, alike[0]);
  const replay = replayCases(
    cases,
    (one) => one.call.tier === 3 && one.call.effects.every((effect) => !effect.gated || matches(one, effect)),
  );
  if (replay.deniedPassing > 0 || replay.stopsSaved === 0) return undefined;
  const reason = `all ${count(basis.length, "request")} like it were approved`;
  return suggestNewRule(
    policy,
    "clear",
    basis,
    { name: ruleName("clear", when), when, reason },
    {
      summary: `clear ${describeCall(alike[0])}, on ${targets.join(", ")}: ${reason}`,
      replay,
    },
  );
}

/** Where a tool, a program or a route that CB4A does not know was always approved, the policy can say what it is. */
function suggestTeachings(policies: PolicySource[], cases: Case[]): Suggestion[] {
  const teachable = cases.filter((one) => isApproved(one) && teachingFor(one.call));
  return [...groupBy(teachable, ({ call }) => JSON.stringify(teachingFor(call))).values()].flatMap((basis) => {
    const [{ call }] = basis;
    const policy = policyOver(basis, policies);
    // Under a cluster policy, a namespace's entries only add effects.
    const hasSay = call.policies.every(({ namespace }) => namespace === policy?.namespace);
    if (!policy || !hasSay || basis.length < EVIDENCE.approvals) return [];
    const subjects = call.effects.flatMap(({ untaught }) => untaught ?? []);
    // An entry covers more than these calls, so any refusal that mentions its subject counts against it.
    const names = subjects.map(({ kind, system, words }) => (kind === "program" ? system : (words.at(-1) ?? "")));
    const isContested = cases.some((one) => isRefused(one) && names.some((name) => mentions(one.call, name)));
    const patch = additions(policy, teachingFor(call) ?? {});
    if (isContested || patch.length === 0) return [];
    const subject = unique(subjects.map(({ kind, system, words }) => `the ${kind} ${[system, ...words].join(" ")}`));
    return suggestion(policy, "teach", basis, {
      summary: `class ${subject.join(" and ")} as a write: all ${count(basis.length, "request")} were approved`,
      replay: replayCases(cases, (one) => basis.includes(one)),
      patch,
    });
  });
}

const mentions = ({ tool, destination, arguments: given }: ShownCall, name: string): boolean =>
  [tool.name, destination, given].some((text) => text.toLowerCase().includes(name.toLowerCase()));

/** Adds the entries whose names the policy does not have yet. */
function additions({ spec }: PolicySource, teaching: Teaching): Patch {
  return (["tools", "packs"] as const).flatMap((list): Patch => {
    const present: { name: string; server?: string }[] | undefined = spec[list];
    const wanted: { name: string; server?: string }[] = teaching[list] ?? [];
    const fresh = wanted.filter(
      (one) => !present?.some(({ name, server }) => name === one.name && server === one.server),
    );
    if (present) return fresh.map((value) => ({ op: "add", path: `/spec/${list}/-`, value }));
    return fresh.length > 0 ? [{ op: "add", path: `/spec/${list}`, value: fresh }] : [];
  });
}

function suggestFloor(policy: PolicySource, alike: [Case, ...Case[]], cases: Case[]): Suggestion | undefined {
  const flagged = alike.filter(({ answer, call }) => answer === "flagged" && call.tier === 2);
  const denied = alike.some(isApproved)
    ? []
    : alike.filter(({ answer, call }) => answer === "denied" && call.tier === 3);
  const [basis, tier, verb] =
    denied.length >= EVIDENCE.denials ? ([denied, 4, "denied"] as const) : ([flagged, 3, "flagged"] as const);
  if (basis.length < EVIDENCE.flags) return undefined;
  const when = similarCallCondition(alike[0]);
  const matches = matcher(when, alike[0]);
  const raised = cases.filter((one) => one.call.tier < 3 && one.call.effects.some((effect) => matches(one, effect)));
  const reason = `${count(basis.length, "call")} like it were ${verb}`;
  return suggestNewRule(
    policy,
    "raise",
    basis,
    { name: ruleName(`t${tier}`, when), type: "SOFT", tier, when, reason },
    {
      summary: `raise ${describeCall(alike[0])} to T${tier}: ${reason}`,
      replay: { ...replayCases(cases, () => false), stopsAdded: raised.length },
    },
  );
}

function replayCases(cases: Case[], passes: (one: Case) => boolean): Suggestion["replay"] {
  const refused = cases.filter(isRefused);
  const stops = cases.filter(({ answer }) => answer !== "ran" && answer !== "flagged");
  return {
    stopsSaved: stops.filter(passes).length,
    stopsAdded: 0,
    deniedChecked: refused.length,
    deniedPassing: refused.filter(passes).length,
  };
}

/** A JSON string is a CEL string too, so an agent's text stays text. */
function similarCallCondition({ origin, call }: Case): string {
  const { host = "", class: kind = "" } = mainEffect(call) ?? {};
  const fields = {
    "origin.workload": origin.workload,
    "tool.server": call.tool.server,
    "tool.name": call.tool.name,
    "effect.host": host,
    "effect.class": kind,
  };
  return Object.entries(fields)
    .map(([field, value]) => `${field} == ${JSON.stringify(value)}`)
    .join(" && ");
}

const describeCall = ({ origin, call }: Case): string =>
  `${call.tool.name} at ${call.tool.server} for ${origin.workload}`;

/** Runs the real evaluator over what was recorded. `when` begins with the `similarCallCondition` of `example`. */
function matcher(when: string, example: Case): (one: Case, effect: ShownEffect) => boolean {
  const condition = compileCondition(when);
  return ({ origin, call: { tool, destination, findings } }, effect) => {
    // The evaluator would say the same of these, far more slowly.
    if (origin.workload !== example.origin.workload || tool.name !== example.call.tool.name) return false;
    const facts = callFacts(origin, { protocol: tool.protocol, tool, destination, host: effect.host, headers: {} }, {});
    return (
      condition(
        withMatchedRules(
          { ...facts, ...effectFacts(effect) },
          findings.map(({ rule }) => rule),
        ),
      ) === true
    );
  };
}

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);
const ruleName = (prefix: string, when: string): string => `learned-${prefix}-${shortHash(when)}`;

/** Absent where the policy has the rule already. */
function suggestNewRule(
  policy: PolicySource,
  kind: "clear" | "raise",
  basis: Case[],
  rule: Matcher | TierRule,
  argument: Pick<Suggestion, "summary" | "replay">,
) {
  const list = kind === "clear" ? "clear" : "rules";
  const present = policy.spec[list];
  if (present?.some(({ name }) => name === rule.name)) return undefined;
  const patch: Patch = [
    present ? { op: "add", path: `/spec/${list}/-`, value: rule } : { op: "add", path: `/spec/${list}`, value: [rule] },
  ];
  return { ...suggestion(policy, kind, basis, { ...argument, patch }), id: rule.name };
}

function suggestion(
  { namespace, name }: PolicySource,
  kind: Suggestion["kind"],
  basis: Case[],
  rest: Pick<Suggestion, "summary" | "replay" | "patch">,
): Suggestion {
  const id = `${kind}-${shortHash(`${name} ${JSON.stringify(rest.patch)}`)}`;
  return { id, kind, namespace, policy: name, evidence: basis.map(({ call }) => call.traceId), ...rest };
}
