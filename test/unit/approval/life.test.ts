import { beforeEach, describe, expect, test } from "vitest";
import { currentState } from "#core/approval/history.ts";
import { canRevoke } from "#core/approval/state.ts";
import { describeState } from "#core/audit/describe.ts";
import { findCondition } from "#crds/conditions.ts";
import { TestClock } from "../../support/clock.ts";
import { gatedEmail } from "../../support/gated-calls.ts";
import { MemoryOperator } from "../../support/memory/operator.ts";
import { githubToken } from "../../support/secrets.ts";

const MINUTE = 60_000;

let clock: TestClock;
let operator: MemoryOperator;
let email;

beforeEach(() => {
  clock = new TestClock();
  operator = new MemoryOperator(clock, { maxPendingPerOrigin: 3 });
  email = gatedEmail(operator, "ann@example.com");
});

const request = (call = email) => operator.link.request(call);
const take = (call = email) => operator.takeToken(call.argumentDigest, call.tier);
const grant = (maxUses) => ({
  verdict: "Grant",
  maxUses,
  expiresAt: new Date(+clock.now() + 10 * MINUTE).toISOString(),
});
const editTo = (to) => ({ verdict: "Edit", arguments: JSON.stringify({ to, body: "Hello" }) });
const report = ({ approval }, result) =>
  operator.link.report({ approval, result, finishedAt: clock.now().toISOString() });

async function decided(decision = { verdict: "Approve" }, call = email) {
  const { name } = (await request(call)).approval;
  operator.decide(name, decision);
  await operator.reconcile();
  return name;
}

/** The phase and the reasons of Approved and Executed, after a pass of the leader. */
async function status(name) {
  await operator.reconcile();
  const { phase, conditions } = operator.approval(name).status;
  return [phase, ...["Approved", "Executed"].map((type) => findCondition(conditions, type).reason)].join(" ");
}

describe("one approval", () => {
  test("it is asked for, approved, taken once, reported and collected", async () => {
    const { approval } = await request();
    expect(await request()).toMatchObject({ state: "pending", approval, joined: true });
    expect(await status(approval.name)).toBe("Pending AwaitingDecision NotRun");
    const waiting = operator.link.wait(approval.name, MINUTE);
    operator.decide(approval.name, { verdict: "Approve" });
    expect(take()).toBeUndefined();
    expect(await status(approval.name)).toBe("Approved Approved NotRun");
    expect(await waiting).toEqual({ state: "approved", approval, traceId: email.traceId });

    const token = take();
    expect(await status(approval.name)).toBe("Consumed Approved Taken");
    expect(take()).toBeUndefined();
    await report(token, "succeeded");
    await report(token, "failed");
    expect(await status(approval.name)).toBe("Consumed Approved Succeeded");
    expect((await request()).reason).toBe("spent");

    await clock.advance(61 * MINUTE);
    await operator.reconcile();
    expect(operator.approvals()).toEqual([]);
  });

  test.each([
    { reason: "window-closed", status: "Expired WindowClosed NotRun", decides: false, wait: 30 },
    { reason: "token-expired", status: "Expired TokenExpired NotRun", decides: true, wait: 5 },
  ])("$reason is told once, with no leader, and the next repeat asks anew", async ({ decides, wait, ...expected }) => {
    const name = decides ? await decided() : (await request()).approval.name;
    await clock.advance(wait * MINUTE);
    expect(await request()).toMatchObject({ state: "closed", reason: expected.reason });
    expect(await request()).toMatchObject({ state: "pending", approval: { name: `${name}-2` } });
    expect(take()).toBeUndefined();
    expect(await status(name)).toBe(expected.status);
  });

  test("a call that was never reported may have run, and the next approver is warned", async () => {
    const name = await decided();
    take();
    await clock.advance(5 * MINUTE);
    expect((await request()).state).toBe("uncertain");
    const { approval } = await request();
    expect(operator.approval(approval.name).spec.request.previous).toEqual({ name, result: "unknown" });
  });

  test("a store that is restored from before the mint does not get the token again", async () => {
    const restore = operator.store.backUp();
    const name = await decided();
    take();
    restore();
    expect(await status(name)).toBe("Consumed Approved MayHaveRun");
    expect(take()).toBeUndefined();
  });

  test.each(["revoke", "remove"])("%s ends the token with no leader, also after the store was down", async (end) => {
    await operator[end](await decided());
    expect(take()).toBeUndefined();

    const other = gatedEmail(operator, "bob@example.com");
    const name = await decided(undefined, other);
    operator.store.failure = "down";
    await operator[end](name);
    operator.store.failure = undefined;
    await clock.advance(1000);
    expect(take(other)).toBeUndefined();
  });

  test("deleting a request ends the wait for it", async () => {
    const { name } = (await request()).approval;
    const waiting = operator.link.wait(name, MINUTE);
    await clock.advance(1);
    await operator.remove(name);
    expect(await waiting).toMatchObject({ state: "closed", reason: "revoked" });
  });

  test("time in which the store is full does not count against the token", async () => {
    operator.store.failure = "OOM";
    const name = await decided();
    expect(await status(name)).toBe("Pending StoreUnavailable NotRun");
    await expect(request()).rejects.toMatchObject({ status: 503, reason: "approval-not-in-effect" });
    await clock.advance(10 * MINUTE);
    operator.store.failure = undefined;
    expect(await status(name)).toBe("Approved Approved NotRun");
    expect(Date.parse(take().expiresAt)).toBe(+clock.now() + 5 * MINUTE);
  });

  test("an approval that never took effect does not blame the agent", async () => {
    operator.store.failure = "OOM";
    const name = await decided();
    await clock.advance(40 * MINUTE);
    operator.store.failure = undefined;
    expect(await status(name)).toBe("Expired TokenExpired NotRun");
    expect(describeState(operator.approval(name), clock.now())).toContain("before it could take effect");
  });

  test("of two approvals of one call, the one that is not used says so", async () => {
    const first = await decided();
    const second = await decided(editTo("ann@example.com"), gatedEmail(operator, "bob@example.com"));
    expect(take().approval.name).toBe(first);
    await clock.advance(5 * MINUTE);
    expect([await status(first), await status(second)]).toEqual([
      "Consumed Approved Taken",
      "Expired TokenExpired NotRun",
    ]);
    expect(take()).toBeUndefined();
  });
});

describe("a model's proposal", () => {
  const propose = (call = email) => request({ ...call, proposed: true });

  test("it is released once, and leaves the token for the wire", async () => {
    const name = await decided(undefined, { ...email, proposed: true });
    const answers = await Promise.all([propose(), propose(), propose()]);
    expect(answers.map((one) => one.as ?? one.reason)).toEqual(["release", "spent", "spent"]);
    expect((await operator.link.wait(name, 0)).state).toBe("approved");
    expect(await status(name)).toBe("Approved Approved Released");
    await report(take(), "succeeded");
    expect(await status(name)).toBe("Consumed Approved Succeeded");
  });

  test("a later one asks anew, with a warning", async () => {
    const name = await decided();
    await propose();
    await clock.advance(6000);
    const { approval, state } = await propose();
    expect([state, operator.approval(approval.name).spec.request.previous]).toEqual([
      "pending",
      { name, result: "unknown" },
    ]);
  });

  test.each([
    { how: "runs out", end: () => clock.advance(5 * MINUTE), expected: "Expired TokenExpired Released" },
    { how: "is revoked", end: (name) => operator.revoke(name), expected: "Revoked Revoked Released" },
  ])("a released approval that $how does not claim that nothing ran", async ({ end, expected }) => {
    const name = await decided();
    await propose();
    await end(name);
    expect(await status(name)).toBe(expected);
    expect(describeState(operator.approval(name), clock.now())).toContain("handed to the agent, and no call came");
  });

  test("an edit releases the edited call, and not the original", async () => {
    await decided(editTo("bob@example.com"));
    const edited = gatedEmail(operator, "bob@example.com");
    expect((await propose()).state).toBe("edited");
    expect([(await propose(edited)).as, (await propose(edited)).reason]).toEqual(["release", "spent"]);
  });

  test("a grant releases as many as it covers, and still covers their calls", async () => {
    const name = await decided(grant(2));
    expect([(await propose()).as, (await propose()).as, (await propose()).state]).toEqual([
      "release",
      "release",
      "pending",
    ]);
    expect(await status(name)).toBe("Approved Granted Released");
    expect([(await request()).state, (await request()).state, (await request()).state]).toEqual([
      "granted",
      "granted",
      "pending",
    ]);
  });
});

describe("a continuation", () => {
  const open = (approval, id = "1") => operator.link.continue({ id, approval, digest: email.argumentDigest, tier: 3 });
  const resume = (covered = true, body = "More") =>
    request({ ...gatedEmail(operator, "ann@example.com", body), continues: { digest: email.argumentDigest, covered } });

  async function interrupted() {
    const name = await decided();
    const token = take();
    await open(name);
    return { name, token };
  }

  test("each round runs once, and the last reports to the parent", async () => {
    const { name, token } = await interrupted();
    expect(await status(name)).toBe("Consumed Approved InputRequired");
    expect(await resume()).toMatchObject({ state: "granted", as: "continuation", uid: token.approval.uid });
    await open(name);
    expect((await resume()).reason).toBe("spent");
    expect(await status(name)).toBe("Consumed Approved Taken");

    await open(name, "2");
    expect([(await resume()).as, (await resume(false)).reason]).toEqual(["continuation", "spent"]);
    await report(token, "succeeded");
    expect(await status(name)).toBe("Consumed Approved Succeeded");
  });

  test("its report replaces that of the batch", async () => {
    const { name, token } = await interrupted();
    await report(token, "succeeded");
    await resume();
    await report(token, "failed");
    expect(await status(name)).toBe("Consumed Approved Failed");
  });

  test.each([
    { reason: "token-expired", end: () => clock.advance(5 * MINUTE) },
    { reason: "revoked", end: (name) => operator.revoke(name) },
    { reason: "withdrawn", end: (name) => operator.link.withdraw(name) },
  ])("it ends with its parent, as $reason, and the parent says that it never came", async ({ reason, end }) => {
    const { name } = await interrupted();
    expect(canRevoke(currentState(operator.approval(name), clock.now()), clock.now())).toBe(true);
    await end(name);
    expect([(await resume()).reason, (await resume(false)).reason]).toEqual([reason, reason]);
    expect(await status(name)).toBe("Consumed Approved NotContinued");
  });

  test("one that adds something, has a higher tier or has no right is an ordinary request", async () => {
    expect((await resume(true, "Early")).state).toBe("pending");
    await interrupted();
    expect((await resume(false)).state).toBe("pending");
    expect((await resume(true, githubToken())).state).toBe("pending");
    expect((await resume()).as).toBe("continuation");
  });

  test("a standing refusal comes first", async () => {
    await interrupted();
    await decided({ verdict: "Deny" }, gatedEmail(operator, "ann@example.com", "Other"));
    expect((await resume()).state).toBe("denied");
  });

  test("an approval whose call has not run opens none", async () => {
    await expect(open(await decided())).rejects.toMatchObject({ status: 409 });
  });

  test("a grant's last call can be continued, and that costs no use", async () => {
    const name = await decided(grant(1));
    await request();
    expect(await status(name)).toBe("Consumed Granted Used");
    await open(name);
    expect(await resume()).toEqual({ state: "granted", as: "continuation", approval: expect.anything(), review: true });
  });
});

test("T4 has room of its own, and past that it still alerts, once", async () => {
  const ask = (index, body) =>
    request(gatedEmail(operator, `p${index}@example.com`, body)).then(
      ({ state }) => state,
      ({ status }) => status,
    );
  for (const body of ["Hello", githubToken()]) {
    const answers = [];
    for (let index = 0; index < 5; index++) answers.push(await ask(index, body));
    expect(answers).toEqual(["pending", "pending", "pending", 429, 429]);
  }
  expect(operator.alerts.map(({ reason }) => reason)).toEqual(["RequestsCapped", "CallBlocked"]);
});
