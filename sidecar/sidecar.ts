import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { POD_PORTS } from "#core/contract/pod.ts";
import { shorten } from "#core/contract/text.ts";
import { redactText } from "#core/detect/redact.ts";
import { pause } from "#runtime/backoff.ts";
import type { KeyPair } from "#runtime/certificates.ts";
import { listen } from "#runtime/listen.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import type { Telemetry } from "#runtime/telemetry.ts";
import { type ConnectionPorts, Connections } from "./capture/connections.ts";
import type { ExchangeHandler } from "./capture/exchange.ts";
import { proxyServer } from "./capture/proxy.ts";
import { Executor } from "./execute/executor.ts";
import { Authorities } from "./gate/authority.ts";
import { Gate } from "./gate/gate.ts";
import { Judge } from "./gate/judge.ts";
import { Ledger } from "./gate/ledger.ts";
import { Tokens } from "./gate/tokens.ts";
import { ConfigWatcher } from "./link/config-watcher.ts";
import type { OperatorClient } from "./link/operator-client.ts";
import { RecordQueue } from "./link/record-queue.ts";
import { SidecarMetrics } from "./metrics.ts";
import { loopbackApi, statusApi } from "./own-api.ts";
import { protocols } from "./protocols/protocols.ts";
import type { SidecarSettings } from "./settings.ts";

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

/** Joins the stages in the order of a request, and opens the ports. Resolves to the way to stop. */
export async function startSidecar({ settings, operator, outbound, authority, telemetry, log }: Parts) {
  const standing = new ConfigWatcher(log);
  const recorder = new RecordQueue(operator, log);
  const metrics = new SidecarMetrics(standing, recorder);
  const ledger = new Ledger(recorder, metrics);
  const tokens = new Tokens(outbound, log);
  const judge = new Judge(operator, ledger);
  const authorities = new Authorities({ tokens, operator, recorder, log, repeatWaitMs: settings.CB4A_REPEAT_WAIT_MS });
  const gate = new Gate({ standing, judge, authorities, ledger, telemetry });
  const executor = new Executor(outbound, metrics, log);
  const { handle, idle } = counted(protocols({ gate, executor }, settings, log));

  const policies = () => standing.current()?.policies;
  const connections = new Connections({ authority, handle, policies, record: unreadRecorder(recorder, metrics, log) });
  const proxy = proxyServer(connections, loopbackApi(standing, metrics, operator));
  const proxyPort = await listen(proxy, settings.CB4A_PROXY_PORT, "127.0.0.1");
  if (settings.CB4A_CAPTURE === "Redirect") await openRedirect(connections, log);
  if (settings.CB4A_STATUS_PORT !== undefined) {
    await listen(createServer(statusApi(standing, metrics)), settings.CB4A_STATUS_PORT);
  }
  const following = new AbortController();
  void standing.follow(operator, following.signal);
  log.info({ capture: settings.CB4A_CAPTURE, proxyPort }, "listening");

  return async function stop(): Promise<void> {
    following.abort();
    await Promise.race([idle(), pause(GRACE_MS.calls)]);
    await Promise.race([Promise.all([recorder.flush(), telemetry?.shutdown()]), pause(GRACE_MS.records)]);
    if (recorder.waitingBytes > 0) log.error({ bytes: recorder.waitingBytes }, "records were lost at shutdown");
    tokens.close();
  };
}

function counted(serve: ExchangeHandler): { handle: ExchangeHandler; idle(): Promise<void> } {
  let running = 0;
  return {
    handle(exchange) {
      running++;
      return serve(exchange).finally(() => running--);
    },
    async idle() {
      do await pause(20);
      while (running > 0);
    },
  };
}

function unreadRecorder(recorder: RecordQueue, metrics: SidecarMetrics, log: Log): ConnectionPorts["record"] {
  // A host name can carry a secret as well as any other text.
  const safe = (text: string): string => shorten(redactText(text).value, 400);
  return ({ host, port, verdict, reason, remedy }) => {
    const connection = { host: safe(host), port, verdict, reason: safe(reason), remedy: remedy && safe(remedy) };
    metrics.countConnection(verdict);
    if (verdict !== "passthrough") log.warn(connection, "a connection was not let through");
    recorder.record(() => ({ kind: "connection", id: randomUUID(), at: new Date().toISOString(), ...connection }));
  };
}

async function openRedirect(connections: Connections, log: Log): Promise<void> {
  const { redirectServer } = await import("./capture/redirect.ts");
  await listen(redirectServer(connections), POD_PORTS.redirect, "127.0.0.1");
  // Without IPv6 on loopback, whatever is redirected there is refused, which is as safe.
  await listen(redirectServer(connections), POD_PORTS.redirect, "::1").catch(() => log.info("the pod has no IPv6"));
}
