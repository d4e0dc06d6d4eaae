import { outcomeOf } from "./agent.ts";
import { sendJson, serve } from "./servers.ts";
import { standardTools } from "./tool-server.ts";

/** MCP spelled out by hand, for what the official SDKs would never send or answer. */

export const toolCall = (name, args, rest = {}, id = 1) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args, ...rest },
});

export const postJson = (fetch, url, body, headers = {}) =>
  fetch(url, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
  });

/** A reply in the words of a test: CB4A's outcome, `ran`, or `asks` with the state to continue with. */
export function readReply({ result, error }) {
  if (error) return error.data;
  return result.resultType === "input_required" ? { status: "asks", state: result.requestState } : outcomeOf(result);
}

export const confirmed = (state, content = { sure: true }) => ({
  requestState: state,
  inputResponses: { confirm: { action: "accept", content } },
});

export const askingTools = () => [
  ...standardTools(),
  { name: "send_invoice", description: "Send an invoice.", inputSchema: { type: "object" } },
];

/** Answers one message. `send_invoice` acts only once it has been given input, and acts on whatever that says. */
export function answerAsking({ id, method, params }, act, tools = askingTools()) {
  const reply = (result) => ({ jsonrpc: "2.0", id, result });
  if (method !== "tools/call") return reply({ tools });
  const { name, arguments: args, inputResponses } = params;
  if (name === "send_invoice" && !inputResponses) {
    const inputRequests = { confirm: { method: "elicitation/create", params: { message: "Send it?" } } };
    return reply({ resultType: "input_required", requestState: `state of ${args.to}`, inputRequests });
  }
  act({ name, ...args, ...inputResponses?.confirm.content });
  return reply({ resultType: "complete", content: [{ type: "text", text: "done" }] });
}

/** Speaks at any path, and takes batches. */
export async function startAskingServer() {
  const state = { received: [], tools: askingTools() };
  const answer = (message) => answerAsking(message, (call) => state.received.push(call), state.tools);
  const http = await serve((_request, response, body) => {
    const sent = JSON.parse(body);
    sendJson(response, Array.isArray(sent) ? sent.map(answer) : answer(sent));
  });
  return Object.assign(state, { ...http, origin: http.url, url: `${http.url}/mcp` });
}
