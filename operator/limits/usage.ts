import { Gauge, type Registry } from "prom-client";
import { groupBy } from "#core/contract/group.ts";
import { type LimitUsage, ONE } from "#core/contract/limit.ts";
import { limitTerms } from "#core/policy/limit.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { LimitCounts } from "../store/limit-counts.ts";
import { findLimit } from "./count.ts";

export interface UsagePorts {
  policyStore: Pick<PolicyStore, "all">;
  stores: { limits: Pick<LimitCounts, "counters" | "used"> };
}

/** The limits of which something is used now, in one namespace or in all. */
export async function limitUsage({ policyStore, stores }: UsagePorts, namespace?: string): Promise<LimitUsage[]> {
  const policies = policyStore.all().filter(({ spec }) => spec.limits);
  if (policies.length === 0) return [];
  const counters = (await stores.limits.counters()).filter((one) => !namespace || one.namespace === namespace);
  const usage = counters.map(async (counter) => {
    const limit = findLimit(policies, counter);
    if (!limit) return [];
    const { periodMs, shared } = limitTerms(limit);
    // The limit's scope has changed since this was counted.
    if (shared !== (counter.workload === undefined)) return [];
    const used = await stores.limits.used(counter, periodMs);
    return used > 0 ? [{ ...counter, used: used / ONE, max: limit.max, per: limit.per }] : [];
  });
  return (await Promise.all(usage)).flat();
}

/** Workloads come and go, so each limit has one series for a namespace: that of the workload which has used most. */
export function registerLimitGauge(ports: UsagePorts, registry: Registry): void {
  const gauge: Gauge = new Gauge({
    name: "cb4a_operator_limit_used_ratio",
    help: "The share of a limit that is used, by the workload that has used most.",
    labelNames: ["agent_namespace", "policy", "limit"],
    registers: [registry],
    async collect() {
      // Without Redis the series are absent, and the other metrics must still be served.
      const usage = await limitUsage(ports).catch(() => []);
      gauge.reset();
      for (const group of groupBy(usage, (one) => `${one.namespace} ${one.policy} ${one.name}`).values()) {
        const { namespace, policy, name, used, max } = group.reduce((a, b) => (b.used > a.used ? b : a));
        gauge.set({ agent_namespace: namespace, policy, limit: name }, used / max);
      }
    },
  });
}
