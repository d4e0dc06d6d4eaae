import { randomUUID } from "node:crypto";
import { errorMessage } from "#core/contract/errors.ts";
import type { Answer, GatedCall } from "#core/contract/link.ts";
import type { ApprovalRef } from "#core/contract/outcome.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import { type OperatorClient, OperatorRefusal } from "../link/operator-client.ts";
import type { RecordQueue } from "../link/record-queue.ts";
import type { TokenStore } from "../link/token-store.ts";
import type { InterruptedCall } from "./codec.ts";
import type { JudgedCall } from "./judged-call.ts";
import { agentGone, blocked, explainAnswer, type Stop, unavailable } from "./outcomes.ts";

/** How long a repeated call waits for the decision: well within the 60 s at which MCP clients give up. */
export const REPEAT_WAIT_MS = 25_000;

/** The approval or grant, one use of which the store has given to a call. */
export interface Authority {
  kind: "token" | "grant";
  approval: ApprovalRef;
  /** Set where the approval waits to hear how its call ended. */
  uid?: string;
  /** Whether the call joins the review queue. */
  review: boolean;
}

/** After `just-approved` the call is to be judged afresh, and then to spend. */
export type Spending = Authority | { stop: Stop } | "just-approved";

/** The agent that waits for the answer. */
export interface WaitingAgent {
  signal: AbortSignal;
  abandoned: boolean;
  traceparent?: string;
}

export interface SpendPorts {
  tokens: Pick<TokenStore, "take">;
  operator: Pick<OperatorClient, "request" | "wait" | "continue">;
  records: Pick<RecordQueue, "report" | "retry">;
  clock: Clock;
  log: Log;
  repeatWaitMs: number;
}

/** The one way in which a gated call gets to run: it spends at the store, and failing that a person is asked. */
export class Approvals {
  readonly #ports: SpendPorts;

  constructor(ports: SpendPorts) {
    this.#ports = ports;
  }

  async spend(judged: JudgedCall, caller: WaitingAgent): Promise<Spending> {
    // Spending for an agent that has left would waste the approval.
    if (caller.abandoned) throw agentGone();
    // A proposal leaves the token for the call that it becomes.
    const taken = judged.call.proposed ? undefined : await this.#takeToken(judged);
    return taken ?? this.#ask(judged, caller);
  }

  /** Has the store cover the one request that continues this call. The agent waits for one attempt only. */
  async allowContinuation(judged: JudgedCall, { approval }: Authority, interrupted: InterruptedCall): Promise<void> {
    const { operator, records } = this.#ports;
    const right = { id: randomUUID(), digest: judged.continuationDigest(interrupted), tier: judged.decision.tier };
    const open = () => operator.continue({ ...right, approval: approval.name });
    await open().catch(() => records.retry(open));
  }

  async #takeToken({ shown, config: { snapshot } }: JudgedCall): Promise<Spending | undefined> {
    const { tokens, records, clock, log } = this.#ports;
    try {
      const taken = await tokens.take(snapshot.redis, snapshot.origin, shown.argumentDigest, shown.tier);
      if (!taken) return undefined;
      const { token, sameEpoch } = taken;
      const approval = { namespace: token.origin.namespace, name: token.approval.name };
      if (!sameEpoch) return { stop: explainAnswer({ state: "uncertain", approval }) };
      const now = clock.now();
      if (new Date(token.expiresAt) > now) return { kind: "token", approval, uid: token.approval.uid, review: false };
      records.report({ approval: token.approval, result: "unsent", finishedAt: now.toISOString() });
      return { stop: explainAnswer({ state: "closed", approval, reason: "token-expired" }) };
    } catch (error) {
      log.error({ digest: shown.argumentDigest, cause: errorMessage(error) }, "a token could not be taken");
      return { stop: unavailable("token-store-down", "the store of approvals cannot be reached") };
    }
  }

  async #ask(judged: JudgedCall, caller: WaitingAgent): Promise<Spending> {
    const { operator, log } = this.#ports;
    const { decision, call } = judged;
    try {
      const answer = await this.#decided(await operator.request(gatedCall(judged), caller.traceparent), judged, caller);
      if (answer.state === "approved") return "just-approved";
      if (answer.state !== "granted") return { stop: explainAnswer(answer, decision, call.advice) };
      const { approval, review, uid, as } = answer;
      return { kind: uid ? "token" : "grant", approval, review, uid: as === "release" ? undefined : uid };
    } catch (error) {
      if (error instanceof OperatorRefusal) {
        const isCapped = error.status === 429 && decision.tier === 4;
        return { stop: isCapped ? blocked(decision.findings) : unavailable(error.reason, error.message) };
      }
      log.error({ cause: errorMessage(error) }, "approval could not be requested");
      return { stop: unavailable("operator-down", "it needs approval and nobody can be asked now") };
    }
  }

  /** The first call is answered at once unless policy holds it. A repeat waits a while, so that agents need not poll. */
  async #decided(first: Answer, { call, config, decision }: JudgedCall, { signal }: WaitingAgent): Promise<Answer> {
    if (first.state !== "pending") return first;
    const { operator, clock, repeatWaitMs } = this.#ports;
    const holdMs = decision.tier === 4 ? 0 : config.policies.ruleset.approval.holdMs;
    const deadline = (call.waitingSince ?? clock.now()).getTime() + Math.max(holdMs, first.joined ? repeatWaitMs : 0);
    const left = (): number => deadline - clock.now().getTime();
    let answer: Answer = first;
    try {
      while (answer.state === "pending" && left() > 0) {
        answer = await operator.wait(first.approval.name, Math.min(left(), REPEAT_WAIT_MS), signal);
      }
    } catch (error) {
      // The request stands even if the replica that was watching it for us has gone.
      if (error instanceof OperatorRefusal && error.reason === "approval-not-in-effect") throw error;
    }
    return answer;
  }
}

function gatedCall(judged: JudgedCall): GatedCall {
  const { proposed, continues } = judged.call;
  return {
    ...judged.shown,
    proposed,
    continues: continues && { digest: judged.continuationDigest(continues), covered: continues.covered },
  };
}
