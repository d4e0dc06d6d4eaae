import { randomBytes } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { liftFreeze, makeFreeze } from "#cli/freezes.ts";
import { approvals, events, freezes, policies } from "#kube/resources.ts";
import { Child, until } from "#trial/child.ts";
import { startControlPlane } from "#trial/control-plane.ts";
import { apply, installChart, type Site, startOperator, whenAuditServed } from "#trial/installation.ts";
import { freePorts } from "#trial/ports.ts";
import { findPostgres, type LocalPostgres } from "#trial/postgres.ts";
import { startRedis } from "#trial/redis.ts";
import { findTools, TRIAL_TOOLS } from "#trial/tools.ts";
import { createPod, startSidecar } from "#trial/workload.ts";
import { connectAgent } from "./agent.ts";
import { startAuditServer } from "./audit-database.ts";
import { borrowControlPlane } from "./control-planes.ts";
import { execute, ROOT, succeeding, TOOLS_FOLDER } from "./programs.ts";
import { Relay } from "./relay.ts";
import { startToolServer } from "./tool-server.ts";

const PORT_NAMES = ["sidecars", "cluster", "status", "callbacks"] as const;
/** Short enough that a test does not sit through a repeat's wait, or a dead leader's lease. */
const QUICK = { sidecar: { CB4A_REPEAT_WAIT_MS: "200" }, timing: { lease: "3s", watchSilence: "30s" } };

/** A real API server, Redis and PostgreSQL with the real chart and operator, and a tool server to call. */
export class World {
  site: Site;
  server: Awaited<ReturnType<typeof startToolServer>>;
  redis = {
    port: 0,
    password: randomBytes(16).toString("hex"),
    child: undefined as Child,
    client: undefined as Redis,
    relay: undefined as Relay,
  };
  postgres: LocalPostgres;
  replicas: { child?: Child; ports }[] = [];
  /** The operator's Service, by port name. */
  service: Record<string, Relay> = {};
  settings;
  #secrets = {};

  /** `values` may be a function, for values that name the world's own ports. `root` may be the first release's build. */
  static start(options = {}): Promise<World> {
    // A test that gets no world cannot stop what had already started.
    return World.#start(options).catch((error) => Child.stopAll().then(() => Promise.reject(error)));
  }

  static async #start({ values = {}, secrets = {}, replicas = 1, tls = undefined, root = ROOT } = {}) {
    const world = new World();
    const tools = findTools(TRIAL_TOOLS, TOOLS_FOLDER);
    const folder = await mkdtemp(join(tmpdir(), "cb4a-test-"));
    // A shared control plane keeps its CRDs, and those of another release must not meet them.
    const shared = root === ROOT ? borrowControlPlane() : undefined;
    const [plane, postgres] = await Promise.all([shared ?? startControlPlane(tools, folder), startAuditServer()]);
    world.site = { tools, root, folder, plane };
    world.postgres = postgres;
    world.server = await startToolServer(tls);
    world.redis.port = (await freePorts("redis")).redis;
    await world.startRedis();
    world.redis.relay = await new Relay([world.redis.port]).start();
    world.redis.client = new Redis(world.redis.port, "127.0.0.1", { password: world.redis.password }).on(
      "error",
      () => {},
    );

    for (let index = 0; index < replicas; index++) world.replicas.push({ ports: await freePorts(...PORT_NAMES) });
    for (const name of PORT_NAMES)
      world.service[name] = await new Relay(world.replicas.map(({ ports }) => ports[name])).start();
    world.#secrets = { "redis/password": world.redis.password, "postgresql/password": postgres.password, ...secrets };
    await world.install(typeof values === "function" ? await values(world) : values);
    for (const index of world.replicas.keys()) await world.startOperator(index);
    await whenAuditServed(world.site);
    return world;
  }

  get kube() {
    return this.site.plane.kube;
  }

  async install(values) {
    const ports = Object.fromEntries(PORT_NAMES.map((name) => [name, this.service[name].port]));
    const redis = { external: { url: `redis://127.0.0.1:${this.redis.relay.port}` } };
    const isToday = this.site.root === ROOT;
    // The first release's chart takes other values, so its own code installs it.
    const install = isToday ? installChart : (await import(join(this.site.root, "trial/installation.ts"))).installChart;
    this.settings = await install(this.site, ports, {
      redis,
      ...(isToday && { postgresql: { external: { url: this.postgres.url } } }),
      ...values,
      operator: { timing: QUICK.timing, ...values.operator },
    });
  }

  async startRedis(extra = []) {
    this.redis.child = await startRedis(
      this.site.tools["redis-server"],
      join(this.site.folder, "redis"),
      this.redis,
      extra,
    );
  }

  async startOperator(index = 0, site = this.site, settings = this.settings) {
    const replica = this.replicas[index];
    replica.child = await startOperator(
      site,
      `operator-${index}`,
      { ...settings, ports: replica.ports },
      this.#secrets,
    );
  }

  stopOperator(index = 0, signal: NodeJS.Signals = "SIGTERM") {
    return this.replicas[index].child.stop(signal);
  }

  /** `root` is the build to run, here and in `cb4a`. */
  async sidecar(name, { namespace = "agents", env = {}, annotations = undefined, root = ROOT } = {}) {
    const pod = await createPod(this.site, { namespace, name, annotations });
    return startSidecar({ ...this.site, root }, pod, {
      ...QUICK.sidecar,
      CB4A_OPERATOR_URL: `https://127.0.0.1:${this.service.sidecars.port}`,
      ...env,
    });
  }

  async agent(name, options = {}) {
    return connectAgent(await this.sidecar(name, options), this.server.url, options.headers);
  }

  kubectl(args, options = {}) {
    return execute(
      [
        this.site.tools.kubectl,
        "--kubeconfig",
        this.site.plane.kubeconfig,
        "--cache-dir",
        join(this.site.folder, "cache"),
        ...args,
      ],
      options,
    );
  }

  cb4a(args, { env = {}, root = ROOT, ...options } = {}) {
    const plugin = [process.execPath, join(root, "dist/kubectl-cb4a.js")];
    return execute([...plugin, ...args], { ...options, env: { KUBECONFIG: this.site.plane.kubeconfig, ...env } });
  }

  approval({ approval: { namespace, name } }) {
    return this.kube.get(approvals(namespace), name);
  }

  reaches(outcome, phase) {
    return until(async () => [await this.approval(outcome)].find(({ status }) => status?.phase === phase), 20_000);
  }

  /** Decides as the cluster's administrator, and waits until that has taken effect. */
  async decide(outcome, verdict = "Approve", rest = {}) {
    const { metadata, spec } = await this.approval(outcome);
    await this.kube.patch(approvals(metadata.namespace), metadata.name, {
      spec: { decision: { verdict, argumentDigest: spec.request.argumentDigest, ...rest } },
    });
    return until(
      async () => [await this.approval(outcome)].find(({ status }) => (status?.phase ?? "Pending") !== "Pending"),
      20_000,
    );
  }

  /** Approves as one of several people, who needs a role from `bind`. The last approval that is needed decides. */
  async approveAs(user, outcome, { groups = [], ...rest } = {}) {
    const { metadata, spec } = await this.approval(outcome);
    const decision = { verdict: "Approve", argumentDigest: spec.request.argumentDigest, joint: true, ...rest };
    const who = [`--as=${user}`, ...groups.map((group) => `--as-group=${group}`)];
    const patch = ["--type=merge", "-p", JSON.stringify({ spec: { decision } })];
    return this.kubectl(["patch", "toolapproval", metadata.name, "-n", metadata.namespace, ...who, ...patch]);
  }

  /** Applies a policy, and waits until that many sidecars run it. */
  async policy(name, spec, { namespace = "agents", sidecars = 1 } = {}) {
    await apply(this.site, [
      { apiVersion: "cb4a.io/v1alpha1", kind: "Cb4aPolicy", metadata: { name, namespace }, spec },
    ]);
    return this.policyWhen(
      name,
      ({ metadata, status }) => status?.observedGeneration === metadata.generation && status.sidecars >= sidecars,
      namespace,
    );
  }

  /** Freezes a workload such as `Deployment/coder`, or else the namespace, and waits until that many sidecars hold it. */
  async freeze(workload = undefined, { namespace = "agents", sidecars = 1, ...terms } = {}) {
    const draft = { scope: workload ? "Workload" : "Namespace", workload, reason: "a test", ...terms } as const;
    const freeze = await makeFreeze(this.kube, namespace, draft);
    return this.#freezeWhen(freeze, (status) => status.confirmed >= sidecars);
  }

  /** Resolves once the operator has ended it. Its sidecars hear of that a moment later. */
  async unfreeze(freeze) {
    await liftFreeze(this.kube, freeze.metadata);
    return this.#freezeWhen(freeze, ({ phase }) => phase === "Ended");
  }

  #freezeWhen({ metadata: { namespace, name } }, holds) {
    return until(
      async () => [await this.kube.get(freezes(namespace), name)].find(({ status }) => status && holds(status)),
      20_000,
    );
  }

  /** Makes or changes a Secret. The operator may read those in `agents`. */
  secret(name, stringData, namespace = "agents") {
    return apply(this.site, [{ apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, stringData }]);
  }

  policyWhen(name, holds, namespace = "agents") {
    return until(async () => [await this.kube.get(policies(namespace), name)].find(holds), 20_000);
  }

  /** Gives a user one of the chart's roles in one namespace. */
  async bind(user, role, namespace = "agents") {
    const subject = user.startsWith("group:") ? { kind: "Group", name: user.slice(6) } : { kind: "User", name: user };
    const metadata = { namespace, name: `${role}-${user.replaceAll(":", "-")}` };
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role };
    await apply(this.site, [
      { apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding", metadata, roleRef, subjects: [subject] },
    ]);
  }

  async events(reason, namespace = "agents") {
    return (await this.kube.list(events(namespace), { fieldSelector: `reason=${reason}` })).items;
  }

  async metrics(index = 0) {
    return (await fetch(`http://127.0.0.1:${this.replicas[index].ports.status}/metrics`)).text();
  }

  /** All that Redis and PostgreSQL hold, as text. */
  async dumpStores() {
    await this.redis.client.config("SET", "rdbcompression", "no");
    await this.redis.client.save();
    const dump = [join(await findPostgres(join(ROOT, ".cb4a")), "pg_dump"), "--data-only", this.postgres.url];
    return {
      redis: await readFile(join(this.site.folder, "redis/dump.rdb"), "latin1"),
      postgresql: await succeeding(execute(dump, { env: { PGPASSWORD: this.postgres.password } })),
    };
  }

  /** What the tool server received that mentions this text. */
  received(text) {
    return this.server.received.filter((call) => JSON.stringify(call).includes(text));
  }

  async stop() {
    this.redis.client.disconnect();
    await this.postgres.remove();
    await Child.stopAll();
    if (!process.env.KEEP_LOGS) await rm(this.site.folder, { recursive: true, force: true });
  }
}

export const conditionOf = ({ status }, type) => status?.conditions?.find((condition) => condition.type === type);

export const eventually = (attempt, timeoutMs = 20_000) => until(attempt, timeoutMs);
