import type { Answer } from "#core/contract/link.ts";
import { type Clock, everySoOften } from "#runtime/clock.ts";
import type { Decisions } from "../link/decisions.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Trace } from "./trace.ts";

/** How long a repeated call waits for the decision: well within the 60 s at which MCP clients give up. */
export const REPEAT_WAIT_MS = 25_000;
const KEEP_ALIVE_MS = 3000;
/** Long enough for another attempt to take the token. */
const YIELD_MS = 1000;

export interface HoldPorts {
  decisions: Pick<Decisions, "wait">;
  clock: Clock;
  repeatWaitMs: number;
}

type Pending = Extract<Answer, { state: "pending" }>;

/** Decides where a call waits for a person: in its conversation with a model if that is in sight, and otherwise here. */
export class Hold {
  readonly #ports: HoldPorts;
  /** The latest attempt that waits here for each request. */
  readonly #latest = new Map<string, Trace>();

  constructor(ports: HoldPorts) {
    this.#ports = ports;
  }

  /** The first attempt is answered at once unless policy holds it. A repeat waits a while, so that agents need not poll. */
  async wait(pending: Pending, { call, config, decision, shown }: JudgedCall, trace: Trace): Promise<Answer> {
    const { clock, repeatWaitMs } = this.#ports;
    const holdMs = decision.tier === 4 ? 0 : config.policies.ruleset.approval.holdMs;
    const waitMs = Math.max(holdMs, pending.joined ? repeatWaitMs : 0);
    const awaited = { name: pending.approval.name, until: new Date(clock.now().getTime() + waitMs) };
    const { conversation, traceId: proposal } = trace.source ?? {};
    const inConversation = call.request.via === "agent" || (proposal !== undefined && conversation?.canBeTold);
    const decided = inConversation || waitMs === 0 ? undefined : await this.#waitHere(awaited, trace);
    if (decided) return decided;

    const summary = shown.effects.flatMap((effect) => (effect.gated ? effect.summary : [])).join("; ");
    conversation?.awaitDecision({ ...awaited, call: summary, traceId: trace.id });
    return pending;
  }

  async #waitHere(awaited: { name: string; until: Date }, trace: Trace): Promise<Answer | undefined> {
    const { decisions, clock } = this.#ports;
    this.#latest.set(awaited.name, trace);
    try {
      const answer = await everySoOften(
        clock,
        KEEP_ALIVE_MS,
        () => trace.codec.keepAlive?.(),
        decisions.wait(awaited, trace.signal),
      );
      // A client that has tried again may have stopped listening here without saying so.
      if (answer?.state === "approved" && this.#latest.get(awaited.name) !== trace) await clock.sleep(YIELD_MS);
      return answer;
    } finally {
      if (this.#latest.get(awaited.name) === trace) this.#latest.delete(awaited.name);
    }
  }
}
