import { InvalidInput } from "#core/contract/errors.ts";
import { SIDECAR_ID } from "#core/contract/pod.ts";
import { CAPTURE_CONTAINER, SIDECAR_CONTAINER, TOKEN_AUDIENCE } from "#crds/names.ts";
import { istioStarters } from "#kube/platforms.ts";
import { type Container, captureOf, findSidecar, type Pod } from "#kube/pod.ts";
import type { Admission, Admitted } from "./review.ts";
import { PRIVATE_VOLUMES } from "./sidecar-spec.ts";

/** Runtimes grant these by default. With them a process could write raw packets, or become the sidecar's user. */
export const DROPPED_CAPABILITIES = ["NET_RAW", "SETUID", "SETGID"];
const REFUSED_CAPABILITIES = [
  ...DROPPED_CAPABILITIES,
  "NET_ADMIN",
  "SYS_ADMIN",
  "SYS_PTRACE",
  "SYS_MODULE",
  "SYS_RAWIO",
  "DAC_READ_SEARCH",
  "BPF",
  "ALL",
];

/** The last word on a pod, after every mutation: nothing in it may get around the sidecar or read its secrets. */
export function refuseBypass({ object: pod, subResource }: Admission<Pod>): Admitted {
  if (subResource && !findSidecar(pod)) return {};
  const redirected = captureOf(pod) !== "Proxy";
  const { initContainers = [], containers, ephemeralContainers = [], volumes = [] } = pod.spec;
  const ours = redirected ? [CAPTURE_CONTAINER, SIDECAR_CONTAINER] : [SIDECAR_CONTAINER];
  // Under Proxy capture an earlier container can do nothing that a later one could not.
  const ahead = redirected ? [] : istioStarters(pod);
  const inOrder = initContainers.filter((container) => !ahead.includes(container));
  const theirs = [...ahead, ...inOrder.slice(ours.length), ...containers, ...ephemeralContainers];
  const faults = [
    ...(ours.every((name, index) => inOrder[index]?.name === name)
      ? []
      : ["an init container would run before the sidecar"]),
    ...podFaults(pod, redirected),
    ...theirs.flatMap((container) =>
      [...secretFaults(container, pod), ...(redirected ? captureFaults(container, pod) : [])].map(
        (fault) => `container ${container.name} ${fault}`,
      ),
    ),
  ];
  if (faults.length > 0) throw new InvalidInput(`CB4A cannot guard this pod: ${faults.join("; ")}`);
  const hostPaths = volumes.flatMap(({ name, hostPath }) =>
    hostPath ? `the hostPath volume ${name} may give the agent a way out that CB4A does not see` : [],
  );
  const nameServers = (redirected ? (pod.spec.dnsConfig?.nameservers ?? []) : []).map(
    (address) => `the agent can reach port 53 of the name server ${address}, and CB4A does not see that traffic`,
  );
  return { warnings: [...hostPaths, ...nameServers] };
}

/** The first of these ids that is the sidecar's user or group. On OpenShift the two differ. */
function sidecarsId(ids: (number | undefined)[], pod: Pod): number | undefined {
  const user = findSidecar(pod)?.securityContext?.runAsUser;
  return ids.find((id) => id !== undefined && (id === user || id === SIDECAR_ID));
}

function* podFaults(pod: Pod, redirected: boolean): Generator<string> {
  const { spec } = pod;
  if (spec.hostNetwork) yield "hostNetwork would put the sidecar, and its rules, on the node";
  if (spec.hostPID || spec.shareProcessNamespace)
    yield "a shared process namespace would expose the sidecar's token and key";
  const { runAsUser, runAsGroup, fsGroup, supplementalGroups = [] } = spec.securityContext ?? {};
  const taken = sidecarsId([runAsUser, runAsGroup, fsGroup, ...supplementalGroups], pod);
  if (redirected && taken !== undefined) yield `the id ${taken} is the sidecar's, whose traffic is not captured`;
}

function* secretFaults({ volumeMounts = [], targetContainerName }: Container, { spec }: Pod): Generator<string> {
  if (targetContainerName === SIDECAR_CONTAINER) yield "shares the sidecar's processes";
  for (const { name } of volumeMounts) {
    const sources = spec.volumes?.find((volume) => volume.name === name)?.projected?.sources ?? [];
    if (PRIVATE_VOLUMES.includes(name)) yield `mounts ${name}, which is the sidecar's own`;
    else if (sources.some(({ serviceAccountToken }) => serviceAccountToken?.audience === TOKEN_AUDIENCE))
      yield `mounts a token for the audience ${TOKEN_AUDIENCE}`;
  }
}

function* captureFaults({ securityContext: context = {} }: Container, pod: Pod): Generator<string> {
  if (context.privileged) {
    yield "is privileged";
    return;
  }
  if (context.allowPrivilegeEscalation !== false) yield "allows privilege escalation";
  const taken = sidecarsId([context.runAsUser, context.runAsGroup], pod);
  if (taken !== undefined) yield `has the id ${taken}, whose traffic is not captured`;
  // Admission cannot see an image's USER. Redirect has always admitted such pods, and so still must.
  if (captureOf(pod) === "NodeAgent" && (context.runAsUser ?? pod.spec.securityContext?.runAsUser) === undefined)
    yield "needs runAsUser, on itself or on the pod, since its image could otherwise choose the sidecar's user";
  const named = (names: string[] = []) => names.map((name) => name.toUpperCase().replace(/^CAP_/, ""));
  const [added, dropped] = [named(context.capabilities?.add), named(context.capabilities?.drop)];
  const kept = dropped.includes("ALL") ? [] : DROPPED_CAPABILITIES.filter((name) => !dropped.includes(name));
  for (const name of [...added.filter((one) => REFUSED_CAPABILITIES.includes(one)), ...kept])
    yield `has the capability ${name}`;
}
