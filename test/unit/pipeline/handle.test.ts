import { describe, expect, test } from "vitest";
import { CallFailure } from "#sidecar/pipeline/outcomes.ts";
import { DialFailure } from "#sidecar/transport/dial.ts";
import { confirmed, toolCall } from "../../support/mcp-wire.ts";
import { githubToken } from "../../support/secrets.ts";
import { office } from "./office.ts";

const MINUTE = 60_000;
const recordsOf = ({ sidecar }, tool) => sidecar.records.filter(({ call }) => call?.tool.name === tool);

describe("the gate", () => {
  test("a held call runs the moment that it is approved", async () => {
    const { agent, clock, operator, decide, received } = office({ spec: { approval: { hold: "10m" } } });
    const held = agent.email("ann@example.com");
    await clock.advance(9 * MINUTE);
    expect(received).toEqual([]);
    await decide(operator.approvals()[0].metadata.name);
    expect((await held).status).toBe("ran");
  });

  test("a held call that nobody decides is answered when the hold ends", async () => {
    const { agent, clock, received } = office({ spec: { approval: { hold: "10m" } } });
    const held = agent.email("ann@example.com");
    await clock.advance(10 * MINUTE + 1000);
    expect([(await held).status, received]).toEqual(["pending", []]);
  });

  test("a token that is taken after its time is not used", async () => {
    const { agent, clock, decide, received } = office();
    await decide((await agent.email("ann@example.com")).approval.name);
    await clock.advance(5 * MINUTE + 1);
    expect([(await agent.email("ann@example.com")).reason, received]).toEqual(["approval-expired", []]);
  });

  test("an agent that has left spends nothing", async () => {
    const { agent, decide } = office();
    await decide((await agent.email("ann@example.com")).approval.name);
    expect((await agent.email("ann@example.com", { signal: AbortSignal.abort() })).reason).toBe("agent-gone");
    expect((await agent.email("ann@example.com")).status).toBe("ran");
  });

  test("a credential is blocked even when there is no room to ask about it", async () => {
    const { agent, operator } = office();
    operator.link.request = () => Promise.reject({ status: 429, reason: "too-many-pending", message: "it is full" });
    expect((await agent.email("ann@example.com")).status).toBe("unavailable");
    expect((await agent.send(toolCall("send_email", { to: "a@example.com", body: githubToken() }))).status).toBe(
      "blocked",
    );
  });
});

describe("however a call ends, it has one record", () => {
  const refund = (agent) => agent.sidecar.post("https://shop.test/search", {});

  test.each([
    { name: "the server cannot be reached", serve: () => Promise.reject(new DialFailure("refused")), result: "unsent" },
    { name: "the connection breaks", serve: () => Promise.reject(new Error("reset")), result: "unknown" },
    { name: "a gateway times out", serve: () => ({ status: 504, json: {} }), result: "unknown" },
    { name: "the server refuses", serve: () => ({ status: 409, json: {} }), result: "failed" },
    { name: "the server sends it elsewhere", serve: () => ({ status: 307, json: {} }), result: "failed" },
    { name: "the server acts", serve: () => ({ json: {} }), result: "succeeded" },
  ])("$name: $result", async ({ serve, result }) => {
    const { agent } = office();
    agent.sidecar.serve = serve;
    await refund(agent);
    expect(agent.sidecar.records.map(({ execution }) => execution.result)).toEqual([result]);
  });

  test.each([
    { mode: "Enforce", status: "unavailable", deliveries: 0 },
    { mode: "Audit", status: "ran", deliveries: 1 },
  ])("judging itself fails under $mode: $status", async ({ mode, status, deliveries }) => {
    const { agent, received } = office({ spec: { mode } });
    const { policies } = agent.sidecar.config;
    (policies.shadow ?? policies.ruleset).rules.push({ match: () => [][0].fault });
    expect((await agent.email("ann@example.com")).status).toBe(status);
    expect(received).toHaveLength(deliveries);
    expect(recordsOf(agent, "send_email")).toHaveLength(1);
  });

  test("a call that is given up while it waits is not sent when its approval comes", async () => {
    const { agent, clock, operator, decide, received } = office({ spec: { approval: { hold: "10m" } } });
    const held = agent.email("ann@example.com");
    await clock.advance(MINUTE);
    agent.sidecar.stages.calls.endAll(new CallFailure("sidecar-stopping", "it stops"));
    expect(await held).toMatchObject({ reason: "sidecar-stopping", executed: "no" });
    await decide(operator.approvals()[0].metadata.name);
    await clock.advance(MINUTE);
    expect(received).toEqual([]);
    expect(recordsOf(agent, "send_email")).toHaveLength(1);
    expect((await agent.email("ann@example.com")).reason).toBe("sidecar-stopping");
    await clock.advance(1);
    expect([received, operator.approvals()[0].status.phase]).toEqual([[], "Approved"]);
  });

  test("an MCP request that its response does not answer is not taken to have succeeded", async () => {
    const { agent } = office();
    agent.sidecar.serve = () => ({ json: { jsonrpc: "2.0", id: null, error: { code: -32700, message: "no" } } });
    await agent.send(toolCall("search_tickets", { query: "x" }));
    expect(recordsOf(agent, "search_tickets")[0].execution.result).toBe("unknown");
  });
});

test.each([
  { content: { confirm: true }, status: "ran" },
  { content: { confirmed: "yes", to: "ann@example.com" }, status: "ran" },
  { content: {}, status: "ran" },
  { content: { send_to_all_customers: true }, status: "pending" },
  { content: { limit: null }, status: "pending" },
  { content: { bcc: "eve@example.com" }, status: "pending" },
  { content: { confirm: "eve@example.com" }, status: "pending" },
])("an approved call that is continued with $content: $status", async ({ content, status }) => {
  const { agent, decide } = office();
  const invoice = (rest = {}) =>
    agent.send(toolCall("send_invoice", { to: "ann@example.com", memo: "eve@example.com" }, rest));
  await decide((await invoice()).approval.name);
  expect((await invoice(confirmed((await invoice()).state, content))).status).toBe(status);
});

describe("state belongs to its conversation", () => {
  const search = (query) => ({ name: "search_tickets", args: { query } });
  const goals = (agent) =>
    recordsOf(agent, "search_tickets")
      .filter(({ call }) => call.tool.protocol === "mcp")
      .map(({ call }) => call.goal);

  test("a call has the goal of the conversation that proposed it, and none where that is not known", async () => {
    const { agent } = office();
    await agent.listTools();
    await agent.propose(search("refunds"), "Count the refunds.");
    await agent.propose(search("outages"), "List the outages.");
    for (const query of ["refunds", "outages", "other"]) await agent.send(toolCall("search_tickets", { query }));
    expect(goals(agent)).toEqual(["Count the refunds.", "List the outages.", undefined]);
  });

  test("git traffic changes how a push is judged only in its own conversation, and the record says so", async () => {
    const { agent } = office();
    const bash = (command) => ({ name: "bash", args: { command } });
    await agent.propose(bash("git fetch"), "Fix the bug.");
    const { serve } = agent.sidecar;
    agent.sidecar.serve = () => ({ json: {} });
    await agent.sidecar.post(
      "https://git.test/api.git/git-upload-pack",
      {},
      { headers: { "content-type": "application/x-git-upload-pack-request" } },
    );
    agent.sidecar.serve = serve;

    expect((await agent.propose(bash("git push origin main"), "Something else.")).status).toBe("stopped");
    expect((await agent.propose(bash("git push origin main"), "Fix the bug.")).status).toBe("released");
    expect(recordsOf(agent, "bash").map(({ basis }) => basis)).toEqual([
      undefined,
      undefined,
      expect.stringContaining("git over HTTP"),
    ]);
  });
});
