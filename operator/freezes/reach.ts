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
  stores: { policyReports: Pick<PolicyReports, "confirmed"> };
}

export type Reach = Pick<FreezeStatus, "pods" | "confirmed" | "confirmedPods" | "unreachedPods" | "outdatedPods">;

/** Which pods a freeze covers, and which of their sidecars have said that they hold it. */
export async function reachOf(ports: ReachPorts, freeze: Cb4aFreeze): Promise<Reach> {
  const living = ports.informers.pods.all().filter(isUnfinished);
  const pods = await coveredPods(ports, freeze, living);
  // While Redis is away the freeze arrives all the same, and no pod can say so.
  const reports = await ports.stores.policyReports
    .confirmed(new Set(living.map(({ metadata }) => metadata.uid)))
    .catch(() => undefined);
  const [cutting, refusing] = [true, false].map((cuts) => policyVersion(freezeRef(freezeOrder(freeze), { cuts })));
  const confirms = ({ metadata }: Pod, version = ""): boolean => reports?.get(metadata.uid)?.includes(version) ?? false;
  const isReached = (pod: Pod): boolean => confirms(pod, cutting) || confirms(pod, refusing);
  const names = (fits: (pod: Pod) => boolean) => pods.filter(fits).map(objectKey).sort().slice(0, MAX_NAMED_PODS);
  return {
    pods: pods.length,
    confirmed: pods.filter(isReached).length,
    confirmedPods: names(isReached),
    unreachedPods: names((pod) => !isReached(pod)),
    outdatedPods: names((pod) => confirms(pod, refusing)),
  };
}

async function coveredPods({ workloads, settings }: ReachPorts, freeze: Cb4aFreeze, pods: Pod[]): Promise<Pod[]> {
  const covers = ({ metadata: { namespace = "" } }: Pod, workload = ""): boolean =>
    freezeCovers(freeze, { namespace, workload }, settings.namespace);
  if (freeze.spec.scope !== "Workload") return pods.filter((pod) => covers(pod));
  const near = pods.filter(({ metadata }) => metadata.namespace === freeze.metadata.namespace);
  const owners = await Promise.all(near.map((pod) => workloads.topLevelOwner(pod)));
  return near.filter((pod, index) => covers(pod, owners[index]));
}
