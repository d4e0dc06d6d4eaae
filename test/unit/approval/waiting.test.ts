import { beforeEach, describe, expect, test } from "vitest";
import { tokenExpiry } from "#core/approval/token.ts";
import { describeState } from "#core/audit/describe.ts";
import { describeWaiting } from "#core/audit/progress.ts";
import { findCondition } from "#crds/conditions.ts";
import { TestClock } from "../../support/clock.ts";
import { gatedEmail } from "../../support/gated-calls.ts";
import { MemoryOperator } from "../../support/memory/operator.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];

let clock: TestClock;
let operator: MemoryOperator;
let email;

function start(settings = {}) {
  clock = new TestClock();
  operator = new MemoryOperator(clock, settings);
  email = { ...gatedEmail(operator, "ann@example.com"), traceId: "first" };
}
beforeEach(() => start());

const ask = async (call = email) => (await operator.link.request(call)).approval.name;
const retry = (call = email) => operator.link.request({ ...call, traceId: "later" });
const take = (call = email) => operator.takeToken(call.argumentDigest, call.tier);
const report = ({ approval }, result) =>
  operator.link.report({ approval, result, finishedAt: clock.now().toISOString() });

async function decided(decision = { verdict: "Approve" }, call = email) {
  const name = await ask(call);
  operator.decide(name, decision);
  await operator.reconcile();
  return name;
}

async function state(name) {
  await operator.reconcile();
  return describeState(operator.approval(name), clock.now());
}

/** Lets time pass under a leader, and gives each value that the status took. */
async function watch(name, seconds) {
  const seen = [];
  for (let second = 0; second < seconds; second++) {
    await clock.advance(1000);
    await operator.reconcile();
    const { agentWaiting } = operator.approval(name).status;
    if (seen.at(-1) !== agentWaiting) seen.push(agentWaiting);
  }
  return seen;
}

describe("whether the agent is waiting", () => {
  test("it holds across polls and their gaps with no write, and ends when the agent leaves", async () => {
    const name = await ask();
    expect(await watch(name, 2)).toEqual([false]);
    void operator.link.wait(name, 25_000);
    expect(await watch(name, 1)).toEqual([true]);
    const { resourceVersion } = operator.approval(name).metadata;
    expect(await watch(name, 24 + 6)).toEqual([true]);
    const agent = new AbortController();
    void operator.link.wait(name, 25_000, agent.signal);
    expect(await watch(name, 10)).toEqual([true]);
    expect(operator.approval(name).metadata.resourceVersion).toBe(resourceVersion);

    agent.abort();
    expect(await watch(name, 9)).toEqual([true, false]);
    expect(describeWaiting(operator.approval(name), "say so").join(" ")).toMatch(/not waiting.*within 5m.*say so/);
  });

  test("a look is not a wait", async () => {
    const name = await ask();
    await operator.link.wait(name, 0);
    expect(await watch(name, 3)).toEqual([false]);
  });

  test("a held call waits from the start, and is found out if it never polls", async () => {
    start({ holdMs: 2 * HOUR });
    const name = await ask();
    expect(operator.approval(name).spec.request.hold).toBe("30m");
    expect(await watch(name, 9)).toEqual([true, false]);
  });

  test.each([
    { outage: "a new leader", begin() {}, end: () => operator.changeLeader() },
    {
      outage: "a store that was down",
      async begin() {
        operator.store.failure = "down";
        await operator.reconcile();
      },
      end: () => Object.assign(operator.store, { failure: undefined }),
    },
  ])("$outage gives the sidecar time to come back", async ({ begin, end }) => {
    const name = await ask();
    void operator.link.wait(name, 2000);
    await watch(name, 2);
    await begin();
    await clock.advance(MINUTE);
    end();
    expect(await watch(name, 6)).toEqual([true]);
    expect(await watch(name, 4)).toEqual([true, false]);
  });
});

describe("whether the call ran", () => {
  test("an approval says until when the agent can come back, and then how it ended", async () => {
    const name = await decided();
    expect(await state(name)).toContain("has not come back, and has until 2030-01-01T00:05:00.000Z");
    await clock.advance(5 * MINUTE);
    expect(await state(name)).toMatch(/The call did not run\.$/);
    expect(operator.approval(name).status.agentWaiting).toBeUndefined();
  });

  describe("a proposal of git push", () => {
    async function handedOver() {
      const proposal = { ...email, tool: { ...email.tool, protocol: "model" } };
      const name = await decided({ verdict: "Approve" }, proposal);
      const token = take();
      await operator.link.continue({ id: "1", approval: name, digest: email.argumentDigest, tier: 3 });
      expect(await state(name)).toContain("handed to the agent");
      await report(token, "succeeded");
      return { name, token };
    }

    test("stays handed over where the push is never seen", async () => {
      const { name } = await handedOver();
      await clock.advance(6 * MINUTE);
      expect(await state(name)).toMatch(/handed to the agent.*cannot see whether it ran\.$/);
      expect(findCondition(operator.approval(name).status.conditions, "Executed").reason).toBe("Succeeded");
    });

    test.each([
      ["succeeded", "The call ran."],
      ["failed", "reported a failure"],
      ["unsent", "never sent"],
    ])("takes the result of the push on the wire: %s", async (result, text) => {
      const { name, token } = await handedOver();
      const push = {
        ...gatedEmail(operator, "git@example.com"),
        continues: { digest: email.argumentDigest, covered: true },
      };
      expect(await retry(push)).toMatchObject({ as: "continuation", traceId: "first" });
      expect(await state(name)).toContain("under way");
      await report(token, result);
      expect(await state(name)).toContain(text);
    });
  });
});

describe("a longer approval", () => {
  test.each([{ verdict: "Approve" }, { verdict: "Edit", arguments: '{"to":"bob@example.com","body":"Hello"}' }])(
    "$verdict outlasts tokenTTL, the window and the retention, and is used once",
    async (decision) => {
      await decided({ ...decision, validFor: "8h" });
      const call = decision.arguments ? gatedEmail(operator, "bob@example.com") : email;
      await clock.advance(7 * HOUR);
      await operator.reconcile();
      expect((await retry()).state).toBe(decision.arguments ? "edited" : "approved");
      expect([take(call)?.expiresAt, take(call)]).toEqual(["2030-01-01T08:00:00.000Z", undefined]);
    },
  );

  test("it can be revoked", async () => {
    const name = await decided({ verdict: "Approve", validFor: "8h" });
    await clock.advance(10 * MINUTE);
    await operator.revoke(name);
    expect(take()).toBeUndefined();
  });

  test("a sidecar that died with the call is found out as soon as ever", async () => {
    await decided({ verdict: "Approve", validFor: "8h" });
    take();
    await operator.reconcile();
    await clock.advance(5 * MINUTE);
    expect((await retry()).state).toBe("uncertain");
  });

  test.each([
    [{ verdict: "Approve", validFor: "1d1s" }, /from 1s to 1d/],
    [{ verdict: "Approve", validFor: "0s" }, /from 1s to 1d/],
    [{ verdict: "Deny", validFor: "1h" }, /only the verdict Approve or Edit/],
  ])("%o is refused", async (decision, message) => {
    await expect(decided(decision)).rejects.toThrow(message);
  });

  test("one that got past admission is cut to the limit", async () => {
    const { spec } = operator.approval(await ask());
    const approval = { spec: { ...spec, decision: { verdict: "Approve", validFor: "99d" } } };
    expect(tokenExpiry(approval, HOUR, clock.now())).toBe("2030-01-01T01:00:00.000Z");
  });
});

describe("one action has one trace", () => {
  test("pending, approved, its token and spent", async () => {
    const name = await ask();
    const answers = [await retry()];
    operator.decide(name, { verdict: "Approve" });
    await operator.reconcile();
    answers.push(await retry(), take(), await retry());
    expect(answers.map(({ traceId }) => traceId)).toEqual(Array(4).fill("first"));
  });

  test("a denial names it for the same call, and not for another that it refuses", async () => {
    await decided({ verdict: "Deny" });
    const answers = [await retry(), await retry(gatedEmail(operator, "ann@example.com", "Other words"))];
    expect(answers.map(({ state, traceId }) => [state, traceId])).toEqual([
      ["denied", "first"],
      ["denied", undefined],
    ]);
  });

  test("a grant names it only for the call that it was made on, once", async () => {
    await decided({ verdict: "Grant", expiresAt: new Date(+clock.now() + HOUR).toISOString() });
    const answers = [await retry(gatedEmail(operator, "ann@example.com", "Other words")), await retry(), await retry()];
    expect(answers.map(({ state, traceId }) => `${state} ${traceId}`)).toEqual([
      "granted undefined",
      "granted first",
      "granted undefined",
    ]);
  });
});
