import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { tokenKey } from "#core/contract/token.ts";
import { approvals } from "#kube/resources.ts";
import { gatedEmail } from "../support/gated-calls.ts";
import { openLink } from "../support/link.ts";
import { succeeding } from "../support/programs.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

// These tests speak to the operator's two replicas in place of a sidecar.

let world: World;
let link;
let snapshot;

beforeAll(async () => {
  world = await World.start({ replicas: 2 });
  link = await openLink(world, "coder");
  const { value } = await (await link.open("GET", "/v1/snapshots")).iterator().next();
  snapshot = JSON.parse(String(value).split("\n")[0]);
});
afterAll(() => world?.stop());

const request = (call) => link.send("/v1/requests", call);
const race = async (call) =>
  (await Promise.all(Array.from({ length: 20 }, () => request(call)))).map((one) => one.as ?? one.reason ?? one.state);
const times = (list, wanted) => list.filter((one) => one === wanted).length;
const take = async (call) =>
  JSON.parse(await world.redis.client.getdel(tokenKey(snapshot.origin, call.argumentDigest, 3)));
const executed = (pending, reason) =>
  eventually(async () => conditionOf(await world.approval(pending), "Executed").reason === reason);
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();

async function approved(to, verdict = "Approve", rest = {}) {
  const call = gatedEmail(snapshot, to);
  const pending = await request({ ...call, proposed: true });
  await world.decide(pending, verdict, rest);
  return { call, pending };
}

describe("a model's proposal", () => {
  test("of 20 that race for one approval, one is released, and the token stays for the wire", async () => {
    const { call, pending } = await approved("proposed@example.com");
    expect((await world.approval(pending)).spec.request).not.toHaveProperty("proposed");
    const answers = await race({ ...call, proposed: true });
    expect([times(answers, "release"), times(answers, "spent")]).toEqual([1, 19]);
    await executed(pending, "Released");
    expect((await take(call)).approval.name).toBe(pending.approval.name);
    await executed(pending, "Taken");
  });

  test("a grant of 3 uses releases 3, and then covers 3 calls", async () => {
    const { call } = await approved("granted@example.com", "Grant", { maxUses: 3, expiresAt: inAnHour() });
    expect(times(await race({ ...call, proposed: true }), "release")).toBe(3);
    expect(times(await race(call), "granted")).toBe(3);
  });
});

describe("a continuation", () => {
  /** An approved call that was sent, and whose server asked for more input. */
  async function interrupted(to) {
    const { call, pending } = await approved(to);
    const token = await take(call);
    const right = { id: "first", approval: pending.approval.name, digest: call.argumentDigest, tier: 3 };
    expect(await link.send("/v1/continuations", right)).toEqual({});
    const next = { ...gatedEmail(snapshot, to, "More"), continues: { digest: call.argumentDigest, covered: true } };
    return { pending, token, right, next };
  }

  test("of 20 that race, one runs, and only a later round opens the right again", async () => {
    const { pending, token, right, next } = await interrupted("raced@example.com");
    await executed(pending, "InputRequired");
    const answers = await race(next);
    expect([times(answers, "continuation"), times(answers, "spent")]).toEqual([1, 19]);
    await link.send("/v1/continuations", right);
    expect((await request(next)).reason).toBe("spent");

    await link.send("/v1/continuations", { ...right, id: "second" });
    expect(await request(next)).toMatchObject({ state: "granted", uid: token.approval.uid });
    await link.send("/v1/executions", {
      approval: token.approval,
      result: "succeeded",
      finishedAt: new Date().toISOString(),
    });
    await executed(pending, "Succeeded");
  });

  test("it is refused as soon as its consumed approval is revoked or deleted", async () => {
    const revoked = await interrupted("revoked@example.com");
    await world.reaches(revoked.pending, "Consumed");
    expect(await succeeding(world.cb4a(["revoke", revoked.right.approval]))).toContain("can no longer be continued");
    expect(await request(revoked.next)).toMatchObject({ state: "closed", reason: "revoked" });
    await executed(revoked.pending, "NotContinued");

    const deleted = await interrupted("deleted@example.com");
    await world.kube.delete(approvals("agents"), (await world.approval(deleted.pending)).metadata);
    expect(await request(deleted.next)).toMatchObject({ state: "closed", reason: "revoked" });
  });

  test("another workload can neither open nor use it", async () => {
    const { right, next } = await interrupted("own@example.com");
    const stranger = await openLink(world, "stranger");
    expect((await stranger.send("/v1/continuations", { ...right, id: "other" })).reason).toBe("not-found");
    expect((await stranger.send("/v1/requests", next)).state).toBe("pending");
  });

  test("Redis is restored from before it was used, or opened: it does not run again", async () => {
    const used = await interrupted("used@example.com");
    await world.redis.client.save();
    const reopened = await interrupted("reopened@example.com");
    for (const { next } of [used, reopened]) expect((await request(next)).as).toBe("continuation");
    await world.redis.child.stop();
    await world.startRedis();

    await eventually(async () => !(await link.send("/v1/continuations", reopened.right)).reason);
    for (const { next } of [used, reopened])
      expect(await eventually(async () => (await request(next)).state)).toBe("uncertain");
  });
});
