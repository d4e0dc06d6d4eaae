import { LEFT_TO_WIRE } from "#core/contract/decision.ts";
import type { Opinion, Question } from "#core/contract/opinion.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type DecisionContext, decide, invalidCall } from "#core/decide/decide.ts";
import { questionsFor } from "#core/decide/questions.ts";
import { History } from "#core/detect/sequence.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { OperatorClient } from "../link/operator-client.ts";
import { Call } from "./call.ts";
import type { Ledger } from "./ledger.ts";

/** Questions that no call waits for. Past this many at once they go unasked, and the rules' tier stands. */
const MAX_LATE_QUESTIONS = 64;

/** What an adapter knows of a proposal, besides its content. */
export interface Reading extends Pick<DecisionContext, "leftToWire"> {
  /** Why the request could not be read. Under enforcement that refuses it. */
  unreadable?: string;
}

/** Runs the decision with what only a living sidecar has: the pod's history and the semantic model. */
export class Judge {
  /** What the user last asked for in a conversation with a model. */
  conversationGoal?: string;
  readonly #operator: Pick<OperatorClient, "ask">;
  readonly #ledger: Ledger;
  readonly #history = new History();
  #lateQuestions = 0;

  constructor(operator: Pick<OperatorClient, "ask">, ledger: Ledger) {
    this.#operator = operator;
    this.#ledger = ledger;
  }

  async judge(
    given: Proposal,
    orders: ActiveConfig,
    traceId: string,
    { unreadable, leftToWire }: Reading,
  ): Promise<Call> {
    const { snapshot, policies } = orders;
    const proposal = Object.assign({}, given, {
      session: given.session ?? given.headers["x-cb4a-session"],
      goal: given.goal ?? given.headers["x-cb4a-goal"] ?? snapshot.goal ?? this.conversationGoal,
    });
    if (unreadable !== undefined) return new Call(unreadableDecision(proposal, orders, unreadable), orders, traceId);

    const circumstances = { origin: snapshot.origin, policies, history: this.#history, leftToWire };
    const decision = decide(proposal, circumstances);
    const questions = snapshot.semantic && !decision.denial ? questionsFor(decision, policies.ruleset) : [];
    if (questions.length === 0) return new Call(decision, orders, traceId);

    if (decision.tier >= 3 || policies.ruleset.semantic.wait) {
      return new Call(decide(proposal, { ...circumstances, opinions: await this.#ask(questions) }), orders, traceId);
    }
    this.#askLate(questions, (opinions) => {
      const late = decide(proposal, { origin: snapshot.origin, policies, opinions });
      if (late.tier > decision.tier)
        this.#ledger.note({ decision, traceId }, "escalation", late.findings[0]?.reason ?? "");
    });
    return new Call(decision, orders, traceId);
  }

  permitted({ decision, traceId }: Call): void {
    // What is left to the wire has not happened yet, and must not make its own destination look familiar.
    const effects = decision.effects.filter(({ clearedBy }) => clearedBy !== LEFT_TO_WIRE);
    if (!decision.proposal.housekeeping) this.#history.remember(decision.proposal, effects, traceId);
  }

  answered({ decision, traceId }: Pick<Call, "decision" | "traceId">, text: string): void {
    if (!decision.proposal.housekeeping)
      this.#history.rememberResult(decision.proposal, decision.effects, text, traceId);
  }

  #ask(questions: Question[]): Promise<Opinion[]> {
    return Promise.all(questions.map((question) => this.#operator.ask(question).catch((): Opinion => "unsure")));
  }

  #askLate(questions: Question[], hear: (opinions: Opinion[]) => void): void {
    if (this.#lateQuestions >= MAX_LATE_QUESTIONS) return;
    this.#lateQuestions++;
    void this.#ask(questions)
      .then(hear)
      .finally(() => this.#lateQuestions--);
  }
}

function unreadableDecision(proposal: Proposal, { policies }: ActiveConfig, cause: string): Call["decision"] {
  const ruling = invalidCall(cause);
  const { enforcing: enforced, refs, shadow } = policies;
  const decision = { ...ruling, proposal, arguments: {}, enforced, shadow: shadow && ruling, policies: refs };
  return enforced ? decision : { ...decision, action: "allow", denial: undefined };
}
