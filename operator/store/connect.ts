import type { Redis } from "ioredis";
import { signedEntry } from "#core/audit/checkpoint.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { connectRedis } from "#runtime/redis.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import type { Keys } from "../cluster/keys.ts";
import { type AuditTrail, openAuditTrail } from "../database/audit-trail.ts";
import type { NewRecord } from "../database/projection.ts";
import type { OperatorMetrics } from "../metrics.ts";
import type { Settings } from "../settings.ts";
import { Grants } from "./grants.ts";
import { Journal } from "./journal.ts";
import { LimitCounts } from "./limit-counts.ts";
import { Outbox } from "./outbox.ts";
import { PolicyReports } from "./policy-reports.ts";
import { RecentSet } from "./recent.ts";
import { RunStore } from "./run-store.ts";
import { SharedCache } from "./shared-cache.ts";
import { SidecarUsers } from "./sidecar-users.ts";
import { TokenStore } from "./tokens.ts";

interface Ports {
  settings: Pick<Settings, "redis" | "postgresql" | "audit">;
  keys: Pick<Keys, "derive" | "redisPassword" | "postgresPassword" | "signing">;
  metrics: Pick<OperatorMetrics, "recordFailures" | "recordGaps">;
  telemetry?: Pick<Telemetry, "log">;
  log: Log;
}

/** All that the operator keeps: the audit trail in PostgreSQL, and the rest in Redis. */
export interface Stores {
  trail: AuditTrail;
  redis: Redis;
  outbox: Outbox;
  tokens: TokenStore;
  grants: Grants;
  limits: LimitCounts;
  journal: Journal;
  runs: RunStore;
  policyReports: PolicyReports;
  cache: SharedCache;
  users: SidecarUsers;
  /** The requests that agents wait for. */
  waiting: RecentSet;
  /** Where a model's reply passed unjudged. */
  unjudged: RecentSet;
}

/** `findSecret` gives nothing for a key that was not mounted. */
export async function connectStores(
  ports: Ports,
  outbound: Outbound,
  findSecret: (name: string) => Promise<string | undefined>,
): Promise<Stores> {
  const { settings, keys, log, telemetry } = ports;
  const { bundled, url, username, sidecarUsername } = settings.redis;
  const password = bundled ? keys.redisPassword : await findSecret("redis/password");
  const sentinel = settings.redis.sentinel && {
    ...settings.redis.sentinel,
    password: await findSecret("redis/sentinel-password"),
  };
  const user = sidecarUsername
    ? { username: sidecarUsername, password: await findSecret("redis/sidecar-password") }
    : undefined;
  const redis = connectRedis({ url, username, password, sentinel }, outbound, log);

  const onStored = (records: NewRecord[]): void => {
    if (settings.audit.print) process.stdout.write(records.map(printedLines).join(""));
    for (const { entry, json } of records)
      telemetry?.log(json.toString(), { "k8s.namespace.name": entry.namespace, "cb4a.record.kind": entry.record.kind });
  };
  const { postgresql } = settings;
  const access = {
    url: postgresql.url,
    secureContext: outbound.secureContext,
    password: postgresql.bundled ? keys.postgresPassword : await findSecret("postgresql/password"),
  };
  return {
    trail: openAuditTrail(access, { ...ports, onStored }),
    redis,
    journal: new Journal(redis),
    outbox: new Outbox(redis, ports.metrics),
    tokens: new TokenStore(redis),
    grants: new Grants(redis),
    limits: new LimitCounts(redis),
    runs: new RunStore(redis),
    policyReports: new PolicyReports(redis),
    cache: new SharedCache(redis),
    waiting: new RecentSet(redis, "waiting", 100_000),
    unjudged: new RecentSet(redis, "unjudged", 1000),
    users: new SidecarUsers(redis, { url, sentinel, user }, ports),
  };
}

const printedLines = ({ json, checkpoint }: NewRecord): string =>
  checkpoint ? `${json}\n${JSON.stringify(signedEntry(checkpoint))}\n` : `${json}\n`;
