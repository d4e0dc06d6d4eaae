import { describe, expect, test } from "vitest";
import { strictest } from "#core/contract/quorum.ts";
import { decide } from "#core/decide/decide.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { toolCall } from "../detect/calls.ts";
import { office } from "../pipeline/office.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const source = (spec, cluster = false) => ({
  namespace: cluster ? "cb4a" : "agents",
  name: "p",
  generation: 1,
  cluster,
  spec,
});
const requiring = (...require) => ({ approval: { require } });
const TWO = { approvers: 2 };

describe("what a call needs", () => {
  const email = toolCall("send_email", { to: "ann@example.com" }, "mail.test");
  const always = { name: "always", when: "true" };
  const lowering = { rules: [{ ...always, type: "HARD", tier: 1 }] };
  test.each([
    { name: "a condition that is false asks for no more", own: requiring({ ...TWO, when: "false" }), action: "gate" },
    {
      name: "a condition that fails requires",
      own: requiring({ ...TWO, when: "args.amount > 5" }),
      action: "gate",
      needs: [TWO],
    },
    {
      name: "a read is not gated by it",
      own: requiring(TWO),
      call: toolCall("get_issue", { id: "1" }),
      action: "allow",
    },
    {
      name: "a clear rule does not clear it",
      own: { ...requiring(TWO), clear: [always] },
      action: "gate",
      needs: [TWO],
    },
    {
      name: "a clear rule clears the rest",
      own: { ...requiring({ ...TWO, when: "false" }), clear: [always] },
      action: "review",
    },
    { name: "a policy can lower its own", own: { ...requiring(TWO), ...lowering }, action: "allow" },
    {
      name: "an Audit policy's is not enforced",
      cluster: {},
      own: { ...requiring(TWO), mode: "Audit" },
      action: "gate",
    },
    {
      name: "a namespace's entry does not lower a cluster's",
      cluster: requiring(TWO),
      own: requiring({ approvers: 1 }),
      action: "gate",
      needs: [TWO],
    },
    { name: "nor does its HARD rule", cluster: requiring(TWO), own: lowering, action: "gate", needs: [TWO] },
    {
      name: "nor does its default tier",
      cluster: requiring(TWO),
      own: { defaultTier: 2 },
      call: toolCall("frobnicate", {}, "x.test"),
      action: "gate",
      needs: [TWO],
    },
  ])("$name", ({ cluster, own, call = email, action, needs }) => {
    const policies = policiesAt([source(own), ...(cluster ? [source(cluster, true)] : [])], new Date());
    const decision = decide(call, { origin, policies });
    expect(decision.action).toBe(action);
    expect(strictest(decision.effects.flatMap(({ require = [] }) => require))).toEqual(needs ?? []);
  });

  test("of several entries, each holds that no other implies", () => {
    const [sre, either, dba] = [["sre"], ["sre", "dba"], ["dba"]].map((groups, index) => ({
      approvers: index < 2 ? 2 : 1,
      groups,
    }));
    expect(strictest([TWO, either, sre, dba, sre])).toEqual([dba, sre]);
  });

  test("a bad condition is a mistake in the policy", () => {
    const problems = policyProblems(requiring({ ...TWO, when: "effect.klass == 1" }), { cluster: false });
    expect(problems).toMatchObject([{ path: ["spec", "approval", "require", 0, "when"] }]);
  });
});

describe("counting", () => {
  async function asked(spec = requiring(TWO), to = "x@example.com") {
    const rig = office({ spec });
    const { operator, agent, clock } = rig;
    const setPolicy = (next) => {
      operator.policies = [source(next)];
      agent.sidecar.config = { ...agent.sidecar.config, policies: policiesAt(operator.policies, clock.now()) };
    };
    setPolicy(spec);
    await agent.listTools();
    const { name } = (await agent.email(to)).approval;
    const say = (decidedBy, verdict = "Approve", rest = {}) =>
      rig.decide(name, verdict, { decidedBy, joint: true, ...rest });
    const inMinutes = (minutes) => new Date(clock.now().getTime() + minutes * 60_000).toISOString();
    const status = async (recipient = to) => (await agent.email(recipient)).status;
    return { ...rig, name, say, setPolicy, inMinutes, status, stored: () => operator.approval(name) };
  }

  test("a denial is final, also from somebody who has approved", async () => {
    const { say, status } = await asked();
    await say("ann");
    await say("ann", "Deny");
    await expect(say("bob")).rejects.toThrow("already decided");
    expect(await status()).toBe("denied");
  });

  test("somebody outside the groups is told so", async () => {
    const { say, status } = await asked(requiring({ ...TWO, groups: ["sre", "dba"] }));
    await expect(say("cy", "Approve", { groups: ["dev"] })).rejects.toThrow("cy is in no such group");
    await say("ann", "Approve", { groups: ["sre", "dba"] });
    expect(await status()).toBe("pending");
    await say("bob", "Approve", { groups: ["dba"] });
    expect(await status()).toBe("ran");
  });

  test("an edit starts the count again, and so does going back to the original", async () => {
    const { say, status, received } = await asked();
    const edit = { arguments: '{"to":"y@example.com"}' };
    await say("ann");
    await say("bob", "Edit", edit);
    await say("cy");
    await say("ann", "Edit", edit);
    expect(await status()).toBe("pending");
    await say("bob", "Edit", edit);
    expect([await status(), await status("y@example.com")]).toEqual(["edited", "ran"]);
    expect(received).toHaveLength(1);
  });

  test.each([
    { name: "into", from: "x@example.com", to: "ceo@example.com" },
    { name: "out of", from: "ceo@example.com", to: "x@example.com" },
  ])("an edit $name a call that needs two, needs two", async ({ from, to }) => {
    const { say, status, stored } = await asked(requiring({ ...TWO, when: 'args.to.startsWith("ceo")' }), from);
    const edit = { arguments: JSON.stringify({ to }) };
    await say("ann", "Edit", edit);
    expect(stored().spec.decision).toBeUndefined();
    await say("bob", "Edit", edit);
    expect(await status(to)).toBe("ran");
  });

  test("a grant lasts and covers no more than each approver allowed", async () => {
    const { say, stored, inMinutes, status } = await asked();
    await say("ann", "Grant", { expiresAt: inMinutes(10) });
    await say("bob", "Grant", { expiresAt: inMinutes(60), maxUses: 1 });
    expect(stored().spec.decision).toMatchObject({ expiresAt: inMinutes(10), maxUses: 1 });
    expect([await status(), await status()]).toEqual(["ran", "pending"]);
  });

  test("two grants of different scopes are not one", async () => {
    const { say, stored, inMinutes } = await asked();
    await say("ann", "Grant", { expiresAt: inMinutes(10) });
    const [{ scope, expiresAt }] = stored().spec.approvals;
    await say("bob", "Grant", { expiresAt, scope: { ...scope, targets: ["*"] } });
    expect(stored().spec.decision).toBeUndefined();
  });

  test.each(["Approve", "Grant"])(
    "one person's earlier %s does not cover a call that now needs two",
    async (verdict) => {
      const { say, setPolicy, agent, name, inMinutes, received } = await asked({});
      await say("ann", verdict, verdict === "Grant" ? { expiresAt: inMinutes(10) } : {});
      setPolicy(requiring(TWO));
      const again = await agent.email("x@example.com");
      expect(again.status).toBe("pending");
      expect(again.approval.name).not.toBe(name);
      expect(received).toEqual([]);
    },
  );

  test("a call that one person approved is not continued where that needs two", async () => {
    const { say, name, status, operator, stored } = await asked({});
    await say("ann");
    expect(await status()).toBe("ran");
    const { request } = stored().spec;
    await operator.link.continue({ id: "1", approval: name, digest: request.contextDigest, tier: 3 });
    const call = { ...request, continues: { digest: request.contextDigest, covered: true } };
    expect(await operator.link.request({ ...call, require: [TWO] })).toMatchObject({ state: "pending" });
    expect(await operator.link.request(call)).toMatchObject({ state: "granted", as: "continuation" });
  });

  test.each([
    { name: "one person twice", last: { decidedBy: "ann" } },
    { name: "a longer life than the first allowed", last: { decidedBy: "bob", validFor: "8h" } },
  ])("the operator mints nothing for $name, if admission let that in", async ({ last }) => {
    const { say, stored, operator, name, status } = await asked();
    await say("ann");
    const { spec } = stored();
    operator.write(name, { ...spec, decision: { ...spec.approvals[0], ...last } });
    await operator.reconcile();
    expect(stored().status.token).toBeUndefined();
    expect(stored().status.conditions).toContainEqual(expect.objectContaining({ reason: "TooFewApprovers" }));
    expect(await status()).toBe("expired");
  });
});
