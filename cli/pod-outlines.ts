import PQueue from "p-queue";
import { CAPTURE_LABEL } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { ISTIO } from "#kube/platforms.ts";
import { type Container, isUnfinished, type Pod } from "#kube/pod.ts";
import { type KubeObject, objectKey, pods } from "#kube/resources.ts";
import { listSlim } from "./list-slim.ts";

/** Each holds a page of whole pods. */
const LISTS_AT_ONCE = 4;

/** The unfinished pods that match the selector or are in these namespaces, with only what `doctor` checks of each. */
export async function podOutlines(
  kube: Pick<Kube, "pages">,
  labelSelector: string,
  namespaces: KubeObject[],
): Promise<Pod[]> {
  const lists = await new PQueue({ concurrency: LISTS_AT_ONCE }).addAll([
    () => listSlim(kube, pods(), { labelSelector }, outline),
    ...namespaces.map(
      ({ metadata }) =>
        () =>
          listSlim(kube, pods(metadata.name), {}, outline),
    ),
  ]);
  return [...new Map(lists.flat().map((pod) => [objectKey(pod), pod])).values()].filter(isUnfinished);
}

function outline({ metadata: { name, namespace, labels, annotations }, spec, status }: Pod): Pod {
  const nameAndImage = ({ name, image }: Container): Container => ({ name, image });
  return {
    metadata: {
      name,
      namespace,
      labels: only(labels, [CAPTURE_LABEL]),
      annotations: only(annotations, [ISTIO.excludedOutboundPorts, ISTIO.excludedOutboundRanges]),
    },
    spec: {
      nodeName: spec.nodeName,
      initContainers: spec.initContainers?.map(nameAndImage),
      containers: spec.containers.map(nameAndImage),
    },
    status: { phase: status?.phase },
  };
}

const only = (all: Record<string, string> | undefined, keys: string[]): Record<string, string> =>
  Object.fromEntries(Object.entries(all ?? {}).filter(([key]) => keys.includes(key)));
