import type { Charge, Decision, JudgedEffect, Ruling } from "#core/contract/decision.ts";
import type { Effect } from "#core/contract/effect.ts";
import { type Json, stringifyJson } from "#core/contract/json.ts";
import type { Opinion, Question } from "#core/contract/opinion.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { decide } from "#core/decide/decide.ts";
import { Mask } from "#core/decide/mask.ts";
import { isMessage } from "#core/decide/message.ts";
import { questionsFor } from "#core/decide/questions.ts";
import { scanResult } from "#core/decide/result.ts";
import { type ShowOptions, showCall } from "#core/decide/show.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import type { Removal } from "#core/detect/redact.ts";
import { History, type HistoryExcerpt } from "#core/detect/sequence.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Finding, ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";

/** Core's own functions, with input and output that can cross between threads: no function, and nothing heavy. */

/** As much of a read's text as its result is compared with. */
const KEPT_TEXT = 65_536;

export interface Case {
  proposal: Proposal;
  origin: Origin;
  history?: HistoryExcerpt;
  opinions?: Opinion[];
  /** Whether each effect of `mayTravel` is left to the wire. */
  leftToWire?: boolean[];
}

export interface Verdict {
  ruling: Omit<Decision, "proposal" | "arguments">;
  /** True where the decision has the call's arguments as they were given, and not as its schema completes them. */
  asGiven: boolean;
  /** The effects of which the decision asked whether they are left to the wire, in that order. */
  mayTravel: Effect[];
}

function decideCase({ proposal, history, leftToWire = [], ...context }: Case, policies: Policies) {
  const mayTravel: Effect[] = [];
  const decision = decide(proposal, {
    ...context,
    policies,
    history: history && new History(history),
    leftToWire: (effect) => leftToWire[mayTravel.push(effect) - 1] === true,
  });
  return { decision, mayTravel };
}

export function decideApart(given: Case, policies: Policies): Verdict {
  const { decision, mayTravel } = decideCase(given, policies);
  const { proposal, arguments: resolved, shadow, ...ruling } = decision;
  return {
    ruling: { ...lightRuling(ruling), shadow: shadow && lightRuling(shadow) },
    asGiven: (ruling.effects.length === 0 && !proposal.arguments) || resolved === proposal.arguments,
    mayTravel: mayTravel.map(lightEffect),
  };
}

export const questionsApart = (given: Case, policies: Policies): Question[] =>
  questionsFor(decideCase(given, policies).decision, policies.ruleset);

/** A charge names its effects by identity. */
function lightRuling<Given extends Ruling>(ruling: Given): Given {
  const light = new Map(ruling.effects.map((effect) => [effect, lightEffect(effect)]));
  const lighten = (effect: JudgedEffect): JudgedEffect => light.get(effect) ?? lightEffect(effect);
  const charges = ruling.charges?.map(({ limit: { max, periodMs, shared, policy, entry }, ...charge }): Charge => {
    return { ...charge, limit: { max, periodMs, shared, policy, entry }, effects: charge.effects.map(lighten) };
  });
  return { ...ruling, effects: [...light.values()], charges };
}

/** After the decision, all that counts of a payload is whether there is one. */
const lightEffect = <Given extends Effect>(effect: Given): Given => ({
  ...effect,
  text: effect.text.slice(0, KEPT_TEXT),
  payload: effect.payload.slice(0, 1).map(() => ({ path: "", text: "" })),
  ruleMatches: effect.ruleMatches.map(({ rule: { name, type, tier, reason }, ...match }) => ({
    ...match,
    rule: { name, type, tier, reason },
  })),
});

/** What is attached to a call counts for its decision, and for nothing after that. */
export const withoutAttachments = ({ attachments: _, parts, otherReadings, ...call }: Proposal): Proposal => ({
  ...call,
  parts: parts?.map(withoutAttachments),
  otherReadings: otherReadings?.map(withoutAttachments),
});

/** All that an approver and the record need of a call's arguments. */
export interface Presentation {
  shown: ShownCall;
  hidden: Removal[];
  isMessage: boolean;
}

export function presentCall({ decision, options }: { decision: Decision; options: ShowOptions }): Presentation {
  return { shown: showCall(decision, options), hidden: new Mask(decision).hidden, isMessage: isMessage(decision) };
}

/** `masked` is the JSON of what the agent may have in place of the result. */
export function scanApart({ value, proposal }: { value: Json; proposal: Proposal }, { ruleset }: Policies) {
  const heard = { places: [] as MaskPlace[], noted: [] as Finding[] };
  const scan = scanResult(value, proposal, ruleset, {
    masked: (places) => Object.assign(heard, { places }),
    noted: (finding) => heard.noted.push(finding),
  });
  if (scan.verdict !== "mask") return { ...heard, scan };
  const masked = Buffer.from(stringifyJson(scan.value));
  return { ...heard, scan: { verdict: scan.verdict, findings: scan.findings, masked } };
}
