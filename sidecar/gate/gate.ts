import { LRUCache } from "lru-cache";
import { canonicalJson, type Json } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { marksMet, standingRefusal } from "#core/decide/refusal.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Span, Telemetry } from "#runtime/telemetry.ts";
import type { ConfigWatcher } from "../link/config-watcher.ts";
import type { Authorities, Authority, Seeking } from "./authority.ts";
import { type Call, newTraceId } from "./call.ts";
import { Handoffs } from "./handoffs.ts";
import type { Judge, Reading } from "./judge.ts";
import type { Ledger } from "./ledger.ts";
import { declined, refusedByRule, type Stop, unavailable } from "./outcomes.ts";
import type { Ending, Permit, Verdict } from "./permit.ts";

/** One round finds the request approved, and the next takes its token. A third allows for a race between them. */
const MAX_ROUNDS = 3;
const CONTINUATION_MS = 300_000;

export interface Asking extends Reading, Pick<Seeking, "signal" | "waitingSince"> {
  /** Builds the proposal again from fresh facts, such as the tool's definition as it is now. */
  reread?: () => Promise<Proposal>;
  /** The state with which the agent continues a call whose server asked for more. */
  continuation?: Json;
  /** True for the sidecar's own requests, over which nobody is to be asked. */
  unasked?: boolean;
  /** True if the request is `unreadable` only for want of room, so that it may be sent again. */
  crowded?: boolean;
}

interface Ports {
  standing: ConfigWatcher;
  judge: Judge;
  authorities: Authorities;
  ledger: Ledger;
  telemetry?: Telemetry;
}

/** Answers every proposal with a permit or an outcome. */
export class Gate {
  readonly #ports: Ports;
  readonly #carried = new Set<Proposal["protocol"]>();
  readonly #handoffs = new Handoffs();
  readonly #continuations = new LRUCache<string, Authority>({ max: 1000, ttl: CONTINUATION_MS });

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** Absent until the first snapshot. */
  get policies(): Policies | undefined {
    return this.#ports.standing.current()?.policies;
  }

  /** Whether a call in this protocol has been let through. */
  hasCarried(protocol: Proposal["protocol"]): boolean {
    return this.#carried.has(protocol);
  }

  /** What the user last asked a model for is the goal of the calls that follow, unless they name another. */
  hearGoal(goal: string | undefined): void {
    this.#ports.judge.conversationGoal = goal ?? this.#ports.judge.conversationGoal;
  }

  async admit(proposal: Proposal, asking: Asking): Promise<Verdict> {
    const { standing, judge, authorities, telemetry } = this.#ports;
    const orders = standing.current();
    if (!orders)
      return { outcome: { ...unavailable("no-policy", "the sidecar has no policy yet"), traceId: newTraceId() } };

    const span = telemetry?.span("cb4a.call", proposal.headers.traceparent);
    let call = await judge.judge(proposal, orders, newTraceId(), asking);
    const handoff = this.#handoffs.claim(call.decision);
    call.traceId = handoff?.traceId ?? call.traceId;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // An approval is for the tool and the policy as they are at the moment of use.
      if (call.needsAuthority && (asking.reread || round > 0)) {
        call = await judge.judge(
          (await asking.reread?.()) ?? proposal,
          standing.current() ?? orders,
          call.traceId,
          asking,
        );
      }
      const refusal = refusalOf(call);
      if (refusal && asking.crowded) return this.#stop(call, unavailable("sidecar-busy", `${asking.unreadable}`), span);
      if (refusal) return this.#stop(call, refusal, span);
      if (!call.needsAuthority) return this.#permit(call, undefined, span);
      if (asking.unasked) return this.#stop(call, unavailable("not-asked", "it would need approval"), span);

      const handed = handoff && handoff.tier >= call.decision.tier ? handoff.authority : undefined;
      const seeking = { signal: asking.signal, waitingSince: asking.waitingSince, traceparent: span?.traceparent };
      const sought = handed ?? this.#resume(call, asking.continuation) ?? (await authorities.seek(call, seeking));
      if (sought.kind === "stop") return this.#stop(call, sought.stop, span);
      if (sought.kind !== "approved") return this.#permit(call, sought, span);
    }
    return this.#stop(call, unavailable("approval-not-ready", "its approval could not be put to use yet"), span);
  }

  #stop(call: Call, stop: Stop, span?: Span): Verdict {
    span?.end(call.attributes(stop));
    return { outcome: this.#ports.ledger.stopped(call, stop) };
  }

  #permit(call: Call, authority: Authority | undefined, span?: Span): Verdict {
    const { judge, ledger } = this.#ports;
    const { decision, traceId, orders } = call;
    const startedAt = new Date();
    let [used, finished] = [false, false];
    judge.permitted(call);
    this.#carried.add(decision.proposal.protocol);

    const finish = (ending: Ending, stop?: Stop): void => {
      if (finished) return;
      finished = true;
      if (authority && ending.continuation !== undefined) {
        this.#continuations.set(continuationKey(call, ending.continuation), authority);
      }
      if (ending.text !== undefined && !stop) judge.answered(call, ending.text);
      // The agent gets its answer first.
      setImmediate(() => {
        span?.end(
          { ...call.attributes(stop), "cb4a.result": ending.result },
          ending.result === "unknown" || ending.result === "unsent",
        );
        ledger.ran(call, authority, startedAt, ending, stop);
      });
    };
    const permit: Omit<Permit, symbol> = {
      decision,
      traceId,
      ruleset: decision.enforced ? orders.policies.ruleset : undefined,
      approval: authority?.approval,
      traceparent: decision.proposal.headers.traceparent && span?.traceparent,
      use(): void {
        if (used) throw new Error("a permit covers one request");
        used = true;
      },
      finish: (ending) => finish(ending),
      release: (sequel) => {
        permit.use();
        if (sequel) this.#handoffs.expect(sequel, { traceId, tier: decision.tier, authority });
        finish({ result: "released" });
      },
      report(text) {
        judge.answered(call, text);
        ledger.note(call, "result", text);
      },
      stop(ending, stop) {
        const told = { ...stop, approval: stop.approval ?? authority?.approval };
        finish(ending, told);
        return call.outcome(told);
      },
    };
    return { permit: permit as Permit };
  }

  /** A server that asks for more has not acted yet, so the same authority covers the one request that answers it. */
  #resume(call: Call, state: Json | undefined): Authority | undefined {
    if (state === undefined) return undefined;
    const key = continuationKey(call, state);
    const authority = this.#continuations.get(key);
    this.#continuations.delete(key);
    return authority;
  }
}

const continuationKey = ({ shown }: Call, state: Json): string =>
  canonicalJson([shown.argumentDigest, shown.tier, state]);

/** A `deny` rule, an invalid call or a person's standing refusal: none of them asks anybody. */
function refusalOf(call: Call): Stop | undefined {
  const { denial, enforced, effects } = call.decision;
  const { refusals, digestKey, origin } = call.orders.snapshot;
  if (denial) return refusedByRule(denial);
  if (!enforced || refusals.length === 0) return undefined;
  // From all the effects, since the shown call may have had to leave some out.
  const marks = marksMet(digestKey, origin, effects);
  const refusal = standingRefusal({ argumentDigest: call.shown.argumentDigest, marks }, refusals, new Date());
  return refusal && declined(refusal);
}
