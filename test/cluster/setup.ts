import { randomBytes } from "node:crypto";
import { chmod, cp, mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { findProgram } from "#trial/tools.ts";
import { condaProgram, pythonWith } from "../support/installs.ts";
import { postgresProgram, startPostgres } from "../support/postgres.ts";
import { execute, ROOT, succeeding } from "../support/programs.ts";
import { privateTls } from "../support/servers.ts";
import { librariesOf, loadImage } from "./images.ts";
import { ADDRESS, type Node } from "./node.ts";

export const TOOLS_HOST = "tools.servers.svc.cluster.local";
export const DATABASE_HOST = "db.servers.svc.cluster.local";
const VOLUME_SIZE = "5Gi";
const AGENT_IMAGE = "test/agent:1";

export async function loadImages(node: Node) {
  const node24 = condaProgram("node24", ["nodejs=24"], "node");
  const python = pythonWith("mcp", "mcp");
  const pythonLibrary = join(python, "../../lib/python3.13");
  const extensions = (await readdir(pythonLibrary, { recursive: true }))
    .filter((name) => name.endsWith(".so"))
    .map((name) => join(pythonLibrary, name));
  const busybox = findProgram("busybox");
  const gitHelper = join((await succeeding(execute(["git", "--exec-path"]))).trim(), "git-remote-https");
  await loadImage(node, {
    tag: "test/cb4a:1",
    programs: {
      node: node24,
      ...Object.fromEntries(["nft", "nsenter", "unshare"].map((name) => [name, findProgram(name)])),
    },
    paths: ["/etc/protocols"],
    stage: (root) =>
      succeeding(
        execute([join(ROOT, "node_modules/.bin/tsx"), "scripts/stage-image.ts", join(root, "app")], { cwd: ROOT }),
      ),
    user: "13441:13441",
  });
  await loadImage(node, { tag: "test/redis:1", programs: { "redis-server": node.tools["redis-server"] } });
  await loadPostgresImage(node, busybox);
  await loadImage(node, {
    tag: AGENT_IMAGE,
    programs: {
      ...Object.fromEntries(["sh", "sleep", "cat", "ls", "find"].map((name) => [name, busybox])),
      ...{
        node: node24,
        python,
        kubectl: node.tools.kubectl,
        curl: findProgram("curl"),
        nft: findProgram("nft"),
        psql: postgresProgram("psql"),
        git: findProgram("git"),
        "git-remote-https": gitHelper,
      },
    },
    paths: [pythonLibrary, ...extensions.flatMap(librariesOf)],
    async stage(root) {
      const banner = {
        js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
      };
      const entryPoints = ["servers", "node-agent"].map((name) => join(ROOT, `test/cluster/programs/${name}.ts`));
      await build({
        entryPoints,
        outdir: root,
        outExtension: { ".js": ".mjs" },
        bundle: true,
        format: "esm",
        platform: "node",
        banner,
      });
      await cp(join(ROOT, "test/cluster/programs/python_agent.py"), join(root, "python_agent.py"));
    },
  });
}

/** The real server, with the official image's user, folders and stop signal. */
function loadPostgresImage(node: Node, busybox: string) {
  const programs = ["postgres", "initdb", "pg_isready"].map((name) => [name, postgresProgram(name)]);
  const prefix = join(postgresProgram("postgres"), "../..");
  const modules = ["plpgsql", "dict_snowball", "pg_trgm", "btree_gin"].map((name) => `lib/${name}.so`);
  return loadImage(node, {
    tag: "test/postgres:1",
    programs: { sh: busybox, ln: busybox, ...Object.fromEntries(programs) },
    paths: ["/bin/sh", ...[...modules, "share"].map((path) => join(prefix, path))],
    async stage(root) {
      await mkdir(join(root, "etc"));
      await writeFile(join(root, "etc/passwd"), "postgres:x:999:999::/var/lib/postgresql:/bin/sh\n");
      await cp(join(ROOT, "test/cluster/programs/postgres-entrypoint.sh"), join(root, "entrypoint"));
    },
    entrypoint: ["sh", "/entrypoint"],
    stopSignal: "SIGINT",
  });
}

/** The operator's namespace under the strictest Pod Security, with a Secret that lacks PostgreSQL's password, and a disk. */
export async function prepareInstallation(node: Node) {
  const path = join(node.folder, "volume");
  await mkdir(path);
  // The kubelet applies no fsGroup to a hostPath.
  await chmod(path, 0o777);
  const volume = { capacity: { storage: VOLUME_SIZE }, accessModes: ["ReadWriteOnce"], hostPath: { path } };
  await succeeding(
    node.apply(
      namespace("cb4a-system", { "pod-security.kubernetes.io/enforce": "restricted" }),
      {
        ...{ apiVersion: "v1", kind: "Secret", metadata: { name: "cb4a-keys", namespace: "cb4a-system" } },
        stringData: { master: randomBytes(32).toString("hex"), "redis-password": randomBytes(32).toString("hex") },
      },
      { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "records" }, spec: volume },
    ),
  );
}

export const container = (name: string, command: string[], rest = {}) => ({
  name,
  image: AGENT_IMAGE,
  imagePullPolicy: "Never",
  command,
  ...rest,
});

export const namespace = (name: string, labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

/** A pod that idles, so that a test can run programs in it. */
export const idlePod = (labels: object, agent = {}, spec = {}) => ({
  metadata: { labels },
  spec: { terminationGracePeriodSeconds: 1, containers: [container("agent", ["sleep", "inf"], agent)], ...spec },
});

export const workload = (kind: string, name: string, template, space = "agents") => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name, namespace: space },
  spec: { selector: { matchLabels: template.metadata.labels }, template },
});

/** Starts the servers behind a private CA, and gives that CA and the database. */
export async function startServers(node: Node) {
  const { ca, cert, key } = await privateTls([TOOLS_HOST, DATABASE_HOST]);
  const env = [
    { name: "CERT", value: cert },
    { name: "KEY", value: key },
  ];
  const template = idlePod(
    { app: "tools" },
    { command: ["node", "/servers.mjs"], env, readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 } },
  );
  const ports = [443, 5432, 8080, 7000].map((port) => ({
    name: `port-${port}`,
    port,
    protocol: port === 7000 ? "UDP" : "TCP",
  }));
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "tools", namespace: "servers" },
    spec: { selector: { app: "tools" }, ports },
  };
  await succeeding(node.apply(namespace("servers"), service, workload("Deployment", "tools", template, "servers")));
  return { caBundle: ca, database: await startDatabase(node, { cert, key }) };
}

/** PostgreSQL runs on the node, behind a Service. */
async function startDatabase(node: Node, tls) {
  const database = await startPostgres(tls, { address: ADDRESS, inside: node.inside([]) });
  const metadata = { name: "db", namespace: "servers", labels: { "kubernetes.io/service-name": "db" } };
  const service = { apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ name: "sql", port: 5432 }] } };
  const slice = {
    ...{ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", metadata, addressType: "IPv4" },
    ports: [{ name: "sql", port: database.port }],
    endpoints: [{ addresses: [ADDRESS] }],
  };
  await succeeding(node.apply(service, slice));
  return database;
}

export async function helmUpgrade(node: Node, values: object) {
  const images = {
    image: { repository: "test/cb4a", tag: "1", pullPolicy: "Never" },
    redis: { bundled: { image: { repository: "test/redis", tag: "1", pullPolicy: "Never" } } },
    postgresql: {
      bundled: {
        image: { repository: "test/postgres", tag: "1", pullPolicy: "Never" },
        persistence: { size: VOLUME_SIZE },
      },
    },
  };
  const file = join(node.folder, "values.json");
  await writeFile(file, JSON.stringify({ ...images, sidecar: { resources: { requests: { cpu: "1m" } } }, ...values }));
  await node.succeed([
    node.tools.helm,
    "upgrade",
    "--install",
    "cb4a",
    join(ROOT, "charts/cb4a"),
    "--namespace",
    "cb4a-system",
    "--create-namespace",
    "--values",
    file,
    "--wait",
    "--timeout",
    "150s",
  ]);
}
