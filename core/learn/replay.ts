import type { EntryWith } from "#core/audit/entry.ts";
import type { Action, Decision, Ruling } from "#core/contract/decision.ts";
import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import type { CallRecord } from "#core/contract/record.ts";
import { decide } from "#core/decide/decide.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import { History } from "#core/detect/sequence.ts";
import { HTTP_RULES } from "#core/effect/http/rules.ts";
import { builtInRule, SEMANTIC_RULES } from "#core/policy/built-ins.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Finding, ShownCall } from "#crds/request.ts";
import type { Origin, Tier } from "#crds/scalars.ts";
import { LOSSES, type Loss, rebuildCall } from "./rebuild.ts";

/** What a call meets where its policies are enforced, whatever their mode. */
export interface Verdict {
  tier: Tier;
  action: Action;
}

export interface Replay {
  entry: EntryWith<"call">;
  origin: Origin;
  recorded: Verdict;
  /** The recorded verdict again, where the call could not be replayed at all. */
  replayed: Verdict;
  /** The replayed call, with the ruling of all the policies. */
  decision?: Decision;
  /** Why the replay may differ from what a sidecar would do. Empty if it is exact. */
  inexact: string[];
}

const { aggregation, exfiltration, destruction, resultCredential, resultInjection, maskedWrite, role } = DETECTOR_RULES;
const CONTEXT_RULES: string[] = [aggregation, exfiltration, destruction, resultCredential, resultInjection, maskedWrite]
  .map(({ name }): string => name)
  .concat(Object.values(SEMANTIC_RULES).map(({ name }) => name));

export const isPage = ({ action }: Verdict): boolean => action === "gate" || action === "block";

export const originOf = ({ namespace, serviceAccount = "", workload = "" }: EntryWith<"call">): Origin => ({
  namespace,
  serviceAccount,
  workload,
});

/** Judges a recorded call again, with the sidecar's own code. */
export function replayCall(entry: EntryWith<"call">, policies: Policies): Replay {
  const { record } = entry;
  const origin = originOf(entry);
  const recorded = recordedVerdict(record);
  try {
    if (record.call.effects.length === 0) throw new InvalidInput("the call was invalid");
    const { proposal, losses } = rebuildCall(record, (policies.shadow ?? policies.ruleset).endpoints);
    const history = new LostFindings(record.call, losses);
    const decided = decide(proposal, { origin, policies, history, leftToWire: (one) => wasLeftToWire(record, one) });
    const ruling: Ruling = decided.shadow ?? decided;
    if (ruling.denial?.reason === "invalid-call") throw new InvalidInput("what is left of it is not a valid call");
    const all: Loss[] = record.call.findings.some(isFromContext) ? [...losses, "context"] : losses;
    const inexact = unique(all).map((loss) => LOSSES[loss]);
    const replayed = { tier: ruling.tier, action: ruling.action };
    return { entry, origin, recorded, replayed, decision: { ...decided, ...ruling }, inexact };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return {
      entry,
      origin,
      recorded,
      replayed: recorded,
      inexact: ["it could not be replayed, and keeps its verdict"],
    };
  }
}

/** An agent repeats a call while it waits, and all its repeats page a person once. */
export function countPages(replays: Replay[], side: "recorded" | "replayed"): number {
  return new Set(replays.filter((replay) => isPage(replay[side])).map(({ entry }) => attemptKey(entry))).size;
}

export function attemptKey({ namespace, record: { id, outcome, authority } }: EntryWith<"call">): string {
  const approval = authority?.kind === "token" ? authority.approval : outcome?.approval;
  return approval ? `${namespace}/${approval.name}` : id;
}

function recordedVerdict({ call, shadow, action, enforced }: CallRecord): Verdict {
  if (shadow) return { tier: shadow.tier, action: shadow.action };
  if (enforced || call.tier === 1) return { tier: call.tier, action };
  // Under a policy that is Off, the record says what the built-in rules found.
  const stop = call.tier === 4 ? "block" : "gate";
  return { tier: call.tier, action: call.effects.some(({ gated }) => gated) ? stop : "review" };
}

const isFromContext = ({ rule }: Finding): boolean => CONTEXT_RULES.includes(rule);

function wasLeftToWire({ call }: CallRecord, effect: Effect): boolean {
  const twin = call.effects.find(({ target, tier }) => target === effect.target && tier === 3);
  return call.tool.protocol === "model" && Boolean(effect.reachesWire) && twin?.gated === false;
}

/** Stands in for the pod's history. What cannot be found again is kept, so that redaction never makes a call milder. */
class LostFindings extends History {
  readonly #call: ShownCall;
  readonly #matches: (RuleMatch & { tier: Tier })[];

  constructor(call: ShownCall, losses: Loss[]) {
    super();
    this.#call = call;
    this.#matches = call.findings.flatMap((finding) => {
      const rule = builtInRule(finding.rule);
      return rule && isLost(finding, losses) ? { rule, tier: finding.tier } : [];
    });
  }

  override ruleMatches(effect: Effect): RuleMatch[] {
    const twins = this.#call.effects.filter(({ target }) => target === effect.target);
    return this.#matches.filter(({ tier }) => twins.length === 0 || twins.some((twin) => twin.tier >= tier));
  }
}

function isLost(finding: Finding, losses: Loss[]): boolean {
  if (isFromContext(finding)) return true;
  // A role is the policy's own, and a route's class is what a pack may change.
  return losses.length > 0 && finding.rule !== role.name && finding.rule !== HTTP_RULES.externalChange.name;
}
