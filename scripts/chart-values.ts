import * as z from "zod";
import { OidcSettings, ORIGIN } from "#cli/inspector/hosted/settings.ts";
import { PROXY_URL } from "#core/contract/proxy.ts";
import { Duration } from "#crds/scalars.ts";
import { ReceiverSettings } from "#operator/chat/settings.ts";
import { LocalSettings, RemoteSettings } from "#operator/semantic/settings.ts";
import { Settings } from "#operator/settings.ts";

const { shape } = Settings;
const Free = z.record(z.string(), z.unknown());
const Image = z.strictObject({
  repository: z.string().min(1),
  tag: z.string(),
  digest: z.string().regex(/^(sha256:[0-9a-f]{64})?$/),
  pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
});
const Persistence = z.strictObject({ size: z.string(), storageClassName: z.string() });

/** The chart's values, built on the operator's settings so that Helm refuses what the operator would. */
const ChartValues = z.strictObject({
  global: Free.optional(),
  image: Image.extend({ pullSecrets: shape.sidecar.shape.imagePullSecrets }),
  logLevel: shape.logLevel,
  caBundle: z.string().regex(/^$|-----BEGIN CERTIFICATE-----/),
  upstreamProxy: z
    .strictObject({
      url: z.string().regex(new RegExp(`^$|${PROXY_URL.source}`)),
      secretName: z.string(),
      noProxy: shape.upstreamProxy.unwrap().shape.noProxy,
      ca: z.string().regex(/^$|-----BEGIN CERTIFICATE-----/),
    })
    .optional(),
  otlpEndpoint: z.string().regex(/^$|^https?:\/\//),
  operator: z.strictObject({
    replicas: z.int().min(0),
    resources: Free,
    nodeSelector: Free,
    tolerations: z.array(Free),
    priorityClassName: z.string(),
    ports: shape.ports,
    certificates: shape.certificates,
    timing: shape.timing,
  }),
  sidecar: shape.sidecar.pick({ capture: true, resources: true }),
  nodeAgent: z
    .strictObject({
      enabled: z.boolean(),
      ...shape.nodeAgent.unwrap().shape,
      resources: Free,
      nodeSelector: Free,
      tolerations: z.array(Free),
      priorityClassName: z.string(),
    })
    .partial()
    .optional(),
  redis: z.strictObject({
    bundled: z.strictObject({
      image: Image,
      maxmemory: z.string(),
      resources: Free,
      persistence: Persistence,
    }),
    external: z.strictObject({
      // A password in the URL would reach every sidecar.
      url: z.string().regex(/^$|^rediss?:\/\/[^@]+$/),
      username: z.string(),
      secretName: z.string(),
      sentinel: z.union([z.strictObject({}), shape.redis.shape.sentinel.unwrap().omit({ password: true }).strict()]),
      sidecarUsername: z.string(),
    }),
  }),
  // An upgrade with --reuse-values has only those of these that it sets.
  postgresql: z
    .strictObject({
      bundled: z
        .strictObject({ image: Image.partial(), resources: Free, persistence: Persistence.partial() })
        .partial(),
      external: z.strictObject({ url: z.string().regex(/^$|^postgres(ql)?:\/\/./), secretName: z.string() }).partial(),
    })
    .partial()
    .optional(),
  approvals: shape.approvals.partial({ maxValidFor: true }),
  gitops: z.strictObject({
    ...shape.gitops.shape,
    maxOverride: Duration,
    controllers: z.array(z.string()),
    extraControllers: z.array(z.string()),
  }),
  audit: shape.audit,
  credentials: z.strictObject({ namespaces: z.array(z.string().regex(/^[a-z0-9-]{1,63}$/)) }).optional(),
  inspector: z
    .strictObject({
      enabled: z.boolean(),
      url: z.string().regex(new RegExp(`^$|${ORIGIN.source}`)),
      oidc: OidcSettings.extend({
        issuer: z.string().regex(/^$|^https:\/\/./),
        clientId: z.string(),
        secretName: z.string(),
        caBundle: z.string().regex(/^$|-----BEGIN CERTIFICATE-----/),
      }).partial(),
      sessionLifetime: Duration,
      replicas: z.int().min(0),
      resources: Free,
      ingress: z
        .strictObject({ enabled: z.boolean(), className: z.string(), annotations: Free, tlsSecretName: z.string() })
        .partial(),
    })
    .partial()
    .optional(),
  receivers: z.array(ReceiverSettings),
  semantic: z.union([
    z.strictObject({}),
    LocalSettings.extend({ volume: Free.optional() }),
    RemoteSettings.extend({ secretName: z.string().optional() }),
  ]),
  networkPolicy: z.strictObject({
    enabled: z.boolean(),
    callbacksFrom: z.array(Free),
    inspectorFrom: z.array(Free).optional(),
  }),
  monitoring: z.strictObject({ podMonitors: z.boolean(), alerts: z.boolean(), dashboard: z.boolean(), labels: Free }),
});

export const valuesSchema = (): object => z.toJSONSchema(ChartValues, { io: "input", target: "draft-7" });
