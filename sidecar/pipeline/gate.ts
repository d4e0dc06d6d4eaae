import { InvalidInput } from "#core/contract/errors.ts";
import { marksMet } from "#core/decide/marks-met.ts";
import { standingRefusal } from "#core/decide/refusal.ts";
import type { Clock } from "#runtime/clock.ts";
import { credentialObstacle } from "../credentials/use.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Approvals } from "./approvals.ts";
import type { Authority } from "./authority.ts";
import { freezesOf, refusesCall } from "./freeze.ts";
import type { Judge } from "./judge.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Limits } from "./limits.ts";
import { CallFailure, declined, frozen, internalError, refusedByRule, type Stop, unavailable } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

/** One round finds the request approved, and the next spends it. A limit may then ask again, and one allows for a race. */
const MAX_ROUNDS = 5;

declare const madeByTheGate: unique symbol;

/** Leave to send one call, once. Only the gate makes one, and it is never kept or handed on. */
export interface Permit {
  readonly [madeByTheGate]: true;
  readonly judged: JudgedCall;
  /** What was spent on it. Absent for a call that needs nothing. */
  readonly authority?: Authority;
}

export interface GatePorts {
  judge: Pick<Judge, "judge" | "remember">;
  approvals: Pick<Approvals, "spend">;
  limits: Pick<Limits, "check" | "settle" | "asked">;
  config: { current(): ActiveConfig | undefined };
  clock: Clock;
}

/** Steps 10 to 12 of the decision. It keeps no authority of its own: all that lets a gated call run is in the store. */
export class Gate {
  readonly #ports: GatePorts;

  constructor(ports: GatePorts) {
    this.#ports = ports;
  }

  async authorize(first: JudgedCall, trace: Trace): Promise<Permit | { stop: Stop }> {
    const { judge, approvals, limits, clock } = this.#ports;
    // A freeze that comes later than this cuts the call, wherever it then is.
    if (refusesCall(freezesOf(this.#ports.config.current()), first)) return { stop: frozen() };
    const { call } = first;
    let judged = first;
    let approved: JudgedCall | undefined;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // An approval is for the tool and the policy as they are at the moment of use.
      const isFresh = judged.needsAuthority && (call.reread || round > 0);
      if (isFresh) {
        judged = await judge.judge((await call.reread?.()) ?? call, trace);
      }
      const stop = refusal(judged, trace, clock.now()) ?? credentialObstacle(judged, clock.now());
      if (stop) return { stop };

      // Every attempt that a person has answered spends, even if it needs nobody by now. Otherwise they would all run.
      const answered = approved && approved.shown.argumentDigest === judged.shown.argumentDigest ? approved : undefined;
      const limited = await limits.check(judged, trace, answered !== undefined);
      if ("stop" in limited) return limited;
      judged = answered && !limited.judged.needsAuthority ? trace.judged(answered) : limited.judged;
      if (limited.gated && call.reread && !isFresh) continue;
      if (!judged.needsAuthority) return this.#permit(judged);
      if (call.internal) return { stop: unavailable("not-asked", "it would need approval") };

      const spent = await approvals.spend(judged, trace, (request) => limited.gated && limits.asked(judged, request));
      approved = spent === "just-approved" ? judged : undefined;
      if (spent === "just-approved") continue;
      if ("stop" in spent) return spent;
      const settled = await limits.settle(judged, spent, limited.gated, trace);
      if ("stop" in settled) return settled;
      judged = settled.judged;
      if (!settled.gated) return this.#permit(judged, spent);
    }
    return { stop: unavailable("approval-not-ready", "its approval could not be put to use yet") };
  }

  #permit(judged: JudgedCall, authority?: Authority): Permit {
    this.#ports.judge.remember(judged);
    return { judged, authority } as Permit;
  }
}

/** A `deny` rule, a call that cannot be read, or a person's standing refusal: none of them asks anybody. */
function refusal(judged: JudgedCall, trace: Trace, now: Date): Stop | undefined {
  const { denial, enforced, effects } = judged.decision;
  const { refusals, digestKey, origin } = judged.config.snapshot;
  const { unreadable } = judged.call;
  if (denial && unreadable instanceof CallFailure) return unavailable(unreadable.reason, unreadable.message);
  if (denial && unreadable && !(unreadable instanceof InvalidInput)) return internalError(unreadable);
  if (denial) return refusedByRule(denial);
  if (!enforced || refusals.length === 0) return undefined;
  // From all the effects, since the shown call may have had to leave some out.
  const marks = marksMet(digestKey, origin, effects);
  const standing = standingRefusal({ argumentDigest: judged.shown.argumentDigest, marks }, refusals, now);
  if (standing?.argumentDigest === judged.shown.argumentDigest) trace.join(standing.traceId);
  return standing && declined(standing);
}
