import { type Check, failed, warned } from "#core/contract/health.ts";
import { count } from "#core/contract/text.ts";
import { CAPTURE_LABEL } from "#crds/names.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import { ISTIO, istioStarters, lastOpenShiftUser } from "#kube/platforms.ts";
import { findSidecar, type Pod } from "#kube/pod.ts";
import { configMaps, type KubeObject, objectKey } from "#kube/resources.ts";

const MAX_NAMED = 10;
const MESH_PROXIES = [ISTIO.proxy, "linkerd-proxy"];
const USE_PROXY = `use Proxy capture, with the label ${CAPTURE_LABEL}=Proxy`;
const USE_NODE_AGENT = `use NodeAgent capture, with the chart's value nodeAgent.enabled and the label ${CAPTURE_LABEL}=NodeAgent`;
const POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce";

export const named = (names: string[]): string =>
  names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ", …" : "");

/** A failed check that names these pods, if there are any. */
export function podFinding(name: string, found: Pod[], message: string, fix: string): Check[] {
  if (found.length === 0) return [];
  return [failed(name, `${count(found.length, "pod")} ${message}: ${named(found.map(objectKey))}`, fix)];
}

/** A guarded pod always has the label. A namespace without it has the chart's default. */
export const chosenCapture = ({ metadata }: KubeObject, defaultCapture?: string): string | undefined =>
  metadata.labels?.[CAPTURE_LABEL] ?? defaultCapture;

const hasRules = (object: KubeObject, defaultCapture?: string): boolean =>
  ["Redirect", "NodeAgent"].includes(chosenCapture(object, defaultCapture) ?? "");

const hasContainer = ({ spec }: Pod, names: string[]): boolean =>
  [...(spec.initContainers ?? []), ...spec.containers].some(({ name }) => names.includes(name));

/** What the cluster's network or admission does to guarded pods, and CB4A cannot mend by itself. */
export async function platformChecks(
  kube: Pick<Kube, "list">,
  labelled: KubeObject[],
  pods: Pod[],
  defaultCapture: string | undefined,
): Promise<Check[]> {
  const guarded = pods.filter(findSidecar);
  const redirecting = labelled.filter((namespace) => chosenCapture(namespace, defaultCapture) === "Redirect");
  const usesRules = [...labelled, ...guarded].some((object) => hasRules(object, defaultCapture));
  return [
    ...(usesRules ? await ciliumChecks(kube) : []),
    ...meshChecks(guarded),
    ...podSecurityChecks(redirecting),
    ...openShiftChecks(redirecting, guarded),
  ];
}

async function ciliumChecks(kube: Pick<Kube, "list">): Promise<Check[]> {
  const found = await kube
    .list(configMaps(), { fieldSelector: "metadata.name=cilium-config" })
    .catch((error) => (isStatus(error, 403) ? undefined : Promise.reject(error)));
  if (!found) return [warned("Cilium", "not checked", "run doctor as someone who may list ConfigMaps")];
  return found.items
    .filter(
      ({ data = {} }) =>
        (["true", "strict"].includes(data["kube-proxy-replacement"] ?? "") || data["bpf-lb-sock"] === "true") &&
        data["bpf-lb-sock-hostns-only"] !== "true",
    )
    .map((settings) =>
      failed(
        "Cilium",
        `by ${objectKey(settings)}, it rewrites Service addresses before the capture rules see them, so agents have no DNS`,
        `set Cilium's value socketLB.hostNamespaceOnly to true and restart its pods, or ${USE_PROXY}`,
      ),
    );
}

function meshChecks(guarded: Pod[]): Check[] {
  const startsTooEarly = (pod: Pod): boolean =>
    !hasRules(pod) &&
    hasContainer(pod, [ISTIO.validation]) &&
    istioStarters(pod).length === 0 &&
    ![ISTIO.excludedOutboundPorts, ISTIO.excludedOutboundRanges].some((key) => pod.metadata.annotations?.[key]);
  return [
    ...podFinding(
      "Service mesh",
      guarded.filter((pod) => hasRules(pod) && hasContainer(pod, MESH_PROXIES)),
      "with both a mesh's proxy and CB4A's capture rules, which claim the same traffic",
      USE_PROXY,
    ),
    ...podFinding(
      "Istio",
      guarded.filter(startsTooEarly),
      "whose sidecar cannot reach the operator, since Istio's CNI sends its traffic to a proxy that starts later",
      `give them the annotation sidecar.istio.io/nativeSidecar: "true"`,
    ),
  ];
}

function podSecurityChecks(redirecting: KubeObject[]): Check[] {
  const names = redirecting
    .filter(({ metadata }) => ["baseline", "restricted"].includes(metadata.labels?.[POD_SECURITY_LABEL] ?? ""))
    .map(({ metadata }) => metadata.name);
  if (names.length === 0) return [];
  return [
    warned(
      "Pod Security",
      `Redirect capture needs NET_ADMIN, which the enforced level refuses, in ${named(names)}`,
      USE_NODE_AGENT,
    ),
  ];
}

function openShiftChecks(redirecting: KubeObject[], guarded: Pod[]): Check[] {
  // A guarded pod there shows that the constraint has been granted.
  const admitted = new Set(
    guarded.filter((pod) => chosenCapture(pod) === "Redirect").map(({ metadata }) => metadata.namespace),
  );
  const names = redirecting
    .filter((namespace) => lastOpenShiftUser(namespace) !== undefined)
    .map(({ metadata }) => metadata.name)
    .filter((name) => !admitted.has(name));
  if (names.length === 0) return [];
  return [
    warned(
      "OpenShift",
      `Redirect capture needs root and NET_ADMIN, which restricted-v2 refuses, in ${named(names)}`,
      `${USE_NODE_AGENT}, or let the agents' service accounts use the privileged SCC`,
    ),
  ];
}
