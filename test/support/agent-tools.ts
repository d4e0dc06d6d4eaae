import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { approvals } from "#kube/resources.ts";
import { environmentBehind } from "./git-server.ts";
import { execute } from "./programs.ts";
import { sendJson, serve } from "./servers.ts";
import type { World } from "./world.ts";

/** A shell in a scratch folder whose programs all go through the sidecar, kubectl included. */
export function shellBehind(world: World, sidecar) {
  const cwd = join(world.site.folder, `home-${sidecar.pod.metadata.name}`);
  mkdirSync(cwd);
  const { server, token } = world.site.plane.access;
  const cluster = {
    server,
    "proxy-url": sidecar.proxyUrl,
    "certificate-authority-data": btoa(readFileSync(sidecar.caFile, "utf8")),
  };
  const context = { cluster: "own", user: "own", namespace: "default" };
  const KUBECONFIG = join(cwd, "kubeconfig");
  writeFileSync(
    KUBECONFIG,
    JSON.stringify({
      clusters: [{ name: "own", cluster }],
      users: [{ name: "own", user: { token } }],
      contexts: [{ name: "own", context }],
      "current-context": "own",
    }),
  );
  const env = {
    ...environmentBehind(sidecar, cwd),
    KUBECONFIG,
    PATH: `${dirname(world.site.tools.kubectl)}:${process.env.PATH}`,
    npm_config_update_notifier: "false",
  };
  return Object.assign((command: string) => execute(["bash", "-c", command], { cwd, env }), { cwd, env });
}

/** The requests of one workload, the oldest first. */
export async function requestsOf(world: World, name: string) {
  const { items } = await world.kube.list(approvals("agents"), {
    fieldSelector: `spec.request.origin.workload=Deployment/${name}`,
  });
  return items.sort((a, b) => a.spec.request.requestedAt.localeCompare(b.spec.request.requestedAt));
}

export async function approveLatest(world: World, name: string) {
  const latest = (await requestsOf(world, name)).at(-1);
  await world.decide({ approval: latest.metadata });
  return latest.spec.request;
}

/** A registry with one package, `tiny`. */
export async function startRegistry(folder: string) {
  mkdirSync(join(folder, "package"), { recursive: true });
  writeFileSync(join(folder, "package/package.json"), '{"name":"tiny","version":"1.0.0"}');
  writeFileSync(join(folder, "package/index.js"), "module.exports = 42;");
  await execute(["tar", "czf", "tiny.tgz", "package"], { cwd: folder });
  const registry = await serve(({ url }, response) => {
    if (url.endsWith(".tgz")) return response.end(readFileSync(join(folder, "tiny.tgz")));
    const versions = { "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: `${registry.url}/tiny.tgz` } } };
    sendJson(response, url === "/tiny" ? { name: "tiny", "dist-tags": { latest: "1.0.0" }, versions } : {});
  });
  return registry;
}
