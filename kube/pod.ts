import type { ObjectMeta } from "#crds/meta.ts";
import { SIDECAR_CONTAINER } from "#crds/names.ts";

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
  env?: { name: string; value?: string }[];
  volumeMounts?: { name: string; mountPath: string; readOnly?: boolean }[];
  securityContext?: SecurityContext;
  targetContainerName?: string;
  [field: string]: unknown;
}

export interface Volume {
  name: string;
  hostPath?: { path: string };
  projected?: { sources?: { serviceAccountToken?: { audience?: string }; [source: string]: unknown }[] };
  [source: string]: unknown;
}

export interface Pod {
  metadata: ObjectMeta;
  spec: {
    serviceAccountName?: string;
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
  status?: { phase?: string };
}

export const findSidecar = ({ spec }: Pod): Container | undefined =>
  spec.initContainers?.find(({ name }) => name === SIDECAR_CONTAINER);

export const isUnfinished = ({ status }: Pod): boolean => status?.phase !== "Succeeded" && status?.phase !== "Failed";
