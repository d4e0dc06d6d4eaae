import { errorMessage } from "#core/contract/errors.ts";
import type { Answer } from "#core/contract/link.ts";
import type { ApprovalRef } from "#core/contract/outcome.ts";
import type { Token } from "#core/contract/token.ts";
import type { Log } from "#runtime/log.ts";
import { type OperatorClient, OperatorRefusal } from "../link/operator-client.ts";
import type { RecordQueue } from "../link/record-queue.ts";
import type { Call } from "./call.ts";
import { type Stop, stopOf, unavailable } from "./outcomes.ts";
import type { Tokens } from "./tokens.ts";

/** How long a repeated call waits for the decision: well within the 60 s at which MCP clients give up. */
export const REPEAT_WAIT_MS = 25_000;

export type Authority =
  { kind: "token"; approval: ApprovalRef; token: Token } | { kind: "grant"; approval: ApprovalRef; review: boolean };

/** `approved` means that a person has just said yes: the call is to be judged afresh, and to ask again. */
export type Sought = Authority | { kind: "stop"; stop: Stop } | { kind: "approved" };

export interface Seeking {
  signal: AbortSignal;
  /** Set where several calls share one wait. */
  waitingSince?: number;
  traceparent?: string;
}

interface Ports {
  tokens: Tokens;
  operator: OperatorClient;
  recorder: RecordQueue;
  log: Log;
  repeatWaitMs: number;
}

const stopping = (stop: Stop): Sought => ({ kind: "stop", stop });

/** Steps 11 and 12 of the decision: a gated call runs on a token or a grant, and otherwise a person is asked. */
export class Authorities {
  readonly #ports: Ports;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  async seek(call: Call, seeking: Seeking): Promise<Sought> {
    // Taking a token for an agent that has left would waste the approval.
    if (seeking.signal.aborted) return stopping(unavailable("agent-gone", "the agent closed its connection"));
    return (await this.#takeToken(call)) ?? this.#ask(call, seeking);
  }

  async #takeToken({ shown, orders: { snapshot } }: Call): Promise<Sought | undefined> {
    const { tokens, recorder, log } = this.#ports;
    try {
      const taking = await tokens.take(snapshot.redis, snapshot.origin, shown.argumentDigest, shown.tier);
      if (taking.state === "none") return undefined;
      const { token } = taking;
      const approval = { namespace: token.origin.namespace, name: token.approval.name };
      if (taking.state === "valid") return { kind: "token", approval, token };
      if (taking.state === "other-epoch") return stopping(stopOf({ state: "uncertain", approval }));
      recorder.report({ approval: token.approval, result: "unsent", finishedAt: new Date().toISOString() });
      return stopping(stopOf({ state: "closed", approval, reason: "token-expired" }));
    } catch (error) {
      log.error({ digest: shown.argumentDigest, cause: errorMessage(error) }, "a token could not be taken");
      return stopping(unavailable("token-store-down", "the store of approvals cannot be reached"));
    }
  }

  async #ask(call: Call, seeking: Seeking): Promise<Sought> {
    try {
      const answer = await this.#decided(
        await this.#ports.operator.request(call.shown, seeking.traceparent),
        call,
        seeking,
      );
      if (answer.state === "granted") return { kind: "grant", approval: answer.approval, review: answer.review };
      return answer.state === "approved" ? { kind: "approved" } : stopping(stopOf(answer, call.decision));
    } catch (error) {
      if (error instanceof OperatorRefusal) return stopping(unavailable(error.reason, error.message));
      this.#ports.log.error({ cause: errorMessage(error) }, "approval could not be requested");
      return stopping(unavailable("operator-down", "it needs approval and nobody can be asked now"));
    }
  }

  /** The first call is answered at once unless policy holds it. A repeat waits a while, so that agents need not poll. */
  async #decided(
    first: Answer,
    { orders, decision }: Call,
    { signal, waitingSince = Date.now() }: Seeking,
  ): Promise<Answer> {
    if (first.state !== "pending") return first;
    const holdMs = decision.tier === 4 ? 0 : orders.policies.ruleset.approval.holdMs;
    const deadline = waitingSince + Math.max(holdMs, first.joined ? this.#ports.repeatWaitMs : 0);
    let answer: Answer = first;
    while (answer.state === "pending" && deadline > Date.now()) {
      const waitMs = Math.min(deadline - Date.now(), REPEAT_WAIT_MS);
      const next = await this.#ports.operator.wait(first.approval.name, waitMs, signal).catch(() => undefined);
      // The request stands even if the replica that was watching it for us has gone.
      if (!next) break;
      answer = next;
    }
    return answer;
  }
}
