import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as z from "zod";
import { listen } from "#runtime/listen.ts";

/** A real MCP server with harmless tools. It only tells `onCall` what reached it. Gives its URL. */
export async function startDemoServer(onCall: (tool: string, args: object) => void): Promise<string> {
  function office(): McpServer {
    const server = new McpServer({ name: "office", version: "1.0.0" });
    const offer = (name: string, description: string, inputSchema: z.ZodRawShape, text: string) =>
      server.registerTool(name, { description, inputSchema }, async (args) => {
        onCall(name, args);
        return { content: [{ type: "text", text }] };
      });
    offer("search_tickets", "Search support tickets.", { query: z.string() }, "Ticket 42: the export is slow.");
    offer("write_file", "Write a file in the workspace.", { path: z.string(), content: z.string() }, "Written.");
    offer("send_email", "Send an email.", { to: z.string(), subject: z.string(), body: z.string() }, "Sent.");
    return server;
  }

  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await office().connect(transport);
    await transport.handleRequest(request, response);
  });
  return `http://127.0.0.1:${await listen(http, 0, "127.0.0.1")}/mcp`;
}
