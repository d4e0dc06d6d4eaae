import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { mutatingWebhooks, namespaces, policies } from "#kube/resources.ts";
import { Child } from "#trial/child.ts";
import { startControlPlane } from "#trial/control-plane.ts";
import { findTools, TRIAL_TOOLS } from "#trial/tools.ts";
import { ArgoCd } from "../support/argocd.ts";
import { ROOT, succeeding, TOOLS_FOLDER } from "../support/programs.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

vi.setConfig({ testTimeout: 240_000 });

test("Argo CD installs the chart and a policy together on an empty cluster, where no operator answers", async ({
  onTestFinished,
}) => {
  const folder = mkdtempSync(join(tmpdir(), "cb4a-argocd-"));
  onTestFinished(() => Child.stopAll().then(() => rmSync(folder, { recursive: true })));
  const tools = findTools(TRIAL_TOOLS, TOOLS_FOLDER);
  const plane = await startControlPlane(tools, folder);
  await plane.kube.create(namespaces(), { metadata: { name: "agents" } });
  const argo = await new ArgoCd({ tools, root: ROOT, folder, plane }).start();
  await argo.add("policies");
  await argo.add("cb4a");
  expect((await argo.synced("policies")).health.status).toBe("Progressing");
  expect((await argo.synced("cb4a")).resources.map(({ kind }) => kind)).toContain("MutatingWebhookConfiguration");
});

describe("under Argo CD", () => {
  let world: World;
  let argo: ArgoCd;
  let agent;
  let pending;

  const patch = (spec) =>
    world.kubectl(["patch", "cb4apolicy", "coders", "--type=merge", "-p", JSON.stringify({ spec })]);
  const policyHealth = ({ resources }) => resources.find(({ kind }) => kind === "Cb4aPolicy").health;

  beforeAll(async () => {
    world = await World.start();
    agent = await world.agent("coder");
    // Before the example policy, whose `hold` would keep the call waiting.
    pending = await agent.email("argo@example.com");
    argo = await new ArgoCd(world.site).start();
    await argo.add("policies");
  });
  afterAll(() => world?.stop());

  test("a policy turns healthy, and names its owner", async () => {
    const status = await argo.when("policies", (now) => policyHealth(now).message.startsWith("1 of 1"));
    expect(status).toMatchObject({ sync: { status: "Synced" }, health: { status: "Healthy" } });
    expect(await succeeding(world.kubectl(["get", "cb4apolicies"]))).toContain("Argo CD application policies");
  });

  test("a manual edit is refused, and an override and an approval outlast a sync that prunes", async () => {
    expect((await patch({ mode: "Audit" })).stderr).toContain("kubectl cb4a override coders");
    await succeeding(world.cb4a(["override", "coders", "--mode", "Audit", "--for", "5m", "--reason", "an incident"]));
    await world.policyWhen("coders", (policy) => conditionOf(policy, "Overridden")?.status === "True");
    expect((await argo.sync("policies")).resources.map(({ name }) => name)).toEqual(["coders"]);
    expect((await world.kube.list(policies("agents"))).items).toHaveLength(2);
    expect((await world.approval(pending)).status.phase).toBe("Pending");
    await succeeding(world.cb4a(["override", "coders", "--end"]));
  });

  test("a freeze outlasts a sync that prunes", async () => {
    const freeze = await world.freeze();
    await argo.sync("policies");
    expect(await agent.email("frozen@example.com")).toMatchObject({ status: "denied", reason: "frozen" });
    await world.unfreeze(freeze);
  });

  test("the chart stays in sync, and a sync keeps the CA that the operator wrote", async () => {
    const bundles = async () =>
      (await world.kube.get(mutatingWebhooks(), "cb4a-operator")).webhooks.map((hook) => hook.clientConfig.caBundle);
    const before = await bundles();
    await argo.add("cb4a", ({ source }) => {
      source.helm.valuesObject = JSON.parse(readFileSync(join(world.site.folder, "values.json"), "utf8"));
    });
    await argo.synced("cb4a");
    await world.stopOperator();
    await argo.sync("cb4a");
    expect(before).not.toContain(undefined);
    expect(await bundles()).toEqual(before);
  });

  test("where edits only draw a warning, the self-healing of one is announced", async () => {
    world.settings.gitops.manualEdits = "Warn";
    await world.stopOperator();
    await world.startOperator();
    await world.policyWhen("coders", ({ status }) => status.sidecars === 1);
    expect((await patch({ mode: "Off" })).stderr).toContain("Warning");
    const [event] = await eventually(async () => [await world.events("DriftReverted")].find(({ length }) => length));
    expect(JSON.stringify(event)).toMatch(/mode.*admin|admin.*mode/);
    expect((await world.kube.get(policies("agents"), "coders")).spec.mode).toBe("Enforce");
  });

  test("a commit with a bad rule syncs, and the application shows the error", async () => {
    const file = join(argo.repository, "examples/policies/coders.yaml");
    writeFileSync(file, readFileSync(file, "utf8").replace("acme_[", "acme_(["));
    await argo.commit();
    const status = await argo.when("policies", ({ health }) => health.status === "Degraded");
    expect(policyHealth(status).message).toContain("spec.rules[0].pattern");
  });
});
