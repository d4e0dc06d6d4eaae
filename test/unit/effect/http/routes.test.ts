import { describe, expect, test } from "vitest";
import { decide } from "#core/decide/decide.ts";
import { isTokenRequest } from "#core/detect/exposure.ts";
import { endpointProtocol } from "#core/effect/http/endpoint.ts";
import { httpProposal } from "#core/effect/http/http.ts";
import { packProblems } from "#core/policy/pack-problems.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { judge } from "../judge.ts";
import { FORM, requestEffects, requestProposal, signedFor } from "./support.ts";

const API = "https://api.example.com";
const CLUSTER = "https://kubernetes.default.svc";
const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };

function decision(proposal, spec, clusterSpec?) {
  const source = (one, cluster) => ({
    namespace: cluster ? "cb4a" : "agents",
    name: "p",
    generation: 1,
    cluster,
    spec: one,
  });
  const sources = [source(spec, false), ...(clusterSpec ? [source(clusterSpec, true)] : [])];
  return decide(proposal, { origin, policies: policiesAt(sources, new Date()) });
}

const taught = (...routes) => ({ packs: [{ name: "acme", routes: routes.map((route) => ({ host: "*", ...route })) }] });
const tier = (spec, line, body?, headers?) => decision(requestProposal(line, body, headers), spec).tier;

describe("a policy's route acts on", () => {
  test.each([
    { name: "REST", line: `POST ${API}/quotes/7/preview` },
    { name: "GraphQL", line: `POST ${API}/graphql`, body: { query: "mutation { preview }" } },
    { name: "gRPC", line: `POST ${API}/shop.Quotes/Preview`, headers: { "content-type": "application/grpc" } },
    { name: "AWS", line: "POST https://sqs.us-east-1.amazonaws.com/", body: "Action=SendMessage", headers: FORM },
    { name: "Kubernetes", line: `POST ${CLUSTER}/api/v1/namespaces/a/configmaps`, body: {} },
    { name: "a WebSocket", line: `GET ${API}/terminal`, headers: { upgrade: "websocket" } },
    { name: "a secret store", line: `GET ${API}/v1/secret/data/db` },
  ])("$name", ({ line, body, headers }) => {
    const path = new URL(line.split(" ")[1]).pathname;
    const tiers = ["read", "write", "destroy"].map((one) => tier(taught({ path, class: one }), line, body, headers));
    expect([tier({}, line, body, headers), ...tiers]).toEqual([3, 1, 2, 3]);
  });

  test("the pod's own API server, which it reaches by address", () => {
    const proposal = httpProposal({
      method: "GET",
      url: "https://10.96.0.1/api/v1/pods",
      headers: {},
      apiServer: true,
    });
    const [effect] = decision(
      proposal,
      taught({ host: "kubernetes.default.svc", path: "/**", class: "secret" }),
    ).effects;
    expect(effect).toMatchObject({ tier: 3, kubernetes: { verb: "list" } });
    expect(effect.decidedBy).toContain("the pack acme of agents/p");
  });
});

describe("a request cannot borrow a read route", () => {
  const spec = taught(
    { method: "POST", path: "/quotes/*/preview /index.php?action=view", class: "read" },
    { method: "POST", path: "/rpc", calls: "quote.get*", class: "read" },
  );
  const rpc = (method) => ({ jsonrpc: "2.0", id: 1, method });

  test.each([
    { path: "/quotes/7/preview" },
    { path: "/index.php?action=view" },
    { path: "/rpc", body: [rpc("quote.get"), rpc("quote.getAll")] },
  ])("$path itself is a read", ({ path, body }) => {
    expect(tier(spec, `POST ${API}${path}`, body)).toBe(1);
  });

  test.each([
    { name: "an encoded slash that makes a segment", path: "/quotes/7%2Fpreview" },
    { name: "an encoded slash that hides one", path: "/quotes/7%2Faccept/preview" },
    { name: "encoded dot segments", path: "/quotes/..%2Forders/preview" },
    { name: "a parameter", path: "/quotes/7;/preview" },
    { name: "double encoding", path: "/quotes/7%252F/preview" },
    { name: "an encoded question mark", path: "/quotes/7%3F/preview" },
    { name: "a method in a header", path: "/quotes/7/preview", headers: { "x-http-method-override": "DELETE" } },
    { name: "a method in the query", path: "/quotes/7/preview?_method=DELETE" },
    { name: "a method in the body", path: "/quotes/7/preview", body: { _method: "DELETE" } },
    { name: "a path in a header", path: "/quotes/7/preview", headers: { "x-original-url": "/orders" } },
    { name: "a repeated field", path: "/index.php?action=view&action=save" },
    { name: "a field that the body has too", path: "/index.php?action=view", body: "action=save", headers: FORM },
    { name: "another call in a batch", path: "/rpc", body: [rpc("quote.get"), rpc("quote.accept")] },
    { name: "a built-in route's parameter", path: "/logs;/_field_caps" },
    { name: "a search's encoded slash", path: "/orders/7%2Fsearch" },
  ])("by $name", ({ path, body, headers }) => {
    expect(tier(spec, `POST ${API}${path}`, body, headers)).toBe(3);
  });

  test("and a batch of too many different calls is refused", () => {
    const batch = Array.from({ length: 201 }, (_, index) => rpc(`quote.get${index}`));
    expect(decision(requestProposal(`POST ${API}/rpc`, batch), spec).action).toBe("deny");
  });
});

test.each(["/Export/all", "/export;a/all", "/export%2Fall", "//export/all/", "/a/..%2Fexport/all", "/%2565xport/all"])(
  "%s does not escape a route that gates",
  (path) => expect(tier(taught({ path: "/export/all", class: "secret" }), `GET ${API}${path}`)).toBe(3),
);

test("no route lifts tampering or impersonation", () => {
  const open = taught({ path: "/**", class: "read" });
  expect(tier(open, `DELETE ${CLUSTER}/apis/cb4a.io/v1alpha1/namespaces/a/cb4apolicies/p`)).toBe(4);
  expect(tier(open, `GET ${CLUSTER}/api/v1/pods`, "", { "impersonate-user": "admin" })).toBe(3);
});

test("under a cluster policy, a namespace's route raises and does not lower", () => {
  const spec = taught({ path: "/orders", class: "read" }, { path: "/export", class: "secret" });
  for (const line of [`POST ${API}/orders`, `GET ${API}/export`])
    expect(decision(requestProposal(line), spec, {}).tier).toBe(3);
});

test("a route's statements decide, and its class stands where there is none", () => {
  const spec = taught({ path: "/run", statements: "text", class: "infrastructure" });
  const bodies = [{ text: "SELECT 1" }, { text: "UPDATE a SET b = 1 WHERE c = 2" }, { other: "SELECT 1" }];
  expect(bodies.map((body) => tier(spec, `POST ${API}/run`, body))).toEqual([1, 3, 3]);
});

test("an entry that could never act is refused", () => {
  const [pack] = taught({ path: "/a%20b", class: "read" }).packs;
  const problems = packProblems([{ ...pack, actions: [{ name: "PutObject", class: "read" }] }]);
  expect(problems.map(({ path }) => path.join("."))).toEqual(["0.routes.0.path", "0.actions.0.name"]);
});

test("a route on a path that is read as MCP is refused, until the path is declared a plain API", () => {
  const spec = taught({ host: "node.svc", path: "/", calls: "eth_get*", class: "read" });
  expect(policyProblems(spec, { cluster: false })[0]?.message).toContain("read as MCP");
  const endpoints = [{ host: "node.svc", protocol: "HTTP" }];
  expect(policyProblems({ ...spec, endpoints }, { cluster: false })).toEqual([]);
  expect(tier({ ...spec, endpoints }, "POST http://node.svc/", { jsonrpc: "2.0", method: "eth_getCode" })).toBe(1);
});

test("the root of a known JSON-RPC host is no MCP server", () => {
  const at = (url) => endpointProtocol({ method: "POST", url: new URL(url), headers: {} }, []);
  expect([at("https://mainnet.base.org/"), at("https://mainnet.base.org/mcp")]).toEqual([undefined, "MCP"]);
});

describe("a policy's tools on an HTTP call", () => {
  const server = "api.example.com";
  test.each([
    { name: "a method at a server lowers", tool: { name: "POST", server, class: "read" }, method: "POST", is: 1 },
    { name: "and no other method", tool: { name: "POST", server, class: "read" }, method: "DELETE", is: 3 },
    { name: "a wildcard does not lower", tool: { name: "*", server, class: "read" }, method: "DELETE", is: 3 },
    { name: "nor does a method with no server", tool: { name: "POST", class: "read" }, method: "POST", is: 3 },
    { name: "a wildcard raises", tool: { name: "*", server, class: "send" }, method: "GET", is: 3 },
    { name: "at its own server only", tool: { name: "*", server: "crm", class: "send" }, method: "GET", is: 1 },
  ])("$name", ({ tool, method, is }) => {
    expect(tier({ tools: [tool] }, `${method} ${API}/orders`)).toBe(is);
  });

  test("a declared field is judged as what it holds", () => {
    const spec = { tools: [{ name: "POST", server, class: "read", arguments: { query: "q" } }] };
    expect(["SELECT 1", "DROP TABLE a"].map((q) => tier(spec, `POST ${API}/run`, { q }))).toEqual([1, 3]);
  });
});

describe("an AWS action has one tier on the wire, as a tool and as a command", () => {
  const tiers = (service, action, spec = {}) => {
    const headers = { "content-type": "application/x-amz-json-1.1", "x-amz-target": `Service.${action}` };
    const command = `aws ${service} ${action.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase()}`;
    const tool = (name, args) => ({
      protocol: "mcp",
      tool: { server: "s", name },
      destination: "",
      host: "s",
      arguments: args,
      headers: {},
    });
    return [
      tier(spec, `POST https://${service}.us-east-1.amazonaws.com/`, "{}", headers),
      decision(tool(`${service}:${action}`, {}), spec).tier,
      decision(tool("bash", { command }), spec).tier,
    ];
  };

  test.each([
    ["logs", "StartQuery", 1],
    ["sqs", "ReceiveMessage", 1],
    ["secretsmanager", "ListSecrets", 1],
    ["secretsmanager", "GetRandomPassword", 1],
    ["redshift", "GetClusterCredentials", 3],
    ["cognito-identity", "GetCredentialsForIdentity", 3],
    ["cognito-identity", "GetOpenIdToken", 3],
    ["lightsail", "GetInstanceAccessDetails", 3],
    ["states", "GetActivityTask", 3],
    ["dynamodb", "PutItem", 3],
  ])("%s:%s", (service, action, is) => {
    expect(tiers(service, action)).toEqual([is, is, is]);
  });

  const spec = { packs: [{ name: "acme", actions: [{ name: "dynamodb:PutItem", class: "write" }] }] };

  test("which a policy can set", () => {
    expect(tiers("dynamodb", "PutItem", spec)).toEqual([2, 2, 2]);
  });

  test("and which another API's request cannot borrow", () => {
    expect(tier(spec, `POST ${API}/orders?Action=PutItem`, "", signedFor("dynamodb"))).toBe(3);
  });

  test("a change of permissions is privilege", () => {
    const [effect] = requestEffects("POST https://sqs.us-east-1.amazonaws.com/", "Action=AddPermission", FORM);
    expect(effect.class).toBe("privilege");
  });

  test("the command's own verbs are not taken for actions", () => {
    expect(judge("bash", { command: "aws s3 ls" }).tier).toBe(1);
  });
});

test.each([
  ["sts.amazonaws.com", true],
  ["sts-fips.us-east-1.amazonaws.com", true],
  ["sts.eu-west-1.api.aws", true],
  ["sts.cn-north-1.amazonaws.com.cn", true],
  ["vpce-1-a.sts.us-gov-west-1.vpce.amazonaws.com", true],
  ["sts.s3.amazonaws.com", false],
  ["sts.s3-us-west-2.amazonaws.com", false],
])("whether %s is STS, whose reply may hold credentials: %s", (host, is) => {
  expect(isTokenRequest(requestProposal(`POST https://${host}/`))).toBe(is);
});
