import { setMaxListeners } from "node:events";
import { isOpen } from "#core/audit/describe.ts";
import { pause } from "#runtime/backoff.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { whenReady } from "#runtime/redis.ts";
import { Announcer } from "./announcer.ts";
import { Identities } from "./api/identity.ts";
import { linkRoutes } from "./api/link.ts";
import { Snapshots } from "./api/snapshots.ts";
import { approvalRoutes } from "./approvals/routes.ts";
import { GapTracker } from "./audit/gap-tracker.ts";
import { Receivers } from "./chat/receivers.ts";
import { Replies } from "./chat/replies.ts";
import { startInformers } from "./cluster/informers.ts";
import { Keys } from "./cluster/keys.ts";
import { Leadership } from "./cluster/leadership.ts";
import { PolicyStore } from "./cluster/policy-store.ts";
import { Workloads } from "./cluster/workloads.ts";
import { lead } from "./lead.ts";
import { OperatorMetrics } from "./metrics.ts";
import { repeat } from "./repeat.ts";
import { createSemantic } from "./semantic/semantic.ts";
import { openServers } from "./servers.ts";
import type { Services, Using } from "./services.ts";
import { connectStores } from "./store/connect.ts";

/** For requests that are under way at shutdown. */
const DRAIN_MS = 300;
const REAPPLY_USERS_MS = 10_000;

export interface Surroundings extends Using<"settings" | "kube" | "log" | "telemetry"> {
  outbound: Outbound;
  /** A mounted secret, by its path below the secrets folder. Absent if there is no such file. */
  findSecret(name: string): Promise<string | undefined>;
}

/** Joins the operator's parts and opens its ports. Resolves to the way to stop. */
export async function startOperator({ outbound, findSecret, ...given }: Surroundings): Promise<() => Promise<void>> {
  const { settings, kube, log, telemetry } = given;
  const running = new AbortController();
  const { signal } = running;
  setMaxListeners(0, signal);

  const basics = { ...given, metrics: new OperatorMetrics(given.settings.receivers), keys: await Keys.load(given) };
  const [stores, informers] = await Promise.all([
    connectStores(basics, outbound, findSecret),
    startInformers(given, signal),
  ]);
  const receivers = new Receivers(
    basics,
    outbound,
    async (name) => (await findSecret(name)) ?? Promise.reject(new Error(`the secret ${name} is not mounted`)),
  );
  const apiKey = await findSecret("semantic/api-key");
  const services: Services = {
    ...basics,
    stores,
    informers,
    policyStore: new PolicyStore(informers, settings.namespace),
    announcer: new Announcer(basics, receivers),
    semantic: settings.semantic && createSemantic({ settings: settings.semantic, apiKey, outbound, log }),
  };

  const [workloads, replies] = [new Workloads(kube), new Replies(services, receivers)];
  const [snapshots, leadership] = [new Snapshots(services, signal), new Leadership(services)];
  const gaps = new GapTracker(services, signal);
  registerGauges(services, snapshots, leadership);
  await openServers(
    services,
    {
      sidecars: linkRoutes(
        services,
        new Identities(services, workloads),
        snapshots,
        gaps,
        await approvalRoutes(services, signal),
      ),
      callbacks: replies.routes(),
    },
    signal,
  );
  void repeat("the upkeep of Redis users", REAPPLY_USERS_MS, { signal, log }, () => stores.users.reapply());
  log.info({ ports: settings.ports }, "listening");
  const campaign = whenReady(stores.redis)
    .catch(() => undefined)
    .then(() => leadership.campaign(signal, (term) => lead(services, { workloads, receivers, replies, gaps }, term)));

  return async function stop(): Promise<void> {
    running.abort();
    await Promise.all([campaign, pause(DRAIN_MS), telemetry?.shutdown()]);
  };
}

function registerGauges(
  { metrics, informers, policyStore, stores }: Services,
  snapshots: Snapshots,
  leadership: Leadership,
): void {
  metrics.gauge("leader", "1 on the replica that runs the controllers.", () => Number(leadership.leading));
  metrics.gauge("redis_up", "1 while Redis answers.", () => Number(stores.redis.status === "ready"));
  metrics.gauge("sidecars", "Sidecars that this replica streams policy to.", () => snapshots.connected);
  metrics.gauge(
    "pending_approvals",
    "Requests that wait for a person.",
    () => informers.approvals.all().filter((one) => isOpen(one, new Date())).length,
  );
  metrics.gauge(
    "invalid_policies",
    "Policies whose newest generation is not in force.",
    () => informers.policies.all().filter((one) => policyStore.inForce(one).error).length,
  );
  metrics.gauge(
    "active_overrides",
    "Overrides that have not ended.",
    () => informers.policies.all().filter(({ spec }) => new Date(spec.override?.expiresAt ?? 0) > new Date()).length,
  );
}
