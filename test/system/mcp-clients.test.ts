import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Outcome } from "#core/contract/outcome.ts";
import { records } from "#kube/audit.ts";
import { fetchThrough, outcomeOf } from "../support/agent.ts";
import { CLIENTS, startModernServer } from "../support/mcp-clients.ts";
import { githubToken } from "../support/secrets.ts";
import { serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

const SENT = { content: [{ type: "text", text: "done" }], structuredContent: { sent: true } };

let world: World;
let modern;

beforeAll(async () => {
  world = await World.start();
  modern = await startModernServer(world.server);
  // The v1 client checks even an error against an output schema.
  world.server.tools.find(({ name }) => name === "send_email").outputSchema = {
    type: "object",
    properties: { sent: { type: "boolean" } },
    required: ["sent"],
  };
  world.server.answer = async ({ body }, socket) => {
    if (body === "die") return new Promise(() => socket.destroy());
    if (body === "hang") return new Promise(() => {});
    if (body === "deep")
      return { content: [], structuredContent: { rows: JSON.parse("[".repeat(200) + "]".repeat(200)) } };
    return body === "leak" ? { ...SENT, content: [{ type: "text", text: githubToken() }] } : SENT;
  };
});
afterAll(() => world?.stop());

describe.each(CLIENTS)("the official client $name", ({ name, create }) => {
  test("reads every outcome without throwing", async () => {
    const [client, transport] = create(fetchThrough(await world.sidecar(name)), world.server, modern);
    await client.connect(transport);
    await client.listTools();
    const statuses = new Set();
    async function email(to, body = "Hello") {
      const result = await client.callTool({
        name: "send_email",
        arguments: { to: `${to}.${name}@example.com`, body },
      });
      if (result.isError) expect(Outcome.parse(JSON.parse(result.content[0].text))).toEqual(outcomeOf(result));
      statuses.add(outcomeOf(result).status);
      return outcomeOf(result);
    }
    async function decided(to, body, ...decision) {
      await world.decide(await email(to, body), ...decision);
      return email(to, body);
    }

    await decided("once", "Hello");
    await email("once");
    await decided("no", "Hello", "Deny");
    await decided("edit", "Hello", "Edit", { arguments: '{"to":"other@example.com"}' });
    await decided("leak", "leak");
    await email("secret", githubToken());
    world.redis.relay.losesReply = (request) => /getdel/i.test(request);
    await email("later");
    world.redis.relay.losesReply = () => false;
    await decided("die", "die");

    expect([...statuses].sort()).toEqual([...Outcome.shape.status.options, "ran"].sort());
    expect(world.received(`once.${name}`)).toHaveLength(1);
    await client.close();
  });
});

test("a default is resolved, so that leaving it out and spelling it out are one call", async () => {
  const [client, transport] = CLIENTS[3].create(fetchThrough(await world.sidecar("defaults")), world.server, modern);
  await client.connect(transport);
  const call = async (args) => outcomeOf(await client.callTool({ name: "send_email", arguments: args }));
  await world.decide(await call({ to: "default@example.com" }));
  expect((await call({ to: "default@example.com", body: "Hello" })).status).toBe("ran");
});

test("progress streams through before the result exists", async () => {
  let resolve;
  const seen = new Promise((given) => {
    resolve = given;
  });
  const slow = await serve(async (_request, response, body) => {
    const { id, method } = JSON.parse(body);
    const send = (message) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (method === "tools/call") {
      send({ method: "notifications/progress", params: { progressToken: 1, progress: 1 } });
      await seen;
    }
    send({ id, result: { content: [], tools: [] } });
    response.end();
  });
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "get_report" } });
  const response = await fetchThrough(await world.sidecar("streams"))(slow.url, {
    method: "POST",
    body,
    headers: { "content-type": "application/json" },
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toContain("notifications/progress");
  resolve();
  expect((await reader.read()).value).toContain('"result"');
});

describe.each([
  { cause: "duplicate JSON key", value: '{"a":1,"a":2}' },
  { cause: "malformed JSON", value: "NaN" },
])("a result that a client could read, and the sidecar cannot: $cause", ({ cause, value }) => {
  const answer = (id) => `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{"content":[],"rows":${value}}}`;
  const event = (data) => `event: message\ndata: ${data}\n\n`;
  const sidecars = {};

  beforeAll(async () => {
    const name = cause.toLowerCase().replaceAll(" ", "-");
    sidecars.enforced = await world.sidecar(name);
    sidecars.audited = await world.sidecar(name, { namespace: name });
    await world.policy("audit", { mode: "Audit" }, { namespace: name });
  });

  /** The data of every message with which the call is answered. */
  async function callThrough(sidecar, type) {
    const { url } = await serve((_request, response, body) => {
      const { id, method } = JSON.parse(body);
      const reply =
        method === "tools/call" ? answer(id) : JSON.stringify({ jsonrpc: "2.0", id, result: { tools: [] } });
      response.writeHead(200, { "content-type": type }).end(type === "application/json" ? reply : event(reply));
    });
    const body = JSON.stringify({ jsonrpc: "2.0", id: 7, method: "tools/call", params: { name: "get_report" } });
    const headers = { "content-type": "application/json" };
    const response = await fetchThrough(sidecar)(url, { method: "POST", body, headers });
    return (await response.text()).match(/\{.*/g);
  }

  test.each(["application/json", "text/event-stream"])(
    "as %s, it is withheld, and passes under Audit",
    async (type) => {
      const replies = (await callThrough(sidecars.enforced, type)).map((data) => JSON.parse(data));
      expect(replies.map(({ id, result }) => [id, outcomeOf(result)])).toMatchObject([
        [7, { status: "withheld", executed: "yes", message: expect.stringContaining(cause) }],
      ]);
      expect(await callThrough(sidecars.audited, type)).toEqual([answer(7)]);
    },
  );
});

test("on the legacy transport, a call that is cancelled and never answered is traced at once", async () => {
  const [client, transport] = CLIENTS[1].create(
    fetchThrough(await world.sidecar("legacy-cancelled")),
    world.server,
    modern,
  );
  await client.connect(transport);
  const call = client.callTool({ name: "search_tickets", arguments: { query: "x", body: "hang" } }, undefined, {
    timeout: 1500,
  });
  await expect(call).rejects.toThrow("timed out");
  const traced = async () => (await world.kube.list(records("agents"))).items.map(({ entry }) => entry.record);
  const record = await eventually(async () => (await traced()).find(({ call }) => call?.arguments.includes("hang")));
  expect(record.execution.result).toBe("unknown");
  await client.close();
});

test("on the legacy transport, a call whose answer cannot be read is told so, and does not hang", async () => {
  const [client, transport] = CLIENTS[1].create(
    fetchThrough(await world.sidecar("legacy-unreadable")),
    world.server,
    modern,
  );
  await client.connect(transport);
  const result = await client.callTool({ name: "search_tickets", arguments: { query: "x", body: "deep" } });
  expect(outcomeOf(result)).toMatchObject({ status: "indeterminate", reason: "unreadable-answer" });
  await client.close();
});
