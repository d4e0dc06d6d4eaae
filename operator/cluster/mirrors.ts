import type { ToolApproval } from "#crds/approval.ts";
import { GOAL_ANNOTATION, INJECTED_LABEL } from "#crds/names.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import { Mirror } from "#kube/mirror.ts";
import type { Pod } from "#kube/pod.ts";
import { approvals, type KubeObject, namespaces, pods, policies } from "#kube/resources.ts";
import type { Using } from "../services.ts";

export interface Mirrors {
  approvals: Mirror<ToolApproval>;
  policies: Mirror<Cb4aPolicy>;
  /** The injected ones. */
  pods: Mirror<Pod>;
  namespaces: Mirror<KubeObject>;
}

/** Resolves once the operator knows all that it judges by. */
export async function startMirrors(
  { kube, settings, log }: Using<"kube" | "settings" | "log">,
  signal: AbortSignal,
): Promise<Mirrors> {
  const silenceMs = settings.timing.watchSilence;
  const mirrors = {
    approvals: new Mirror(kube, approvals(), log, { silenceMs, slim: withoutManagedFields }),
    policies: new Mirror(kube, policies(), log, { silenceMs }),
    pods: new Mirror(kube, pods(), log, { silenceMs, query: { labelSelector: INJECTED_LABEL }, slim: slimPod }),
    namespaces: new Mirror(kube, namespaces(), log, { silenceMs, slim: withoutManagedFields }),
  };
  await Promise.all(Object.values(mirrors).map((mirror) => mirror.start(signal)));
  return mirrors;
}

function withoutManagedFields<Item extends KubeObject>(item: Item): Item {
  return { ...item, metadata: { ...item.metadata, managedFields: undefined } };
}

function slimPod({ metadata, spec, status }: Pod): Pod {
  const { name, namespace, uid, resourceVersion, labels, ownerReferences, annotations } = metadata;
  const goal = annotations?.[GOAL_ANNOTATION];
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      labels,
      ownerReferences,
      annotations: goal ? { [GOAL_ANNOTATION]: goal } : {},
    },
    spec: { serviceAccountName: spec.serviceAccountName, containers: [] },
    status: { phase: status?.phase },
  };
}
