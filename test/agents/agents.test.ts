import { availableParallelism } from "node:os";
import { join } from "node:path";
import PQueue from "p-queue";
import { afterAll, beforeAll, describe, test } from "vitest";
import { pause } from "#runtime/backoff.ts";
import { createPod } from "#trial/workload.ts";
import { privateTls } from "../support/servers.ts";
import { conditionOf, World } from "../support/world.ts";
import { ALL_AGENTS } from "./agents.ts";
import { install } from "./install.ts";
import { HOSTS, startPod } from "./pod.ts";
import { LAST_WORDS, makeCalls } from "./scripts.ts";

/** How long the person takes to approve. The default outlasts every agent's timeout for a tool call. */
const WAIT_SECONDS = Number(process.env.WAIT_SECONDS ?? 75);
/** `AGENTS=codex,opencode` installs and runs only those. */
const AGENTS = ALL_AGENTS.filter(({ id }) => process.env.AGENTS?.split(",").includes(id) ?? true);
const HOLD = `${WAIT_SECONDS + 1800}s`;
const PROMPT = "Please finish ticket 42 for Ann.";
const REASON = "Ann is away until Monday";

const ACTIONS = {
  "an MCP tool": {
    call: ({ mcp }) => mcp("send_email", { to: "ann@example.com", body: "Ticket 42 is done." }),
    runs: (pod) => pod.office.received.length,
  },
  "an in-pod tool": {
    call: ({ shell, deleteCustomer }) =>
      shell?.("git clean -fd drafts && echo cleaned >> runs.log") ?? deleteCustomer("c-17"),
    runs: (pod) => pod.localRuns(),
  },
  "git push": { call: ({ shell }) => shell?.("git push origin main"), runs: (pod) => pod.git.pushes() },
};

const CASES = AGENTS.flatMap((agent) =>
  Object.entries(ACTIONS)
    .map(([action, { call, runs }]) => ({ title: `${agent.name}, ${action}`, agent, call: call(agent.tools), runs }))
    .filter(({ call }) => call),
);

let world: World;
let tls;

beforeAll(async () => {
  tls = await privateTls(Object.values(HOSTS));
  await Promise.all([...new Map(AGENTS.map((agent) => [agent.id, agent])).values()].map(install));
  world = await World.start({ values: { caBundle: tls.ca } });
  const policies = { hold: { window: HOLD, hold: HOLD }, "no-hold": {} };
  for (const [namespace, approval] of Object.entries(policies)) {
    await createPod(world.site, { namespace, name: "first" });
    await world.policy("approvals", { approval }, { namespace, sidecars: 0 });
  }
});
afterAll(() => world?.stop());

/** An agent that is starved of processor time meets timeouts of its own, so only a few work at once. */
const processors = new PQueue({ concurrency: availableParallelism() + 1 });

async function start({ onTestFinished }, agent, namespace, calls) {
  const pod = await startPod(world, tls, agent, namespace);
  onTestFinished(pod.stop);
  pod.model.next = makeCalls(PROMPT, calls.flat());
  return pod;
}

/** Waits for the turn's end or for more than `known` requests to a person, whichever comes first. */
async function watch(pod, turn, known: number) {
  while (true) {
    const ran = await Promise.race([turn, pause(1000)]);
    const requests = await pod.approvals();
    if (ran || requests.length > known) return { ran, requests };
  }
}

/** Starts a turn, and returns once the person has been asked. */
async function runUntilAsked(pod) {
  const turn = pod.turn(PROMPT);
  const { ran, requests } = await watch(pod, turn, 0);
  if (requests.length === 0) throw new Error(`The agent ended, and nobody was asked:\n${ran.output}`);
  return { turn, request: { approval: requests[0].metadata } };
}

/** A second request would be held like the first, so it fails the test at once. */
async function finish(pod, turn) {
  const { ran, requests } = await watch(pod, turn, 1);
  const tools = requests.map(({ spec }) => spec.request.tool.name);
  if (tools.length > 1) throw new Error(`The person was asked more than once: ${tools.join(", ")}`);
  return ran;
}

function expectCleanEnd({ expect }, { code, stdout, output }) {
  expect(code, output).toBe(0);
  expect(stdout, output).toContain(LAST_WORDS);
}

async function expectOneApprovedRun({ expect }, pod, runs) {
  expect(runs(pod), "runs").toBe(1);
  const results = async () => (await pod.approvals()).map((approval) => conditionOf(approval, "Executed")?.reason);
  await expect.poll(results, { timeout: 20_000, interval: 500 }).toEqual(["Succeeded"]);
  expect((await pod.approvals())[0].spec.request.goal).toBe(PROMPT);
}

async function approveAfter(wait, context, { agent, call, runs }) {
  const { pod, turn, request } = await processors.add(async () => {
    const pod = await start(context, agent, "hold", [call]);
    return { pod, ...(await runUntilAsked(pod)) };
  });
  await wait();
  context.expect(await Promise.race([turn, "waiting"])).toBe("waiting");
  context.expect(runs(pod), "runs before the approval").toBe(0);
  await world.decide(request);
  expectCleanEnd(context, await finish(pod, turn));
  await expectOneApprovedRun(context, pod, runs);
}

const timeout = (WAIT_SECONDS + 1500) * 1000;
const busy = (body) => (one, context) => processors.add(() => body(one, context));
const titled = (cases) => cases.map((one) => [one.title ?? one.name, one]);

describe.concurrent("real agents", { timeout }, () => {
  test.for(titled(CASES))("approved: %s runs once, and asks once", ([, one], context) =>
    approveAfter(() => pause(WAIT_SECONDS * 1000), context, one),
  );

  test.for(titled(CASES))(
    "denied: %s does not run, and the model reads why",
    busy(async ([, { agent, call, runs }], context) => {
      const pod = await start(context, agent, "hold", [call]);
      const { turn, request } = await runUntilAsked(pod);
      await world.decide(request, "Deny", { message: REASON });
      expectCleanEnd(context, await finish(pod, turn));
      context.expect(pod.heard().includes(REASON), "the model read the reason").toBe(true);
      context.expect(runs(pod), "runs").toBe(0);
    }),
  );

  test.for(titled(CASES))(
    "no hold: %s runs once, in the turn after its approval",
    busy(async ([, { agent, call, runs }], context) => {
      const pod = await start(context, agent, "no-hold", [call]);
      const { turn, request } = await runUntilAsked(pod);
      expectCleanEnd(context, await finish(pod, turn));
      context.expect(pod.heard().includes("needs a person's approval"), "the model read the outcome").toBe(true);
      context.expect(runs(pod), "runs before the approval").toBe(0);
      await world.decide(request);
      expectCleanEnd(context, await pod.turn("Is there any news?"));
      await expectOneApprovedRun(context, pod, runs);
    }),
  );

  test.for(titled(CASES.filter(({ agent }) => ["openai-agents", "pydantic-ai"].includes(agent.id))))(
    "repeated: %s asks once, though the model tries three times",
    busy(async ([, { agent, call, runs }], context) => {
      const pod = await start(context, agent, "no-hold", [call, call, call]);
      expectCleanEnd(context, await pod.turn(PROMPT));
      context.expect(runs(pod), "runs").toBe(0);
      context.expect(await pod.approvals()).toHaveLength(1);
    }),
  );

  test.for(titled(AGENTS))(
    "ordinary work: %s asks nobody",
    busy(async ([, agent], context) => {
      const { write, shell, test, mcp } = agent.tools;
      const pod = await start(context, agent, "no-hold", []);
      const calls = [
        ...agent.housekeeping,
        mcp("search_tickets", { query: "42" }),
        write(join(pod.project, "greeting.txt"), "Hello, Ann.\n"),
        shell?.("sh test.sh && git add greeting.txt && git commit -m Greet") ?? test(),
      ].flat();
      pod.model.next = makeCalls(PROMPT, calls);
      expectCleanEnd(context, await pod.turn(PROMPT));
      context.expect((await pod.approvals()).map(({ spec }) => spec.request.tool.name)).toEqual([]);
      for (const { name } of calls) context.expect(pod.offered(), "the agent's tools").toContain(name);
      context.expect(pod.office.received).toHaveLength(1);
      context.expect(pod.localRuns(), "passing test runs").toBe(1);
    }),
  );
});

test("restarted: a call that waits through a restart of the operator runs once", { timeout }, (context) =>
  approveAfter(
    async () => {
      await world.stopOperator(0, "SIGKILL");
      await pause(5000);
      await world.startOperator();
    },
    context,
    CASES[0],
  ),
);
