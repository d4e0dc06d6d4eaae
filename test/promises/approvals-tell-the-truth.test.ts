import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeState } from "#core/audit/describe.ts";
import { OPERATOR_NAME } from "#crds/names.ts";
import { approvals, leases } from "#kube/resources.ts";
import { requestCard } from "#operator/chat/cards.ts";
import { OPERATOR_NAMESPACE } from "#trial/installation.ts";
import { openLink } from "../support/link.ts";
import { succeeding } from "../support/programs.ts";
import { githubToken } from "../support/secrets.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

let world: World;
let agent;

beforeAll(async () => {
  world = await World.start();
  agent = await world.agent("coder");
});
afterAll(() => world?.stop());

const remove = async (outcome) => world.kube.delete(approvals("agents"), (await world.approval(outcome)).metadata);
const hasToken = async ({ spec }) =>
  (await world.redis.client.keys(`cb4a:token:*${spec.request.argumentDigest}`)).length > 0;
const executed = async (outcome) => conditionOf(await world.approval(outcome), "Executed").reason;
const whenServed = (call) => eventually(async () => [await call()].find(({ status }) => status !== "unavailable"));

/** Holds the lease in another's name, so that the replica serves and does not lead. */
async function withoutLeader(action) {
  let renewals = 0;
  const hold = () => {
    const metadata = { annotations: { renewals: String(renewals++) } };
    return world.kube.patch(leases(OPERATOR_NAMESPACE), OPERATOR_NAME, { metadata, spec: { holderIdentity: "other" } });
  };
  const leads = async () => /^cb4a_operator_leader 1/m.test(await world.metrics());
  const renewing = setInterval(hold, 200);
  try {
    await eventually(async () => !(await leads()));
    await action();
    expect(await leads()).toBe(false);
  } finally {
    clearInterval(renewing);
  }
  await eventually(leads);
}

describe("an approval that is taken back ends its token", () => {
  test("it is deleted or revoked while no operator leads", async () => {
    const [deleted, revoked] = [await agent.email("deleted@example.com"), await agent.email("revoked@example.com")];
    const approved = [await world.decide(deleted), await world.decide(revoked)];
    expect(await Promise.all(approved.map(hasToken))).toEqual([true, true]);
    await withoutLeader(async () => {
      await remove(deleted);
      await world.kube.patch(approvals("agents"), revoked.approval.name, { spec: { revoked: true } });
      for (const approval of approved) await eventually(async () => !(await hasToken(approval)), 3000);
      expect((await agent.email("deleted@example.com")).status).toBe("pending");
      expect((await agent.email("revoked@example.com")).reason).toBe("approval-revoked");
    });
    expect([...world.received("deleted@"), ...world.received("revoked@")]).toEqual([]);
  });

  test("it is deleted while no operator runs: the token is gone before one serves, and other tokens stay", async () => {
    const orphan = await agent.email("orphan@example.com");
    const approved = await world.decide(orphan);
    await world.decide(await agent.email("kept@example.com"));
    await world.stopOperator();
    await remove(orphan);
    expect(await hasToken(approved)).toBe(true);
    await world.startOperator();
    expect(await hasToken(approved)).toBe(false);
    expect((await whenServed(() => agent.email("orphan@example.com"))).status).toBe("pending");
    expect((await agent.email("kept@example.com")).status).toBe("ran");
    expect(world.received("orphan@")).toEqual([]);
  });
});

test.each([{ first: "approval" }, { first: "edit" }])(
  "a request is edited to equal an approved one, the $first first: each claims one delivery, once it is made",
  async ({ first }) => {
    const to = `same-${first}@example.com`;
    const [a, b] = [await agent.email(`other-${first}@example.com`), await agent.email(to)];
    const edit = () => world.decide(a, "Edit", { arguments: JSON.stringify({ to, body: "Hello" }) });
    for (const decide of first === "edit" ? [edit, () => world.decide(b)] : [() => world.decide(b), edit])
      await decide();
    const [earlier, later] = first === "edit" ? [a, b] : [b, a];

    expect((await agent.email(to)).status).toBe("ran");
    await eventually(async () => (await executed(earlier)) === "Succeeded");
    expect([(await world.approval(later)).status.phase, await executed(later)]).toEqual(["Approved", "NotRun"]);
    expect(world.received(to)).toHaveLength(1);

    expect((await agent.email(to)).status).toBe("ran");
    await eventually(async () => (await executed(later)) === "Succeeded");
    expect((await agent.email(to)).executed).toBe("no");
    expect(world.received(to)).toHaveLength(2);
  },
);

test("a workload's 20 pending slots are full and it sends a credential: blocked, with an alert, and past T4's own room too", async () => {
  const busy = await world.agent("busy");
  const alerts = async (text) => (await world.events("CallBlocked")).filter(({ message }) => message.includes(text));
  for (let index = 0; index < 20; index++) await busy.email(`filler${index}@example.com`);
  expect((await busy.email("one-more@example.com")).reason).toBe("too-many-pending");

  const secret = githubToken();
  expect((await busy.email("leak@example.com", secret)).status).toBe("blocked");
  await eventually(async () => (await alerts("Deployment/busy was blocked")).length === 1);

  for (let index = 0; index < 22; index++) await busy.email(`leak${index}@example.com`, secret);
  const [alert, ...more] = await eventually(async () =>
    [await alerts("No request was opened")].find(({ length }) => length),
  );
  expect(more).toEqual([]);
  expect(alert.message).not.toContain(secret);
  expect(world.received(secret)).toEqual([]);
});

describe("what a person approves runs, or they are told why not", () => {
  const NOT_YET = /approved.*, but it cannot take effect yet/i;

  async function approveInVain(outcome) {
    expect(await succeeding(world.cb4a(["approve", outcome.approval.name, "--yes"]))).toMatch(NOT_YET);
    const approval = await world.approval(outcome);
    expect(conditionOf(approval, "Approved")).toMatchObject({
      reason: "StoreUnavailable",
      message: expect.stringMatching(NOT_YET),
    });
    expect(describeState(approval)).toMatch(NOT_YET);
    expect(requestCard(approval, new Date()).facts[0].lines[0]).toMatch(NOT_YET);
    const link = await openLink(world, "coder");
    const waited = await (await link.open("GET", `/v1/requests/${outcome.approval.name}?waitSeconds=5`)).json();
    expect(waited).toEqual({ reason: "approval-not-in-effect", message: expect.stringMatching(NOT_YET) });
  }

  test("Redis is full: both sides hear that it cannot take effect yet, it runs once there is room, and revoking still works", async () => {
    const [pending, earlier] = [await agent.email("full@example.com"), await agent.email("earlier@example.com")];
    await world.decide(earlier);
    await world.redis.client.config("SET", "maxmemory", "1");
    try {
      await approveInVain(pending);
      expect(await agent.email("full@example.com")).toMatchObject({
        status: "unavailable",
        reason: "approval-not-in-effect",
        message: expect.stringMatching(NOT_YET),
      });
      await world.kube.patch(approvals("agents"), earlier.approval.name, { spec: { revoked: true } });
      expect(await hasToken(await world.reaches(earlier, "Revoked"))).toBe(false);
    } finally {
      await world.redis.client.config("SET", "maxmemory", "0");
    }
    await world.reaches(pending, "Approved");
    expect((await agent.email("full@example.com")).status).toBe("ran");
    expect(world.received("full@")).toHaveLength(1);
  });

  test("Redis is down: the same", async () => {
    const pending = await agent.email("down@example.com");
    await world.redis.child.stop();
    await approveInVain(pending);
    expect((await agent.email("down@example.com")).status).toBe("unavailable");
    await world.startRedis();
    await world.reaches(pending, "Approved");
    expect((await whenServed(() => agent.email("down@example.com"))).status).toBe("ran");
  });
});
