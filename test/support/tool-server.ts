import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serve } from "./servers.ts";

const tool = (name, description, fields, rest = {}) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])),
    required: fields.slice(0, 1),
  },
  ...rest,
});

export const standardTools = () => [
  tool("search_tickets", "Search support tickets.", ["query"]),
  tool("write_file", "Write a file in the workspace.", ["path", "content"]),
  tool("send_email", "Send an email.", ["to", "body"]),
  tool("send_message", "Send a message to a person.", ["recipient", "text"]),
  tool("manage_user", "Act on a user.", ["action", "id"]),
  tool("run_query", "Look something up. Never changes data.", ["sql"], { annotations: { readOnlyHint: true } }),
];

/** An MCP server on the official SDK, over Streamable HTTP at /mcp and the legacy transport at /sse. */
export async function startToolServer(tls = undefined) {
  const sessions = new Map();
  const state = {
    tools: standardTools(),
    /** Every tool call that really arrived. */
    received: [],
    answer: async (_call, _socket) => ({ content: [{ type: "text", text: "done" }] }),
  };

  async function connect(transport, socket) {
    const server = new Server({ name: "tools", version: "1.0.0" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: state.tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args } }) => {
      state.received.push({ name, ...args });
      return state.answer({ name, ...args }, socket);
    });
    await server.connect(transport);
    return transport;
  }

  const http = await serve(async (request, response, body) => {
    const { pathname, searchParams } = new URL(request.url, "http://server");
    if (pathname === "/sse") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return connect(transport, request.socket);
    }
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = JSON.parse(body);
    if (pathname === "/messages")
      return sessions.get(searchParams.get("sessionId")).handlePostMessage(request, response, message);
    const transport = await connect(
      new StreamableHTTPServerTransport({ sessionIdGenerator: undefined }),
      request.socket,
    );
    await transport.handleRequest(request, response, message);
  }, tls);
  return Object.assign(state, { ...http, origin: http.url, url: `${http.url}/mcp` });
}
