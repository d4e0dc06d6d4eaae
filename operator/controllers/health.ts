import type { Redis } from "ioredis";
import { errorMessage } from "#core/contract/errors.ts";
import { type Check, failed, type HealthReport, passed, warned } from "#core/contract/health.ts";
import { count } from "#core/contract/text.ts";
import { HEALTH_MAP } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { isStatus } from "#kube/client.ts";
import { configMaps } from "#kube/resources.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import { unjudgedCheck } from "../audit/unjudged-replies.ts";
import type { Receivers } from "../chat/receivers.ts";
import type { Keys } from "../cluster/keys.ts";
import { certificateExpiry } from "../cluster/keys.ts";
import type { AuditTrail } from "../database/audit-trail.ts";
import type { ProxySource } from "../proxy-source.ts";
import type { Semantic } from "../semantic/semantic.ts";
import type { Settings } from "../settings.ts";
import type { RecentSet } from "../store/recent.ts";
import type { SidecarUsers } from "../store/sidecar-users.ts";
import type { TokenStore } from "../store/tokens.ts";
import type { PolicyCoverage } from "./policy-coverage.ts";
import { postgresqlChecks, retentionCheck } from "./postgresql-health.ts";

const MAX_NAMED = 10;
const NEARLY_FULL = 0.9;

interface Ports {
  kube: Pick<Kube, "create" | "patch">;
  keys: Pick<Keys, "authorities">;
  settings: Pick<Settings, "namespace" | "sidecar" | "nodeAgent" | "audit" | "redis" | "postgresql">;
  proxy: Pick<ProxySource, "checks">;
  semantic?: Pick<Semantic, "health">;
  telemetry?: Pick<Telemetry, "health">;
  stores: {
    redis: Pick<Redis, "info">;
    tokens: Pick<TokenStore, "epoch">;
    users: Pick<SidecarUsers, "fault">;
    unjudged: RecentSet;
    trail: AuditTrail;
  };
}

/** Writes down what only the operator can see, for `kubectl cb4a doctor`. */
export async function reportHealth(ports: Ports, coverage: PolicyCoverage, receivers: Receivers): Promise<void> {
  const { kube, settings } = ports;
  const [redis, postgresql, unjudged] = await Promise.all([
    redisChecks(ports),
    postgresqlChecks(ports.stores.trail, settings.postgresql),
    unjudgedCheck(ports.stores.unjudged),
  ]);
  const checks = [
    ...redis,
    ...postgresql,
    retentionCheck(settings.audit),
    certificateCheck(ports),
    sidecarCheck(coverage),
    unjudged,
    ...(await ports.proxy.checks()),
    ...integrationChecks(ports),
    ...receivers.checks(),
  ];
  const report: HealthReport = {
    at: new Date().toISOString(),
    sidecarImage: settings.sidecar.image,
    capture: settings.sidecar.capture,
    nodeAgentNamespace: settings.nodeAgent?.namespace,
    audit: settings.audit.api,
    checks,
  };
  const home = configMaps(settings.namespace);
  const body = { metadata: { name: HEALTH_MAP }, data: { "report.json": JSON.stringify(report) } };
  await kube
    .patch(home, HEALTH_MAP, body)
    .catch((error) => (isStatus(error, 404) ? kube.create(home, body) : Promise.reject(error)));
}

async function redisChecks({ stores: { redis, tokens, users }, settings }: Ports): Promise<Check[]> {
  const memory = await redis.info("memory").catch(() => undefined);
  if (!memory)
    return [
      failed(
        "Redis",
        `${settings.redis.url} cannot be reached, so gated calls are unavailable`,
        "the operator's log has the cause: check Redis, and the redis values",
      ),
    ];
  const [used = 0, limit = 0] = ["used_memory", "maxmemory"].map((field) =>
    Number(new RegExp(`^${field}:(\\d+)`, "m").exec(memory)?.[1]),
  );
  const usage = `${Math.round(used / 2 ** 20)} MB used${limit ? ` of ${Math.round(limit / 2 ** 20)}` : ""}`;
  return [
    await tokens.epoch().then(
      () => passed("Redis", "reachable, with noeviction"),
      (error) => failed("Redis", errorMessage(error), "set maxmemory-policy to noeviction, and allow INFO"),
    ),
    limit > 0 && used > limit * NEARLY_FULL
      ? failed("Redis memory", `${usage}, and a full Redis cannot mint`, "raise maxmemory")
      : passed("Redis memory", usage),
    redisUsersCheck(await users.fault(), settings.redis),
  ];
}

function redisUsersCheck(fault: string | undefined, redis: Settings["redis"]): Check {
  const name = "Redis users";
  const { username = "default", sidecarUsername: shared } = redis;
  if (fault) {
    const fix = shared
      ? "check redis.external.sidecarUsername, and the key sidecar-password in its Secret"
      : "allow ACL SETUSER, or give redis.external.sidecarUsername. If this Redis has no ACLs, use the bundled one";
    return failed(name, `sidecars cannot log in, so no approved call can run: ${fault}`, fix);
  }
  if (shared === username || shared === "default")
    return warned(
      name,
      `all sidecars log in as ${shared}, so a compromised one may be able to write tokens and grants`,
      "give them a user that can only take tokens, or use the bundled Redis",
    );
  return passed(
    name,
    shared ? `all sidecars share ${shared}, so Redis does not keep namespaces apart` : "one for each namespace",
  );
}

const certificateCheck = ({ keys }: Ports): Check =>
  passed(
    "Certificates",
    `the CA lasts until ${new Date(Math.max(...keys.authorities.map(certificateExpiry))).toISOString()}, and renews itself`,
  );

function sidecarCheck({ stalePods }: PolicyCoverage): Check {
  if (stalePods.length === 0) return passed("Sidecar policy", "every sidecar runs the current policies");
  const message = `${count(stalePods.length, "sidecar")} on a stale policy: ${stalePods.slice(0, MAX_NAMED).join(", ")}`;
  return failed("Sidecar policy", message, "see why it cannot reach the operator: kubectl logs POD -c cb4a-sidecar");
}

function integrationChecks({ semantic, telemetry }: Ports): Check[] {
  const integrations = [
    {
      name: "Semantic model",
      health: semantic?.health(),
      fix: "check the semantic values, and caBundle for a private CA",
    },
    { name: "OTLP", health: telemetry?.health(), fix: "check otlpEndpoint, and caBundle for a private CA" },
  ];
  return integrations.flatMap(({ name, health, fix }) =>
    health ? (health.ok ? passed(name, health.message) : failed(name, health.message, fix)) : [],
  );
}
