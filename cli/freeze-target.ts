import { setTimeout as after } from "node:timers/promises";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { FreezeTarget } from "#core/policy/freeze-target.ts";
import { explanations } from "#kube/audit.ts";
import { isStatus, type Kube } from "#kube/client.ts";

/** A freeze is urgent, and is made also while the operator is down. */
const LOOKUP_MS = 2000;
/** The operator can look these up. An owner of another kind shows only through its pods. */
const READABLE_KIND = /^(Deployment|StatefulSet|DaemonSet|CronJob|ReplicaSet|Job|Pod)\//;
/** The pods of one of these often go by the name of its owner. */
const OWNED_KIND = /^(ReplicaSet|Job)\//;

export interface ResolvedTarget {
  target: FreezeTarget;
  /** Why the name may be wrong, should the freeze turn out to cover no pod. */
  doubt?: string;
}

/**
 * Turns a pod into its workload, and refuses a workload that is known not to be guarded. It asks the operator, since a
 * responder may read neither pods nor workloads. Where that gives no answer, the target stands as it was given.
 */
export async function resolveTarget(kube: Kube, namespace: string, target: FreezeTarget): Promise<ResolvedTarget> {
  const given = target.workload;
  if (!given) return { target };
  try {
    const workload = await lookUp(kube, namespace, given);
    const doubt = OWNED_KIND.test(workload) ? "If a Deployment or a CronJob owns it, freeze that" : undefined;
    return { target: { ...target, workload }, doubt };
  } catch (error) {
    const cause = errorMessage(error);
    if (isStatus(error, 400) && READABLE_KIND.test(given)) throw new InvalidInput(`nothing was frozen: ${cause}`);
    return { target, doubt: `Its name could not be confirmed: ${cause}` };
  }
}

async function lookUp(kube: Kube, namespace: string, workload: string): Promise<string> {
  const asked = kube.list(explanations(namespace), { workload });
  const found = await Promise.race([asked, after(LOOKUP_MS, undefined, { ref: false })]);
  const [first] = found?.items ?? [];
  if (!first) throw new Error("the operator did not answer");
  return first.explanation.workload;
}
