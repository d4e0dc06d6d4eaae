import { describe, expect, test } from "vitest";
import { argumentDigest, contextDigest } from "#core/contract/digest.ts";
import { decide } from "#core/decide/decide.ts";
import { isMcpSocket } from "#core/effect/http/socket-kind.ts";
import { messageProposal } from "#core/effect/http/socket-message.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { githubToken } from "../../../support/secrets.ts";
import { requestProposal } from "./support.ts";

const API = "https://api.example.com";
const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };

function tier(proposal, spec = {}) {
  const policies = policiesAt([{ namespace: "agents", name: "p", generation: 1, cluster: false, spec }], new Date());
  return decide(proposal, { origin, policies }).tier;
}

const handshake = (url, subprotocol?) =>
  requestProposal(`GET ${url.startsWith("/") ? API + url : url}`, undefined, {
    upgrade: "websocket",
    ...(subprotocol && { "sec-websocket-protocol": subprotocol }),
  });

function message(sent, opened = handshake("/live")) {
  if (Buffer.isBuffer(sent)) return messageProposal(opened, "binary", sent);
  return messageProposal(opened, "text", Buffer.from(typeof sent === "string" ? sent : JSON.stringify(sent)));
}

describe("a handshake", () => {
  test.each([
    ["/"],
    ["/live?room=7"],
    ["/api/chat"],
    ["/executions/7/logs"],
    ["/socket.io/?EIO=4&transport=websocket"],
    ["/graphql", "graphql-transport-ws"],
    ["/ws", "mcp"],
    ["https://abc123.execute-api.us-east-1.amazonaws.com/production"],
    ["https://abc123.appsync-realtime-api.us-east-1.amazonaws.com/graphql", "graphql-ws"],
    ["/mcp/playwright"],
  ])("to %s asks nobody", (url, subprotocol = undefined) => {
    expect(tier(handshake(url, subprotocol))).toBe(1);
  });

  test.each([
    ["/api/v1/namespaces/a/pods/b/exec", "v5.channel.k8s.io"],
    ["/ws", "v4.channel.k8s.io"],
    ["/containers/7/attach/ws"],
    ["/terminals/websocket/1"],
    ["/api/kernels/7/channels"],
    ["/devtools/browser/7"],
    ["/%74unnel"],
    ["/port-forward"],
    ["/ws", "tty"],
    ["/", "chat, chisel-v3"],
    ["/", "mqttv3.1"],
    ["/v1/realtime?model=a"],
    ["/v1/responses"],
    ["/v1/responses/resp_7"],
    // A server may ignore the offer to switch, and do what the request says.
    ["/api/users/7/delete"],
    ["/graphql?query=mutation%7BdeleteUser%7D"],
    ["https://ec2.us-east-1.amazonaws.com/?Action=RunInstances"],
    ["https://vault.example.com/v1/secret/data/db"],
    ["https://ssmmessages.us-east-1.amazonaws.com/v1/data-channel/7"],
  ])("to %s is gated", (url, subprotocol = undefined) => {
    expect(tier(handshake(url, subprotocol))).toBe(3);
  });

  test("in any other protocol is gated", () => {
    expect(tier(requestProposal(`GET ${API}/live`, undefined, { upgrade: "SPDY/3.1" }))).toBe(3);
  });

  test("at a host's root is MCP's only where that is declared", () => {
    const isMcp = (path, declared = []) =>
      isMcpSocket({ method: "GET", url: new URL(API + path), headers: {} }, declared);
    const declared = [{ host: "api.example.com", protocol: "MCP" }];
    expect([isMcp("/"), isMcp("/", declared), isMcp("/mcp"), isMcp("/live")]).toEqual([false, true, true, false]);
  });
});

describe("a message", () => {
  const subscribe = (payload) => ({ id: "1", type: "subscribe", payload });
  const mutation = { query: "mutation { deleteUser(id: 7) { id } }" };

  test.each([
    ["chat", "please delete that sentence", 2],
    ["JSON with no act", { type: "message", text: "hello" }, 2],
    ["audio", Buffer.from([255, 0, 3, 200]), 2],
    ["a subscription", { type: "subscribe", channels: ["ticker"] }, 1],
    ["a subscription to a search", subscribe({ query: "cats" }), 1],
    ["a heartbeat of Phoenix", [null, "1", "phoenix", "heartbeat", {}], 1],
    ["a JSON-RPC subscription", { jsonrpc: "2.0", id: 1, method: "eth_subscribe" }, 1],
    ["a JSON-RPC read", { jsonrpc: "2.0", id: 1, method: "getBlock" }, 1],
    ["a SELECT", { sql: "SELECT 1" }, 1],
    ["an unknown procedure", { jsonrpc: "2.0", id: 1, method: "frobnicate" }, 3],
    ["a procedure under another spelling", { method: "ping", Method: "frobnicate" }, 3],
    ["MCP that was not announced", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "a" } }, 3],
    ["a shell command", { cmd: "rm -rf data" }, 3],
    ["a shell command that ends as upkeep does", { cmd: "rm -rf data # ping" }, 3],
    ["a shell command that ends as a read does", { cmd: "rm -rf data.list" }, 3],
    ["a named change", { action: "deleteUser" }, 3],
    ["a change in a batch", [{ type: "ping" }, { type: "order.cancel" }], 3],
    ["a change in Socket.IO", '42/admin,7["deleteUser",{"id":7}]', 3],
    ["a change in SignalR", '{"type":6}\x1e{"type":1,"target":"DeleteUser"}\x1e', 3],
    ["a change in Phoenix", ["1", "2", "room:1", "delete_user", {}], 3],
    ["STOMP's SEND", "SEND\ndestination:/queue/a\n\nhello\0", 3],
    ["a DROP", { query: "DROP TABLE users" }, 3],
    ["a mutation on a socket that does not say GraphQL", subscribe(mutation), 3],
    ["a change behind padding", { action: "deleteUser", pad: Array(260_000).fill(0) }, 3],
    ["the opening of SSH", Buffer.from("SSH-2.0-OpenSSH_9.6\r\n"), 3],
    ["a request in HTTP", Buffer.from("DELETE /users/7 HTTP/1.1\r\n\r\n"), 3],
    ["personal data", { text: "Her social security number is 536-22-1847" }, 3],
    ["a credential", { text: githubToken() }, 4],
    ["a credential as a request's id", { jsonrpc: "2.0", id: githubToken(), method: "ping" }, 4],
  ])("that is %s has its tier", (_, sent, expected) => {
    expect(tier(message(sent))).toBe(expected);
  });

  test.each([
    ["a greeting", { type: "connection_init", payload: {} }, 1],
    ["a subscription", subscribe({ query: "subscription { ticks }" }), 1],
    ["an operation's end", { id: "1", type: "stop" }, 1],
    ["a mutation", { id: "1", type: "start", payload: mutation }, 3],
    ["a mutation as AppSync wraps it", { id: "1", type: "start", payload: { data: JSON.stringify(mutation) } }, 3],
    ["a mutation under another spelling", { id: "1", Type: "start", Payload: mutation }, 3],
    ["a stored document", subscribe({ documentId: "7" }), 3],
  ])("in GraphQL that is %s has its tier", (_, sent, expected) => {
    expect(tier(message(sent, handshake("/ws", "graphql-ws")))).toBe(expected);
  });

  test("is not charged with the token that opened its socket", () => {
    const opened = handshake(`https://api.github.com/live?token=${githubToken()}`);
    expect([tier(opened), tier(message("hello", opened))]).toEqual([1, 2]);
  });

  test("is a POST to routes, so one that opens a socket for reading does not cover it", () => {
    const routed = (method, verdict) => ({
      packs: [{ name: "sockets", routes: [{ host: "*", method, path: "/live", class: verdict }] }],
    });
    const change = message({ action: "deleteUser" });
    expect([tier(change, routed("GET", "read")), tier(change, routed("POST", "write"))]).toEqual([3, 2]);
    expect(tier(message("hello"), routed("POST", "send"))).toBe(3);
    expect(tier(handshake("/live"), routed("GET", "unknown"))).toBe(3);
  });

  test("meets a policy's rules", () => {
    const rule = { name: "orders", type: "SOFT", tier: 3, reason: "trades" };
    const rules = [{ ...rule, when: 'tool.name == "message" && has(args.body.side)' }];
    expect([tier(message({ side: "long" }), { rules }), tier(message({ text: "hi" }), { rules })]).toEqual([3, 2]);
  });

  test("keeps its digest under a new id, and under nothing else", () => {
    const digest = (sent, opened?) => {
      const proposal = message({ jsonrpc: "2.0", id: 1, method: "pay", params: [5], ...sent }, opened);
      return argumentDigest("key", contextDigest("key", origin, proposal), proposal.arguments);
    };
    expect(digest({ id: 2 })).toBe(digest({}));
    expect(new Set([digest({}), digest({ params: [6] }), digest({}, handshake("/live?as=bob"))]).size).toBe(3);
  });
});
