import {
  type Action,
  type Decision,
  isGated,
  type JudgedEffect,
  LEFT_TO_WIRE,
  type Ruling,
} from "#core/contract/decision.ts";
import { toolId } from "#core/contract/digest.ts";
import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { bindingHeaders } from "#core/contract/headers.ts";
import type { JsonObject } from "#core/contract/json.ts";
import type { Opinion } from "#core/contract/opinion.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { decodings } from "#core/detect/decode.ts";
import { DETECTOR_RULES, inspect, inspectCall } from "#core/detect/detect.ts";
import { CREDENTIAL_MASK } from "#core/detect/masks.ts";
import type { History } from "#core/detect/sequence.ts";
import { type ValidatedCall, validateCall } from "#core/effect/arguments.ts";
import { deriveEffects } from "#core/effect/effects.ts";
import { housekeepingEffect } from "#core/effect/housekeeping.ts";
import { TOOL_RULES } from "#core/effect/tool/rules.ts";
import { callFacts, effectFacts, type Facts } from "#core/policy/facts.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { RuleInput } from "#core/policy/rule.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Finding } from "#crds/request.ts";
import type { Origin, Tier } from "#crds/scalars.ts";
import { chargesOf, type SeenCall, type SeenEffect } from "./limits.ts";
import { newEffects, otherReadings } from "./other-readings.ts";
import { assignTier, baseTier, highest, toFinding } from "./tier.ts";

export interface DecisionContext {
  origin: Origin;
  policies: Policies;
  /** The pod's earlier calls. */
  history?: History;
  /** What the semantic model said of this call. */
  opinions?: Opinion[];
  /** Whether an effect is certain to be judged again as traffic. */
  leftToWire?: (effect: Effect) => boolean;
}

/** Steps 1 to 9 of the decision. It says what a call needs; whether the call has that is the gate's question. */
export function decide(proposal: Proposal, context: DecisionContext): Decision {
  const { ruleset, shadow: auditRuleset, enforcing, refs } = context.policies;
  const { resolved, ruling, shadow } = rulings(proposal, enforcing ? ruleset : undefined, auditRuleset, context);
  const decision = { proposal, arguments: resolved, enforced: enforcing, shadow, policies: refs, ...ruling };
  return enforcing ? decision : { ...decision, action: "allow", denial: undefined };
}

function rulings(
  proposal: Proposal,
  enforced: Ruleset | undefined,
  audited: Ruleset | undefined,
  context: DecisionContext,
): { resolved: JsonObject; ruling: Ruling; shadow?: Ruling } {
  try {
    // However a request is split or read, all of it goes with the same credentials.
    const { credentials } = proposal;
    const sentWith = (call: Proposal): Proposal => (credentials ? { ...call, credentials } : call);
    const calls = (proposal.parts?.map(sentWith) ?? [proposal]).map(validateCall);
    const others = otherReadings(proposal).map(sentWith).map(validateOtherReading);
    const shadow = audited && judgeCalls(calls, others, audited, context);
    // With nothing enforced, the record still says what the call would have met.
    const ruling = !enforced && shadow ? shadow : judgeCalls(calls, others, context.policies.ruleset, context);
    return { resolved: argumentsOf(proposal, calls), ruling, shadow };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    const ruling = invalidCall(error.message);
    return { resolved: proposal.arguments ?? {}, ruling, shadow: audited && ruling };
  }
}

const argumentsOf = ({ parts }: Proposal, calls: ValidatedCall[]): JsonObject =>
  parts ? { calls: calls.map(batchEntry) } : (calls[0]?.arguments ?? {});

/** The `arguments` of the decision on a valid call, without the rest of it. */
export const resolveArguments = (proposal: Proposal): JsonObject =>
  argumentsOf(proposal, (proposal.parts ?? [proposal]).map(validateCall));

function batchEntry({ tool, arguments: args = {}, headers }: Proposal): JsonObject {
  return { tool: toolId(tool), arguments: args, headers: bindingHeaders(headers) };
}

/** It is not certain that anyone reads the call in this way, so a schema that it fails does not make it invalid. */
function validateOtherReading(call: Proposal): ValidatedCall {
  try {
    return validateCall(call);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return call;
  }
}

function judgeCalls(
  calls: ValidatedCall[],
  others: ValidatedCall[],
  ruleset: Ruleset,
  context: DecisionContext,
): Ruling {
  const denials: Finding[] = [];
  const seen = calls.map((call) => judgeEffects(call, ruleset, context, denials));
  const seenOthers = others.map((call) => judgeEffects(call, ruleset, { ...context, leftToWire: undefined }, denials));
  const effects = seen.flatMap(effectsOf);
  for (const other of seenOthers) effects.push(...newEffects(effectsOf(other), effects, other.call));
  const tier = highest(effects.map((effect) => effect.tier));
  const findings = distinct([...denials, ...effects.flatMap((effect) => effect.findings)]);
  const [denial] = denials;
  const ruling: Ruling = { tier, action: chooseAction(tier, effects), effects, findings };
  if (ruleset.limits.length > 0) ruling.charges = chargesOf(ruleset, seen, seenOthers);
  if (!denial) return writesMask(ruling, ruleset, context) ? refuseMaskedWrite(ruling) : ruling;
  const message = `the rule ${denial.rule} forbids this call: ${denial.reason}`;
  return { ...ruling, action: "deny", denial: { reason: "policy-denied", message } };
}

const effectsOf = ({ effects }: SeenCall): JudgedEffect[] => effects.map(({ effect }) => effect);

/** What is blocked stays blocked, so that a mask cannot keep an alert from being raised. */
function writesMask({ tier, effects }: Ruling, { disabled }: Ruleset, { history }: DecisionContext): boolean {
  if (!history || tier === 4 || disabled.has(DETECTOR_RULES.maskedWrite.name)) return false;
  return effects.some((effect) => history.masks.areWrittenBy(effect));
}

/** No person could want this write, so nobody is asked. */
function refuseMaskedWrite({ effects, findings }: Ruling): Ruling {
  const { name: rule, tier, reason } = DETECTOR_RULES.maskedWrite;
  const message =
    `${reason}. The real value is still there, and CB4A hid it from you as "${CREDENTIAL_MASK}" or as asterisks. ` +
    "Leave that line out of the edit: change only the other lines, and do not write the whole file back";
  const denial = { reason: "masked-value" as const, message };
  return { tier, action: "deny", effects, findings: [{ rule, tier, reason }, ...findings], denial };
}

/** Adds the `deny` rules that match to `denials`. */
function judgeEffects(call: ValidatedCall, ruleset: Ruleset, context: DecisionContext, denials: Finding[]): SeenCall {
  const { origin, history, opinions = [], leftToWire } = context;
  const sharedFacts = once(() => callFacts(origin, call, call.arguments ?? {}));
  const parts = call.housekeeping ? [housekeepingEffect(call)] : deriveEffects(call, ruleset, ruleset.addedKnowledge);

  const effects = withCallMatches(parts, call, ruleset).map((derived): SeenEffect => {
    const { ruleMatches, dataClasses } = inspect(derived, call, ruleset);
    const effect = {
      dataClasses,
      bytes: derived.payload.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0),
      ...derived,
      ruleMatches: [...derived.ruleMatches, ...ruleMatches, ...(history?.ruleMatches(derived, call) ?? [])],
    };
    const input = ruleInput(effect, call, () => ({ ...sharedFacts(), ...effectFacts(effect, call.credentials) }));
    const assignment = assignTier(effect, input, ruleset, opinions);
    for (const deny of ruleset.deny) {
      const match = deny.match(input);
      if (match) denials.push(toFinding(deny, assignment.tier, match));
    }
    // A policy's rule or role was written for this form of the call, and may not see the other.
    const travels =
      assignment.tier === 3 &&
      !assignment.require &&
      assignment.findings.every(({ policy, rule }) => !policy && rule !== DETECTOR_RULES.role.name);
    if (travels && leftToWire?.(effect)) assignment.clearedBy = LEFT_TO_WIRE;
    return { effect: Object.assign(effect, assignment), facts: input.facts };
  });
  return { call, effects };
}

function chooseAction(tier: Tier, effects: JudgedEffect[]): Action {
  if (tier === 4) return "block";
  if (effects.some(isGated)) return "gate";
  return tier === 1 ? "allow" : "review";
}

/** What concerns the whole call is charged to its gravest effect, so that a refusal does not spread to a mere `cd`. */
function withCallMatches(effects: Effect[], call: ValidatedCall, ruleset: Ruleset): Effect[] {
  const ruleMatches = [
    ...inspectCall(call, ruleset.formats),
    ...(call.unreadableSchema ? [{ rule: TOOL_RULES.unreadableSchema }] : []),
  ];
  if (ruleMatches.length === 0) return effects;
  const gravest = effects.reduce((a, b) => (baseTier(b.class, ruleset) > baseTier(a.class, ruleset) ? b : a));
  return effects.map((effect) =>
    effect === gravest ? { ...effect, ruleMatches: [...effect.ruleMatches, ...ruleMatches] } : effect,
  );
}

function ruleInput({ text, payload }: Effect, { attachments = [] }: Proposal, facts: () => Facts): RuleInput {
  const plain = () => new Set([text, ...[...payload, ...attachments].map((field) => field.text)]);
  const texts = () => [...plain()].flatMap((one) => [one, ...decodings(one)]);
  return { text, texts: once(texts), facts: once(facts) };
}

export function invalidCall(message: string): Ruling {
  const findings: Finding[] = [{ rule: "cb4a.invalid-call", tier: 3, reason: message }];
  return { tier: 3, action: "deny", effects: [], findings, denial: { reason: "invalid-call", message } };
}

/** The gravest first, and each objection once. */
function distinct(findings: Finding[]): Finding[] {
  if (findings.length < 2) return findings;
  const byText = new Map(findings.map((finding) => [`${finding.policy} ${finding.rule} ${finding.reason}`, finding]));
  return [...byText.values()].sort((a, b) => b.tier - a.tier);
}

function once<Value>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}
