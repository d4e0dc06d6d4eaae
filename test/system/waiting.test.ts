import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { UNJUDGED_MODEL_REPLY } from "#core/contract/record.ts";
import { approvals, mutatingWebhooks } from "#kube/resources.ts";
import { gatedEmail } from "../support/gated-calls.ts";
import { openLink } from "../support/link.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
let hasty;

const cb4a = async (...args) => {
  const { stdout, stderr } = await world.cb4a([...args, "-n", "agents"]);
  return stdout + stderr;
};

beforeAll(async () => {
  world = await World.start({ replicas: 2, values: { approvals: { maxValidFor: "1d2h" } } });
  hasty = await world.agent("hasty");
  await world.policy("hasty", { podSelector: { matchLabels: { app: "hasty" } }, approval: { tokenTTL: "1s" } });
});
afterAll(() => world?.stop());

test("the approver hears that a held call waits, and then that it ran", async () => {
  const patient = await world.agent("patient");
  await world.policy("patient", { podSelector: { matchLabels: { app: "patient" } }, approval: { hold: "2d" } });
  const result = patient.email("held@example.com");
  const { metadata } = await eventually(async () => (await world.kube.list(approvals("agents"))).items[0]);
  expect(await cb4a("list")).toMatch(/WAITING.*\n.*Pending +yes/);
  expect(await cb4a("approve", metadata.name, "--yes")).toMatch(/The agent is waiting.*approved\. The call ran\./s);
  expect((await result).status).toBe("ran");
  expect(await cb4a("show", metadata.name)).toMatch(/State: .*The call ran\./);
});

test("the status follows a poll that opens and closes", async () => {
  const pending = await hasty.email("polled@example.com");
  const shows = (value) => eventually(async () => (await world.approval(pending)).status?.agentWaiting === value);
  await shows(false);
  const polled = fetch(`${hasty.sidecar.proxyUrl}/v1/approvals/${pending.approval.name}?wait=3`);
  await shows(true);
  await polled;
  await shows(false);
});

test("a longer approval waits for an agent that comes back late, and is used once", async () => {
  const pending = await hasty.email("late@example.com");
  const { name } = pending.approval;
  expect(await cb4a("show", name)).toMatch(/not waiting.*within 1s of your approval.*--valid-for/s);
  expect(await cb4a("approve", name, "--yes", "--valid-for", "2d")).toContain("from 1s to 1d2h");
  expect(await cb4a("approve", name, "--yes", "--valid-for", "soon")).toContain("--valid-for: expected a duration");
  expect(await cb4a("approve", name, "--yes", "--valid-for", "1d")).toMatch(/has not come back, and has until 20/);
  const { spec } = await world.approval(pending);
  await eventually(() => Date.now() > Date.parse(spec.decision.decidedAt) + 3000);
  await Promise.all([hasty.email("late@example.com"), hasty.email("late@example.com")]);
  expect(world.received("late@")).toHaveLength(1);
});

test("doctor, trace and a metric name a model's reply that was not judged", async () => {
  await eventually(async () => /ok +Model replies/.test((await world.cb4a(["doctor"])).stdout));
  const origin = { namespace: "agents", serviceAccount: "chatty", workload: "Deployment/chatty" };
  const at = new Date().toISOString();
  const record = {
    ...{ kind: "call", id: randomUUID(), at, action: "allow", enforced: true, review: false },
    call: {
      ...gatedEmail({ digestKey: "key", origin }, "a@example.com"),
      destination: "https://llm.example.com/v9/chat",
    },
    execution: { result: "succeeded", startedAt: at, finishedAt: at },
    uninspected: `${UNJUDGED_MODEL_REPLY}: an unknown format`,
  };
  await (await openLink(world, "chatty")).send("/v1/records", { id: "one", gaps: 0, records: [record] });
  await eventually(async () =>
    /FAIL +Model replies: .*agents\/\w+\/chatty at https:\/\/llm\.example\.com\/v9\/chat\n +Fix: declare/.test(
      (await world.cb4a(["doctor"])).stdout,
    ),
  );
  expect(await cb4a("trace")).toContain("were not judged");
  expect(await cb4a("trace", record.call.traceId)).toContain("an unknown format");
  expect((await world.metrics(0)) + (await world.metrics(1))).toContain("cb4a_operator_unjudged_replies_total 1");
});

test("with no webhook, the API server holds an approval to the limit", async () => {
  const { metadata, spec } = await world.approval(await hasty.email("unguarded@example.com"));
  await Promise.all([world.stopOperator(0), world.stopOperator(1)]);
  await world.kube.delete(mutatingWebhooks(), (await world.kube.get(mutatingWebhooks(), "cb4a-operator")).metadata);
  const decide = (validFor) =>
    world.kube.patch(approvals("agents"), metadata.name, {
      spec: {
        decision: { verdict: "Approve", argumentDigest: spec.request.argumentDigest, decidedBy: "admin", validFor },
      },
    });
  await expect.poll(() => decide("1d2h1s").catch(String), { timeout: 20_000 }).toContain("must be at most 1d2h");
  expect((await decide("1d120m")).spec.decision.validFor).toBe("1d120m");
});
