import { InvalidInput } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { POD_PATHS, POD_PORTS, TRUST_FILES } from "#core/contract/pod.ts";
import { placeholderVariables } from "#core/policy/credentials.ts";
import { CAPTURE_LABEL, INJECTED_LABEL, SIDECAR_CONTAINER } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import type { Container, Pod } from "#kube/pod.ts";
import { namespaces } from "#kube/resources.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import { Capture } from "../settings.ts";
import { DROPPED_CAPABILITIES } from "./bypass.ts";
import type { Admission, Admitted } from "./review.ts";
import {
  CAPTURE_CONTAINER,
  type SidecarSpecPorts,
  sidecarContainers,
  sidecarVolumes,
  VOLUMES,
} from "./sidecar-spec.ts";

interface Ports extends SidecarSpecPorts {
  kube: Pick<Kube, "get">;
  policyStore: Pick<PolicyStore, "forPod">;
}

type Variables = Map<string, string>;

const SIDECAR_URL = `http://127.0.0.1:${POD_PORTS.proxy}`;
const each = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));

const TRUST = each(
  [
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "PIP_CERT",
    "DENO_CERT",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
  ],
  `${POD_PATHS.trust}/${TRUST_FILES.bundle}`,
);
const PROXY = {
  ...each(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], SIDECAR_URL),
  ...each(["NO_PROXY", "no_proxy"], "localhost,127.0.0.1,::1"),
  NODE_USE_ENV_PROXY: "1",
};

/** Adds the sidecar to a pod. A second pass, after other webhooks, gives the same pod with the sidecar first again. */
export async function injectSidecar(
  ports: Ports,
  { namespace, object: pod, oldObject, subResource }: Admission<Pod>,
): Promise<Admitted> {
  if (subResource === "ephemeralcontainers") return guardEphemeral(ports, pod, oldObject);
  const capture = await chooseCapture(ports, pod, namespace);
  const labels = { ...pod.metadata.labels, [INJECTED_LABEL]: "true", [CAPTURE_LABEL]: capture };
  const placeholders = placeholdersFor(ports, { ...pod, metadata: { ...pod.metadata, namespace, labels } });
  const guard = (container: Container) => guarded(container, capture, placeholders);
  const { initContainers = [], containers, volumes = [], imagePullSecrets = [] } = pod.spec;
  const own = initContainers.filter(({ name }) => name !== SIDECAR_CONTAINER && name !== CAPTURE_CONTAINER);
  const added = sidecarVolumes();
  const pullSecrets = unique([...imagePullSecrets, ...ports.settings.sidecar.imagePullSecrets].map(({ name }) => name));
  const spec: Pod["spec"] = {
    ...pod.spec,
    initContainers: [...sidecarContainers(ports, capture), ...own.map(guard)],
    containers: containers.map(guard),
    volumes: [...volumes.filter(({ name }) => !added.some((volume) => volume.name === name)), ...added],
    imagePullSecrets: pullSecrets.map((name) => ({ name })),
  };
  return {
    patch: [
      { op: "add", path: "/spec", value: spec },
      { op: "add", path: "/metadata/labels", value: labels },
    ],
  };
}

async function chooseCapture({ kube, settings }: Ports, { metadata }: Pod, namespace: string): Promise<Capture> {
  // Read afresh, because the namespace may have been labelled a moment before its pods were made.
  const chosen =
    metadata.labels?.[CAPTURE_LABEL] ??
    (await kube.get(namespaces(), namespace)).metadata.labels?.[CAPTURE_LABEL] ??
    settings.sidecar.capture;
  const { data: capture } = Capture.safeParse(chosen);
  if (!capture) throw new InvalidInput(`the label ${CAPTURE_LABEL} is "${chosen}", and must be Redirect or Proxy`);
  return capture;
}

const placeholdersFor = ({ policyStore }: Ports, pod: Pod): Variables => placeholderVariables(policyStore.forPod(pod));

function guardEphemeral(ports: Ports, pod: Pod, before: Pod | null): Admitted {
  const { metadata, spec } = pod;
  const capture = Capture.safeParse(metadata.labels?.[CAPTURE_LABEL]).data;
  if (!capture || !metadata.labels?.[INJECTED_LABEL]) return {};
  const known = before?.spec.ephemeralContainers?.map(({ name }) => name) ?? [];
  const value = spec.ephemeralContainers?.map((container) =>
    known.includes(container.name) ? container : guarded(container, capture, placeholdersFor(ports, pod)),
  );
  return { patch: [{ op: "add", path: "/spec/ephemeralContainers", value: value ?? [] }] };
}

/** One of the agent's containers, trusting the pod's CA, and unable to become the sidecar's user. */
function guarded(container: Container, capture: Capture, placeholders: Variables): Container {
  const variables = { ...TRUST, ...(capture === "Proxy" && PROXY), CB4A_URL: SIDECAR_URL };
  const env = withVariables(container.env ?? [], new Map([...placeholders, ...Object.entries(variables)]));
  const context = container.securityContext ?? {};
  const drop = unique([...(context.capabilities?.drop ?? []), ...DROPPED_CAPABILITIES]);
  // Without no_new_privs, root could hand a setuid file to the sidecar's user and run it.
  const confined = { allowPrivilegeEscalation: false, ...context, capabilities: { ...context.capabilities, drop } };
  return {
    ...container,
    env,
    volumeMounts: withTrust(container.volumeMounts ?? []),
    ...(capture === "Redirect" && !context.privileged && { securityContext: confined }),
  };
}

/** `$(NAME)` sees only earlier variables. So new ones go first, and one that the container sets changes in its place. */
function withVariables(own: NonNullable<Container["env"]>, variables: Variables): Container["env"] {
  const added = [...variables].filter(([name]) => !own.some((variable) => variable.name === name));
  return [
    ...added.map(([name, value]) => ({ name, value })),
    ...own.map(({ name, ...source }) =>
      variables.has(name) ? { name, value: variables.get(name) } : { name, ...source },
    ),
  ];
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
