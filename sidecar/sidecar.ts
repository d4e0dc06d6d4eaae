import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { POD_PORTS } from "#core/contract/pod.ts";
import type { ProxyAccess } from "#core/contract/proxy.ts";
import { shorten } from "#core/contract/text.ts";
import { redactText } from "#core/detect/redact.ts";
import { pause } from "#runtime/backoff.ts";
import type { KeyPair } from "#runtime/certificates.ts";
import { systemClock } from "#runtime/clock.ts";
import { listen } from "#runtime/listen.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import { type ConnectionPorts, Connections } from "./capture/connections.ts";
import { declaredDatabases, LocalPorts } from "./capture/databases.ts";
import { proxyServer } from "./capture/proxy.ts";
import { Conversations } from "./conversations/conversations.ts";
import { MemoryBudget, shareOut } from "./large/budget.ts";
import { Thread } from "./large/thread.ts";
import { ConfigWatcher } from "./link/config-watcher.ts";
import { Decisions } from "./link/decisions.ts";
import type { OperatorClient } from "./link/operator-client.ts";
import { storedRecordCount } from "./link/record-count.ts";
import { RecordQueue } from "./link/record-queue.ts";
import { TokenStore } from "./link/token-store.ts";
import { loopbackApi, statusApi } from "./local-api.ts";
import { SidecarMetrics } from "./metrics.ts";
import { freezesOf, isFrozen } from "./pipeline/freeze.ts";
import { handle } from "./pipeline/handle.ts";
import { CallFailure } from "./pipeline/outcomes.ts";
import { createStages } from "./pipeline/stages.ts";
import { PostgresProtocol } from "./protocols/postgres/protocol.ts";
import { router } from "./protocols/router.ts";
import type { SidecarSettings } from "./settings.ts";
import { Transport } from "./transport/transport.ts";

/** Within the 30 s that a pod has to stop, of which the agent may have used some. */
const GRACE_MS = { calls: 3000, records: 5000 };

interface Parts {
  settings: SidecarSettings;
  operator: OperatorClient;
  outbound: Outbound;
  authority: KeyPair;
  telemetry?: Telemetry;
  log: Log;
}

/** Joins the parts, and opens the ports. Resolves to the way to stop. */
export async function startSidecar({ settings, operator, outbound, authority, telemetry, log }: Parts) {
  const config = new ConfigWatcher(log, ({ proxy }) => outbound.setProxy(proxy && sparingApiServer(proxy, settings)));
  const count = storedRecordCount(settings.CB4A_STATE_DIR);
  const records = new RecordQueue(operator, count, log);
  const metrics = new SidecarMetrics(config, records);
  const [tokens, transport] = [new TokenStore(outbound, log), new Transport(outbound)];
  const [clock, conversations] = [systemClock, new Conversations(systemClock)];
  const decisions = new Decisions(operator, clock);
  const { heapMib, budgetBytes } = shareOut(process.constrainedMemory());
  const thread = new Thread({ entry: new URL("sidecar/worker.js", import.meta.url), heapMib });
  const memory = new MemoryBudget(budgetBytes, clock);
  const stages = createStages({
    ...{ thread, memory },
    ...{ config, operator, tokens, transport, conversations, decisions },
    ...{ records, metrics, telemetry, clock, log },
    repeatWaitMs: settings.CB4A_REPEAT_WAIT_MS,
  });

  const policies = () => config.current()?.policies;
  const frozen = () => isFrozen(config.current());
  const postgres = new PostgresProtocol({
    ...{ authority, outbound },
    submit: (codec) => handle(codec, stages),
    credentials: () => config.current()?.snapshot.credentials ?? [],
    // Under a freeze that allows reads, no session may go unread.
    enforcing: () => frozen() || (policies()?.enforcing ?? true),
  });
  const connections = new Connections({
    databases: { declared: () => declaredDatabases(config.current()), accept: postgres.accept.bind(postgres) },
    authority,
    outbound,
    policies,
    frozen,
    handle: router({
      submit: (codec) => handle(codec, stages),
      ...{ policies, conversations, decisions, clock, thread, memory },
      apiServer: { host: settings.KUBERNETES_SERVICE_HOST, port: settings.KUBERNETES_SERVICE_PORT ?? 443 },
      redirected: settings.CB4A_CAPTURE !== "Proxy",
    }),
    record: unreadRecorder(records, metrics, log),
  });
  const localPorts = new LocalPorts((socket, target) => connections.accept(socket, target), log);
  let known: string[] = [];
  config.onChange((active) => {
    for (const freeze of freezesOf(active)) if (!known.includes(freeze.uid)) stages.calls.freeze(freeze);
    known = freezesOf(active).map(({ uid }) => uid);
    connections.tunnels.reviewAll();
    localPorts.update(declaredDatabases(active));
    postgres.policyChanged();
  });
  const proxy = proxyServer(connections, loopbackApi(config, metrics, operator));
  const proxyPort = await listen(proxy, settings.CB4A_PROXY_PORT, "127.0.0.1");
  if (settings.CB4A_CAPTURE !== "Proxy") await openRedirect(connections, log);
  if (settings.CB4A_STATUS_PORT !== undefined) {
    await listen(createServer(statusApi(config, metrics)), settings.CB4A_STATUS_PORT);
  }
  const following = new AbortController();
  void config.follow(operator, count.start.id, following.signal);
  log.info({ capture: settings.CB4A_CAPTURE, proxyPort }, "listening");

  return async function stop(): Promise<void> {
    for (const end = Date.now() + GRACE_MS.calls; stages.calls.busy && Date.now() < end; ) await pause(20);
    stages.calls.endAll(new CallFailure("sidecar-stopping", "the pod's sidecar is stopping"));
    const sent = await Promise.race([Promise.all([records.close(), telemetry?.shutdown()]), pause(GRACE_MS.records)]);
    if (!sent) log.error("not every record reached the operator, which will count a gap");
    following.abort();
    tokens.close();
  };
}

function sparingApiServer(proxy: ProxyAccess, { KUBERNETES_SERVICE_HOST }: SidecarSettings): ProxyAccess {
  return { ...proxy, noProxy: [proxy.noProxy, KUBERNETES_SERVICE_HOST ?? []].flat() };
}

function unreadRecorder(records: RecordQueue, metrics: SidecarMetrics, log: Log): ConnectionPorts["record"] {
  // A host name can carry a secret as well as any other text.
  const safe = (text: string): string => shorten(redactText(text).value, 400);
  return ({ host, port, verdict, reason, remedy }) => {
    const connection = { host: safe(host), port, verdict, reason: safe(reason), remedy: remedy && safe(remedy) };
    metrics.countConnection(verdict);
    if (verdict !== "passthrough") log.warn(connection, "a connection was not let through");
    records.record(() => ({ kind: "connection", id: randomUUID(), at: new Date().toISOString(), ...connection }));
  };
}

async function openRedirect(connections: Connections, log: Log): Promise<void> {
  const { redirectServer } = await import("./capture/redirect.ts");
  await listen(redirectServer(connections), POD_PORTS.redirect, "127.0.0.1");
  // Without IPv6 on loopback, whatever is redirected there is refused, which is as safe.
  await listen(redirectServer(connections), POD_PORTS.redirect, "::1").catch(() => log.info("the pod has no IPv6"));
}
