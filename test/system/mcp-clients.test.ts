import { Readable } from "node:stream";
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { Outcome } from "#core/contract/outcome.ts";
import { fetchThrough, outcomeOf } from "../support/agent.ts";
import { githubToken } from "../support/secrets.ts";
import { serve } from "../support/servers.ts";
import { World } from "../support/world.ts";

const SENT = { content: [{ type: "text", text: "done" }], structuredContent: { sent: true } };

let world: World;
let modern;

/** The same tool on the v2 SDK's server, which speaks 2026-07-28. */
function startModernServer() {
  return serve(async (request, response, body) => {
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "modern", version: "1.0.0" });
      const definition = {
        description: "Send an email.",
        inputSchema: z.object({ to: z.string(), body: z.string().default("Hello") }),
        outputSchema: z.object({ sent: z.boolean() }),
      };
      server.registerTool(
        "send_email",
        definition,
        (args) => world.server.received.push(args) && world.server.answer(args, request.socket),
      );
      return server;
    });
    const reply = await handler.fetch(
      new Request(`http://${request.headers.host}${request.url}`, {
        method: request.method,
        headers: request.headers,
        body: body.length > 0 ? body : undefined,
      }),
    );
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    Readable.from(reply.body ?? []).pipe(response);
  });
}

beforeAll(async () => {
  world = await World.start();
  modern = await startModernServer();
  // The v1 client checks even an error against an output schema.
  world.server.tools.find(({ name }) => name === "send_email").outputSchema = {
    type: "object",
    properties: { sent: { type: "boolean" } },
    required: ["sent"],
  };
  world.server.answer = async ({ body }, socket) => {
    if (body === "die") return new Promise(() => socket.destroy());
    return body === "leak" ? { ...SENT, content: [{ type: "text", text: githubToken() }] } : SENT;
  };
});
afterAll(() => world?.stop());

const info = { name: "agent", version: "1.0.0" };
const CLIENTS = [
  {
    name: "v1-streamable",
    create: (fetch) => [new ClientV1(info), new TransportV1(new URL(world.server.url), { fetch })],
  },
  {
    name: "v1-legacy-sse",
    create: (fetch) => [new ClientV1(info), new SSEClientTransport(new URL("/sse", world.server.url), { fetch })],
  },
  {
    name: "v2-handshake",
    create: (fetch) => [new ClientV2(info), new TransportV2(new URL(world.server.url), { fetch })],
  },
  {
    name: "v2-stateless",
    create: (fetch) => [
      new ClientV2(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
      new TransportV2(new URL("/mcp", modern.url), { fetch }),
    ],
  },
];

describe.each(CLIENTS)("the official client $name", ({ name, create }) => {
  test("reads every outcome without throwing", async () => {
    const [client, transport] = create(fetchThrough(await world.sidecar(name)));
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
  const [client, transport] = CLIENTS[3].create(fetchThrough(await world.sidecar("defaults")));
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
