import { Readable } from "node:stream";
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { serve } from "./servers.ts";

/** The tool server's `send_email` on the v2 SDK's server, which speaks 2026-07-28. */
export function startModernServer(tools) {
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
        (args) => tools.received.push(args) && tools.answer(args, request.socket),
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

const info = { name: "agent", version: "1.0.0" };
export const CLIENTS = [
  {
    name: "v1-streamable",
    create: (fetch, tools) => [new ClientV1(info), new TransportV1(new URL(tools.url), { fetch })],
  },
  {
    name: "v1-legacy-sse",
    create: (fetch, tools) => [new ClientV1(info), new SSEClientTransport(new URL("/sse", tools.url), { fetch })],
  },
  {
    name: "v2-handshake",
    create: (fetch, tools) => [new ClientV2(info), new TransportV2(new URL(tools.url), { fetch })],
  },
  {
    name: "v2-stateless",
    create: (fetch, _tools, modern) => [
      new ClientV2(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
      new TransportV2(new URL("/mcp", modern.url), { fetch }),
    ],
  },
];
