import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ONE } from "#core/contract/limit.ts";
import { LimitCounts, SLOTS } from "#operator/store/limit-counts.ts";
import { pause } from "#runtime/backoff.ts";
import { CLEAR_SENDS, denying, MAIL } from "../support/limits.ts";
import { openLink } from "../support/link.ts";
import { succeeding } from "../support/programs.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
let agents;

const WRITES = { name: "writes", when: 'tool.name == "write_file"', max: 1, per: "1h", scope: "Namespace" };
const write = (agent, path) => agent.call("write_file", { path, content: "Hello" });

beforeAll(async () => {
  world = await World.start();
  agents = await Promise.all([await world.agent("coder"), await world.agent("coder"), await world.agent("coder")]);
  await world.policy("caps", { clear: CLEAR_SENDS, limits: [denying({ ...MAIL, max: 50 }), WRITES] }, { sidecars: 3 });
});
afterAll(() => world?.stop());

test("200 racing calls from three sidecars under a limit of 50 deliver exactly 50", async () => {
  const outcomes = await Promise.all(
    Array.from({ length: 200 }, (_, number) => agents[number % 3].email(`race-${number}@example.com`)),
  );
  expect(world.received("race-")).toHaveLength(50);
  const refused = outcomes.filter(({ reason }) => reason === "limit-exceeded");
  expect(refused).toHaveLength(150);
  expect(refused[0].retryAfterSeconds).toBeGreaterThan(3500);
  expect(refused[0].retryAfterSeconds).toBeLessThanOrEqual(3630);
});

test("a call past a limit runs on an approval, and stats and the metric show what is used", async () => {
  expect((await write(agents[0], "a.md")).status).toBe("ran");
  const gated = await write(agents[1], "b.md");
  expect(gated).toMatchObject({ status: "pending", message: expect.stringContaining("frees up at") });
  await world.decide(gated);
  expect((await write(agents[2], "b.md")).status).toBe("ran");

  const stats = await eventually(async () => /.*Limits.*/s.exec(await succeeding(world.cb4a(["stats"])))?.[0]);
  expect(stats).toContain("mail of agents/caps: Deployment/coder has used 50 of 50 in 1h (100%)");
  expect(stats).toContain("writes of agents/caps: the namespace has used 2 of 1 in 1h");
  expect(await world.metrics()).toContain(
    'limit_used_ratio{agent_namespace="agents",policy="agents/caps",limit="mail"} 1',
  );
});

test("another workload shares only the namespace's count, and can lower none", async () => {
  const link = await openLink(world, "other");
  const count = (name, amount) =>
    link.send("/v1/counts", {
      id: randomUUID(),
      dryRun: false,
      charges: [{ policy: "agents/caps", name, amount, mustFit: true }],
    });
  expect((await count("mail", ONE)).counted).toBe(true);
  expect((await count("writes", ONE)).counted).toBe(false);
  expect((await count("writes", -ONE)).reason).toBe("bad-request");
  expect((await count("unheard-of", ONE)).reason).toBe("unknown-limit");
});

describe("the count in Redis", () => {
  function limit(max, periodMs = 60_000) {
    const counts = new LimitCounts(world.redis.client);
    const counter = { namespace: "store", policy: "store/test", name: randomUUID() };
    const charge = (amount, rest = {}) => ({ counter, max, periodMs, amount, mustFit: true, ...rest });
    const count = (charges, id: string = randomUUID()) => counts.count("store", id, false, charges);
    return { counter, charge, count, used: () => counts.used(counter, periodMs) };
  }

  test("counts a repeated id once, and several limits all or none", async () => {
    const [roomy, tight] = [limit(10), limit(3)];
    const both = [roomy.charge(3), tight.charge(3)];
    const answers = [await roomy.count(both, "same"), await roomy.count(both, "same"), await roomy.count(both)];
    expect(answers.map(({ counted }) => counted)).toEqual([true, true, false]);
    expect([await roomy.used(), await tight.used()]).toEqual([3, 3]);
  });

  test("is exact up to the largest limit", async () => {
    const { charge, count } = limit(1e15);
    const answers = [await count([charge(1e15 - 1)]), await count([charge(1)]), await count([charge(1)])];
    expect(answers.map(({ counted }) => counted)).toEqual([true, true, false]);
  });

  test("moves a credit, and is never lowered by one", async () => {
    const { charge, count, used } = limit(5);
    const [{ slot }] = (await count([charge(5)])).standings;
    expect((await count([charge(1, { credit: { slot, amount: 5 } })])).counted).toBe(true);
    expect(await used()).toBe(5);
  });

  test("slides, keeps a bounded number of slots, and expires", async () => {
    const { counter, charge, count } = limit(1e6, 240);
    const key = `cb4a:limit:store:store/test:${counter.name}:*`;
    for (const until = Date.now() + 600; Date.now() < until; ) await count([charge(1)]);
    expect(await world.redis.client.hlen(key)).toBeLessThanOrEqual(SLOTS + 2);
    await pause(250);
    expect([await world.redis.client.exists(key), (await count([charge(1e6)])).counted]).toEqual([0, true]);
  });
});

test("without Redis only matching calls are unavailable, and a Redis that has lost its data counts from zero", async () => {
  await world.redis.client.flushall();
  await world.redis.child.stop("SIGKILL");
  expect(await agents[0].email("late@example.com")).toMatchObject({
    status: "unavailable",
    reason: "limit-unavailable",
  });
  expect((await agents[0].call("search_tickets", { query: "printer" })).status).toBe("ran");
  expect(await world.metrics()).toContain("cb4a_operator_redis_up 0");
  await world.startRedis();
  await eventually(async () => (await agents[0].email("late@example.com")).status === "ran");
});
