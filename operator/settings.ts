import * as z from "zod";
import { Capture } from "#core/contract/capture.ts";
import { RedisAccess } from "#core/contract/link.ts";
import { ProxySettings } from "#core/contract/proxy.ts";
import { INSPECTOR_NAME, OPERATOR_NAME } from "#crds/names.ts";
import { Duration, durationMs } from "#crds/scalars.ts";
import { ReceiverSettings } from "./chat/settings.ts";
import { SemanticSettings } from "./semantic/settings.ts";

const Port = z.int().min(0).max(65_535);
const Count = z.int().min(1);
const Milliseconds = Duration.transform(durationMs).refine((ms) => ms > 0, "expected a duration above zero");

/** The operator's settings file. The chart writes it, and holds every default. */
export const Settings = z.strictObject({
  namespace: z.string(),
  /** The name that sidecars and the API server reach the operator by. */
  host: z.string(),
  /** Where to listen. Everywhere if absent. */
  bind: z.string().optional(),
  ports: z.strictObject({ sidecars: Port, cluster: Port, status: Port, callbacks: Port }),
  logLevel: z.enum(["debug", "info", "warn", "error"]),
  caBundle: z.string().optional(),
  upstreamProxy: z.strictObject({ ...ProxySettings.shape, secretName: z.string().optional() }).optional(),
  certificates: z.strictObject({ lifetime: Milliseconds, authorityLifetime: Milliseconds }),
  /** How long a leader's lease lasts, and how long a watch may stay silent. */
  timing: z.strictObject({ lease: Milliseconds, watchSilence: Milliseconds }),
  sidecar: z.strictObject({
    image: z.string(),
    imagePullPolicy: z.string(),
    imagePullSecrets: z.array(z.object({ name: z.string() })),
    resources: z.record(z.string(), z.unknown()),
    capture: Capture,
  }),
  /** Present where the chart installs the node agent: where it runs, and how long a new pod waits for it. */
  nodeAgent: z.strictObject({ namespace: z.string().regex(/^[a-z0-9-]{1,63}$/), timeout: Milliseconds }).optional(),
  redis: z.strictObject({
    bundled: z.boolean(),
    url: z.url({ protocol: /^rediss?$/ }),
    username: z.string().optional(),
    sentinel: RedisAccess.shape.sentinel,
    /** One user for all sidecars, where the operator may not make a user for each namespace. */
    sidecarUsername: z.string().optional(),
  }),
  postgresql: z.strictObject({
    bundled: z.boolean(),
    url: z.url({ protocol: /^postgres(ql)?$/ }),
    /** The size of the bundled server's volume, if it has one. */
    volumeMebibytes: z.number().optional(),
  }),
  approvals: z.strictObject({
    maxPendingPerOrigin: Count,
    maxPendingPerNamespace: Count,
    maxStoredPerNamespace: Count,
    perMinutePerOrigin: Count,
    retention: Milliseconds,
    maxGrant: Milliseconds,
    maxValidFor: Milliseconds,
    /** Service accounts that may decide although a pod runs as them, as user names. */
    serviceAccounts: z.array(z.string()),
  }),
  gitops: z.strictObject({
    manualEdits: z.enum(["Refuse", "Warn"]),
    maxOverride: Milliseconds,
  }),
  audit: z.strictObject({
    api: z.boolean(),
    /** An upgrade that reuses the first release's values has none of these. */
    retention: z
      .strictObject({
        reads: Milliseconds.prefault("30d"),
        writes: Milliseconds.prefault("90d"),
        decisions: Milliseconds.prefault("400d"),
      })
      .prefault({}),
    /** How long one key signs checkpoints. */
    keyRotation: Milliseconds.prefault("90d"),
    /** Shortens each of the three. */
    maxAge: Milliseconds.optional(),
    /** The budget for the database, in place of the one that its volume gives. */
    maxGigabytes: z.number().positive().optional(),
    /** The first release sized its records in Redis by these. They are accepted, and have no effect. */
    megabytesPerNamespace: z.number().positive().optional(),
    megabytes: z.number().positive().optional(),
    /** Whether each record is also printed as a JSON line, for the cluster's log store. */
    print: z.boolean(),
    digestHour: z.int().min(0).max(23),
  }),
  /** The Secrets that the operator and the Inspector mount. No policy may name one. */
  ownSecrets: z.array(z.string()).default([]),
  otlpEndpoint: z.url({ protocol: /^https?$/ }).optional(),
  /** Where people reach the Inspector, with no slash at its end, and whether the chart hosts it. */
  inspector: z.strictObject({ url: z.url({ protocol: /^https$/ }), enabled: z.boolean() }).optional(),
  receivers: z.array(ReceiverSettings),
  semantic: SemanticSettings.optional(),
});
export type Settings = z.infer<typeof Settings>;

export const operatorUser = ({ namespace }: Settings): string => `system:serviceaccount:${namespace}:${OPERATOR_NAME}`;

/** Only this account may name another person as the author of a write, and only while the chart hosts the Inspector. */
export const isInspector = ({ namespace, inspector }: Settings, username: string): boolean =>
  inspector?.enabled === true && username === `system:serviceaccount:${namespace}:${INSPECTOR_NAME}`;
