import { parseArgs } from "node:util";
import { groupBy } from "#core/contract/group.ts";
import { approvals } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { until } from "#trial/child.ts";
import { fetchThrough } from "../support/agent.ts";
import { conditionOf, World } from "../support/world.ts";
import { startAttempts } from "./attempts.ts";
import { breachesOf, freezeBreaches, limitBreaches, needsTwo, PAIR_MARK } from "./checker.ts";
import { decide, freezeAwhile, LIMITS, patiently, pressLimit, TWO_PEOPLE, watchStore } from "./controls.ts";
import { faultsOf } from "./faults.ts";
import { seeded } from "./random.ts";
import { SentinelGroup } from "./sentinel.ts";
import { storedEntries, trailOf } from "./trail.ts";

/** `npm run chaos -- [--approvals N] [--seed S] [--broken-take] [--broken-controls]`. It exits 1 on any breach. */

const { values: flags } = parseArgs({
  options: {
    approvals: { type: "string", default: "2000" },
    seed: { type: "string", default: "1" },
    "broken-take": { type: "boolean" },
    "broken-controls": { type: "boolean" },
  },
});
const isBroken = flags["broken-take"] || flags["broken-controls"];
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
const require = flags["broken-controls"] ? undefined : TWO_PEOPLE;
await world.policy("chaos", { limits: LIMITS, approval: { window: "30s", tokenTTL: "20s", require } }, { sidecars: 3 });
for (const person of ["ann", "bob"]) await world.bind(person, "cb4a-approver");
if (flags["broken-controls"]) breakCount();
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

/** A count into which everything fits. That run also asks for one approver only, and freezes the wrong workload. */
function breakCount() {
  redis.nodes[0].relay.rewrite = (bytes) =>
    Buffer.from(bytes.toString("latin1").replaceAll("charge.amount == 0", "charge.amount ~= 0"), "latin1");
}

const { attempt, write, hung, ways, asking } = await startAttempts(world.server.url, clients);
const arrivals = [];
for (const server of [world.server, asking])
  server.received = { push: (call) => arrivals.push({ ...call, at: Date.now() }) };
const deliveries = () => arrivals.filter(({ to }) => to);

/** One call's life: it is asked for, decided once, and then repeated by a pushy agent, two at a time and past its end. */
async function live(way, to, random) {
  const call = () => attempt(way, to, random);
  const { approval } = await patiently(async () => [await call()].find(({ status }) => status === "pending"));
  const verdict = random.pick([...Array(17).fill("Approve"), "Deny", "Deny", undefined]);
  // Where two must approve, one person tries first to be both, and the agent to go ahead on that.
  if (needsTwo(to)) {
    await decide(world, { approval }, to, "Approve", "ann");
    await patiently(() => world.approveAs("ann", { approval }));
    await call();
  }
  if (verdict) await decide(world, { approval }, to, verdict);
  const isOpen = ({ status, approval: joined }) =>
    status === "unavailable" || (status === "pending" && verdict && joined.name === approval.name);
  while ((await Promise.all([call(), call()])).every(isOpen)) await pause(100);
  await call();
}

let started = 0;
let working = true;
const struck = [];
const freezes = [];

async function agent() {
  while (started < Number(flags.approvals) || (struck.length < 12 && !isBroken)) {
    const number = started++;
    const way = ways[number % ways.length];
    await live(
      way,
      `${way}-${number}${number % 5 === 0 ? PAIR_MARK : "@"}example.com`,
      seeded(`${flags.seed} ${number}`),
    );
  }
}

async function freeze(workload, meanwhile, random) {
  const to = `unspent-${freezes.length}@example.com`;
  freezes.push(await freezeAwhile(world, { workload, to, meanwhile, call: () => attempt("call", to, random) }));
}

/** Every kind of fault strikes once before any strikes again. */
async function strike() {
  const random = seeded(flags.seed);
  const faults = faultsOf(world, redis, sidecars, random);
  const kills = [faults["kill a sidecar"], faults["kill an operator"]];
  faults["freeze the workload"] = () => freeze("Deployment/coder", random.pick(kills), random);
  if (flags["broken-controls"]) await freeze("Deployment/nobody", () => pause(3000), random);
  for (let round = []; working && !isBroken; await pause(2000 + random.next() * 3000)) {
    if (round.length === 0) round = Object.keys(faults);
    const name = random.pick(round);
    round = round.filter((other) => other !== name);
    console.log(`${new Date().toISOString()}, ${started} calls begun: ${name}`);
    await faults[name]();
    struck.push(name);
  }
}

let pressing = true;
const storeSamples = watchStore(redis, () => pressing);
const writing = pressLimit(write, clients, () => pressing);
const striking = strike();
await Promise.all(Array.from({ length: AGENTS }, agent));
working = false;
await striking;
pressing = false;
await writing.done;

const everything = async () => (await patiently(() => world.kube.list(approvals("agents")))).items;
const check = async () => breachesOf(deliveries(), await everything(), hung);
await until(async () => !(await check()).some((breach) => breach.startsWith("not final")), 90_000).catch(
  () => undefined,
);
const writes = arrivals.flatMap(({ path, at }) => (path ? { begunAt: writing.begun.get(path), at } : []));
const trail = async () => trailOf(arrivals, await storedEntries(world.postgres));
await until(async () => (await trail()).breaches.length === 0).catch(() => undefined);
const recorded = await trail();
const breaches = [
  ...(await check()),
  ...recorded.breaches,
  ...limitBreaches(writes, storeSamples),
  ...freezeBreaches(arrivals, freezes),
];
const someOfEach = [...groupBy(breaches, (breach) => breach.split(":")[0]).values()].flatMap((kind) =>
  kind.slice(0, 5),
);
const endings = groupBy(await everything(), (one) => `${one.status?.phase}/${conditionOf(one, "Executed")?.reason}`);
console.log(`\n${started} calls, ${struck.length} faults, ${deliveries().length} deliveries`);
for (const [way, { length }] of groupBy(deliveries(), ({ to }) => to.split("-")[0]))
  console.log(`  ${length} by ${way}`);
console.log(`  ${deliveries().filter(({ to }) => needsTwo(to)).length} that needed two people`);
console.log(`${writes.length} of ${writing.begun.size} writes passed their limit; freezes: ${freezes.length}`);
console.log(recorded.summary);
for (const [ending, { length }] of endings) console.log(`  ${length} ${ending}`);
console.log(
  breaches.length > 0
    ? someOfEach.join("\n")
    : "Nothing unapproved, nothing twice, nothing past a limit or a freeze, no hung agent, every call traced or in a gap, and every approval in a true final state.",
);
await world.stop();
process.exit(breaches.length > 0 ? 1 : 0);
