import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { records } from "#kube/audit.ts";
import { pods } from "#kube/resources.ts";
import { openLink } from "../support/link.ts";
import { ROOT, succeeding } from "../support/programs.ts";
import { eventually, World } from "../support/world.ts";

/** Three heartbeats, and time for the leader to act on them. */
const PAST_SILENCE_MS = 19_000;

let world: World;
beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.stop());

const note = () => ({
  ...{ kind: "note", id: randomUUID(), at: new Date().toISOString() },
  ...{ traceId: "0", topic: "result", text: "done" },
});

async function sidecar(name) {
  const link = await openLink(world, name);
  const gaps = async () => {
    const { items } = await world.kube.list(records("agents"), {
      fieldSelector: `kind=gap,pod=${link.pod.metadata.name}`,
    });
    return items
      .map(({ entry: { record } }) => `${record.count}${record.atLeast ? "+" : ""} ${record.cause}`)
      .reverse();
  };
  return {
    ...link,
    gaps,
    firstGaps: () => eventually(async () => [await gaps()].find((found) => found.length > 0), 40_000),
    async batch(start, { id = randomUUID(), records = 0, gaps = 0 } = {}) {
      const batch = { id, start, gaps, records: Array.from({ length: records }, note) };
      await eventually(async () => expect(await link.send("/v1/records", batch)).toEqual({}) ?? true);
    },
    listen: async (id) => (await link.open("GET", `/v1/snapshots?start=${id}`)).on("error", () => {}).resume(),
  };
}

const gapMetric = async () => Number(/^cb4a_operator_record_gaps_total (\d+)/m.exec(await world.metrics())[1]);

test("a successor's count gives one exact gap, in the trace and the metric, though batches come twice", async () => {
  const [pod, before] = [await sidecar("restarts"), await gapMetric()];
  await pod.batch({ id: "a", numbered: 0 });
  for (const _ of [1, 2]) await pod.batch({ id: "a", numbered: 5 }, { id: "twice", records: 2, gaps: 1 });
  const successor = { id: "b", numbered: 0, previous: { id: "a", numbered: 7 } };
  await Promise.all([pod.batch(successor), pod.batch(successor), pod.batch(successor)]);
  await pod.batch({ ...successor, goodbye: true });

  expect(await pod.gaps()).toEqual(["1 dropped", "4 restarted"]);
  expect((await gapMetric()) - before).toBe(5);
  expect(await succeeding(world.cb4a(["trace"]))).toContain("4 records lost: the sidecar was restarted");
});

test("a timeline shows what the pod had done earlier, where that changed the decision", async () => {
  const exported = readFileSync(join(ROOT, "test/compatibility/export-1.jsonl"), "utf8").trim().split("\n");
  const record = exported.map((line) => JSON.parse(line).record).find(({ kind }) => kind === "call");
  const batch = { id: "basis", gaps: 0, records: [{ ...record, basis: "the pod had read customers.csv" }] };
  await (await openLink(world, "reader")).send("/v1/records", batch);
  expect(await succeeding(world.cb4a(["trace", record.call.traceId]))).toMatch(/decision.*had read customers\.csv/);
});

describe.concurrent("a run that is not heard of", () => {
  test("is counted once, and a later exact count adds only what is new", async () => {
    const pod = await sidecar("killed");
    const stream = await pod.listen("a");
    await pod.batch({ id: "a", numbered: 3 }, { records: 1 });
    stream.destroy();
    expect(await pod.firstGaps()).toEqual(["2+ silent"]);
    await pod.batch({ id: "b", numbered: 0, goodbye: true, previous: { id: "a", numbered: 6 } });
    expect(await pod.gaps()).toEqual(["2+ silent", "3 restarted"]);
  });

  test("is at least one gap when its pod is gone, though its stream never closed", async () => {
    const pod = await sidecar("deleted");
    await pod.listen("a");
    await pod.batch({ id: "a", numbered: 0 });
    await world.kube.call("DELETE", `${pods("agents").path}/${pod.pod.metadata.name}`);
    expect(await pod.firstGaps()).toEqual(["1+ pod-gone"]);
  });

  test("is no gap after a goodbye, with an open stream, or from a sidecar that numbers nothing", async () => {
    const [clean, idle, released] = await Promise.all(["clean", "idle", "released"].map(sidecar));
    await clean.batch({ id: "a", numbered: 2, goodbye: true }, { records: 2 });
    await idle.listen("a");
    await idle.batch({ id: "a", numbered: 1 });
    for (const _ of [1, 2]) await released.batch(undefined, { id: "twice-too", records: 1, gaps: 2 });
    await sleep(PAST_SILENCE_MS);
    expect([await clean.gaps(), await idle.gaps(), await released.gaps()]).toEqual([[], [], ["2 dropped"]]);
  });
});

test("an operator's own absence is no gap, but a sidecar that does not return is one", async () => {
  const [returns, stays] = await Promise.all(["returns", "stays-away"].map(sidecar));
  for (const pod of [returns, stays]) await pod.batch({ id: "a", numbered: 2 });
  await world.stopOperator();
  await sleep(PAST_SILENCE_MS);
  await world.startOperator();
  await sleep(5000);
  await eventually(() => returns.listen("a"));
  expect(await stays.firstGaps()).toEqual(["2+ silent"]);
  expect(await returns.gaps()).toEqual([]);
}, 90_000);

test("a Redis that was full is no gap, nor is one that lost its counts", async () => {
  const pod = await sidecar("outlasts");
  await pod.listen("a");
  await pod.batch({ id: "a", numbered: 40 }, { records: 40 });
  await world.redis.client.config("SET", "maxmemory", "1");
  await sleep(PAST_SILENCE_MS + 15_000);
  await world.redis.client.config("SET", "maxmemory", "0");
  await sleep(3000);
  expect(await pod.gaps()).toEqual([]);

  await world.redis.client.flushall();
  await pod.batch({ id: "a", numbered: 41 }, { records: 1 });
  await pod.batch({ id: "a", numbered: 43, goodbye: true }, { records: 1 });
  expect(await pod.gaps()).toEqual(["1 stopped"]);
});
