import { freezeCovers, freezeOrder, freezeRef } from "#core/policy/freeze.ts";
import { type Cb4aFreeze, type FreezeStatus, MAX_NAMED_PODS } from "#crds/freeze.ts";
import { isUnfinished, type Pod } from "#kube/pod.ts";
import { objectKey } from "#kube/resources.ts";
import type { Informers } from "../cluster/informers.ts";
import type { Workloads } from "../cluster/workloads.ts";
import type { Settings } from "../settings.ts";
import { type PolicyReports, policyVersion } from "../store/policy-reports.ts";

export interface ReachPorts {
  informers: Pick<Informers, "pods">;
  workloads: Pick<Workloads, "topLevelOwner">;
  settings: Pick<Settings, "namespace">;
  stores: { policyReports: Pick<PolicyReports, "of"> };
}

export type Reach = Pick<FreezeStatus, "pods" | "confirmed" | "confirmedPods" | "unreachedPods" | "outdatedPods">;

/** Which pods a freeze covers, and which of their sidecars have said that they hold it. */
export async function reachOf(ports: ReachPorts, freeze: Cb4aFreeze): Promise<Reach> {
  const pods = await coveredPods(ports, freeze);
  // While Redis is away the freeze arrives all the same, and no pod can say so.
  const reports = await ports.stores.policyReports.of(pods.map(({ metadata }) => metadata.uid ?? "")).catch(() => []);
  const version = (cuts: boolean): string => policyVersion(freezeRef(freezeOrder(freeze), { cuts }));
  const [cutting, refusing] = [version(true), version(false)];
  const [reached, unreached, outdated]: [Pod[], Pod[], Pod[]] = [[], [], []];
  for (const [index, pod] of pods.entries()) {
    const report = reports[index] ?? [];
    if (report.includes(refusing)) outdated.push(pod);
    (report.includes(cutting) || report.includes(refusing) ? reached : unreached).push(pod);
  }
  return {
    pods: pods.length,
    confirmed: reached.length,
    confirmedPods: firstNames(reached),
    unreachedPods: firstNames(unreached),
    outdatedPods: firstNames(outdated),
  };
}

const firstNames = (pods: Pod[]): string[] => pods.map(objectKey).sort().slice(0, MAX_NAMED_PODS);

async function coveredPods({ informers, workloads, settings }: ReachPorts, freeze: Cb4aFreeze): Promise<Pod[]> {
  const { scope } = freeze.spec;
  const covers = ({ metadata: { namespace = "" } }: Pod, workload = ""): boolean =>
    freezeCovers(freeze, { namespace, workload }, settings.namespace);
  const near = scope === "Cluster" ? informers.pods.all() : informers.pods.in(freeze.metadata.namespace ?? "");
  const living = near.filter(isUnfinished);
  const owners = scope === "Workload" ? await Promise.all(living.map((pod) => workloads.topLevelOwner(pod))) : [];
  return living.filter((pod, index) => covers(pod, owners[index]));
}
