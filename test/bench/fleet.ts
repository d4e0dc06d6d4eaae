import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { liftFreeze, makeFreeze } from "#cli/freezes.ts";
import { explanations } from "#kube/audit.ts";
import { freezes, policies } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { until } from "#trial/child.ts";
import { OPERATOR_NAMESPACE as HOME } from "#trial/installation.ts";
import { sidecarToken } from "#trial/workload.ts";
import type { World } from "../support/world.ts";
import { toolCall } from "../unit/detect/calls.ts";
import { cpuTime, megabytes, progress, prose, report, timed } from "./measure.ts";
import { createFleet, inParallel, shown } from "./simulated.ts";

const PATIENCE_MS = 300_000;
/** Longer than the operator's slowest timer that concerns a sidecar, which is the minute that a review holds. */
const REST_SECONDS = 65;
/** The kubelet replaces a token at 80% of its hour. */
const ROTATION_SECONDS = 2880;

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const operatorPid = (world: World) => world.replicas[0].child.pid;
const memory = (world: World) =>
  `${megabytes(operatorPid(world))} MB, and ${megabytes(operatorPid(world), "VmHWM")} MB at its peak`;
const counter = async (world: World, name: string) =>
  Number((await world.metrics()).split(`\ncb4a_operator_${name} `)[1]?.split("\n")[0] ?? 0);
const rule = (name: string) => ({ name, type: "SOFT", tier: 3, when: `tool.name == "${name}"` });
const policy = (name: string, rules: string[]) => ({
  apiVersion: "cb4a.io/v1alpha1",
  kind: "Cb4aPolicy",
  metadata: { name },
  spec: { rules: rules.map(rule) },
});

const MEASURES = { policy: policyChange, freeze, rest: atRest, inspector, restart };

export async function fleet(world: World, size: number, chosen = Object.keys(MEASURES)) {
  const unknown = chosen.find((name) => !(name in MEASURES));
  if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(MEASURES).join(", ")}`);
  progress(`creating ${size} pods`);
  const { namespaces, sidecars } = await createFleet(world, size);
  await world.kube.create(policies(HOME), policy("fleet", ["pay", "deploy", "delete"]));
  await inParallel(namespaces, (namespace) => world.kube.create(policies(namespace), policy("team", ["publish"])));
  progress("connecting");
  await inParallel(sidecars, (sidecar) => sidecar.start(), 64);
  progress("connected");
  await until(async () => (await world.kube.get(policies(HOME), "fleet")).status?.sidecars === size, PATIENCE_MS);
  report(`the operator's memory with ${size} sidecars in ${namespaces.length} namespaces`, memory(world));

  for (const name of chosen) await MEASURES[name](world, sidecars);
  for (const { leaving } of sidecars) leaving.abort();
}

async function inspector(world: World) {
  const ms = await timed(() => world.kube.list(explanations(), { summary: "true" }));
  report("the Inspector's list of all workloads", `${seconds(ms)}; the operator has ${memory(world)}`);
}

/** Every request that the API server has finished, whoever made it, by verb and resource. */
async function apiRequests(world: World) {
  const metrics = await (await world.kube.send("GET", "/metrics", {})).text();
  const counts = new Map<string, number>();
  for (const [, resource, verb, count] of metrics.matchAll(
    /^apiserver_request_total\{.*\bresource="(.*?)".*verb="(.*?)".*\} (\S+)$/gm,
  ))
    counts.set(`${verb} ${resource}`, (counts.get(`${verb} ${resource}`) ?? 0) + Number(count));
  return counts;
}

async function countingRequests(world: World, work: () => Promise<unknown>) {
  const before = await apiRequests(world);
  const ms = await timed(work);
  const made = [...(await apiRequests(world))].map(([kind, count]) => ({
    kind,
    count: count - (before.get(kind) ?? 0),
  }));
  const most = made.toSorted((a, b) => b.count - a.count).slice(0, 3);
  const total = made.reduce((sum, { count }) => sum + count, 0);
  return { ms, total, most: most.map(({ kind, count }) => `${count} ${kind}`).join(", ") };
}

/**
 * A sidecar that says nothing shows no token, which would hide the cost of checking it. So every fourth records a
 * call, with a token that was reviewed over a minute ago, and tokens are replaced as often as kubelets would replace them.
 */
async function atRest(world: World, all) {
  const sidecars = all.filter((_, index) => index % 4 === 0);
  const { length } = sidecars;
  const rotating = sidecars.filter((_, index) => index % Math.floor(ROTATION_SECONDS / REST_SECONDS / 4) === 0);
  const tokens = new Map(await inParallel(rotating, async (one) => [one, await sidecarToken(world.site, one.pod)]));
  const call = shown(
    toolCall("search_tickets", { query: prose(200) }, "tools.test"),
    sidecars[0].config.current().snapshot.origin,
  );
  const cpuBefore = cpuTime(operatorPid(world));
  const { ms, total, most } = await countingRequests(world, async () => {
    const start = performance.now();
    for (const [index, sidecar] of sidecars.entries()) {
      const early = start + (index / length) * REST_SECONDS * 1000 - performance.now();
      if (early > 0) await pause(early);
      if (tokens.has(sidecar)) writeFileSync(sidecar.tokenFile, tokens.get(sidecar));
      const [id, at] = [randomUUID(), new Date().toISOString()];
      sidecar
        .startRecording()
        .record(() => ({ kind: "call", id, at, call, action: "allow", enforced: true, review: false }));
    }
    await until(async () => (await counter(world, 'calls_total{tier="1",action="allow"}')) === length, PATIENCE_MS);
  });
  const share = (cpuTime(operatorPid(world)) - cpuBefore) / ms / 10;
  report(`API server requests a second at rest, over ${seconds(ms)}`, `${((total / ms) * 1000).toFixed(1)} (${most})`);
  report("the operator meanwhile", `${Math.round(share)}% of a core; ${memory(world)}`);
}

/**
 * Real sidecars compile a snapshot side by side, and these would do so in turn. So the time runs from before the write
 * until the last one has received it, and only then do they put it in force and confirm it.
 */
async function spread(world: World, sidecars, name: string, { write, mark, isConfirmed }) {
  const held = Promise.all(sidecars.map((one) => one.holdAt(mark)));
  const [start, cpuBefore] = [performance.now(), cpuTime(operatorPid(world))];
  const written = await write();
  const releases = await held;
  const [ms, cpu] = [performance.now() - start, cpuTime(operatorPid(world)) - cpuBefore];
  report(
    `${name} reaches ${sidecars.length} sidecars`,
    `${seconds(ms)}, with ${seconds(cpu / 1000)} of the operator's CPU`,
  );
  const own = process.cpuUsage();
  for (const release of releases) release();
  await until(() => isConfirmed(written), PATIENCE_MS);
  const { user, system } = process.cpuUsage(own);
  const each = ((user + system) / 1000 / sidecars.length).toFixed(1);
  report(
    "all have it in force, and its status says so",
    `after ${seconds(performance.now() - start)}, at ${each} ms of CPU for each sidecar`,
  );
  return written;
}

function policyChange(world: World, sidecars) {
  return spread(world, sidecars, "a policy change", {
    write: () => world.kube.patch(policies(HOME), "fleet", policy("fleet", ["pay", "deploy", "delete", "merge"])),
    mark: '"name":"merge"',
    async isConfirmed() {
      const { status } = await world.kube.get(policies(HOME), "fleet");
      return status.observedGeneration === 2 && status.sidecars === sidecars.length;
    },
  });
}

async function freeze(world: World, sidecars) {
  const { metadata } = await spread(world, sidecars, "a freeze", {
    write: () => makeFreeze(world.kube, HOME, { scope: "Cluster", reason: "a benchmark" }),
    mark: '"freezes":',
    isConfirmed: async ({ metadata }) =>
      (await world.kube.get(freezes(HOME), metadata.name)).status?.confirmed === sidecars.length,
  });
  await liftFreeze(world.kube, metadata);
  await until(() => sidecars.every(({ config }) => !config.current().snapshot.freezes), PATIENCE_MS);
}

async function restart(world: World, sidecars) {
  const back = [];
  const { ms, total, most } = await countingRequests(world, async () => {
    await world.stopOperator();
    await world.startOperator();
    for (const end = Date.now() + PATIENCE_MS; back.at(-1) !== sidecars.length && Date.now() < end; ) {
      await pause(1000);
      back.push(sidecars.filter(({ config }) => config.connected).length);
      if (back.length % 5 === 0) progress(`${back.at(-1)} are back; ${memory(world)}`);
    }
  });
  report(
    `${back.at(-1)} sidecars are back after an operator restart`,
    `${seconds(ms)}, with ${total} API server requests (${most})`,
  );
  report("the new operator", `${seconds(cpuTime(operatorPid(world)) / 1000)} of CPU; ${memory(world)}`);
  report("gaps that it wrote", String(await counter(world, "record_gaps_total")));
}
