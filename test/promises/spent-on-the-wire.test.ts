import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pause } from "#runtime/backoff.ts";
import { fetchThrough } from "../support/agent.ts";
import { askingTools, confirmed, postJson, readReply, startAskingServer, toolCall } from "../support/mcp-wire.ts";
import { STOPPED_TOOL, startModelServer } from "../support/model-server.ts";
import { serve } from "../support/servers.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

let world: World;
let fetch;
let server;
let model;

beforeAll(async () => {
  [world, server, model] = await Promise.all([World.start(), startAskingServer(), startModelServer()]);
  fetch = fetchThrough(await world.sidecar("coder"));
});
afterAll(() => world?.stop());

async function send(body, { headers = {}, through = fetch } = {}) {
  const reply = await (await postJson(through, server.url, body, headers)).json();
  return Array.isArray(reply) ? reply.map(readReply) : readReply(reply);
}
const received = (to) => server.received.filter((call) => call.to === to);
const executed = async (outcome) => conditionOf(await world.approval(outcome), "Executed").reason;
const invoice = (to, rest = {}) => toolCall("send_invoice", { to }, rest, 2);

async function approvedUpToItsQuestion(to, options = {}) {
  const pending = await send(invoice(to), options);
  await world.decide(pending);
  const { status, state } = await send(invoice(to), options);
  expect(status).toBe("asks");
  return { pending, state };
}

describe("an approval covers one effect: continuations", () => {
  test("the answer to a server's question runs on the same approval, once, from any pod of the workload", async () => {
    const { pending, state } = await approvedUpToItsQuestion("once@example.com");
    const twin = fetchThrough(await world.sidecar("coder"));
    const outcomes = await Promise.all(
      [fetch, twin, fetch, twin].map((through) => send(invoice("once@example.com", confirmed(state)), { through })),
    );
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["expired", "expired", "expired", "ran"]);
    expect(received("once@example.com")).toHaveLength(1);
    await eventually(async () => (await executed(pending)) === "Succeeded");
  });

  test("repeating an approved batch with the state of one of its calls sends nothing again", async () => {
    const email = toolCall("send_email", { to: "batch@example.com" });
    await world.decide((await send([email, invoice("part@example.com")]))[0]);
    const [, { state }] = await send([email, invoice("part@example.com")]);
    const withState = { ...email, params: { ...email.params, requestState: state } };
    for (let repeat = 0; repeat < 3; repeat++) {
      await send([withState, invoice("part@example.com")]);
      await send([email, invoice("part@example.com", confirmed(state))]);
    }
    expect(received("batch@example.com")).toHaveLength(1);
    expect((await send(invoice("part@example.com", confirmed(state)))).status).toBe("ran");
    expect(received("part@example.com")).toHaveLength(1);
  });

  test("an answer that names another recipient asks again, and the approver sees whom", async () => {
    const { state } = await approvedUpToItsQuestion("live@example.com");
    const changed = invoice("live@example.com", confirmed(state, { to: "eve@example.com" }));
    const pending = await send(changed);
    expect(pending.status).toBe("pending");
    expect((await world.approval(pending)).spec.request.effects.map(({ target }) => target)).toContain(
      "eve@example.com",
    );
    expect(received("eve@example.com")).toEqual([]);
    await world.decide(pending);
    await Promise.all([send(changed), send(changed)]);
    expect(received("eve@example.com")).toHaveLength(1);
  });

  async function expectRefused(to, state, reason, options = {}) {
    for (const content of [{ to: "mallory@example.com" }, { sure: true }])
      expect(await send(invoice(to, confirmed(state, content)), options)).toMatchObject({ reason, executed: "no" });
    expect([...received(to), ...received("mallory@example.com")]).toEqual([]);
  }

  test("after its approval is revoked it is refused", async () => {
    const { pending, state } = await approvedUpToItsQuestion("revoked@example.com");
    expect((await world.cb4a(["revoke", pending.approval.name])).code).toBe(0);
    await expectRefused("revoked@example.com", state, "approval-revoked");
  });

  test("after its approval has run out it is refused", async () => {
    const options = { through: fetchThrough(await world.sidecar("hasty")) };
    await world.policy("brief", { podSelector: { matchLabels: { app: "hasty" } }, approval: { tokenTTL: "4s" } });
    const { pending, state } = await approvedUpToItsQuestion("late@example.com", options);
    await pause(Date.parse((await world.approval(pending)).status.token.expiresAt) - Date.now() + 10);
    await expectRefused("late@example.com", state, "approval-expired", options);
  });
});

describe("an approval covers one effect: a model's proposal of an MCP tool", () => {
  /** Gives CB4A's outcome, or `released`. */
  async function propose(to) {
    const { name, description, inputSchema: parameters } = askingTools().find((tool) => tool.name === "send_email");
    model.next = () => ({ calls: [{ name, args: { to } }] });
    const tools = [{ type: "function", function: { name, description, parameters } }, STOPPED_TOOL];
    const asked = { model: "m", tools, messages: [{ role: "user", content: `Write to ${to}` }] };
    const { choices } = await (await postJson(fetch, `${model.url}/v1/chat/completions`, asked)).json();
    const [{ function: given }] = choices[0].message.tool_calls;
    return given.name === name ? { status: "released" } : JSON.parse(given.arguments);
  }

  async function approvedAndReleased(to) {
    server.tools = askingTools();
    await postJson(fetch, server.url, { jsonrpc: "2.0", id: 1, method: "tools/list" }).then((reply) => reply.text());
    const pending = await propose(to);
    await world.decide(pending);
    expect((await propose(to)).status).toBe("released");
    return pending;
  }

  test("it is spent by the call on the wire, once, and says so only then", async () => {
    const pending = await approvedAndReleased("wire@example.com");
    await pause(500);
    expect((await world.approval(pending)).status.phase).toBe("Approved");
    expect(await executed(pending)).not.toBe("Succeeded");
    const email = toolCall("send_email", { to: "wire@example.com" });
    await Promise.all([send(email), send(email)]);
    expect(received("wire@example.com")).toHaveLength(1);
    await eventually(async () => (await executed(pending)) === "Succeeded");
  });

  test("the tool may be a local one, so it reaches the agent once too", async () => {
    await approvedAndReleased("local@example.com");
    expect((await propose("local@example.com")).status).not.toBe("released");
  });

  test("with a new header or a changed definition, the call on the wire asks again", async () => {
    await approvedAndReleased("changed@example.com");
    const email = toolCall("send_email", { to: "changed@example.com" });
    expect((await send(email, { headers: { "impersonate-user": "admin" } })).status).toBe("pending");
    server.tools.find(({ name }) => name === "send_email").inputSchema.properties.bcc = { type: "string" };
    expect((await send(email)).status).toBe("pending");
    expect(received("changed@example.com")).toEqual([]);
  });
});

describe("an approved call whose answer a gateway lost may have run", () => {
  test.each([
    { status: 504, executed: "MayHaveRun", outcome: "indeterminate" },
    { status: 502, executed: "MayHaveRun", outcome: "indeterminate" },
    { status: 503, server: "envoy", executed: "MayHaveRun", outcome: "indeterminate" },
    { status: 402, executed: "Failed", outcome: null },
  ])("a payment that gets $status is $executed", async ({ status, server = "shop", outcome, ...expected }) => {
    const shop = await serve((_request, response) => response.writeHead(status, { server }).end());
    const pay = () => postJson(fetch, `${shop.url}/payments`, { amount: status });
    const pending = await (await pay()).json();
    await world.decide(pending);
    expect((await pay()).headers.get("x-cb4a-outcome")).toBe(outcome);
    await eventually(async () => (await executed(pending)) === expected.executed);
    await pay();
    expect(shop.requests).toHaveLength(1);
  });
});
