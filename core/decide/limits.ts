import { type Charge, type Decision, type JudgedEffect, LEFT_TO_WIRE, type Ruling } from "#core/contract/decision.ts";
import { LIMIT_RULE, ONE, TOO_MUCH } from "#core/contract/limit.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type Facts, formlessFacts } from "#core/policy/facts.ts";
import type { Limit } from "#core/policy/limit.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Finding } from "#crds/request.ts";
import { highest } from "./tier.ts";

/** An effect, with what a condition sees of it. */
export interface SeenEffect {
  effect: JudgedEffect;
  facts(): Facts;
}

/** One call of a batch, or all of any other. */
export interface SeenCall {
  call: Proposal;
  effects: SeenEffect[];
}

/** A limit that a call does not fit into. `freesAt` is absent where waiting would not help. */
export interface Excess {
  charge: Charge;
  freesAt?: Date;
}

export const limitId = ({ limit }: Charge): string => `${limit.policy}/${limit.entry.name}`;

export const denies = ({ limit }: Charge): boolean => limit.entry.then === "Deny";

/** What a call would use of each limit that it matches. Its other readings are the same bytes, so the larger counts. */
export function chargesOf({ limits, require }: Ruleset, calls: SeenCall[], otherReadings: SeenCall[]): Charge[] {
  return limits.flatMap((limit) => {
    const readings = [calls, otherReadings].map((reading) => measure(limit, reading));
    const seen = readings.flatMap(({ matching }) => matching);
    if (seen.length === 0) return [];
    // Another reading has arguments of another shape, so its lack of an amount counts only where it alone matches.
    const [first, ...rest] = readings.filter(({ matching }) => matching.length > 0).map(({ amount }) => amount);
    const amount = first === undefined ? undefined : Math.max(first, ...rest.map((other) => other ?? 0));
    const quorums = require.flatMap(({ applies, quorum }) => (seen.some(({ facts }) => applies(facts)) ? quorum : []));
    return { limit, amount, effects: seen.map(({ effect }) => effect), require: quorums };
  });
}

function measure(limit: Limit, calls: SeenCall[]): { matching: SeenEffect[]; amount?: number } {
  const { sum } = limit;
  const matching = calls.map((call) => call.effects.filter((seen) => counts(limit, seen, call)));
  const summed = matching.flatMap((effects) => (sum && !sum.perEffect ? effects.slice(0, 1) : effects));
  const amounts = summed.map(({ facts }) => (sum ? sum.read(facts()) : ONE));
  const total = amounts.every((amount) => amount !== undefined) ? amounts.reduce((a, b) => a + b, 0) : undefined;
  return { matching: matching.flat(), amount: total && Math.min(total, TOO_MUCH) };
}

function counts({ applies }: Limit, { effect, facts }: SeenEffect, { call }: SeenCall): boolean {
  const holds = applies(facts());
  // A condition that fails counts, but a protocol's own messages lack the arguments of any tool.
  if (holds === false || (holds !== true && call.housekeeping)) return false;
  // What will be gated on the wire is counted there, unless the limit was written for this form of the call.
  return effect.clearedBy !== LEFT_TO_WIRE || applies(formlessFacts(facts())) !== true;
}

/** Every charge of a call, each once. Those of `Audit` policies bind nothing. */
export function allCharges({ enforced, charges = [], shadow }: Decision): { charge: Charge; binds: boolean }[] {
  const binding = enforced ? charges : [];
  const known = new Set(binding.map(limitId));
  const audited = (shadow?.charges ?? []).filter((charge) => !known.has(limitId(charge)));
  return [
    ...binding.map((charge) => ({ charge, binds: true })),
    ...audited.map((charge) => ({ charge, binds: false })),
  ];
}

/** The decision on a call that is past these limits. No `clear` rule and no grant lifts that. */
export function pastLimits(decision: Decision, excesses: Excess[]): Decision {
  const shadow = decision.shadow && raise(decision.shadow, excesses);
  const raised = { ...decision, ...raise(decision, excesses), shadow };
  return decision.enforced ? raised : { ...raised, action: "allow", denial: undefined };
}

function raise(ruling: Ruling, excesses: Excess[]): Ruling {
  const own = excesses.flatMap(({ charge, freesAt }) => {
    const same = ruling.charges?.find((one) => limitId(one) === limitId(charge));
    return same ? { charge: same, freesAt } : [];
  });
  if (own.length === 0 || ruling.denial) return ruling;

  // The first is what the agent is told: a denial before a gate, and then the one that frees up last.
  const frees = ({ freesAt }: Excess): number => freesAt?.getTime() ?? Number.MAX_SAFE_INTEGER;
  own.sort((a, b) => Number(denies(b.charge)) - Number(denies(a.charge)) || frees(b) - frees(a));
  const added = own.map(limitFinding);
  const matched = new Set(own.flatMap(({ charge }) => charge.effects));
  // An effect of another reading may have been left out as a repeat.
  const isListed = ruling.effects.some((effect) => matched.has(effect));
  const require = own.flatMap(({ charge }) => charge.require);
  const gated = (effect: JudgedEffect): JudgedEffect => ({
    ...effect,
    tier: highest([effect.tier, 3]),
    clearedBy: undefined,
    findings: [...added, ...effect.findings],
    require: [...(effect.require ?? []), ...require],
  });
  const effects = ruling.effects.map((effect) => (isListed && !matched.has(effect) ? effect : gated(effect)));
  const findings = [...added, ...ruling.findings].sort((a, b) => b.tier - a.tier);
  const raised = { ...ruling, tier: highest([ruling.tier, 3]), effects, findings };
  // What is blocked stays blocked, so that a limit cannot keep an alert from being raised.
  if (ruling.tier === 4) return raised;
  const denial = own.find(({ charge }) => denies(charge));
  if (!denial) return { ...raised, action: "gate" };
  return { ...raised, action: "deny", denial: { reason: "limit-exceeded", message: describeExcess(denial) } };
}

const limitFinding = (excess: Excess): Finding => ({
  rule: LIMIT_RULE,
  tier: 3,
  policy: excess.charge.limit.policy,
  reason: describeExcess(excess),
});

export function describeExcess({ charge: { limit, amount }, freesAt }: Excess): string {
  const { name, max, per, sum } = limit.entry;
  const terms = `the limit ${name} of ${max} in ${per}`;
  if (amount === undefined) return `${terms} needs ${sum} to be a number that is not negative`;
  if (amount > limit.max) return `this call alone is more than ${terms}`;
  return `it would go past ${terms}${freesAt ? `, which frees up at ${freesAt.toISOString()}` : ""}`;
}
