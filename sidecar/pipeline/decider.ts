import type { Decision } from "#core/contract/decision.ts";
import type { Question } from "#core/contract/opinion.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type DecisionContext, decide } from "#core/decide/decide.ts";
import { questionsFor } from "#core/decide/questions.ts";
import type { JudgedCall } from "./judged-call.ts";

/** Where the work of judging one call is done: on this thread, or on the worker for a large one. */
export interface Decider {
  /** How many questions its call counts as, while it is kept for a late answer. */
  readonly weight: number;
  /** Whether its work may have been dropped, because the agent has left. */
  readonly isGivenUp: boolean;
  decide(proposal: Proposal, context: DecisionContext): Decision | Promise<Decision>;
  /** What to ask the semantic model about the decision that it gave last. */
  questions(decision: Decision, context: DecisionContext): Question[] | Promise<Question[]>;
  /** Makes the call cheap to show. */
  present(judged: JudgedCall): JudgedCall | Promise<JudgedCall>;
  /** A decider of the same form, for work that goes on when the call has ended. */
  detached(): Decider;
}

export const SMALL_DECIDER: Decider = {
  weight: 1,
  isGivenUp: false,
  decide,
  questions: (decision, { policies }) => questionsFor(decision, policies.ruleset),
  present: (judged) => judged,
  detached: () => SMALL_DECIDER,
};
