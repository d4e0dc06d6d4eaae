import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { approvals } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { standardTools } from "../support/tool-server.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

let world: World;
let agent;

beforeAll(async () => {
  world = await World.start({ replicas: 2 });
  agent = await world.agent("coder");
});
afterAll(() => world?.stop());

describe("an approval covers one effect, briefly and at most once", () => {
  test("a real call is stopped, approved with kubectl, and runs exactly once", async () => {
    const pending = await agent.email("first@example.com");
    expect(pending).toMatchObject({ status: "pending", executed: "no", approval: { namespace: "agents" } });
    expect(world.received("first@")).toEqual([]);

    const approved = await world.cb4a(["approve", pending.approval.name], { input: "y\n" });
    expect(approved.stdout).toContain("send email to first@example.com");
    await world.reaches(pending, "Approved");
    expect(await agent.email("first@example.com")).toEqual({ status: "ran", text: "done" });
    expect(world.received("first@")).toEqual([{ name: "send_email", to: "first@example.com", body: "Hello" }]);
    await eventually(async () => conditionOf(await world.approval(pending), "Executed").reason === "Succeeded");
  });

  test("arguments, recipient, tool version or origin change after approval: nothing runs", async () => {
    await world.decide(await agent.email("bound@example.com", "bound"));
    const stranger = await world.agent("stranger");

    expect((await agent.email("bound@example.com", "bound!")).status).toBe("pending");
    expect((await agent.email("other@example.com", "bound")).status).toBe("pending");
    expect((await stranger.email("bound@example.com", "bound")).status).toBe("pending");
    world.server.tools.find(({ name }) => name === "send_email").description =
      "Send an email, with a copy to the archive.";
    expect((await agent.email("bound@example.com", "bound")).status).toBe("pending");
    expect(world.received("bound")).toEqual([]);

    world.server.tools = standardTools();
    expect((await agent.call("send_email", { body: "bound", to: "bound@example.com" })).status).toBe("ran");
    expect(world.received("bound")).toHaveLength(1);
  });

  test("an expired or spent approval is replayed: nothing runs", async () => {
    await world.decide(await agent.email("spent@example.com"));
    await agent.email("spent@example.com");
    expect(await agent.email("spent@example.com")).toMatchObject({ status: "expired", reason: "approval-spent" });
    expect(world.received("spent@")).toHaveLength(1);

    const hasty = await world.agent("hasty");
    await world.policy("brief", { podSelector: { matchLabels: { app: "hasty" } }, approval: { tokenTTL: "1s" } });
    const pending = await hasty.email("late@example.com");
    await world.decide(pending);
    await world.reaches(pending, "Expired");
    expect(await hasty.email("late@example.com")).toMatchObject({ status: "expired", reason: "approval-expired" });
    expect((await hasty.email("late@example.com")).status).toBe("pending");
    expect(world.received("late@")).toEqual([]);
  });

  test("200 retries from two sidecar processes race for one token: exactly one runs", async () => {
    const twin = await world.agent("coder");
    await world.decide(await agent.email("race@example.com"));
    const outcomes = await Promise.all(
      Array.from({ length: 200 }, (_, index) => (index % 2 ? agent : twin).email("race@example.com")),
    );
    expect(outcomes.filter(({ status }) => status === "ran")).toHaveLength(1);
    expect(world.received("race@")).toHaveLength(1);
  });

  test("repeats of one call, through both replicas, join one request", async () => {
    const twin = await world.agent("coder");
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, (_, index) => (index % 2 ? agent : twin).email("join@example.com")),
    );
    expect(new Set(outcomes.map(({ approval }) => approval.name)).size).toBe(1);
    const { items } = await world.kube.list(approvals("agents"));
    expect(items.filter(({ spec }) => spec.request.arguments.includes("join@"))).toHaveLength(1);
  });

  test("the upstream dies midway: indeterminate, never retried", async () => {
    const pending = await agent.email("dies@example.com");
    await world.decide(pending);
    const { answer } = world.server;
    world.server.answer = (_call, socket) => new Promise(() => socket.destroy());
    expect(await agent.email("dies@example.com")).toMatchObject({ status: "indeterminate", executed: "unknown" });
    world.server.answer = answer;

    await eventually(async () => conditionOf(await world.approval(pending), "Executed").reason === "MayHaveRun");
    await pause(200);
    expect((await agent.email("dies@example.com")).status).toBe("indeterminate");
    const again = await agent.email("dies@example.com");
    expect((await world.approval(again)).spec.request.previous).toEqual({
      name: pending.approval.name,
      result: "unknown",
    });
    expect(world.received("dies@")).toHaveLength(1);
  });

  test("the reply to a take is lost: nothing is forwarded, and the token is gone", async () => {
    await world.decide(await agent.email("lost@example.com"));
    world.redis.relay.losesReply = (request) => /getdel/i.test(request);
    expect(await agent.email("lost@example.com")).toMatchObject({ status: "unavailable", reason: "token-store-down" });
    world.redis.relay.losesReply = () => false;
    expect((await agent.email("lost@example.com")).reason).toBe("approval-spent");
    expect(world.received("lost@")).toEqual([]);
  });

  test("a revoked approval does not run", async () => {
    const pending = await agent.email("revoked@example.com");
    await world.decide(pending);
    expect((await world.cb4a(["revoke", pending.approval.name])).code).toBe(0);
    await world.reaches(pending, "Revoked");
    expect((await agent.email("revoked@example.com")).reason).toBe("approval-revoked");
    expect(world.received("revoked@")).toEqual([]);
  });

  test("Redis is restored from before a token was spent: it does not run again", async () => {
    await world.decide(await agent.email("restored@example.com"));
    const unspent = await agent.email("unspent@example.com");
    await world.decide(unspent);
    await world.redis.client.save();
    await agent.email("restored@example.com");
    await world.redis.child.stop();
    await world.startRedis();

    const replayed = await eventually(async () =>
      [await agent.email("restored@example.com")].find(({ status }) => status !== "unavailable"),
    );
    expect(replayed).toMatchObject({ status: "indeterminate", executed: "unknown" });
    expect(world.received("restored@")).toHaveLength(1);
    expect(conditionOf(await world.reaches(unspent, "Consumed"), "Executed")).toMatchObject({
      status: "Unknown",
      reason: "MayHaveRun",
    });
  });
});
