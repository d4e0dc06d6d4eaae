import { describe, expect, test, vi } from "vitest";
import { CLEAR_SENDS, denying, MAIL } from "../../support/limits.ts";
import { confirmed, toolCall } from "../../support/mcp-wire.ts";
import { githubToken } from "../../support/secrets.ts";
import { office } from "./office.ts";

const MINUTE = 60_000;
const WRITES = { name: "writes", when: 'tool.name == "write_file"', max: 1, per: "1h" };
const INVOICES = { name: "invoices", when: 'tool.name == "send_invoice"', sum: "args.amount", max: 0.3, per: "1d" };

const cleared = (...limits) => office({ spec: { clear: CLEAR_SENDS, limits } });
const write = (agent, path) => agent.send(toolCall("write_file", { path, content: "x" }));
const invoice = (agent, amount) => agent.send(toolCall("send_invoice", { to: "ann", amount }, confirmed("s")));

async function emails(agent, ...names) {
  const statuses = [];
  for (const name of names) statuses.push((await agent.email(`${name}@example.com`)).status);
  return statuses;
}

describe("past a limit", () => {
  test("a cleared call waits for a person, in any pod, and is told when the limit frees up", async () => {
    const { agent, twin, clock, decide, received } = cleared(MAIL);
    const frees = new Date(clock.now().getTime() + 60 * MINUTE).toISOString();
    expect(await emails(agent, "a", "b")).toEqual(["ran", "ran"]);
    const outcome = await twin.email("c@example.com");
    expect(outcome).toMatchObject({ status: "pending", message: expect.stringContaining(`frees up at ${frees}`) });
    await decide(outcome.approval.name);
    expect([await emails(twin, "c", "d"), received.length]).toEqual([["ran", "pending"], 3]);
  });

  test("a denied call asks nobody, and runs once the oldest use has left the period", async () => {
    const { agent, clock, operator } = cleared(denying(MAIL));
    await emails(agent, "a");
    await clock.advance(20 * MINUTE);
    await emails(agent, "b");
    const outcome = await agent.email("c@example.com");
    expect(outcome).toMatchObject({ status: "denied", reason: "limit-exceeded", retryAfterSeconds: 2400 });
    await clock.advance(40 * MINUTE);
    expect([await emails(agent, "c", "d"), operator.approvals()]).toEqual([["ran", "denied"], []]);
  });

  test("a T2 call is gated, and its request is withdrawn if it runs when the limit frees up", async () => {
    const { agent, clock, operator } = cleared({ ...WRITES, per: "1m" });
    await write(agent, "a.md");
    const { approval } = await write(agent, "b.md");
    expect(operator.approval(approval.name).spec.request).toMatchObject({ tier: 3, effects: [{ gated: true }] });
    await clock.advance(MINUTE);
    expect((await write(agent, "b.md")).status).toBe("ran");
    await vi.waitFor(() => expect(operator.approval(approval.name).spec.revoked).toBe(true));
  });

  test("a call needs as many people as approval.require asks", async () => {
    const { agent, operator } = office({ spec: { limits: [WRITES], approval: { require: [{ approvers: 2 }] } } });
    expect((await write(agent, "a.md")).status).toBe("ran");
    const { approval } = await write(agent, "b.md");
    expect(operator.approval(approval.name).spec.request.require).toEqual([{ approvers: 2 }]);
  });

  test("a grant covers nothing, and none can be made", async () => {
    const { agent, clock, decide } = office({ spec: { limits: [MAIL] } });
    const grant = { expiresAt: new Date(clock.now().getTime() + 60 * MINUTE).toISOString() };
    await decide((await agent.email("a@example.com")).approval.name, "Grant", grant);
    const send = (body) => agent.send(toolCall("send_email", { to: "a@example.com", body }));
    const outcomes = await Promise.all(["1", "2", "3", "4"].map(send));
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["pending", "pending", "ran", "ran"]);
    const { approval } = outcomes.find(({ status }) => status === "pending");
    await expect(decide(approval.name, "Grant", grant)).rejects.toThrow("limits hold over grants");
  });

  test("a credential is still blocked, and a person alerted", async () => {
    const { agent } = cleared(denying({ ...MAIL, max: 0 }));
    const outcome = await agent.send(toolCall("send_email", { to: "a@example.com", body: githubToken() }));
    expect(outcome).toMatchObject({ status: "blocked", approval: expect.anything() });
  });
});

describe("what counts", () => {
  test("a pending or declined call uses nothing, and an approved one counts", async () => {
    const { agent, decide } = office({ spec: { limits: [denying({ ...MAIL, max: 1 })] } });
    const [a, b, c] = await Promise.all(["a", "b", "c"].map((name) => agent.email(`${name}@example.com`)));
    await decide(a.approval.name, "Deny");
    await decide(b.approval.name);
    await decide(c.approval.name);
    expect(await emails(agent, "a", "b")).toEqual(["denied", "ran"]);
    expect((await agent.email("c@example.com")).reason).toBe("limit-exceeded");
  });

  test("a call with several effects counts whole or not at all", async () => {
    const { agent } = cleared(denying(MAIL));
    await emails(agent, "a");
    expect((await agent.email("b@example.com, c@example.com")).status).toBe("denied");
    expect(await emails(agent, "b", "c")).toEqual(["ran", "denied"]);
  });

  test("a call that one limit refuses uses nothing of another", async () => {
    const { agent } = cleared(
      denying(MAIL),
      denying({ ...MAIL, name: "bob", when: 'effect.target.startsWith("bob")', max: 0 }),
    );
    expect(await emails(agent, "bob", "bob", "a", "b", "c")).toEqual(["denied", "denied", "ran", "ran", "denied"]);
  });

  test("decimals and numeric strings add up exactly", async () => {
    const { agent } = cleared(denying(INVOICES));
    const statuses = [];
    for (const amount of [0.1, "0.20", 0, 1e-9]) statuses.push((await invoice(agent, amount)).status);
    expect(statuses).toEqual(["ran", "ran", "ran", "denied"]);
  });

  test.each([[-1], ["-0.1"], [undefined], [null], [true], [""], ["0x0"], ["0,1"], ["NaN"], [[]], [{}], [1e300]])(
    "the amount %j is past the limit, and changes no count",
    async (amount) => {
      const { agent } = cleared(denying(INVOICES));
      const outcome = await invoice(agent, amount);
      expect([outcome.reason, outcome.retryAfterSeconds]).toEqual(["limit-exceeded", undefined]);
      expect([(await invoice(agent, 0.3)).status, (await invoice(agent, 0.1)).status]).toEqual(["ran", "denied"]);
    },
  );

  test("an argument is summed once for a call with two effects", async () => {
    const { agent } = cleared(denying({ ...MAIL, sum: "args.body", max: 10 }));
    const send = (body) => agent.send(toolCall("send_email", { to: "a@example.com, b@example.com", body }));
    expect([(await send("10")).status, (await send("1")).status]).toEqual(["ran", "denied"]);
  });

  test("a condition that fails counts, but not for the protocol's own messages", async () => {
    const { agent } = cleared(denying({ ...WRITES, when: "args.urgent" }));
    await agent.listTools();
    expect([(await write(agent, "a.md")).status, (await write(agent, "b.md")).status]).toEqual(["ran", "denied"]);
  });

  test("a model's proposal and its call on the wire count once, and the same call again counts again", async () => {
    const { agent } = cleared(denying({ ...WRITES, max: 2 }));
    await agent.listTools();
    expect((await agent.propose({ name: "write_file", args: { path: "a.md", content: "x" } })).status).toBe("released");
    const statuses = [];
    for (let count = 0; count < 3; count++) statuses.push((await write(agent, "a.md")).status);
    expect(statuses).toEqual(["ran", "ran", "denied"]);
  });

  test("a proposal past the limit needs one approval, which covers one call", async () => {
    const { agent, operator, decide, received } = cleared({ ...WRITES, max: 0 });
    const call = { name: "write_file", args: { path: "a.md", content: "x" } };
    await agent.listTools();
    expect((await agent.propose(call)).status).toBe("stopped");
    await decide(operator.approvals()[0].metadata.name);
    expect((await agent.propose(call, "Try again.")).status).toBe("released");
    await write(agent, "a.md");
    await write(agent, "a.md");
    expect([received.length, operator.approvals().length]).toEqual([1, 1]);
  });

  test("a proposal that the agent runs itself counts when it is handed over", async () => {
    const { agent } = cleared(denying({ ...WRITES, when: 'tool.name == "bash"' }));
    const propose = async (command) => (await agent.propose({ name: "bash", args: { command } }, command)).status;
    expect([await propose("touch a"), await propose("touch b")]).toEqual(["released", "stopped"]);
  });

  test("a call and the answer to its server's question count once", async () => {
    const { agent } = cleared(denying({ ...MAIL, max: 1 }));
    const { state } = await agent.send(toolCall("send_invoice", { to: "ann" }));
    const answer = async () => (await agent.send(toolCall("send_invoice", { to: "ann" }, confirmed(state)))).status;
    expect([await answer(), await answer()]).toEqual(["ran", "denied"]);
  });

  test("a count whose answer was lost is not counted twice", async () => {
    const { agent, operator } = cleared(denying(MAIL));
    const { count } = operator.link;
    operator.link.count = vi.fn(count).mockImplementationOnce(async (request, policies) => {
      await count(request, policies);
      throw new Error("the connection was cut");
    });
    expect(await emails(agent, "a", "b", "c")).toEqual(["ran", "ran", "denied"]);
  });
});

test("without the count, only matching calls are unavailable", async () => {
  const { agent, operator } = cleared(MAIL);
  operator.store.failure = "Redis is down";
  expect(await agent.email("a@example.com")).toMatchObject({ status: "unavailable", reason: "limit-unavailable" });
  expect((await write(agent, "a.md")).status).toBe("ran");
});

test("an Audit policy records what its limit would do, and stops nothing", async () => {
  const { agent, operator } = office({ spec: { mode: "Audit", clear: CLEAR_SENDS, limits: [denying(MAIL)] } });
  expect(await emails(agent, "a", "b", "c")).toEqual(["ran", "ran", "ran"]);
  const shadows = agent.sidecar.records
    .filter(({ call }) => call?.tool.name === "send_email")
    .map(({ shadow }) => shadow);
  expect(shadows).toMatchObject([
    { action: "review" },
    { action: "review" },
    { action: "deny", rules: ["cb4a.limit"] },
  ]);
  operator.store.failure = "Redis is down";
  expect(await emails(agent, "d")).toEqual(["ran"]);
});

describe("a held call", () => {
  const approval = { hold: "30m" };
  const opened = (operator, count) => vi.waitFor(() => expect(operator.approvals()).toHaveLength(count));

  async function pastTheLimit() {
    const rig = office({ spec: { clear: CLEAR_SENDS, limits: [{ ...MAIL, per: "1m" }], approval } });
    await emails(rig.agent, "a", "b");
    const attempts = [rig.agent.email("c@example.com"), rig.twin.email("c@example.com")];
    await opened(rig.operator, 1);
    await rig.clock.advance(MINUTE);
    return { ...rig, attempts, name: rig.operator.approvals()[0].metadata.name };
  }

  test("that is approved after its limit has freed up runs once, on that approval", async () => {
    const { agent, clock, decide, received, attempts, name } = await pastTheLimit();
    await decide(name);
    await clock.advance(2000);
    expect((await Promise.all(attempts)).filter(({ status }) => status === "ran")).toHaveLength(1);
    expect(await emails(agent, "d")).toEqual(["ran"]);
    void agent.email("c@example.com");
    await clock.advance(2000);
    expect(received).toHaveLength(4);
  });

  test("whose retry runs once the limit has freed up is not left for a person to approve", async () => {
    const { agent, operator, received, attempts, name } = await pastTheLimit();
    expect(await emails(agent, "c")).toEqual(["ran"]);
    await vi.waitFor(() => expect(operator.approval(name).spec.revoked).toBe(true));
    expect((await Promise.all(attempts)).map(({ status }) => status)).not.toContain("ran");
    expect(received).toHaveLength(3);
  });

  test("that a grant settles, and a limit then stops, asks a person", async () => {
    const { agent, operator, clock, decide, received } = office({ spec: { limits: [{ ...MAIL, max: 1 }], approval } });
    const attempts = ["1", "2", "3"].map((body) => agent.send(toolCall("send_email", { to: "a@example.com", body })));
    await opened(operator, 3);
    const expiresAt = new Date(clock.now().getTime() + 60 * MINUTE).toISOString();
    await decide(operator.approvals()[0].metadata.name, "Grant", { expiresAt });
    await opened(operator, 5);
    expect(received).toHaveLength(1);
    for (const { metadata } of operator.approvals().slice(3)) await decide(metadata.name);
    expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual(["ran", "ran", "ran"]);
  });
});
