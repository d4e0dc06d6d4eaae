import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { approvals } from "#kube/resources.ts";
import { fetchThrough, outcomeOf } from "../support/agent.ts";
import { CLIENTS, startModernServer } from "../support/mcp-clients.ts";
import { postJson, toolCall } from "../support/mcp-wire.ts";
import { sendJson, serve } from "../support/servers.ts";
import { standardTools, startToolServer } from "../support/tool-server.ts";
import { eventually, World } from "../support/world.ts";

const SENT = { content: [{ type: "text", text: "done" }], structuredContent: { sent: true } };

let world: World;
let modern;
let through;

beforeAll(async () => {
  world = await World.start();
  modern = await startModernServer(world.server);
  world.server.answer = async () => SENT;
  through = fetchThrough(await world.sidecar("patient"));
  await world.policy("hold", { approval: { hold: "2m" } });
});
afterAll(() => world?.stop());

const requestsFor = async (to) =>
  (await world.kube.list(approvals("agents"))).items.filter(({ spec }) => spec.request.arguments.includes(to));

async function decide(to, verdict = "Approve") {
  const { metadata } = await eventually(async () => (await requestsFor(to))[0]);
  await world.decide({ approval: metadata }, verdict);
}

describe.each(CLIENTS)("the official client $name", ({ name, create }) => {
  async function connect(purpose) {
    // These tests run at once, and a server without sessions cannot tell its clients' ids apart.
    const own = Object.assign(await startToolServer(), { received: world.server.received, answer: async () => SENT });
    const [client, transport] = create(through, own, modern);
    const errors = [];
    await client.connect(transport);
    await client.listTools();
    client.onerror = (error) => errors.push(error.message);
    const to = `${purpose}.${name}@example.com`;
    const params = { name: "send_email", arguments: { to } };
    const email = (options) =>
      name.startsWith("v1") ? client.callTool(params, undefined, options) : client.callTool(params, options);
    return { client, errors, to, email };
  }

  test.concurrent.each([
    ["Approve", "ran", 1],
    ["Deny", "denied", 0],
  ])("waits past its timeout for %s", async (verdict, status, runs) => {
    const { client, errors, to, email } = await connect(verdict.toLowerCase());
    const progress = [];
    const call = email({
      timeout: 8000,
      resetTimeoutOnProgress: true,
      onprogress: (one) => progress.push(one.progress),
    });
    await eventually(async () => progress.length >= 3);
    await decide(to, verdict);
    expect([outcomeOf(await call).status, world.received(to).length, errors]).toEqual([status, runs, []]);
    expect(progress).toEqual([...new Set(progress)].sort((a, b) => a - b));
    await client.close();
  });

  test.concurrent.each([1500, 6000])(
    "that gives up after %i ms has its call run only when it asks again",
    async (timeout) => {
      const { client, errors, to, email } = await connect(`left${timeout}`);
      await expect(email({ timeout })).rejects.toThrow(/timed out/i);
      await sleep(1000);
      await decide(to);
      await sleep(1500);
      expect(world.received(to)).toEqual([]);
      expect([outcomeOf(await email()).status, world.received(to).length, errors]).toEqual(["ran", 1, []]);
      await client.close();
    },
  );

  test.concurrent("that times out and retries asks once, and its call runs once", async () => {
    const { client, to, email } = await connect("retry");
    await expect(email({ timeout: 5000 })).rejects.toThrow(/timed out/i);
    const retry = email();
    await decide(to);
    expect(outcomeOf(await retry).status).toBe("ran");
    await sleep(1000);
    expect([world.received(to).length, (await requestsFor(to)).length]).toEqual([1, 1]);
    await client.close();
  });
});

test("a cancellation that may mean either of two clients ends both holds, and tells both", async () => {
  const post = (message) => postJson(through, world.server.url, message);
  const held = await Promise.all(["one", "two"].map((to) => post(toolCall("send_email", { to: `${to}@example.com` }))));
  await post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } });
  for (const response of held) expect(await response.text()).toContain('"status":"pending"');
});

test("on the legacy transport, a client that closes its stream has given up", async () => {
  const [client, transport] = CLIENTS[1].create(through, world.server);
  await client.connect(transport);
  const to = "closed@example.com";
  await new Promise((onprogress) =>
    client.callTool({ name: "send_email", arguments: { to } }, undefined, { onprogress }).catch(() => {}),
  );
  await client.close();
  await sleep(500);
  const sent = world.server.requests.length;
  await decide(to);
  await sleep(1500);
  expect(world.server.requests).toHaveLength(sent);
});

describe("once a held call has been given an event stream", () => {
  const result = (id, text = "done") => ({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } });
  const progress = (value) => ({
    jsonrpc: "2.0",
    method: "notifications/progress",
    params: { progressToken: "p", progress: value },
  });

  /** The messages that the client gets. The response's head comes only with the first keep-alive. */
  async function approved(to, answer, wrap = (call) => call) {
    const { url } = await serve((_request, response, body) => {
      const { id, method } = JSON.parse(body);
      if (method === "tools/list") sendJson(response, { jsonrpc: "2.0", id, result: { tools: standardTools() } });
      else answer(response);
    });
    const response = await postJson(
      through,
      `${url}/mcp`,
      wrap(toolCall("send_email", { to }, { _meta: { progressToken: "p" } })),
    );
    expect(response.headers.get("content-type")).toBe("text/event-stream");
    await decide(to);
    const events = (await response.text()).split("\n\n").filter((event) => event.includes("data: "));
    return events.map((event) => JSON.parse(event.match(/(?<=^data: ).*/gm).join("\n")));
  }

  test.concurrent.each([
    [
      "json",
      (response) => response.writeHead(200).end(JSON.stringify(result(1), null, 1).replaceAll("\n", "\r")),
      result(1),
    ],
    [
      "http-error",
      (response) => response.writeHead(401).end("Log in"),
      { id: 1, error: { message: "The server answered HTTP 401: Log in" } },
    ],
    [
      "rpc-error",
      (response) =>
        sendJson(response, { jsonrpc: "2.0", id: null, error: { code: -32001, message: "No session" } }, 404),
      { id: 1, error: { code: -32001, message: "No session" } },
    ],
    [
      "break",
      (response) => response.destroy(),
      { id: 1, result: { _meta: { "cb4a.io/outcome": { status: "indeterminate" } } } },
    ],
  ])("the server's %s reaches the client on it", async (name, answer, expected) => {
    const messages = await approved(`${name}@example.com`, answer);
    expect(messages.filter(({ method }) => !method)).toMatchObject([expected]);
  });

  test.concurrent("the answers to a batch come one to an event", async () => {
    const answer = (response) => sendJson(response, [result(1), result(2)]);
    const messages = await approved("batch@example.com", answer, (call) => [
      call,
      { jsonrpc: "2.0", id: 2, method: "ping" },
    ]);
    expect(messages.slice(-2)).toEqual([result(1), result(2)]);
  });

  test.concurrent("the server's own progress goes on rising", async () => {
    const events = [progress(0), progress(50), result(1)].map((message) => `data: ${JSON.stringify(message)}\n\n`);
    const answer = (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
    const messages = await approved("stream@example.com", answer);
    const values = messages.slice(0, -1).map(({ params }) => params.progress);
    expect(values).toEqual([...new Set(values)].sort((a, b) => a - b));
    expect([values.length > 2, ...messages.slice(-2)]).toEqual([true, progress(50), result(1)]);
  });

  test("JSON of over 16 MiB reaches the client on it", async () => {
    const text = "A line of the report. ".repeat(2 ** 20);
    const answer = (response) => response.writeHead(200).end(JSON.stringify(result(1, text), null, 1));
    expect((await approved("large@example.com", answer)).at(-1).result.content[0].text === text).toBe(true);
  });
});
