import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { Opinion } from "#core/contract/opinion.ts";
import { SEMANTIC_RULES } from "#core/policy/built-ins.ts";
import { withMatchedRules } from "#core/policy/facts.ts";
import type { Match, Rule, RuleInput } from "#core/policy/rule.ts";
import { DEFAULTS, type Ruleset } from "#core/policy/ruleset.ts";
import type { Quorum } from "#crds/policy.ts";
import type { Finding } from "#crds/request.ts";
import type { EffectClass, Tier } from "#crds/scalars.ts";

/**
 * A rule that matched, and how much it counts. A `verdict` replaces the base tier and the `soft` floors. A `raise` is
 * a HARD rule whose match is too weak to lower anything. A `floor` holds against every rule, and against `clear`.
 */
interface WeightedFinding {
  weight: "soft" | "verdict" | "raise" | "floor";
  finding: Finding;
  cluster: boolean;
}

export interface TierAssignment {
  tier: Tier;
  findings: Finding[];
  clearedBy?: string;
  require?: Quorum[];
  settled: boolean;
}

const CLASS_TIERS = { read: 1, write: 2, send: 3, spend: 3, destroy: 3, privilege: 3 } as const;
const BUILT_IN_WEIGHTS = { SOFT: "soft", HARD: "verdict", FLOOR: "floor" } as const;

export const baseTier = (effectClass: EffectClass, { defaultTier }: Ruleset): Tier =>
  effectClass === "unknown" ? defaultTier : CLASS_TIERS[effectClass];

export const highest = (tiers: Tier[]): Tier => Math.max(1, ...tiers) as Tier;

/** Steps 3 to 8 of the decision: the tier of one effect, and whether a `clear` rule lets it run. */
export function assignTier(effect: Effect, input: RuleInput, ruleset: Ruleset, opinions: Opinion[]): TierAssignment {
  const matched = [...builtInFindings(effect.ruleMatches, ruleset), ...policyFindings(input, ruleset)];
  const base = baseTier(effect.class, ruleset);
  const settled = matched.some(
    ({ weight, finding }) => weight === "verdict" || (weight === "raise" && finding.tier >= base),
  );
  const weighted = [...matched, ...builtInFindings(modelMatches(opinions, settled), ruleset)];

  const harmless =
    !settled && effect.class === "unknown" && ruleset.semantic.settleUnknown && opinions.includes("harmless");
  const ruled = weigh(harmless && base === 3 ? 2 : base, weighted);
  const clusterTier = weigh(
    (effect.class === "unknown" && !harmless && ruleset.clusterDefaultTier) || 1,
    weighted.filter((one) => one.cluster),
  );
  const own = highest([ruled, clusterTier]);
  const require = quorumsOf(input, ruleset, own, () => tierWithoutNamespaces(effect, weighted, ruleset));
  const tier = require ? highest([own, 3]) : own;

  const clearable =
    tier === 3 && !require && !weighted.some(({ weight, finding }) => weight === "floor" && finding.tier >= 3);
  // A weak match below the result changed nothing, and would only puzzle an approver.
  const findings = weighted
    .filter(({ weight, finding }) => weight !== "raise" || finding.tier >= tier)
    .map((c) => c.finding);
  const facts = () =>
    withMatchedRules(
      input.facts(),
      findings.map(({ rule }) => rule),
    );
  const clears = (rule: Rule) => (rule.cluster || clusterTier < 3) && rule.match({ ...input, facts })?.certain;
  return {
    tier,
    findings,
    clearedBy: clearable ? ruleset.clear.find(clears)?.name : undefined,
    require,
    settled,
  };
}

/** `approval.require` speaks of gated effects. A cluster's entry also holds for one that only a namespace has lowered. */
function quorumsOf(input: RuleInput, { require }: Ruleset, tier: Tier, unlowered: () => Tier): Quorum[] | undefined {
  const quorums = require
    .filter(({ cluster, applies }) => (tier >= 3 || (cluster && unlowered() >= 3)) && applies(input.facts))
    .map(({ quorum }) => quorum);
  return quorums.length > 0 ? quorums : undefined;
}

function tierWithoutNamespaces(effect: Effect, weighted: WeightedFinding[], { clusterDefaultTier }: Ruleset): Tier {
  const base = effect.class === "unknown" ? (clusterDefaultTier ?? DEFAULTS.tier) : CLASS_TIERS[effect.class];
  return weigh(
    base,
    weighted.filter(({ cluster, finding }) => cluster || !finding.policy),
  );
}

function weigh(base: Tier, weighted: WeightedFinding[]): Tier {
  if (weighted.length === 0) return base;
  const tiers = (weight: WeightedFinding["weight"]) =>
    weighted.filter((c) => c.weight === weight).map((c) => c.finding.tier);
  const verdicts = tiers("verdict");
  const ruled = verdicts.length > 0 ? verdicts : [base, ...tiers("soft")];
  return highest([...ruled, ...tiers("raise"), ...tiers("floor")]);
}

function builtInFindings(ruleMatches: RuleMatch[], { disabled }: Ruleset): WeightedFinding[] {
  return ruleMatches
    .filter(({ rule }) => !disabled.has(rule.name))
    .map(({ rule, detail, tier = rule.tier }) => ({
      weight: BUILT_IN_WEIGHTS[rule.type],
      finding: { rule: rule.name, tier, reason: detail ? `${rule.reason} (${detail})` : rule.reason },
      cluster: false,
    }));
}

function policyFindings(input: RuleInput, { rules }: Ruleset): WeightedFinding[] {
  return rules.flatMap((rule): WeightedFinding[] => {
    const match = rule.match(input);
    if (!match) return [];
    const weight = rule.type === "SOFT" ? "soft" : match.certain ? "verdict" : "raise";
    return [{ weight, finding: toFinding(rule, rule.tier, match), cluster: rule.cluster }];
  });
}

export function toFinding({ name, reason, policy }: Rule, tier: Tier, { failure }: Match): Finding {
  return { rule: name, tier, policy, reason: failure ? `${reason} (its condition failed: ${failure})` : reason };
}

/** After a HARD match the model has no say on content, but straying from the goal is still a floor. */
function modelMatches(opinions: Opinion[], settled: boolean): RuleMatch[] {
  if (opinions.length === 0) return [];
  return Object.entries(SEMANTIC_RULES)
    .filter(([opinion, rule]) => opinions.includes(opinion as Opinion) && (!settled || rule.type === "FLOOR"))
    .map(([, rule]) => ({ rule }));
}
