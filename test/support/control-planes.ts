import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { listen } from "#runtime/listen.ts";
import { Child, until } from "#trial/child.ts";
import { startControlPlane } from "#trial/control-plane.ts";
import { rememberEtcd } from "./etcd.ts";

/** Each test worker has one control plane. The run's main process owns them all, so that none outlives a killed worker. */

const WEBHOOKS = ["validating", "mutating"].map(
  (kind) => `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations?resourceVersion=0`,
);

async function startReusable(tools, folder: string) {
  const { kube, access, kubeconfig, etcdUrl } = await startControlPlane(tools, await mkdtemp(join(folder, "worker-")));
  await until(() => kube.call("GET", "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"));
  await until(
    async () =>
      (await kube.call("GET", "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings")).items.length,
  );
  // Serving a CRD anew is most of what an API server costs, and every world installs the same ones.
  const restore = await rememberEtcd(etcdUrl, /^\/registry\/apiextensions\.|\/apiservices\/v1alpha1\.cb4a\.io$/);
  return async () => {
    await restore();
    // The last world's webhooks have no server, and would refuse the next one's first objects.
    for (const path of WEBHOOKS) await until(async () => (await kube.call("GET", path)).items.length === 0);
    return { access, kubeconfig };
  };
}

/** Gives the function that stops them all. */
export async function lendControlPlanes(tools) {
  const folder = await mkdtemp(join(tmpdir(), "cb4a-planes-"));
  const planes = {};
  const server = createServer(({ url: worker }, response) => {
    planes[worker] ??= startReusable(tools, folder);
    planes[worker]
      .then((empty) => empty())
      .then(
        (plane) => response.end(JSON.stringify(plane)),
        (error) => response.writeHead(500).end(error.stack),
      );
  });
  process.env.TEST_CONTROL_PLANES = `http://127.0.0.1:${await listen(server, 0, "127.0.0.1")}`;
  return async () => {
    server.close();
    await Child.stopAll();
    if (!process.env.KEEP_LOGS) await rm(folder, { recursive: true, force: true });
  };
}

/** This worker's control plane, emptied of what the last file left. Outside a test run there is none. */
export function borrowControlPlane() {
  const { TEST_CONTROL_PLANES: lender, VITEST_POOL_ID: worker } = process.env;
  return lender ? borrow(`${lender}/${worker}`) : undefined;
}

async function borrow(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  const { access, kubeconfig } = await response.json();
  return { access, kubeconfig, kube: new Kube(loadKubeConfig({ kubeconfig }), "cb4a-trial") };
}
