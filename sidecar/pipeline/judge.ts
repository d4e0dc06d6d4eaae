import { type Decision, LEFT_TO_WIRE } from "#core/contract/decision.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Opinion, Question } from "#core/contract/opinion.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import { type Gist, gistOf, History } from "#core/detect/sequence.ts";
import type { Log } from "#runtime/log.ts";
import type { Conversations } from "../conversations/conversations.ts";
import { withCredentials } from "../credentials/use.ts";
import type { Thread } from "../large/thread.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Call } from "./codec.ts";
import { type Decider, SMALL_DECIDER } from "./decider.ts";
import type { Edits } from "./edits.ts";
import { JudgedCall } from "./judged-call.ts";
import { isLargeCall, judgeAlike, LargeDecider } from "./large-decider.ts";
import { agentGone, CallFailure, sidecarBusy } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

/** Questions that no call waits for. Past this many at once they go unasked, and the rules' tier stands. */
const MAX_LATE_QUESTIONS = 64;
/** How often a large call is judged, if the policy or the pod's history keeps changing meanwhile. */
const MAX_ATTEMPTS = 4;

export interface JudgePorts {
  config: { current(): ActiveConfig | undefined };
  operator: { ask(question: Question): Promise<Opinion> };
  conversations: Pick<Conversations, "trace">;
  thread: Thread;
  log: Log;
}

/** Runs the decision with what only a living sidecar has: the pod's history, its conversations and the semantic model. */
export class Judge {
  readonly #ports: JudgePorts;
  readonly #edits: Edits;
  readonly #history = new History();
  #lateQuestions = 0;

  constructor(ports: JudgePorts, edits: Edits) {
    this.#edits = edits;
    this.#ports = ports;
  }

  async judge(given: Call, trace: Trace): Promise<JudgedCall> {
    if (isLargeCall(given.proposal)) return trace.judged(await this.#judgeLarge(given, trace));
    return trace.judged(await this.#judge(given, this.#config(), trace, SMALL_DECIDER));
  }

  /** Other calls go on while it is judged, so it is judged again if what they or the operator did would count. */
  async #judgeLarge(given: Call, trace: Trace): Promise<JudgedCall> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const large = new LargeDecider(this.#ports.thread, trace);
      const judged = await this.#judge(given, this.#config(), trace, large);
      if (trace.abandoned) {
        trace.judged(judged);
        throw agentGone();
      }
      const config = this.#config();
      if (judgeAlike(judged.config, config) && !large.isOvertakenIn(this.#history)) return judged.under(config);
    }
    const busy = sidecarBusy("its policy kept changing while it was judged");
    return JudgedCall.unreadable(given, busy, this.#config(), trace.id);
  }

  #config(): ActiveConfig {
    const config = this.#ports.config.current();
    if (!config) throw new CallFailure("no-policy", "the sidecar has no policy yet");
    return config;
  }

  async #judge(given: Call, config: ActiveConfig, trace: Trace, decider: Decider): Promise<JudgedCall> {
    const call = withCredentials(given, config.snapshot.credentials);
    trace.judging(call);
    if (call.unreadable) return JudgedCall.unreadable(call, call.unreadable, config, trace.id);
    try {
      const decision = await this.#decide(call, config, trace, decider);
      const continues = call.continues ?? trace.source?.continues?.(decision);
      const judged = new JudgedCall(continues ? { ...call, continues } : call, decision, config, trace.id, this.#edits);
      return await decider.present(judged);
    } catch (error) {
      if (decider.isGivenUp) throw agentGone();
      this.#ports.log.error({ traceId: trace.id, cause: errorMessage(error) }, "a call could not be judged");
      return JudgedCall.unreadable(call, error, config, trace.id);
    }
  }

  /** Later calls are judged in the light of those that were let through. */
  remember({ call, decision, traceId }: JudgedCall): void {
    if (call.forPreview) return;
    // What is left to the wire has not happened yet, and must not make its own destination look familiar.
    const effects = decision.effects.filter(({ clearedBy }) => clearedBy !== LEFT_TO_WIRE);
    if (!decision.proposal.housekeeping) this.#history.remember(decision.proposal, effects, traceId);
  }

  rememberResult({ decision: { proposal, effects }, traceId, config }: JudgedCall, text: string, gist?: Gist): void {
    if (proposal.housekeeping) return;
    const { formats } = config.policies.ruleset;
    this.#history.rememberGist(proposal, gist ?? gistOf({ proposal, effects, text }, formats), traceId);
  }

  rememberMasks(places: MaskPlace[]): void {
    this.#history.masks.remember(places);
  }

  async #decide(
    { proposal: given, leftToWire, forPreview }: Call,
    config: ActiveConfig,
    trace: Trace,
    decider: Decider,
  ): Promise<Decision> {
    const { snapshot, policies } = config;
    const proposal = Object.assign({}, given, { session: given.session ?? given.headers["x-cb4a-session"] });
    const context = { origin: snapshot.origin, policies, history: this.#history, leftToWire };
    const decision = await decider.decide(proposal, context);
    // Only its effects show which of a model's proposals the call comes from, and so what its goal is.
    trace.source ??= forPreview ? {} : this.#ports.conversations.trace(decision);
    proposal.goal ??=
      given.headers["x-cb4a-goal"] ?? snapshot.goal ?? trace.source.goal ?? trace.source.conversation?.goal;

    if (!snapshot.semantic) return decision;
    const questions = await decider.questions(decision, context);
    if (questions.length === 0) return decision;
    if (decision.tier >= 3 || policies.ruleset.semantic.wait)
      return decider.decide(proposal, { ...context, opinions: await this.#ask(questions) });
    void this.#askLate(questions, decider.weight, async (opinions) => {
      const late = await decider.detached().decide(proposal, { origin: snapshot.origin, policies, opinions });
      if (late.tier > decision.tier) trace.note("escalation", late.findings[0]?.reason ?? "");
    });
    return decision;
  }

  #ask(questions: Question[]): Promise<Opinion[]> {
    return Promise.all(questions.map((question) => this.#ports.operator.ask(question).catch((): Opinion => "unsure")));
  }

  async #askLate(questions: Question[], weight: number, hear: (opinions: Opinion[]) => Promise<void>): Promise<void> {
    if (this.#lateQuestions + weight > MAX_LATE_QUESTIONS) return;
    this.#lateQuestions += weight;
    await hear(await this.#ask(questions)).catch((error) =>
      this.#ports.log.error({ cause: errorMessage(error) }, "a late opinion could not be weighed"),
    );
    this.#lateQuestions -= weight;
  }
}
