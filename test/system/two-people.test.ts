import { createHmac, randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { mutatingWebhooks } from "#kube/resources.ts";
import { succeeding } from "../support/programs.ts";
import { githubToken } from "../support/secrets.ts";
import { serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

const token = randomUUID();
let world: World;
let agent;
let hook;

beforeAll(async () => {
  hook = await serve((_request, response) => response.end());
  const people = [
    { id: "ann-in-chat", user: "ann" },
    { id: "bob-in-chat", user: "bob", groups: ["sre"] },
    { id: "nameless", groups: ["sre"] },
  ];
  world = await World.start({
    secrets: { "receivers/hook/token": token },
    values: {
      receivers: [{ name: "hook", type: "webhook", url: hook.url, secretName: "chat", default: true, people }],
      operator: { timing: { lease: "15s", watchSilence: "30s" } },
    },
  });
  agent = await world.agent("coder");
  for (const user of ["ann", "bob", "cy", "group:sre"]) await world.bind(user, "cb4a-granter");
  for (const user of ["ann", "bob"]) await world.bind(user, "cb4a-unblocker");
  const require = [{ approvers: 2 }, { when: 'args.to.startsWith("ops")', approvers: 1, groups: ["sre"] }];
  await world.policy("coders", { approval: { require } });
});
afterAll(() => world?.stop());

const approve = (user, { approval }, ...flags) => world.cb4a(["approve", approval.name, "-y", "--as", user, ...flags]);
const specOf = async (outcome) => (await world.approval(outcome)).spec;

async function patch(user, { approval }, spec) {
  const args = ["patch", "toolapproval", approval.name, "--as", user, "--type", "merge"];
  return (await world.kubectl([...args, "-p", JSON.stringify({ spec })])).stderr;
}

const cardsAbout = ({ approval }) =>
  hook.requests.filter(({ body }) => body.includes(approval.name)).map(({ body }) => JSON.parse(body));

async function press(person, outcome, choice = "Approve") {
  const { ref } = await eventually(async () =>
    (await world.approval(outcome)).status?.notifications?.find((one) => one.person === person && one.ref),
  );
  const [body, timestamp] = [JSON.stringify({ ref, person, choice }), String(Math.floor(Date.now() / 1000))];
  const signature = createHmac("sha256", token).update(`answer.${timestamp}.${body}`).digest("hex");
  const headers = { "x-cb4a-timestamp": timestamp, "x-cb4a-signature": signature };
  const url = `http://127.0.0.1:${world.service.callbacks.port}/chat/hook`;
  return (await (await fetch(url, { method: "POST", body, headers })).json()).text;
}

test("one person cannot be two through kubectl plus chat, and every surface shows the count", async () => {
  const pending = await agent.email("two@example.com");
  const { name } = pending.approval;
  expect(await succeeding(approve("ann", pending))).toContain("still pending. Approved so far by ann.");
  expect(await press("ann-in-chat", pending)).toContain("ann has already approved this via kubectl");
  expect(await press("nameless", pending)).toContain("mapped to a Kubernetes user");
  expect((await agent.email("two@example.com")).status).toBe("pending");

  const [list, show] = await Promise.all([["list"], ["show", name]].map((args) => succeeding(world.cb4a(args))));
  expect(list).toContain("1/2 ann");
  expect(show).toMatch(/Needs.*2 people.*ann approved via kubectl/s);
  await eventually(() => JSON.stringify(cardsAbout(pending).at(-1)).includes("ann approved via kubectl"));
  await eventually(async () => (await world.cb4a(["trace", name])).stdout.includes("Approve by ann via kubectl"));

  expect(await press("bob-in-chat", pending)).toBe("Approved.");
  expect((await world.reaches(pending, "Approved")).spec).toMatchObject({
    approvals: [{ decidedBy: "ann", via: "kubectl", decidedAt: expect.any(String) }],
    decision: { decidedBy: "bob", via: "webhook/hook" },
  });
  expect((await agent.email("two@example.com")).status).toBe("ran");
  expect(world.received("two@")).toHaveLength(1);
});

test("a plain decision is refused until it is the last, and a group counts only from the API server", async () => {
  const pending = await agent.email("ops@example.com");
  const decision = { verdict: "Approve", argumentDigest: (await specOf(pending)).request.argumentDigest };
  expect(await patch("ann", pending, { decision })).toContain("yours cannot be the decision yet");
  expect(await patch("ann", pending, { approvals: [{ ...decision, decidedBy: "bob", groups: ["sre"] }] })).toBe("");
  expect((await specOf(pending)).approvals).toEqual([
    { ...decision, decidedBy: "ann", via: "kubectl", decidedAt: expect.any(String) },
  ]);
  expect(await patch("ann", pending, { approvals: null })).toContain("only append");
  await succeeding(world.approveAs("dee", pending, { groups: ["sre", "other"], joint: undefined }));
  expect((await world.reaches(pending, "Approved")).spec.decision.groups).toEqual(["sre"]);
});

test("two people who approve at the same moment both count, for T4 too", async () => {
  const blocked = await agent.email("t4@example.com", githubToken());
  expect((await world.approveAs("cy", blocked, { message: "fine" })).stderr).toContain('lacks the verb "unblock"');
  await Promise.all(["ann", "bob"].map((user) => succeeding(world.approveAs(user, blocked, { message: "revoked" }))));
  expect((await world.reaches(blocked, "Approved")).spec.approvals).toHaveLength(1);
});

test("somebody who has approved can still deny, and that is final", async () => {
  const pending = await agent.email("denied@example.com");
  await succeeding(world.approveAs("ann", pending));
  expect(await press("ann-in-chat", pending, "Deny")).toBe("Denied.");
  expect((await world.approveAs("bob", pending)).stderr).toContain("ann has already decided");
  expect((await agent.email("denied@example.com")).status).toBe("denied");
});

test("a grant starts the count again, and the second person agrees to the same scope", async () => {
  const pending = await agent.email("grant@example.com");
  await succeeding(world.approveAs("bob", pending));
  expect(await succeeding(approve("ann", pending, "--for", "10m"))).toContain("the count starts again");
  expect(await press("bob-in-chat", pending)).toContain("--agree");
  expect(await succeeding(approve("bob", pending, "--agree"))).toMatch(/ann proposes.*The grant covers.*granted/s);
  expect((await agent.email("grant@example.com", "Another text")).status).toBe("ran");
});

describe("while the webhook is absent", () => {
  test("the API server alone holds the count", async () => {
    const pending = await agent.email("ops-alone@example.com");
    const { argumentDigest } = (await specOf(pending)).request;
    const by = (decidedBy, rest = {}) => ({ verdict: "Approve", argumentDigest, decidedBy, ...rest });
    await world.kube.delete(mutatingWebhooks(), { name: "cb4a-operator" });
    await eventually(async () => (await patch("ann", pending, { decision: by("ann") })).includes("request.require"));

    expect(await patch("ann", pending, { approvals: [by("bob")] })).toContain("your own user name");
    expect(await patch("ann", pending, { approvals: [by("ann", { groups: ["sre"] })] })).toContain("that you are in");
    expect(await patch("ann", pending, { approvals: [by("ann"), by("bob")] })).toContain("one approval");
    expect(await patch("ann", pending, { approvals: [by("bob")], decision: by("ann") })).toContain("one approval");
    expect(await patch("ann", pending, { approvals: [by("ann")] })).toBe("");
    expect(await patch("ann", pending, { approvals: [by("bob")] })).toContain("cannot be changed or removed");
    expect(await patch("ann", pending, { decision: by("ann") })).toContain("one person counts once");
    expect(await patch("cy", pending, { decision: by("cy") })).toContain("or other groups");

    const stamp = { decidedBy: "dee", groups: ["sre"] };
    const asDee = (decision) =>
      world.kubectl([
        ...["patch", "toolapproval", pending.approval.name, "--as=dee", "--as-group=sre", "--type=merge"],
        ...["-p", JSON.stringify({ spec: { decision } })],
      ]);
    expect((await asDee(by("dee", { ...stamp, verdict: "Edit", arguments: "{}" }))).stderr).toContain("more people");
    await succeeding(asDee(by("dee", stamp)));
    await world.reaches(pending, "Approved");
    expect((await agent.email("ops-alone@example.com")).status).toBe("ran");
  });
});
