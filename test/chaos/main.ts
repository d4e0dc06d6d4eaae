import { parseArgs } from "node:util";
import { groupBy } from "#core/contract/group.ts";
import { approvals } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { until } from "#trial/child.ts";
import { fetchThrough } from "../support/agent.ts";
import { conditionOf, World } from "../support/world.ts";
import { startAttempts } from "./attempts.ts";
import { breachesOf } from "./checker.ts";
import { faultsOf } from "./faults.ts";
import { seeded } from "./random.ts";
import { SentinelGroup } from "./sentinel.ts";

/** `npm run chaos -- [--approvals N] [--seed S] [--broken-take]`. It exits 1 on any breach. */

const { values: flags } = parseArgs({
  options: {
    approvals: { type: "string", default: "2000" },
    seed: { type: "string", default: "1" },
    "broken-take": { type: "boolean" },
  },
});
const AGENTS = 16;
const CAPS = {
  maxPendingPerOrigin: 5000,
  maxPendingPerNamespace: 5000,
  maxStoredPerNamespace: 20_000,
  perMinutePerOrigin: 100_000,
};

const redis = new SentinelGroup();
const world = await World.start({
  replicas: 2,
  values: async (starting) => ({
    approvals: CAPS,
    audit: { print: false },
    redis: { external: await redis.start(starting) },
  }),
});
const sidecars = [await world.sidecar("coder"), await world.sidecar("coder"), await world.sidecar("coder")];
const clients = sidecars.map(fetchThrough);
await world.policy("chaos", { approval: { window: "30s", tokenTTL: "20s" } }, { sidecars: 3 });
if (flags["broken-take"]) await breakTake();

/** A take that reads the token and leaves it there, with the right to do so also when the operator reapplies users. */
async function breakTake() {
  const [{ client, relay }] = redis.nodes;
  relay.rewrite = (bytes) =>
    Buffer.from(
      bytes.toString("latin1").replace("$6\r\ngetdel", "$3\r\nget").replace("$7\r\n+getdel", "$4\r\n+get"),
      "latin1",
    );
  await client.call("ACL", "SETUSER", "cb4a-sidecar-agents", "+get");
}

const { attempt, hung, ways, received } = await startAttempts(world.server.url, clients);
const deliveries = () => [...world.server.received, ...received];

/** One call's life: it is asked for, decided once, and then repeated by a pushy agent, two at a time and past its end. */
async function live(way, to, random) {
  const call = () => attempt(way, to, random);
  const { approval } = await until(async () => [await call()].find(({ status }) => status === "pending"), 120_000);
  const verdict = random.pick([...Array(17).fill("Approve"), "Deny", "Deny", undefined]);
  if (verdict) {
    await until(async () => {
      const { spec, status } = await world.approval({ approval });
      const decision = { verdict, argumentDigest: spec.request.argumentDigest };
      return (
        spec.decision ||
        status?.phase === "Expired" ||
        world.kube.patch(approvals("agents"), approval.name, { spec: { decision } })
      );
    }, 120_000);
  }
  const isOpen = ({ status, approval: joined }) =>
    status === "unavailable" || (status === "pending" && verdict && joined.name === approval.name);
  while ((await Promise.all([call(), call()])).every(isOpen)) await pause(100);
  await call();
}

let started = 0;
let working = true;
const struck = [];

async function agent() {
  while (started < Number(flags.approvals) || (struck.length < 10 && !flags["broken-take"])) {
    const number = started++;
    const way = ways[number % ways.length];
    await live(way, `${way}-${number}@example.com`, seeded(`${flags.seed} ${number}`));
  }
}

/** Every kind of fault strikes once before any strikes again. */
async function strike() {
  const random = seeded(flags.seed);
  const faults = faultsOf(world, redis, sidecars, random);
  for (let round = []; working && !flags["broken-take"]; await pause(2000 + random.next() * 3000)) {
    if (round.length === 0) round = Object.keys(faults);
    const name = random.pick(round);
    round = round.filter((other) => other !== name);
    console.log(`${started} calls begun: ${name}`);
    await faults[name]();
    struck.push(name);
  }
}

const striking = strike();
await Promise.all(Array.from({ length: AGENTS }, agent));
working = false;
await striking;

const everything = async () => (await world.kube.list(approvals("agents"))).items;
const check = async () => breachesOf(deliveries(), await everything(), hung);
await until(async () => !(await check()).some((breach) => breach.startsWith("not final")), 90_000).catch(
  () => undefined,
);
const breaches = await check();
const endings = groupBy(await everything(), (one) => `${one.status?.phase}/${conditionOf(one, "Executed")?.reason}`);
console.log(`\n${started} calls, ${struck.length} faults, ${deliveries().length} deliveries`);
for (const [way, { length }] of groupBy(deliveries(), ({ to }) => to.split("-")[0]))
  console.log(`  ${length} by ${way}`);
for (const [ending, { length }] of endings) console.log(`  ${length} ${ending}`);
console.log(
  breaches.length > 0
    ? breaches.slice(0, 20).join("\n")
    : "Nothing unapproved, nothing twice, no hung agent, and every approval in a true final state.",
);
await world.stop();
process.exit(breaches.length > 0 ? 1 : 0);
