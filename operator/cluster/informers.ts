import type { ToolApproval } from "#crds/approval.ts";
import type { Cb4aFreeze } from "#crds/freeze.ts";
import { GOAL_ANNOTATION, INJECTED_LABEL } from "#crds/names.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import type { Kube } from "#kube/client.ts";
import { Informer } from "#kube/informer.ts";
import type { Pod } from "#kube/pod.ts";
import { approvals, freezes, type KubeObject, namespaces, pods, policies, serviceAccounts } from "#kube/resources.ts";
import type { Log } from "#runtime/log.ts";
import type { Settings } from "../settings.ts";

export interface Informers {
  approvals: Informer<ToolApproval>;
  policies: Informer<Cb4aPolicy>;
  freezes: Informer<Cb4aFreeze>;
  /** The injected ones. */
  pods: Informer<Pod>;
  namespaces: Informer<KubeObject>;
  /** It may be incomplete, and serves only to spare reviews of tokens. */
  serviceAccounts: Informer<KubeObject>;
}

interface Ports {
  kube: Kube;
  settings: Pick<Settings, "timing">;
  log: Log;
}

/** Resolves once the operator knows all that it judges by. */
export async function startInformers({ kube, settings, log }: Ports, signal: AbortSignal): Promise<Informers> {
  const silenceMs = settings.timing.watchSilence;
  const informers = {
    approvals: new Informer(kube, approvals(), log, { silenceMs, slim: withoutManagedFields }),
    policies: new Informer(kube, policies(), log, { silenceMs }),
    freezes: new Informer(kube, freezes(), log, { silenceMs }),
    pods: new Informer(kube, pods(), log, { silenceMs, query: { labelSelector: INJECTED_LABEL }, slim: slimPod }),
    namespaces: new Informer(kube, namespaces(), log, { silenceMs, slim: withoutManagedFields }),
  };
  const accounts = new Informer(kube, serviceAccounts(), log, { silenceMs, slim: onlyExistence });
  void accounts.start(signal);
  await Promise.all(Object.values(informers).map((informer) => informer.start(signal)));
  return { ...informers, serviceAccounts: accounts };
}

function onlyExistence({
  metadata: { name, namespace, uid, resourceVersion, deletionTimestamp },
}: KubeObject): KubeObject {
  return { metadata: { name, namespace, uid, resourceVersion, deletionTimestamp } };
}

function withoutManagedFields<Item extends KubeObject>(item: Item): Item {
  return { ...item, metadata: { ...item.metadata, managedFields: undefined } };
}

function slimPod({ metadata, spec, status }: Pod): Pod {
  const { name, namespace, uid, resourceVersion, creationTimestamp, labels, ownerReferences, annotations } = metadata;
  const goal = annotations?.[GOAL_ANNOTATION];
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp: metadata.deletionTimestamp,
      labels,
      ownerReferences,
      annotations: goal ? { [GOAL_ANNOTATION]: goal } : {},
    },
    spec: { serviceAccountName: spec.serviceAccountName, containers: [] },
    status: { phase: status?.phase },
  };
}
