import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { records, reviews, statistics } from "#kube/audit.ts";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { approvals } from "#kube/resources.ts";
import { openLink } from "../support/link.ts";
import { ROOT, succeeding } from "../support/programs.ts";
import { buildRelease } from "../support/release.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

// The sidecar and the plugin are those of the first release. So are the operator and the chart, until the first test upgrades them.

const VALUES = { audit: { maxAge: "7d", megabytes: 256, megabytesPerNamespace: 0.1 } };

let world: World;
let root: string;
let agent;
let releasedSettings;
let approved;

const plugin = (args, options = {}) => succeeding(world.cb4a(args, { root, ...options }));
const recorded = async (fieldSelector) =>
  (await world.kube.list(records("agents"), { fieldSelector })).items.map(({ entry }) => entry.record);

beforeAll(async () => {
  root = await buildRelease();
  world = await World.start({ root, values: VALUES, replicas: 2 });
  releasedSettings = world.settings;
  agent = await world.agent("coder", { root });
}, 300_000);
afterAll(() => world?.stop());

test("an upgrade carries the records and the review queue over once, though its leader crashes halfway", async () => {
  const namespace = "earlier";
  const redis = world.redis.client;
  const early = await world.agent("early", { namespace, root });
  const inEarlier = (...args) => plugin([...args, "-n", namespace]);
  const queue = async () => (await world.kube.list(reviews(namespace))).items.map(({ entry }) => entry);
  const entries = async () => (await world.kube.list(records(namespace))).items.map(({ entry }) => entry);
  const dropped = async () => (await world.kube.list(statistics(namespace))).items[0].unreviewedDropped;
  const hashes = (list) => list.map(({ hash }) => hash).sort();

  // More than the budget holds, so that the first are dropped unreviewed and the chain begins late.
  for (let index = 0; index < 100; index++) await early.call("write_file", { path: `${index}.md`, content: "Hello" });
  await eventually(async () => JSON.stringify(await queue()).includes("99.md"));
  const [flagged, accepted] = (await queue()).slice(-2).map(({ record }) => record.call.traceId);
  await inEarlier("review", "--flag", flagged, "--note", "wrong folder");
  await inEarlier("review", "--accept", accepted);
  await world.decide(await early.email("eve@example.com"), "Deny");
  await eventually(async () => (await inEarlier("trace", "--export")).includes('"phase":"Denied"'));
  await early.call("search_tickets", { query: "last-of-all" });
  await eventually(async () => JSON.stringify(await entries()).includes("last-of-all"));
  const before = { entries: await entries(), queue: await queue(), dropped: await dropped() };
  const exported = await inEarlier("trace", "--export");
  expect(Math.min(before.dropped, before.queue.length)).toBeGreaterThan(10);

  await Promise.all([world.stopOperator(0), world.stopOperator(1)]);
  world.site = { ...world.site, root: ROOT };
  await world.install(VALUES);
  // The leader gets as far as its first commit, and is killed before it can remove anything from Redis.
  await redis.acl("SETUSER", "default", "-xdel");
  await world.startOperator(1);
  await eventually(() => world.replicas[1].child.log.includes("records were carried over"));
  await world.startOperator(0);
  await world.stopOperator(1, "SIGKILL");
  expect(await redis.xlen(`cb4a:journal:${namespace}:notable`)).toBeGreaterThan(before.queue.length);
  await redis.acl("SETUSER", "default", "+xdel");
  await eventually(async () => !(await redis.keys("*")).some((key) => /^cb4a:(journal|review)/.test(key)));
  await eventually(async () => (await redis.llen("cb4a:outbox:order")) === 0);

  expect(hashes(await eventually(entries))).toEqual(hashes(before.entries));
  expect(hashes(await queue())).toEqual(hashes(before.queue));
  expect(await dropped()).toBe(before.dropped);
  const today = (args, input = "") => succeeding(world.cb4a([...args, "-n", namespace], { input }));
  expect(await today(["review", "--flagged"])).toContain("wrong folder");
  expect(await today(["trace", accepted])).toMatch(/accept.*admin|admin.*accept/i);
  expect(await today(["verify"], exported)).toContain("none altered");
  expect(await today(["verify", "--signed"], await today(["trace", "--export"]))).toContain("none altered");
  expect(await plugin(["verify"], { input: await inEarlier("trace", "--export") })).toContain("none altered");
}, 120_000);

test("what an old replica records beside the new leader is carried over too, with its verdicts", async () => {
  const namespace = "earlier";
  const redis = world.redis.client;
  const today = (args, input = "") => succeeding(world.cb4a([...args, "-n", namespace], { input }));
  const { cluster } = world.service;
  const serveFrom = (...indexes) => {
    cluster.targets = indexes.map((index) => world.replicas[index].ports.cluster);
    cluster.cut();
  };
  const [{ record: written }] = (await world.kube.list(reviews(namespace))).items.map(({ entry }) => entry);
  const [waiting, flagged] = [1, 2].map(() => randomUUID().replaceAll("-", ""));
  const late = [waiting, flagged].map((traceId) => ({ ...written, id: traceId, call: { ...written.call, traceId } }));

  await world.startOperator(1, { ...world.site, root }, releasedSettings);
  serveFrom(1);
  // So the verdict comes after the leader has stored its call, and before it has removed that from Redis.
  await redis.acl("SETUSER", "default", "-xdel");
  const moves = () => world.replicas[0].child.log.split("records were carried over").length;
  const movesBefore = moves();
  const link = await openLink(world, "late", namespace, world.replicas[1].ports.sidecars);
  expect(await link.send("/v1/records", { id: "late", gaps: 0, records: late })).toEqual({});
  await eventually(() => moves() > movesBefore);
  await eventually(() => plugin(["review", "--flag", flagged, "--note", "said late", "-n", namespace]));
  await redis.acl("SETUSER", "default", "+xdel");
  await world.stopOperator(1);
  serveFrom(0, 1);
  await eventually(async () => !(await redis.keys("*")).some((key) => /^cb4a:(journal|review)/.test(key)));

  expect(await eventually(() => today(["review", "--flagged"]))).toContain("said late");
  const queue = (await world.kube.list(reviews(namespace))).items.map(({ entry }) => entry.record.id);
  expect(queue.filter((id) => id === waiting || id === flagged)).toEqual([waiting]);
  const exported = await today(["trace", "--export"]);
  expect(late.map(({ id }) => exported.split(`"id":"${id}"`).length - 1)).toEqual([1, 1]);
  expect(await today(["verify", "--signed"], exported)).toContain("none altered");
});

test("a held call runs once after the plugin approves it", async () => {
  approved = await agent.email("ann@example.com");
  expect(approved.status).toBe("pending");
  expect(await plugin(["list", "--pending"])).toContain(approved.approval.name);
  expect(world.received("ann@")).toEqual([]);

  await plugin(["approve", approved.approval.name, "--yes"]);
  await world.reaches(approved, "Approved");
  const repeats = await Promise.all([1, 2, 3].map(() => agent.email("ann@example.com")));
  expect(repeats.filter(({ status }) => status === "ran")).toHaveLength(1);
  expect(world.received("ann@")).toHaveLength(1);
  await eventually(async () => conditionOf(await world.approval(approved), "Executed")?.status === "True");
  await eventually(async () => /Approve by admin.*succeeded/s.test(await plugin(["trace", approved.approval.name])));
});

test("a denial and a grant reach the sidecar", async () => {
  const denied = await agent.email("bob@example.com");
  await plugin(["deny", denied.approval.name, "--reason", "not Bob"]);
  await eventually(async () => (await agent.email("bob@example.com")).status === "denied");
  expect(world.received("bob@")).toEqual([]);

  const granted = await agent.email("cat@example.com");
  await plugin(["approve", granted.approval.name, "--yes", "--for", "10m", "--uses", "2"]);
  await world.reaches(granted, "Approved");
  const results = [];
  for (const body of ["One", "Two", "Three"]) results.push((await agent.email("cat@example.com", body)).status);
  expect(results).toEqual(["ran", "ran", "pending"]);
});

test("the sidecar enforces a policy that also has fields which it does not know", async () => {
  await world.policy("coders", {
    endpoints: [{ host: "tools.example.com", path: "/rpc", protocol: "MCP" }],
    deny: [{ name: "no-messages", when: 'tool.name == "send_message"', reason: "agents send no messages" }],
  });
  expect((await agent.call("send_message", { recipient: "dan", text: "Hi" })).status).toBe("denied");
  await plugin(["override", "coders", "--suspend-rule", "no-messages", "--for", "5m", "--reason", "a test"]);
  await eventually(
    async () => (await agent.call("send_message", { recipient: "dan", text: "Hi" })).status === "pending",
  );
});

test("the sidecar cannot count, so it refuses what a limit matches and says why", async () => {
  await world.policy("caps", { limits: [{ name: "users", when: 'tool.name == "manage_user"', max: 5, per: "1h" }] });
  const outcome = await agent.call("manage_user", { action: "view", id: "7" });
  expect(outcome).toMatchObject({ status: "denied", message: expect.stringContaining("restart the pod") });
  expect((await agent.call("search_tickets", { query: "printer" })).status).toBe("ran");
});

test("neither the sidecar nor the plugin gets round approval.require, and each says why", async () => {
  const current = await world.agent("current");
  const require = [{ when: 'tool.name == "write_file" || args.to.startsWith("ceo")', approvers: 2 }];
  const rules = [{ name: "prod", type: "SOFT", tier: 3, pattern: "prod/" }];
  const clear = [{ name: "all-of-prod", when: 'tool.name == "write_file"' }];
  await world.policy("two", { approval: { require }, rules, clear }, { sidecars: 2 });
  try {
    for (const outcome of [await agent.email("ceo@example.com"), await agent.call("write_file", { path: "prod/a" })])
      expect(outcome).toMatchObject({ executed: "no", message: expect.stringContaining("sidecar is too old") });
    expect((await agent.email("clerk@example.com")).status).toBe("pending");

    const pending = await current.email("ceo@example.com");
    const approve = () => world.cb4a(["approve", pending.approval.name, "--yes"], { root });
    expect(await approve()).toMatchObject({ code: 1, stderr: expect.stringContaining("approval of 2 people") });
    await world.bind("ann", "cb4a-approver");
    await succeeding(world.approveAs("ann", pending));
    expect((await approve()).code).toBe(0);
    await world.reaches(pending, "Approved");
  } finally {
    await world.kubectl(["delete", "cb4apolicy", "two"]);
  }
});

test("the plugin reads an approval whose status has newer fields", async () => {
  const { metadata } = await world.approval(approved);
  const newer = {
    releases: 1,
    obstacle: "Redis is full",
    continuation: { state: "Sent", since: new Date().toISOString() },
  };
  // With no leader, nothing tidies these fields away before the plugin has met them.
  await world.stopOperator();
  try {
    const kubeconfig = join(world.site.folder, "operator-0/kubeconfig");
    await new Kube(loadKubeConfig({ kubeconfig }), "cb4a-operator").patchStatus(approvals("agents"), metadata, newer);
    expect(await plugin(["list"])).toContain(metadata.name);
    expect(await plugin(["show", metadata.name])).toContain("ann@example.com");
    expect(JSON.parse(await plugin(["show", metadata.name, "-o", "json"])).status).toMatchObject(newer);
  } finally {
    await world.startOperator();
  }
});

test("the plugin traces, counts, reviews, exports and verifies records that have newer fields", async () => {
  await agent.call("write_file", { path: "notes.md", content: "Hello" });
  const written = await eventually(async () => (await recorded("kind=call,tool=write_file"))[0]);
  const traceId = randomUUID().replaceAll("-", "");
  const record = { ...written, id: randomUUID(), call: { ...written.call, traceId }, basis: "it had read a.csv" };
  const batch = { id: "newer", gaps: 0, records: [record], start: { id: "a", numbered: 4, goodbye: true } };
  expect(await (await openLink(world, "newer")).send("/v1/records", batch)).toEqual({});
  expect(await recorded("kind=gap")).toMatchObject([{ count: 3, cause: "stopped" }]);

  expect(await plugin(["trace"])).toContain("3 records lost");
  expect(await plugin(["trace", traceId])).toContain("it had read a.csv");
  expect(await plugin(["stats"])).toContain("3 records");
  expect(await plugin(["review", "--list"])).toContain("notes.md");
  await plugin(["review", "--accept", "all"]);
  expect(await plugin(["review", "--list"])).not.toContain("notes.md");

  const input = await plugin(["trace", "--export"]);
  expect(input).toContain('"cause":"stopped"');
  expect(await plugin(["verify"], { input })).toContain("none altered");
  expect((await world.cb4a(["verify"], { root, input: input.replace('"stopped"', '"silent"') })).code).toBe(1);
});

test("doctor finds nothing wrong", async () => {
  expect(await eventually(() => plugin(["doctor"]), 40_000)).toMatch(/^ok +Sidecar policy/m);
});

test("a freeze refuses its calls under an Off policy, and its pod is listed as outdated", async () => {
  const search = async () => (await agent.call("search_tickets", { query: "printer" })).status;
  const write = async () => (await agent.call("write_file", { path: "frozen.md", content: "Hello" })).status;
  await world.policy("coders", { mode: "Off" });
  const partial = await world.freeze("Deployment/coder", { allowReads: true });
  expect([await search(), await write()]).toEqual(["ran", "denied"]);
  const whole = await world.freeze();
  expect(whole.status.outdatedPods).toEqual([`agents/${agent.sidecar.pod.metadata.name}`]);
  expect([await search(), world.received("frozen.md")]).toEqual(["denied", []]);
  await Promise.all([world.unfreeze(partial), world.unfreeze(whole)]);
  await eventually(async () => (await write()) === "ran");
  await eventually(async () => (await plugin(["trace"])).includes("admin unfroze"));
});

test("a commit that the clone lacks is named, with what to do", async () => {
  await expect(buildRelease("0000000")).rejects.toThrow(/0000000.*git fetch --unshallow/);
});
