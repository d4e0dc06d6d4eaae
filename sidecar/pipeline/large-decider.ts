import { isDeepStrictEqual } from "node:util";
import type { Decision } from "#core/contract/decision.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type DecisionContext, resolveArguments } from "#core/decide/decide.ts";
import { otherReadings } from "#core/decide/other-readings.ts";
import { History } from "#core/detect/sequence.ts";
import { type Case, withoutAttachments } from "../large/judging.ts";
import { isLarge } from "../large/parked.ts";
import type { Thread } from "../large/thread.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Decider } from "./decider.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Trace } from "./trace.ts";

export const isLargeCall = ({ arguments: args, attachments, parts, otherReadings: others }: Proposal): boolean =>
  isLarge([args, attachments, parts, others]);

const callsIn = (proposal: Proposal): Proposal[] => [...(proposal.parts ?? [proposal]), ...otherReadings(proposal)];

/** One large call's decisions, made on the worker. The pod goes on meanwhile, so each may be out of date when it comes. */
export class LargeDecider implements Decider {
  /** A large call stays in memory until it is answered, outside the budget. */
  readonly weight = 32;
  readonly #thread: Thread;
  readonly #trace?: Trace;
  #latest?: { asked: Case; decision: Decision };

  constructor(thread: Thread, trace?: Trace) {
    this.#thread = thread;
    this.#trace = trace;
  }

  get isGivenUp(): boolean {
    return this.#trace?.abandoned === true;
  }

  /** The effects come without their payloads. */
  async decide(proposal: Proposal, context: DecisionContext): Promise<Decision> {
    const { origin, policies, history, opinions, leftToWire } = context;
    const how = { policies, signal: this.#trace?.signal };
    const asked: Case = { proposal, origin, opinions, history: history?.excerptFor(callsIn(proposal)) };
    let verdict = await this.#thread.run("decide", asked, how);
    // A function cannot cross, so its answers do.
    asked.leftToWire = verdict.mayTravel.map((effect) => leftToWire?.(effect) === true);
    if (asked.leftToWire.includes(true)) verdict = await this.#thread.run("decide", asked, how);
    const args = verdict.asGiven ? (proposal.arguments ?? {}) : this.#resolved(withoutAttachments(proposal));
    this.#latest = { asked, decision: { ...verdict.ruling, proposal, arguments: args } };
    return this.#latest.decision;
  }

  questions(_: Decision, { policies }: DecisionContext) {
    return this.#thread.run("questions", this.#latest?.asked as Case, { policies, signal: this.#trace?.signal });
  }

  present(judged: JudgedCall): Promise<JudgedCall> {
    return judged.presentedBy(this.#thread);
  }

  detached(): Decider {
    return new LargeDecider(this.#thread);
  }

  /**
   * Whether calls that have run since would now count against this one. What they read cannot be in a body that was
   * sent before, so the rules that compare content need no second look.
   */
  isOvertakenIn(history: History): boolean {
    if (!this.#latest) return false;
    const { asked, decision } = this.#latest;
    const bySession = new Map(callsIn(asked.proposal).map((call) => [call.session, call]));
    const rulesIn = (past: History): string[] =>
      [...bySession.values()]
        .flatMap((call) => decision.effects.flatMap((effect) => past.ruleMatches(effect, call)))
        .map(({ rule }) => rule.name);
    const before = new Set(rulesIn(new History(asked.history)));
    return rulesIn(history).some((rule) => !before.has(rule));
  }

  #resolved(proposal: Proposal): Decision["arguments"] {
    return isLargeCall(proposal) ? this.#thread.later("arguments", proposal) : resolveArguments(proposal);
  }
}

/** Whether a call is judged alike under both. A new refusal, freeze or secret is for the gate and the sender. */
export const judgeAlike = (a: ActiveConfig, b: ActiveConfig): boolean =>
  a === b || isDeepStrictEqual(terms(a), terms(b));

function terms({ policies, snapshot: { origin, digestKey, goal, semantic, credentials = [] } }: ActiveConfig) {
  const issued = credentials.map(({ value: _, ...where }) => where);
  return [policies.sources, policies.refs, origin, digestKey, goal, semantic, issued];
}
