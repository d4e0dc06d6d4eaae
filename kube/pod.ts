import { Capture } from "#core/contract/capture.ts";
import type { ObjectMeta } from "#crds/meta.ts";
import { CAPTURE_CONTAINER, SIDECAR_CONTAINER } from "#crds/names.ts";

/** The parts of a pod that CB4A reads or writes. The rest passes through. */

export interface SecurityContext {
  privileged?: boolean;
  allowPrivilegeEscalation?: boolean;
  runAsUser?: number;
  runAsGroup?: number;
  runAsNonRoot?: boolean;
  readOnlyRootFilesystem?: boolean;
  capabilities?: { add?: string[]; drop?: string[] };
  seccompProfile?: { type: string };
}

export interface Container {
  name: string;
  image?: string;
  env?: { name: string; value?: string; valueFrom?: { secretKeyRef?: { name: string }; fieldRef?: object } }[];
  envFrom?: { secretRef?: { name: string } }[];
  volumeMounts?: { name: string; mountPath: string; readOnly?: boolean }[];
  securityContext?: SecurityContext;
  targetContainerName?: string;
  [field: string]: unknown;
}

export interface Volume {
  name: string;
  hostPath?: { path: string };
  secret?: { secretName: string };
  projected?: {
    sources?: { serviceAccountToken?: { audience?: string }; secret?: { name: string }; [source: string]: unknown }[];
  };
  [source: string]: unknown;
}

export interface Pod {
  metadata: ObjectMeta;
  spec: {
    serviceAccountName?: string;
    nodeName?: string;
    dnsConfig?: { nameservers?: string[] };
    hostNetwork?: boolean;
    hostPID?: boolean;
    shareProcessNamespace?: boolean;
    securityContext?: { runAsUser?: number; runAsGroup?: number; fsGroup?: number; supplementalGroups?: number[] };
    imagePullSecrets?: { name: string }[];
    initContainers?: Container[];
    containers: Container[];
    ephemeralContainers?: Container[];
    volumes?: Volume[];
  };
  status?: {
    phase?: string;
    conditions?: { type: string; status: string }[];
    initContainerStatuses?: { name: string; containerID?: string; state?: { running?: object } }[];
  };
}

export const findSidecar = ({ spec }: Pod): Container | undefined =>
  spec.initContainers?.find(({ name }) => name === SIDECAR_CONTAINER);

/** What the sidecar was told. Unlike the pod's label, that cannot be changed later. */
export const captureOf = (pod: Pod): Capture | undefined =>
  Capture.safeParse(findSidecar(pod)?.env?.find(({ name }) => name === "CB4A_CAPTURE")?.value).data;

/** The runtime's id of the capture container, while it runs. */
export function runningCaptureContainer(pod: Pod | undefined): string | undefined {
  const { state, containerID } =
    pod?.status?.initContainerStatuses?.find(({ name }) => name === CAPTURE_CONTAINER) ?? {};
  return state?.running && containerID?.match(/:\/\/([\da-f]{32,})$/)?.[1];
}

export const isUnfinished = ({ status }: Pod): boolean => status?.phase !== "Succeeded" && status?.phase !== "Failed";

/** The names of the Secrets that any container but the sidecar mounts, or takes variables from. */
export function secretsHeldBy({ spec }: Pod): string[] {
  const { initContainers = [], containers, ephemeralContainers = [], volumes = [] } = spec;
  const own = [...initContainers, ...containers, ...ephemeralContainers].filter(
    ({ name }) => name !== SIDECAR_CONTAINER,
  );
  const mounted = own.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name));
  const inVolumes = volumes
    .filter(({ name }) => mounted.includes(name))
    .flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...(projected?.sources ?? []).map((one) => one.secret?.name),
    ]);
  const inVariables = own.flatMap(({ env = [], envFrom = [] }) => [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
    ...envFrom.map(({ secretRef }) => secretRef?.name),
  ]);
  return [...new Set([...inVolumes, ...inVariables])].filter((name) => name !== undefined);
}
