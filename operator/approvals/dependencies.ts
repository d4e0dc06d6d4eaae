import type { Redis } from "ioredis";
import type { Kube } from "#kube/client.ts";
import type { Log } from "#runtime/log.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import type { Announcer } from "../announcer.ts";
import type { Informers } from "../cluster/informers.ts";
import type { Keys } from "../cluster/keys.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { OperatorMetrics } from "../metrics.ts";
import type { Settings } from "../settings.ts";
import type { AuditStore } from "../store/audit-store.ts";
import type { Grants } from "../store/grants.ts";
import type { Memos } from "../store/memos.ts";
import type { TokenStore } from "../store/tokens.ts";

/** The parts of the operator that approvals are built on. */
export interface Dependencies {
  settings: Settings;
  kube: Kube;
  keys: Keys;
  informers: Informers;
  policyStore: PolicyStore;
  announcer: Announcer;
  metrics: OperatorMetrics;
  log: Log;
  stores: { redis: Redis; tokens: TokenStore; grants: Grants; audit: AuditStore; memos: Memos };
  telemetry?: Telemetry;
}
