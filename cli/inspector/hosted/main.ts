import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Dispatcher } from "undici";
import { parseInput } from "#core/contract/errors.ts";
import { INSPECTOR_NAME } from "#crds/names.ts";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { listen } from "#runtime/listen.ts";
import { createLog } from "#runtime/log.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { runUntilSignalled } from "#runtime/process.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import { hostedInspector } from "./app.ts";
import { SealedCookies } from "./cookies.ts";
import { Provider } from "./provider.ts";
import { Sessions } from "./sessions.ts";
import { HostedSettings } from "./settings.ts";

const { CB4A_SETTINGS = "/etc/cb4a/settings.json", CB4A_SECRETS = "/var/run/cb4a/secrets", KUBECONFIG } = process.env;
/** Longer than an ingress keeps an idle connection, which it would otherwise reuse as it closes. */
const KEEP_ALIVE_MS = 620_000;
const DRAIN_MS = 2000;
const log = createLog("inspector");

const readSecret = async (name: string): Promise<string> => (await readFile(join(CB4A_SECRETS, name), "utf8")).trim();

async function wayToProvider({ oidc, upstreamProxy }: HostedSettings): Promise<Dispatcher> {
  const outbound = createOutbound(oidc.caBundle);
  const login = upstreamProxy?.secretName
    ? { username: await readSecret("proxy/username"), password: await readSecret("proxy/password") }
    : undefined;
  outbound.setProxy(upstreamProxy && { ...upstreamProxy, login });
  return new RoutedDispatcher(outbound);
}

await runUntilSignalled(async () => {
  const settings = parseInput(HostedSettings, JSON.parse(await readFile(CB4A_SETTINGS, "utf8")));
  log.level = settings.logLevel;
  const { url: origin, port, bind } = settings;
  const kube = new Kube(loadKubeConfig({ kubeconfig: KUBECONFIG }), INSPECTOR_NAME);
  const cookies = new SealedCookies(await readSecret("oidc/session-key"), origin);
  const provider = new Provider(settings, await readSecret("oidc/client-secret"), await wayToProvider(settings));
  const sessions = new Sessions(kube, cookies, settings);
  const app = hostedInspector({ origin, kube, cookies, provider, sessions, log, home: new URL(".", import.meta.url) });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, app);
  await listen(server, port, bind);
  log.info({ origin, port }, "serving");
  // Streams never end by themselves. Their pages connect to another replica.
  return () =>
    new Promise((stopped) => {
      server.close(() => stopped());
      setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    });
}, log);
