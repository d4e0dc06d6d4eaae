import { createServer } from "node:http";
import { createServer as createTlsServer, type Server } from "node:https";
import { Router } from "express";
import type { Kube } from "#kube/client.ts";
import { listen } from "#runtime/listen.ts";
import type { Log } from "#runtime/log.ts";
import { createApp, type HttpError, messageClasses } from "./api/http.ts";
import { FrontProxy } from "./audit/front-proxy.ts";
import { publishCaBundle, ServingCertificate } from "./cluster/certificates.ts";
import type { Keys } from "./cluster/keys.ts";
import type { OperatorMetrics } from "./metrics.ts";
import { repeat } from "./repeat.ts";
import type { Settings } from "./settings.ts";

const MAX_UPKEEP_MS = 5000;
/** Longer than clients keep a connection idle, so that they never write to one that is just closing. */
const KEEP_ALIVE_MS = 120_000;
const HEADERS_MS = 60_000;

const linkError = ({ reason, message }: HttpError) => ({ reason, message });
const kubernetesStatus = ({ status, reason, message }: HttpError) => ({
  apiVersion: "v1",
  kind: "Status",
  status: "Failure",
  code: status,
  reason,
  message,
});

interface Dependencies {
  kube: Pick<Kube, "get" | "find" | "patch">;
  keys: Pick<Keys, "refresh" | "authorities" | "caBundle">;
  settings: Pick<Settings, "ports" | "bind" | "audit" | "certificates" | "namespace" | "host">;
  metrics: Pick<OperatorMetrics, "registry">;
  log: Log;
}

export interface Routes {
  sidecars: Router;
  admission: Router;
  audit(frontProxy: FrontProxy): Router;
  callbacks: Router;
}

/** Opens a port for each kind of caller, so that a NetworkPolicy can tell them apart. */
export async function openServers(dependencies: Dependencies, routes: Routes, signal: AbortSignal): Promise<void> {
  const { settings, keys, kube, metrics, log } = dependencies;
  const frontProxy = new FrontProxy();
  const clusterRoutes = [routes.admission, ...(settings.audit.api ? [routes.audit(frontProxy)] : [])];
  const link = createApp([routes.sidecars], log, linkError);
  const tls = {
    sidecars: createTlsServer(
      {
        keepAliveTimeout: KEEP_ALIVE_MS,
        headersTimeout: HEADERS_MS,
        // The routes limit the time of each request themselves.
        requestTimeout: 0,
        // Node copies a list of protocols for each connection, and the copy keeps 8 kB of its buffer pool alive.
        ALPNCallback: ({ protocols }) => protocols.find((protocol) => protocol === "http/1.1"),
        ...messageClasses(link),
      },
      link,
    ),
    cluster: createTlsServer(
      { keepAliveTimeout: KEEP_ALIVE_MS, requestCert: true, rejectUnauthorized: false },
      createApp(clusterRoutes, log, kubernetesStatus),
    ),
  };
  const renew = certificateRenewal(dependencies, frontProxy, Object.values(tls));
  const followFrontProxy = () => (settings.audit.api ? frontProxy.refresh(kube) : Promise.resolve());
  // The API server keeps its connection, and is known by the CA that was in use when it made it.
  await followFrontProxy();
  await renew();

  // Readiness does not depend on Redis: an APIService that is down keeps every namespace from being deleted.
  const status = Router()
    .get(["/healthz", "/readyz"], (_request, response) => response.send("ok\n"))
    .get("/metrics", async (_request, response) =>
      response.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
    );
  const servers = {
    ...tls,
    callbacks: createServer(createApp([routes.callbacks], log, linkError)),
    status: createServer(createApp([status], log, linkError)),
  };
  for (const [name, server] of Object.entries(servers)) {
    await listen(server, settings.ports[name as keyof typeof servers], settings.bind);
    signal.addEventListener("abort", () => server.close());
  }

  void repeat(
    "the upkeep of certificates",
    Math.min(MAX_UPKEEP_MS, settings.certificates.lifetime / 10),
    { signal, log },
    async () => {
      await keys.refresh();
      await publishCaBundle(dependencies);
      await followFrontProxy().finally(renew);
    },
  );
}

function certificateRenewal(
  dependencies: Dependencies,
  frontProxy: FrontProxy,
  servers: Server[],
): () => Promise<void> {
  const certificate = new ServingCertificate(dependencies);
  let inUse = "";
  return async () => {
    const context = { ...(await certificate.current()), ca: frontProxy.ca || undefined };
    if (context.cert + context.ca === inUse) return;
    inUse = context.cert + context.ca;
    for (const server of servers) server.setSecureContext(context);
  };
}
