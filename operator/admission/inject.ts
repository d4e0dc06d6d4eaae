import { Capture } from "#core/contract/capture.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { POD_PATHS, POD_PORTS, SIDECAR_ID } from "#core/contract/pod.ts";
import { placeholderVariables } from "#core/policy/credentials.ts";
import { CAPTURE_CONTAINER, CAPTURE_LABEL, INJECTED_LABEL, SIDECAR_CONTAINER } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { isIstios, istioStarters, lastOpenShiftUser, withInboundPortExcluded } from "#kube/platforms.ts";
import { type Container, captureOf, type Pod } from "#kube/pod.ts";
import { type KubeObject, limitRanges, namespaces, resourceQuotas } from "#kube/resources.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import { DROPPED_CAPABILITIES } from "./bypass.ts";
import { guardedEnvironment, type Variables } from "./environment.ts";
import { fitResources, memoryWarnings } from "./resources.ts";
import type { Admission, Admitted } from "./review.ts";
import { type SidecarSpecPorts, sidecarContainers, sidecarVolumes, VOLUMES } from "./sidecar-spec.ts";

interface Ports extends SidecarSpecPorts {
  kube: Pick<Kube, "get" | "list">;
  policyStore: Pick<PolicyStore, "forPod">;
}

/** Adds the sidecar to a pod. A second pass, after other webhooks, gives the same pod with the sidecar first again. */
export async function injectSidecar(
  ports: Ports,
  { namespace, object: pod, oldObject, subResource }: Admission<Pod>,
): Promise<Admitted> {
  if (subResource === "ephemeralcontainers") return guardEphemeral(ports, pod, oldObject);
  const { kube, settings } = ports;
  // Read afresh, because the namespace may have been set up a moment before its pods were made.
  const [home, quotas, ranges] = await Promise.all([
    kube.get(namespaces(), namespace),
    kube.list(resourceQuotas(namespace)),
    kube.list(limitRanges(namespace)),
  ]);
  const capture = chooseCapture(ports, pod, home);
  const proxied = capture === "Proxy";
  const resources = fitResources(settings.sidecar.resources, quotas.items, ranges.items);
  const labels = { ...pod.metadata.labels, [INJECTED_LABEL]: "true", [CAPTURE_LABEL]: capture };
  const placeholders = placeholdersFor(ports, { ...pod, metadata: { ...pod.metadata, namespace, labels } });
  const guard = (container: Container) =>
    proxied && isIstios(container) ? container : guarded(container, capture, placeholders);
  const ahead = proxied ? istioStarters(pod) : [];
  const ours = sidecarContainers(ports, { capture, resources, user: sidecarUser(capture, home) });
  const { initContainers = [], containers, volumes = [], imagePullSecrets = [] } = pod.spec;
  const own = initContainers.filter(({ name }) => name !== SIDECAR_CONTAINER && name !== CAPTURE_CONTAINER);
  const added = sidecarVolumes();
  const pullSecrets = unique([...imagePullSecrets, ...settings.sidecar.imagePullSecrets].map(({ name }) => name));
  const spec: Pod["spec"] = {
    ...pod.spec,
    initContainers: [...ahead, ...ours, ...own.filter((container) => !ahead.includes(container)).map(guard)],
    containers: containers.map(guard),
    volumes: [...volumes.filter(({ name }) => !added.some((volume) => volume.name === name)), ...added],
    imagePullSecrets: pullSecrets.map((name) => ({ name })),
  };
  // The kubelet's probes must not go through a mesh. Istio reads this before the injector can see that it is there.
  const annotations = withInboundPortExcluded(pod.metadata.annotations, POD_PORTS.status);
  return {
    warnings: memoryWarnings(settings.sidecar.resources, resources),
    patch: [
      { op: "add", path: "/spec", value: spec },
      { op: "add", path: "/metadata/labels", value: labels },
      ...(proxied ? [{ op: "add" as const, path: "/metadata/annotations", value: annotations }] : []),
    ],
  };
}

function chooseCapture({ settings }: Ports, { metadata }: Pod, namespace: KubeObject): Capture {
  const chosen =
    metadata.labels?.[CAPTURE_LABEL] ?? namespace.metadata.labels?.[CAPTURE_LABEL] ?? settings.sidecar.capture;
  const { data: capture } = Capture.safeParse(chosen);
  if (!capture)
    throw new InvalidInput(`the label ${CAPTURE_LABEL} is "${chosen}", and must be NodeAgent, Redirect or Proxy`);
  return capture;
}

/**
 * OpenShift admits only the namespace's own ids. It gives the first to the agent, and Istio takes the last. Redirect
 * needs a constraint that allows any id, and keeps the fixed one.
 */
function sidecarUser(capture: Capture, namespace: KubeObject): number {
  const last = lastOpenShiftUser(namespace);
  return capture !== "Redirect" && last !== undefined ? last - 1 : SIDECAR_ID;
}

const placeholdersFor = ({ policyStore }: Ports, pod: Pod): Variables => placeholderVariables(policyStore.forPod(pod));

function guardEphemeral(ports: Ports, pod: Pod, before: Pod | null): Admitted {
  const capture = captureOf(pod);
  if (!capture) return {};
  const known = before?.spec.ephemeralContainers?.map(({ name }) => name) ?? [];
  const value = pod.spec.ephemeralContainers?.map((container) =>
    known.includes(container.name) ? container : guarded(container, capture, placeholdersFor(ports, pod)),
  );
  return { patch: [{ op: "add", path: "/spec/ephemeralContainers", value: value ?? [] }] };
}

/** One of the agent's containers, trusting the pod's CA, and unable to become the sidecar's user. */
function guarded(container: Container, capture: Capture, placeholders: Variables): Container {
  const env = guardedEnvironment(container.env ?? [], capture, placeholders);
  const context = container.securityContext ?? {};
  const drop = unique([...(context.capabilities?.drop ?? []), ...DROPPED_CAPABILITIES]);
  // Without no_new_privs, root could hand a setuid file to the sidecar's user and run it.
  const confined = { allowPrivilegeEscalation: false, ...context, capabilities: { ...context.capabilities, drop } };
  return {
    ...container,
    env,
    volumeMounts: withTrust(container.volumeMounts ?? []),
    ...(capture !== "Proxy" && !context.privileged && { securityContext: confined }),
  };
}

function withTrust(mounts: NonNullable<Container["volumeMounts"]>): Container["volumeMounts"] {
  const others = mounts.filter(({ name }) => name !== VOLUMES.trust && name !== VOLUMES.serviceAccount);
  const moved = others.map((mount) =>
    mount.mountPath === POD_PATHS.serviceAccount ? { ...mount, mountPath: POD_PATHS.movedServiceAccount } : mount,
  );
  const hasToken = moved.some(({ mountPath }) => mountPath === POD_PATHS.movedServiceAccount);
  return [
    ...moved,
    { name: VOLUMES.trust, mountPath: POD_PATHS.trust, readOnly: true },
    ...(hasToken ? [{ name: VOLUMES.serviceAccount, mountPath: POD_PATHS.serviceAccount, readOnly: true }] : []),
  ];
}
