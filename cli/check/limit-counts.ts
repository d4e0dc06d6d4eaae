import type { Charge, Decision } from "#core/contract/decision.ts";
import { allCharges, limitId, pastLimits } from "#core/decide/limits.ts";
import type { Origin } from "#crds/scalars.ts";

/** `uses` are in order of time, and those before `oldest` have left the period. */
type Count = { uses: { atMs: number; amount: number }[]; oldest: number; used: number };

/** Stands in for the operator's counts. A call that a person would be asked about counts as approved, unless a limit asks. */
export class LimitCounts {
  readonly #counts = new Map<string, Count>();

  /** Calls come in order of time. With no time, they all fall into one period. */
  apply(decision: Decision, origin: Origin, atMs = 0): Decision {
    if (decision.action === "deny" || decision.action === "block") return decision;
    const entries = allCharges(decision).map((entry) => ({ ...entry, count: this.#count(entry.charge, origin, atMs) }));
    const excesses = entries.filter(
      ({ charge: { amount, limit }, count }) => amount === undefined || (amount > 0 && count.used + amount > limit.max),
    );
    for (const { charge, count } of excesses.some(({ binds }) => binds) ? [] : entries) {
      count.uses.push({ atMs, amount: charge.amount ?? 0 });
      count.used += charge.amount ?? 0;
    }
    return excesses.length > 0 ? pastLimits(decision, excesses) : decision;
  }

  #count(charge: Charge, { namespace, workload }: Origin, atMs: number): Count {
    const { shared, periodMs } = charge.limit;
    const key = `${limitId(charge)} ${namespace} ${shared ? "" : workload}`;
    const count = this.#counts.get(key) ?? { uses: [], oldest: 0, used: 0 };
    this.#counts.set(key, count);
    for (let use = count.uses[count.oldest]; use && use.atMs + periodMs <= atMs; use = count.uses[++count.oldest]) {
      count.used -= use.amount;
    }
    return count;
  }
}
