import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { records } from "#kube/audit.ts";
import { approvals, pods } from "#kube/resources.ts";
import { apply } from "#trial/installation.ts";
import { createPod } from "#trial/workload.ts";
import { connectAgent } from "../support/agent.ts";
import { openGuide } from "../support/guide.ts";
import { succeeding } from "../support/programs.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

let world: World;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world.stop());

const manifest = (namespace, name, spec) =>
  JSON.stringify({ apiVersion: "cb4a.io/v1alpha1", kind: "Cb4aPolicy", metadata: { namespace, name }, spec });
const write = (input, ...flags) => world.kubectl(["apply", "-f", "-", ...flags], { input });
const asWritten = async (namespace, name, status) =>
  conditionOf(
    await world.policyWhen(name, (policy) => conditionOf(policy, "AsWritten")?.status === status, namespace),
    "AsWritten",
  );

describe("a team's policy under the cluster's Audit rollout", () => {
  const namespace = "support";
  const fleet = (spec) =>
    manifest("cb4a-system", "fleet", {
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
      deny: [{ name: "no-payouts", when: 'tool.name == "create_payout"' }],
      ...spec,
    });
  const team = (spec) => manifest(namespace, "team", { passthrough: [{ host: "db.svc", port: 5432 }], ...spec });
  const explain = (...args) => world.cb4a(["explain", "-n", namespace, "--as", "reader", ...args]);

  beforeAll(async () => {
    await createPod(world.site, { namespace, name: "helper" });
    await world.bind("reader", "cb4a-auditor", namespace);
    await succeeding(write(fleet({ mode: "Audit" })));
    await asWritten("cb4a-system", "fleet", "True");
  });

  test("with no mode is warned of at admission, in both statuses and by doctor, and stays Ready", async () => {
    const { code, stderr } = await write(team({}));
    expect(code).toBe(0);
    expect(stderr).toContain("Warning: spec.mode: absent, which means Enforce");
    expect(stderr).toContain("Warning: spec.passthrough: once cb4a-system/fleet enforces: ignored for db.svc:5432");
    expect(stderr).toContain("Warning: this affects cb4a-system/fleet: spec.mode: Audit, yet calls are stopped");

    expect((await asWritten(namespace, "team", "False")).reason).toBe("EnforcedByDefault");
    expect((await asWritten("cb4a-system", "fleet", "False")).message).toContain("support/team");
    expect(conditionOf(await world.policyWhen("team", Boolean, namespace), "Ready").status).toBe("True");
    expect((await world.cb4a(["doctor"])).stdout).toContain("warn  Policy support/team: spec.mode: absent");
  });

  test("is explained, with the cluster's policy, to one who may read only that namespace", async () => {
    await succeeding(write(fleet({ mode: "Enforce", approval: { window: "10m" } })));
    await world.policyWhen("team", (one) => conditionOf(one, "AsWritten").reason === "SettingIgnored", namespace);
    const text = await succeeding(explain("deploy/helper"));
    expect(text).toContain("Mode: Enforce, from cb4a-system/fleet, support/team");
    expect(text).toMatch(/deny +cb4a-system\/fleet +no-payouts/);
    expect(text).toMatch(/approval\.window +cb4a-system\/fleet +10m/);
    expect(text).toMatch(/support\/team +spec\.passthrough: ignored for db\.svc:5432/);

    const { items } = JSON.parse(await succeeding(explain("helper", "-o", "json")));
    expect(items).toMatchObject([{ explanation: { workload: "Deployment/helper", mode: "Enforce" } }]);
    expect(items[0].explanation.inForce.map(({ field }) => field)).not.toContain("passthrough");
    expect((await explain("helper", "-n", "agents")).stderr).toContain("forbidden");
  });

  test("is explained for a workload with no pod yet, and an unknown one is an error", async () => {
    const spec = { restartPolicy: "Never", containers: [{ name: "agent", image: "agent" }] };
    const cronJob = (namespace) => ({
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { namespace, name: "nightly" },
      spec: { schedule: "0 3 * * *", jobTemplate: { spec: { template: { spec } } } },
    });
    await apply(world.site, [cronJob(namespace), cronJob("default")]);
    expect(await succeeding(explain("nightly"))).toContain("CronJob/nightly in support: no guarded pod yet");
    expect((await world.cb4a(["explain", "nightly", "-n", "default"])).stderr).toContain("is not guarded");
    expect(await explain("deployment/helpr")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("named deployment/helpr. Its guarded workloads are Deployment/helper"),
    });
  });

  test("is explained with the freeze that holds for it", async () => {
    const target = ["cronjob/nightly", "-n", namespace];
    await succeeding(world.cb4a(["freeze", ...target, "--reason", "incident 7", "--yes"]));
    expect(await succeeding(explain("nightly"))).toMatch(/^Frozen, whatever the mode: .*incident 7$/m);
    await succeeding(world.cb4a(["unfreeze", ...target]));
  });

  test("loses its warning when the cluster's policy takes the setting up", async () => {
    await succeeding(write(fleet({ mode: "Enforce", passthrough: [{ port: 5432, host: "db.svc" }] })));
    await asWritten(namespace, "team", "True");
    await eventually(async () => (await write(team({ mode: "Enforce" }), "--dry-run=server")).stderr === "");
  });

  test("gets the same warning from check, with no cluster", async () => {
    const input = `${fleet({ mode: "Audit" })}\n---\n${team({})}`;
    const file = join(world.site.folder, "policies.yaml");
    await writeFile(file, input);
    expect(await world.cb4a(["check", "--policy", file])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("warning: support/team: spec.mode: absent, which means Enforce"),
    });
  });
});

test("where nothing enforces, traffic is read by an Audit policy's endpoints", async () => {
  const namespace = "labs";
  const sidecar = await world.sidecar("trial", { namespace });
  const endpoints = [{ host: "127.0.0.1", path: "/internal/tools", protocol: "MCP" }];
  await world.policy("audit", { mode: "Audit", endpoints }, { namespace });
  const agent = await connectAgent(sidecar, `${world.server.origin}/internal/tools`);
  await agent.call("search_tickets", { query: "printer" });
  const { entry } = await eventually(async () =>
    (await world.kube.list(records(namespace))).items.find((item) => JSON.stringify(item).includes("printer")),
  );
  expect(entry.record).toMatchObject({ call: { tool: { name: "search_tickets" }, tier: 1 } });
});

test("the guide's commands take a namespace from Audit to Enforce", { timeout: 180_000 }, async () => {
  const guide = await openGuide(world, "docs/rollout.md");
  await succeeding(world.kubectl(["label", "namespace", "agents", "cb4a.io/inject-"]));
  const unguarded = await createPod(world.site, { namespace: "agents", name: "coder" });

  expect(await guide.next({ REGISTRY: "registry.example" })).toMatch(/ok +Webhooks/);
  expect(await guide.next()).toContain("Mode: Audit, from agents/audit");
  await world.kube.delete(pods("agents"), unguarded.metadata);
  const agent = await world.agent("coder");
  for (let index = 0; index < 12; index++) await agent.email("team@acme.example", `Report ${index}`);
  expect((await agent.email("press@elsewhere.example")).status).toBe("ran");
  await eventually(async () => JSON.stringify(await world.kube.list(records("agents"))).includes("press@"));

  expect(await guide.next()).toContain("agents/audit would have caused 13 pages");
  expect(await guide.next()).toContain("Pages a day: 13 before, and 1 remain");
  expect(await guide.next()).toMatch(/Only recorded, under Audit:\n +clear/);
  const enforced = await guide.next();
  expect(enforced).not.toMatch(/^(Warning|warn +Policy agents)/m);
  const [, policy] = /Mode: Enforce, from agents\/([\w.-]+):/.exec(enforced);
  await world.policyWhen(policy, ({ status }) => status.mode === "Enforce" && status.sidecars === 1);

  expect((await agent.email("team@acme.example", "Another report")).status).toBe("ran");
  const waiting = agent.email("board@elsewhere.example");
  const request = await eventually(async () => (await world.kube.list(approvals("agents"))).items[0]);
  expect(world.received("board@")).toEqual([]);
  await guide.next({ REQUEST: request.metadata.name });
  expect((await waiting).status).toBe("ran");

  await guide.next({ POLICY: policy });
  await world.policyWhen(policy, ({ status }) => status.mode === "Audit");
  expect(await guide.next()).toContain('"audit" deleted');
  expect(guide.blocks).toEqual([]);
});
