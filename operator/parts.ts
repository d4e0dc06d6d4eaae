import type { Kube } from "#kube/client.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import { Identities } from "./api/identity.ts";
import { Snapshots } from "./api/snapshots.ts";
import { GapTracker } from "./audit/gap-tracker.ts";
import { ChatCommands } from "./chat/commands.ts";
import { ChatDecisions } from "./chat/decisions.ts";
import { Receivers } from "./chat/receivers.ts";
import { startInformers } from "./cluster/informers.ts";
import { Keys } from "./cluster/keys.ts";
import { Leadership } from "./cluster/leadership.ts";
import { PolicyStore } from "./cluster/policy-store.ts";
import { PolicySurprises } from "./cluster/policy-surprises.ts";
import { Workloads } from "./cluster/workloads.ts";
import { GrantStore } from "./credentials/grant-store.ts";
import { startCredentials } from "./credentials/start.ts";
import { EventPublisher } from "./event-publisher.ts";
import { OperatorMetrics } from "./metrics.ts";
import { ProxySource } from "./proxy-source.ts";
import { createSemantic } from "./semantic/semantic.ts";
import type { Settings } from "./settings.ts";
import { connectStores } from "./store/connect.ts";

export interface OperatorOptions {
  settings: Settings;
  kube: Kube;
  log: Log;
  telemetry?: Telemetry;
  outbound: Outbound;
  /** A mounted secret, by its path below the secrets folder. Absent if there is no such file. */
  findSecret(name: string): Promise<string | undefined>;
}

/** Only the files that wire the operator together see this type. Each part declares the ports that it needs. */
export type Parts = Awaited<ReturnType<typeof createParts>>;

/** Builds what every replica has, each part from those before it. */
export async function createParts({ outbound, findSecret, ...options }: OperatorOptions, signal: AbortSignal) {
  const { settings, kube, log } = options;
  const proxy = new ProxySource({ settings, outbound, findSecret });
  await proxy.refresh();
  const base = { ...options, metrics: new OperatorMetrics(settings.receivers), keys: await Keys.load(options) };
  const [stores, informers, apiKey] = await Promise.all([
    connectStores(base, outbound, findSecret),
    startInformers(base, signal),
    findSecret("semantic/api-key"),
  ]);
  const readSecret = async (name: string): Promise<string> =>
    (await findSecret(name)) ?? Promise.reject(new Error(`the secret ${name} is not mounted`));
  const receivers = new Receivers(base, outbound, readSecret);
  const shared = {
    ...base,
    stores,
    informers,
    receivers,
    proxy,
    oauthGrants: new GrantStore(base),
    workloads: new Workloads(kube),
    policyStore: new PolicyStore(informers, settings.namespace),
    publisher: new EventPublisher(base, receivers),
    semantic: settings.semantic && createSemantic({ settings: settings.semantic, apiKey, outbound, log }),
  };
  const credentials = await startCredentials(shared, outbound, signal);
  return {
    ...shared,
    credentials,
    surprises: new PolicySurprises(shared),
    identities: new Identities(shared, shared.workloads),
    snapshots: new Snapshots({ ...shared, credentials }, signal),
    gaps: new GapTracker(shared, signal),
    chatDecisions: new ChatDecisions(shared, receivers, new ChatCommands(shared, receivers)),
    leadership: new Leadership(shared),
  };
}
