import { LRUCache } from "lru-cache";
import { fingerprint } from "#core/contract/digest.ts";
import { canonicalJson, type Json } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { standingRefusal } from "#core/decide/refusal.ts";
import type { Standing } from "../link/standing.ts";
import type { Authorities, Authority, Seeking } from "./authority.ts";
import { type Call, newTraceId } from "./call.ts";
import type { Judge } from "./judge.ts";
import type { Ledger } from "./ledger.ts";
import { declined, refusedByRule, type Stop, unavailable } from "./outcomes.ts";
import type { Ending, Permit, Verdict } from "./permit.ts";

/** One round finds the request approved, and the next takes its token. A third allows for a race between them. */
const MAX_ROUNDS = 3;
const CONTINUATION_MS = 300_000;

export interface Asking extends Seeking {
  /** Builds the proposal again from fresh facts, such as the tool's definition as it is now. */
  reread?: () => Promise<Proposal>;
  /** The state with which the agent continues a call whose server asked for more. */
  continuation?: Json;
  /** Why the request could not be read. Under enforcement that refuses it. */
  unreadable?: string;
  /** True for the sidecar's own requests, over which nobody is to be asked. */
  unasked?: boolean;
}

interface Ports {
  standing: Standing;
  judge: Judge;
  authorities: Authorities;
  ledger: Ledger;
}

/** Answers every proposal with a permit or an outcome. */
export class Gate {
  readonly #ports: Ports;
  readonly #continuations = new LRUCache<string, Authority>({ max: 1000, ttl: CONTINUATION_MS });

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  async admit(proposal: Proposal, asking: Asking): Promise<Verdict> {
    const { standing, judge, authorities } = this.#ports;
    const orders = standing.current();
    const traceId = newTraceId();
    if (!orders) return { outcome: { ...unavailable("no-policy", "the sidecar has no policy yet"), traceId } };

    let call = await judge.judge(proposal, orders, traceId, asking.unreadable);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // An approval is for the tool and the policy as they are at the moment of use.
      if (call.needsAuthority && (asking.reread || round > 0)) {
        call = await judge.judge((await asking.reread?.()) ?? proposal, standing.current() ?? orders, traceId);
      }
      const refusal = refusalOf(call);
      if (refusal) return this.#stop(call, refusal);
      if (!call.needsAuthority) return this.#permit(call);
      if (asking.unasked) return this.#stop(call, unavailable("not-asked", "it would need approval"));

      const sought = this.#resume(call, asking.continuation) ?? (await authorities.seek(call, asking));
      if (sought.kind === "stop") return this.#stop(call, sought.stop);
      if (sought.kind !== "approved") return this.#permit(call, sought);
    }
    return this.#stop(call, unavailable("approval-not-ready", "its approval could not be put to use yet"));
  }

  #stop(call: Call, stop: Stop): Verdict {
    return { outcome: this.#ports.ledger.stopped(call, stop) };
  }

  #permit(call: Call, authority?: Authority): Verdict {
    const { judge, ledger } = this.#ports;
    const { decision, traceId, orders } = call;
    const startedAt = new Date();
    let [used, finished] = [false, false];
    judge.permitted(call);

    const finish = (ending: Ending, stop?: Stop): void => {
      if (finished) return;
      finished = true;
      if (authority && ending.continuation !== undefined) {
        this.#continuations.set(continuationKey(call, ending.continuation), authority);
      }
      if (ending.text !== undefined && !stop) judge.answered(call, ending.text);
      // The agent gets its answer first.
      setImmediate(() => ledger.ran(call, authority, startedAt, ending, stop));
    };
    const permit = {
      decision,
      traceId,
      ruleset: decision.enforced ? orders.policies.ruleset : undefined,
      approval: authority?.approval,
      use(): void {
        if (used) throw new Error("a permit covers one request");
        used = true;
      },
      finish: (ending: Ending) => finish(ending),
      stop(ending: Ending, stop: Stop) {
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
  const marks = effects.map((effect) => ({ fingerprint: fingerprint(digestKey, origin, effect) }));
  const refusal = standingRefusal({ argumentDigest: call.shown.argumentDigest, effects: marks }, refusals, new Date());
  return refusal && declined(refusal);
}
