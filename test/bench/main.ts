import { execFileSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { privateTls } from "../support/servers.ts";
import { World } from "../support/world.ts";
import { approvalsAtScale } from "./approvals.ts";
import { AUDIT_OPTIONS, audit } from "./audit.ts";
import { peaks, stalls } from "./bodies.ts";
import { inProcess, largeJudging } from "./core.ts";
import { fleet } from "./fleet.ts";
import { pgbench } from "./postgres.ts";
import { soak, startProxies, throughput } from "./proxies.ts";

/**
 * `npm run bench -- [proxy] [stalls] [bodies] [approvals] [fleet] [postgres] [soak] [audit] [judging] [core]`. With no names it runs all but
 * the long ones: `fleet`, `soak` and `audit`.
 */

const { positionals, values: options } = parseArgs({ allowPositionals: true, options: AUDIT_OPTIONS });
const chosen =
  positionals.length > 0 ? positionals : ["proxy", "stalls", "bodies", "approvals", "postgres", "judging", "core"];
const cores = availableParallelism();
const tls = await privateTls();
const CAPS = { maxPendingPerOrigin: 5000, maxPendingPerNamespace: 5000, perMinutePerOrigin: 100_000 };

/** Children take this process's cores, so the proxy's own core can be kept free of all else. */
const keepTo = (list: string) =>
  execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", list, String(process.pid)]);

async function inWorld(firstCore: number, measure: (world: World) => Promise<unknown>) {
  keepTo(`${firstCore}-${cores - 1}`);
  const world = await World.start({
    values: { caBundle: tls.ca, approvals: CAPS, operator: { timing: { lease: "10s" } } },
  });
  await measure(world).finally(() => world.stop());
}

const SECTIONS = {
  proxy: () => inWorld(1, async (world) => throughput(await startProxies(world, tls))),
  stalls: () => inWorld(0, stalls),
  bodies: () => inWorld(0, peaks),
  approvals: () => inWorld(0, approvalsAtScale),
  fleet: () =>
    inWorld(0, (world) => fleet(world, Number(process.env.SIDECARS ?? 10_000), process.env.MEASURES?.split(","))),
  postgres: () => inWorld(0, (world) => pgbench(world, tls)),
  soak: () => inWorld(1, async (world) => soak(await startProxies(world, tls), 10)),
  audit: () => audit(options),
  judging: largeJudging,
  // Last, because secretlint's profiler afterwards keeps this process busy for minutes.
  core: inProcess,
};

const unknown = chosen.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(SECTIONS).join(", ")}`);

console.log(`${cores} cores of ${cpus()[0].model}, Node ${process.version}\n\n| Measure | Result |\n|---|---|`);
for (const [name, measure] of Object.entries(SECTIONS)) if (chosen.includes(name)) await measure();
process.exit(0);
