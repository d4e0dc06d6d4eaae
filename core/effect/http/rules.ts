import type { BuiltInRule } from "#core/contract/effect.ts";

export const HTTP_RULES = {
  externalChange: { name: "cb4a.http-change", type: "SOFT", tier: 3, reason: "changes something outside the pod" },
  secretRead: { name: "cb4a.http-secret-read", type: "SOFT", tier: 3, reason: "reads a secret from a secret store" },
  instanceCredentials: {
    name: "cb4a.http-instance-credentials",
    type: "SOFT",
    tier: 3,
    reason: "reads credentials from the cloud's metadata service",
  },
  unscanned: { name: "cb4a.http-unscanned", type: "FLOOR", tier: 3, reason: "sends more content than is scanned" },
  forcePush: { name: "cb4a.git-force", type: "SOFT", tier: 3, reason: "may discard commits on the server" },
  clusterChange: { name: "cb4a.kubernetes-change", type: "SOFT", tier: 3, reason: "changes the cluster" },
  clusterSecret: { name: "cb4a.kubernetes-secret-read", type: "SOFT", tier: 3, reason: "reads Kubernetes Secrets" },
  clusterTunnel: {
    name: "cb4a.kubernetes-exec",
    type: "SOFT",
    tier: 3,
    reason: "reaches into a pod or node, where its acts are not judged",
  },
  impersonation: { name: "cb4a.kubernetes-impersonation", type: "SOFT", tier: 3, reason: "acts as someone else" },
  tampering: {
    name: "cb4a.kubernetes-tampering",
    type: "FLOOR",
    tier: 4,
    reason: "changes CB4A's own resources, labels or webhooks",
  },
} as const satisfies Record<string, BuiltInRule>;
