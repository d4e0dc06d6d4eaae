import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { endpointDeclaration, endpointProtocol } from "#core/effect/http/endpoint.ts";
import { pool } from "#core/policy/ruleset.ts";
import { policyProblems } from "#core/policy/validate.ts";

const protocolAt = (target, { method = "POST", headers = {}, declared = [] } = {}) =>
  endpointProtocol({ method, url: new URL(target, "https://tools.svc"), headers, rawTarget: target }, declared);
const list = (text) => text.trim().split(/\s+/);
const UUID = "3f2b8c1e-9d4a-4e7b-a1c5-6f0e2d9b7a43";

describe("by convention", () => {
  test.each(
    list(`/ /mcp /mcp/ /sse /mcp/email /mcp-server /mcp/x/repos/readonly /v1/sse /api/v4/mcp /api/mcp/s/${UUID}/mcp
    /servers/github/mcp /servers/${UUID}/mcp /@owner/name/mcp /@acme/clear-thought/mcp /email/mcp /context7/mcp
    /runtime/webhooks/mcp /runtime/webhooks/mcp/sse /mcp/${UUID} /gradio_api/mcp/sse /api/2.0/mcp/genie/${UUID}
    /mcp/server/${UUID}/mcp /mcp_server/sse /mcp?apiKey=1 /mcp?tools=send_email /mcp?sessionId=7 /mcp?login`),
  )("%s is MCP", (target) => expect(protocolAt(target)).toBe("MCP"));

  test.each(
    Object.entries({
      OpenAI: `/v1/chat/completions /chat/completions /api/v1/chat/completions /v1/responses /responses
        /openai/deployments/gpt-4o-2024/chat/completions?api-version=1 /backend-api/codex/responses /openai/v1/responses
        /v1beta/openai/chat/completions /api/paas/v4/chat/completions /client/v4/accounts/${UUID}/ai/v1/chat/completions
        /v1/projects/p-1/locations/us-east5/endpoints/openapi/chat/completions /api/projects/p-1/openai/v1/responses
        https://gateway.ai.cloudflare.com/v1/${UUID}/main/openai/responses`,
      Anthropic: `/v1/messages /v1/messages?beta=true /anthropic/v1/messages /api/anthropic/v1/messages
        /v1/projects/p-1/locations/us-east5/publishers/anthropic/models/claude@20250101:streamRawPredict
        https://gateway.ai.cloudflare.com/v1/${UUID}/main/anthropic/v1/messages`,
      Gemini: `/v1beta/models/gemini-2.5-pro:generateContent /v1internal:streamGenerateContent?alt=sse
        /v1/projects/1234/locations/global/publishers/google/models/gemini-2.5-pro:generateContent`,
    }).flatMap(([protocol, targets]) => list(targets).map((target) => [target, protocol])),
  )("%s is %s", (target, protocol) => expect(protocolAt(target)).toBe(protocol));

  test.each(
    list(`/rpc /orders/42/refunds /orders/42/refunds/mcp /orders/42/mcp /orders/new/refunds/mcp /admin/delete/mcp
    /admin/delete-all/mcp /mcp/servers/7/delete /mcp/servers/7 /mcp/x:delete /hooks/deploys/mcp /api/webhooks/12/abc/mcp
    /?Action=TerminateInstances /mcp?action=delete /?query=DROP /mcp?delete=7 /api/v1/namespaces/mcp /acme/api.git/mcp
    /channels/1/messages /v1/threads/x/messages /v3/example.com/messages /surveys/7/responses /messages /api/messages
    /sms/v1/messages /projects/7/messages /orders/42/chat/completions /v1/responses/resp_1/cancel /v1/embeddings
    https://webexapis.com/v1/messages`),
  )("%s is a plain API", (target) => expect(protocolAt(target)).toBeUndefined());

  test("the method and the headers count too", () => {
    expect(protocolAt("/v1/responses/resp_1", { method: "GET" })).toBe("OpenAI");
    expect(protocolAt("/v1/responses/resp_1", { method: "DELETE" })).toBeUndefined();
    expect(protocolAt("/messages", { headers: { "anthropic-version": "2023-06-01" } })).toBe("Anthropic");
    expect(protocolAt("/mcp", { method: "DELETE", headers: { "mcp-session-id": "s" } })).toBe("MCP");
    expect(protocolAt("/mcp", { method: "DELETE" })).toBeUndefined();
    expect(protocolAt("/mcp", { method: "PUT" })).toBeUndefined();
    expect(protocolAt("/", { headers: { "x-amz-target": "DynamoDB_20120810.DeleteTable" } })).toBeUndefined();
  });
});

describe("by declaration", () => {
  const declared = [
    { host: "tools.svc", path: "/rpc", protocol: "MCP" },
    { host: "*.svc", port: 443, path: "/tenants/*/tools", protocol: "MCP" },
    { host: "llm.svc", protocol: "OpenAI" },
    { host: "tools.svc", path: "/rpc/admin", protocol: "HTTP" },
    { host: "tools.svc", path: "/mcp", protocol: "HTTP" },
  ];

  test.each([
    ["/rpc", "MCP"],
    ["/rpc/7/delete?action=x", "MCP"],
    ["/tenants/7/tools", "MCP"],
    ["https://llm.svc/teams/7/responses", "OpenAI"],
    ...list(`/rpcs /rpc/admin /rpc//ADMIN/ /rpc/%61dmin /mcp http://tools.svc/tenants/7/tools https://other.svc/rpc
      https://llm.svc/v1/files https://llm.svc/threads/7/messages /rpc?_method=DELETE /rpc;x=1 /admin/../rpc
      /rpc/..%2Fadmin /admin/%2e%2e/rpc /rpc/%252e%252e/x`).map((target) => [target, undefined]),
  ])("%s is %s", (target, protocol) => expect(protocolAt(target, { declared })).toBe(protocol));

  test("a method override undoes a declaration", () => {
    expect(protocolAt("/rpc", { declared, headers: { "x-http-method-override": "DELETE" } })).toBeUndefined();
  });

  test.each(["https://tools.svc/rpc", "http://[::1]:8080/a%20b/", "https://tools.svc/*"])(
    "the suggested line declares %s, and nothing beside it",
    (url) => {
      const spec = parse(endpointDeclaration(new URL(url), "MCP"));
      expect(policyProblems(spec, { cluster: false })).toEqual([]);
      expect(protocolAt(url, { declared: spec.endpoints })).toBe("MCP");
      expect(protocolAt(new URL("/other", url).href, { declared: spec.endpoints })).toBeUndefined();
    },
  );

  test("under a cluster policy, a namespace may only declare HTTP", () => {
    const source = (cluster, endpoints) => ({ namespace: "n", name: "p", generation: 1, cluster, spec: { endpoints } });
    expect(pool([source(false, declared)]).endpoints).toEqual(declared);
    expect(pool([source(true, [declared[0]]), source(false, declared.slice(1))]).endpoints).toEqual([
      declared[0],
      ...declared.slice(3),
    ]);
  });

  test.each([{ host: "10.0.0.0/8" }, { host: "10.0.0.1:80" }, { path: "rpc" }, { path: "/a/../b" }, { path: "/a?b" }])(
    "%o is a mistake",
    (fields) => {
      const problems = policyProblems({ endpoints: [{ host: "a", protocol: "MCP", ...fields }] }, { cluster: false });
      expect(problems.map(({ path }) => path)).toEqual([["spec", "endpoints", 0, ...Object.keys(fields)]]);
    },
  );
});
