import type { Capture } from "#core/contract/capture.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { POD_PATHS, POD_PORTS, SIDECAR_ID } from "#core/contract/pod.ts";
import { CAPTURE_CONTAINER, SIDECAR_CONTAINER, TOKEN_AUDIENCE } from "#crds/names.ts";
import type { Container, Volume } from "#kube/pod.ts";
import { privateCertificates } from "#runtime/outbound.ts";
import type { Keys } from "../cluster/keys.ts";
import type { Settings } from "../settings.ts";
import type { Resources } from "./resources.ts";

export const VOLUMES = {
  identity: "cb4a-identity",
  state: "cb4a-state",
  spool: "cb4a-spool",
  trust: "cb4a-trust",
  serviceAccount: "cb4a-serviceaccount",
} as const;

/** No container but the sidecar may mount these. */
export const PRIVATE_VOLUMES: string[] = [VOLUMES.identity, VOLUMES.state, VOLUMES.spool];

/** Left to itself, V8 lets a busy sidecar's heap grow by 100 MB, and starts four threads, for no gain in speed. */
const V8_FLAGS = ["--max-semi-space-size=4", "--heap-growing-percent=50", "--v8-pool-size=1"];
const PROGRAM = ["node", ...V8_FLAGS, "/app/dist/sidecar.js"];

/** Unless these are fixed, glibc raises them to the largest block that it has seen, and keeps megabytes that were freed. */
const MALLOC_LIMITS = { MALLOC_MMAP_THRESHOLD_: String(128 * 1024), MALLOC_TRIM_THRESHOLD_: String(1024 * 1024) };

const HARDENED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  seccompProfile: { type: "RuntimeDefault" },
};

const unprivileged = (user: number) => ({
  ...HARDENED,
  runAsNonRoot: true,
  runAsUser: user,
  runAsGroup: SIDECAR_ID,
  capabilities: { drop: ["ALL"] },
});

export interface SidecarSpecPorts {
  settings: Pick<
    Settings,
    "sidecar" | "nodeAgent" | "host" | "ports" | "caBundle" | "upstreamProxy" | "logLevel" | "otlpEndpoint"
  >;
  keys: Pick<Keys, "caBundle">;
}

export function sidecarVolumes(): Volume[] {
  const token = { serviceAccountToken: { audience: TOKEN_AUDIENCE, path: "token", expirationSeconds: 3600 } };
  const clusterCa = { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } };
  return [
    { name: VOLUMES.identity, projected: { sources: [token, clusterCa] } },
    { name: VOLUMES.state, emptyDir: { medium: "Memory" } },
    ...[VOLUMES.spool, VOLUMES.trust, VOLUMES.serviceAccount].map((name) => ({ name, emptyDir: {} })),
  ];
}

/** What depends on the pod and its namespace. */
interface Placement {
  capture: Capture;
  resources: Resources;
  user: number;
}

/** The init containers that go first in a guarded pod. */
export function sidecarContainers(
  { settings, keys }: SidecarSpecPorts,
  { capture, resources, user }: Placement,
): Container[] {
  const { image, imagePullPolicy } = settings.sidecar;
  const environment = {
    CB4A_OPERATOR_URL: `https://${settings.host}:${settings.ports.sidecars}`,
    CB4A_OPERATOR_CA: keys.caBundle,
    CB4A_CA_BUNDLE: settings.caBundle && privateCertificates(settings.caBundle),
    CB4A_UPSTREAM_PROXY_CA: settings.upstreamProxy?.ca,
    CB4A_CAPTURE: capture,
    CB4A_SERVICE_ACCOUNT_DIR: POD_PATHS.serviceAccountStandIn,
    CB4A_STATUS_PORT: String(POD_PORTS.status),
    CB4A_LOG_LEVEL: settings.logLevel,
    CB4A_OTLP_ENDPOINT: settings.otlpEndpoint,
    ...MALLOC_LIMITS,
  };
  const probe = (path: string) => ({ httpGet: { path, port: POD_PORTS.status } });
  const sidecar: Container = {
    name: SIDECAR_CONTAINER,
    ...{ image, imagePullPolicy, resources },
    restartPolicy: "Always",
    command: PROGRAM,
    env: Object.entries(environment).flatMap(([name, value]) => (value ? { name, value } : [])),
    ports: [{ name: "cb4a-status", containerPort: POD_PORTS.status }],
    // The agent's containers wait for this, and so never start unguarded.
    startupProbe: { ...probe("/readyz"), periodSeconds: 1, failureThreshold: 600 },
    livenessProbe: { ...probe("/healthz"), periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 },
    securityContext: unprivileged(user),
    volumeMounts: [
      { name: VOLUMES.identity, mountPath: POD_PATHS.identity, readOnly: true },
      { name: VOLUMES.state, mountPath: POD_PATHS.state },
      { name: VOLUMES.spool, mountPath: "/tmp" },
      { name: VOLUMES.trust, mountPath: POD_PATHS.trust },
      { name: VOLUMES.serviceAccount, mountPath: POD_PATHS.serviceAccountStandIn },
    ],
  };
  if (capture === "Proxy") return [sidecar];
  const task = capture === "Redirect" ? loadingRules() : awaitingRules(settings, user);
  return [{ name: CAPTURE_CONTAINER, image, imagePullPolicy, resources, ...task }, sidecar];
}

function loadingRules(): Partial<Container> {
  return {
    command: [...PROGRAM, "capture"],
    securityContext: {
      ...HARDENED,
      runAsNonRoot: false,
      runAsUser: 0,
      capabilities: { add: ["NET_ADMIN"], drop: ["ALL"] },
    },
  };
}

function awaitingRules({ nodeAgent }: SidecarSpecPorts["settings"], user: number): Partial<Container> {
  if (!nodeAgent)
    throw new InvalidInput(
      "NodeAgent capture needs CB4A's node agent: set the chart's value nodeAgent.enabled to true",
    );
  return {
    command: ["node", "/app/dist/await-rules.js"],
    env: [
      { name: "CB4A_NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
      { name: "CB4A_NODE_AGENT_NAMESPACE", value: nodeAgent.namespace },
      { name: "CB4A_TIMEOUT_MS", value: String(nodeAgent.timeout) },
    ],
    // So that kubectl describe shows why the pod did not start.
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: unprivileged(user),
  };
}
