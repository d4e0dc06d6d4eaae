import fc from "fast-check";
import { expect, test } from "vitest";
import { judged } from "../../detect/calls.ts";
import { FORM, requestProposal, signedFor } from "./support.ts";

const word = fc.stringMatching(/^[a-z]{3,8}$/);
const json = (body) => body.map((value) => ({ body: value, headers: {} }));
const form = (fields) => fields.map((value) => ({ body: new URLSearchParams(value).toString(), headers: FORM }));
const one = fc.constantFrom;

/** Each kind of body, a place where it is a read, and the ends of paths that resemble that place. */
const KINDS = {
  MCP: {
    home: "/search",
    endings: ["/mcp", "/sse"],
    request: json(fc.record({ jsonrpc: one("2.0"), id: fc.nat(), method: one("ping", "initialize", "tools/list") })),
  },
  model: {
    home: "/v1/messages",
    endings: ["/messages", "/responses", "/embeddings", "/api/chat", "/api/generate", "/v1/messages"],
    request: json(fc.record({ model: word, messages: fc.array(fc.record({ role: one("user"), content: word })) })),
  },
  GraphQL: {
    home: "/graphql",
    endings: ["/graphql", "/gql", "/query"],
    request: json(fc.record({ query: word.map((field) => `query { ${field} { id } }`) })),
  },
  OAuth: {
    home: "/oauth/token",
    endings: ["/token", "/access_token", "/oauth/token"],
    request: form(fc.record({ grant_type: one("client_credentials", "refresh_token"), client_id: word })),
  },
  OTLP: {
    home: "/v1/traces",
    endings: ["/v1/traces", "/v1/logs", "/v1/metrics"],
    request: json(one("resourceSpans", "resourceLogs", "resourceMetrics").map((field) => ({ [field]: [] }))),
  },
  SQL: {
    home: "/query",
    endings: ["/query", "/sql"],
    request: json(fc.record({ sql: word.map((table) => `SELECT id FROM t_${table}`) })),
  },
  AWS: {
    home: "/",
    endings: ["", "/"],
    request: form(fc.record({ Action: one("ListUsers", "DescribeInstances", "GetCallerIdentity") })).map(
      ({ body, headers }) => ({ body, headers: { ...headers, ...signedFor("ec2") } }),
    ),
  },
};

const id = fc.oneof(fc.nat().map(String), fc.uuid());
const resource = fc.oneof(
  fc.tuple(one("orders", "channels", "surveys", "users"), id, one("", "/refunds")).map(([a, b, c]) => `/${a}/${b}${c}`),
  fc.tuple(one("hooks", "webhook"), word).map(([hooks, name]) => `/${hooks}/${name}`),
  one("/admin/delete", "/payments/send"),
);
const prefix = one("", "/api", "/v1", "/service", "/graphql");

const tierAt = (path, { body, headers }, spec?) =>
  judged(requestProposal(`POST https://shop.test${path}`, body, headers), spec).tier;

test.each(Object.entries(KINDS))("no %s body lowers a request to an unconventional endpoint", (_, kind) => {
  fc.assert(
    fc.property(prefix, resource, one("", ...kind.endings), kind.request, (start, middle, end, request) => {
      expect(tierAt(kind.home, request), "the body is a read where it belongs").toBe(1);
      const path = start + middle + end;
      const empty = { body: "{}", headers: { ...request.headers, "content-type": "application/json" } };
      expect(tierAt(path, request)).toBeGreaterThanOrEqual(tierAt(path, empty));
    }),
    { numRuns: 200 },
  );
});

const model = { body: { model: "m", content: "hi" }, headers: {} };
const grant = { body: "grant_type=client_credentials", headers: FORM };
const spans = { body: { resourceSpans: [] }, headers: {} };
const graphql = { body: { query: "{ a }", variables: { note: "update the profile" } }, headers: {} };
const at = (request, paths) => paths.split(/\s+/).map((path) => [path, request]);
const TENANT = "3f2b8c1e-9d4a-4e7b-a1c5-6f0e2d9b7a43";

test.each([
  ...at(
    model,
    `/v1/embeddings /openai/deployments/small-3/embeddings /api/paas/v4/embeddings /v2/rerank /v1/moderations /api/chat
    /api/embed /api/embeddings /ollama/api/generate /v1/audio/speech /v1/messages/count_tokens /v1/models/m:predict`,
  ),
  ...at(
    grant,
    `/token /v1/token /api/token /oauth2/v4/token /login/oauth/access_token /${TENANT}/oauth2/v2.0/token /dex/token
    /oauth2/aus1234567/v1/token /auth/realms/team-7/protocol/openid-connect/token /connect/token /services/oauth2/token
    /application/o/token/ /v21.0/oauth/access_token`,
  ),
  ...at(spans, "/v1/traces /otlp/v1/logs /api/public/otel/v1/traces /e/abc12345/api/v2/otlp/v1/metrics"),
  ...at(
    graphql,
    "/graphql /api/graphql /graphql/v1 /query /admin/api/2025-01/graphql.json /services/data/v60.0/graphql",
  ),
])("a harmless POST to %s runs", (path, request) => expect(tierAt(path, request)).toBe(1));

test.each([
  ...at(model, "/channels/1/messages /surveys/feedback/responses /collections/docs/embeddings /v1/messages;x"),
  ...at(grant, "/user/token /oauth/token?action=delete"),
  ...at(spans, "/audit/v1/logs"),
  ["/query", { body: { query: "{ a }", sql: "DROP TABLE users" }, headers: {} }],
])("a POST to %s that only looks harmless is gated", (path, request) => expect(tierAt(path, request)).toBe(3));

test("a declared model endpoint makes reads of its inference calls alone", () => {
  const spec = { endpoints: [{ host: "shop.test", path: "/teams", protocol: "OpenAI" }] };
  expect(tierAt("/teams/7/embeddings", model)).toBe(3);
  expect(tierAt("/teams/7/embeddings", model, spec)).toBe(1);
  expect(tierAt("/teams/7/files", model, spec)).toBe(3);
});

test.each([
  ["/v1/messages", model],
  ["/oauth/token", grant],
  ["/v1/traces", spans],
  ["/graphql", graphql],
  ["/", { body: "Action=ListUsers", headers: { ...FORM, ...signedFor("iam") } }],
])("where %s is declared as plain HTTP, its convention is off", (path, request) => {
  expect(tierAt(path, request, { endpoints: [{ host: "shop.test", protocol: "HTTP" }] })).toBe(3);
});
