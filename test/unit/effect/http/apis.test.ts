import { describe, expect, test } from "vitest";
import { classesAndRules, FORM, requestEffects, signedFor } from "./support.ts";

const API = "https://api.example.com";
const check = ({ line, body, headers, is }) => expect(classesAndRules(line, body, headers)).toBe(is);

describe("any API", () => {
  test.each([
    { name: "a GET reads", line: `GET ${API}/v1/users/7`, is: "read" },
    { name: "a package named destroy is only read", line: `GET ${API}/destroy`, is: "read" },
    { name: "a DELETE destroys", line: `DELETE ${API}/v1/users/7`, is: "destroy http-change" },
    { name: "a PATCH is an external change", line: `PATCH ${API}/v1/users/7`, is: "write http-change" },
    { name: "a new payment spends", line: `POST ${API}/v1/payments`, is: "spend http-change" },
    {
      name: "a new collaborator is privilege",
      line: `PUT ${API}/repos/a/b/collaborators/ann`,
      is: "privilege http-change",
    },
    {
      name: "a GET that passes arguments to delete destroys",
      line: `GET ${API}/delete.php?id=7`,
      is: "destroy http-change",
    },
    {
      name: "a GET of Slack's postMessage sends",
      line: "GET https://slack.com/api/chat.postMessage?text=a",
      is: "send http-change",
    },
    {
      name: "a method override counts",
      line: `GET ${API}/users/7`,
      headers: { "X-HTTP-Method-Override": "DELETE" },
      is: "destroy http-change",
    },
    { name: "an override to GET lowers nothing", line: `POST ${API}/users/7?_method=GET`, is: "write http-change" },
    { name: "an override on a search counts", line: `POST ${API}/search?_method=DELETE`, is: "destroy http-change" },
    {
      name: "a secret store's read is gated",
      line: "GET https://vault.example.com/v1/secret/data/db",
      is: "read http-secret-read",
    },
    { name: "a tunnel's use is unknown", line: `GET ${API}/tunnel`, headers: { upgrade: "websocket" }, is: "unknown" },
  ])("$name", check);

  test("a message has one effect for each recipient", () => {
    const effects = requestEffects(`POST ${API}/v1/emails`, { to: ["Ann@example.com", "bob@example.com"], body: "hi" });
    expect(effects.map(({ target }) => target)).toEqual(["ann@example.com", "bob@example.com"]);
  });

  test("what leaves in a GET's URL and headers is payload, and the caller's own credential is not", () => {
    const [effect] = requestEffects(`GET ${API}/in%20path?in+name=in%20value`, "", {
      "x-note": "in header",
      authorization: "mine",
    });
    expect(effect.payload.map(({ text }) => text).sort()).toEqual(["/in path", "in header", "in name", "in value"]);
  });
});

describe("reads that use POST", () => {
  test.each([
    { name: "a search", line: `POST ${API}/logs/_search`, body: { query: {} }, is: "read" },
    {
      name: "a search for words that look like SQL",
      line: `POST ${API}/search`,
      body: { q: "drop shipping" },
      is: "read",
    },
    { name: "a named procedure", line: `POST ${API}/v1/documents:batchGet`, is: "read" },
    { name: "not delete by query", line: `POST ${API}/logs/_delete_by_query`, is: "destroy http-change" },
    { name: "not a search under a change", line: `POST ${API}/delete/search`, is: "write http-change" },
    { name: "not getOrCreate", line: `POST ${API}/getOrCreateUser`, is: "write http-change" },
    { name: "not a new list", line: `POST ${API}/boards/list`, is: "write http-change" },
    { name: "inference", line: `POST ${API}/v1/messages`, body: { model: "m", messages: [] }, is: "read" },
    {
      name: "not a text message at the same path",
      line: `POST ${API}/v1/messages`,
      body: { text: "hi" },
      is: "send http-change",
    },
    { name: "a package audit", line: `POST ${API}/-/npm/v1/security/advisories/bulk`, body: {}, is: "read" },
    { name: "telemetry", line: `POST ${API}/v1/traces`, body: { resourceSpans: [] }, is: "read" },
    {
      name: "a token exchange",
      line: `POST ${API}/oauth/token`,
      body: "grant_type=client_credentials",
      headers: FORM,
      is: "read",
    },
    { name: "not a new API token", line: `POST ${API}/user/token`, body: { name: "ci" }, is: "privilege http-change" },
    { name: "a SELECT", line: `POST ${API}/db/query`, body: { sql: "SELECT id FROM users" }, is: "read" },
  ])("$name", check);

  test("a statement that is too long to read is not taken for a read", () => {
    expect(classesAndRules(`POST ${API}/db/query`, `${" ".repeat(70_000)}DROP TABLE users`)).toBe("write http-change");
  });

  test("a query endpoint destroys when its statement does", () => {
    expect(requestEffects(`POST ${API}/db/query`, { sql: "DROP TABLE users" })[0].class).toBe("destroy");
  });

  test("a token exchange may carry its own secret, and nothing else unscanned", () => {
    const [{ payload }] = requestEffects(`POST ${API}/oauth/token`, "grant_type=x&client_secret=mine&note=other", FORM);
    expect(payload.map(({ text }) => text)).toContain("other");
    expect(payload.map(({ text }) => text)).not.toContain("mine");
  });
});

describe("GraphQL", () => {
  const line = `POST ${API}/graphql`;
  const DELETE = "mutation { deleteRepository(id: 7) { ok } }";
  test.each([
    {
      name: "a query reads, whatever it mentions",
      line,
      body: { query: '{ search(q: "mutation deleteAll") { id } }' },
      is: "read",
    },
    {
      name: "an alias hides nothing",
      line,
      body: { query: "mutation { viewer: deleteUser(id: 1) { id } }" },
      is: "destroy http-change",
    },
    {
      name: "a cycle of fragments hides nothing",
      line,
      body: { query: "mutation { ...A } fragment A on M { ...A ... { deleteUser } }" },
      is: "destroy http-change",
    },
    {
      name: "a batch is as grave as its parts",
      line,
      body: [{ query: "{ a }" }, { query: DELETE }],
      is: "destroy http-change",
    },
    {
      name: "a mutation beside the named query counts",
      line,
      body: { query: `query Q { a } ${DELETE}`, operationName: "Q" },
      is: "destroy http-change",
    },
    {
      name: "a mutation in a GET counts",
      line: `GET ${API}/graphql?query=${encodeURIComponent(DELETE)}`,
      is: "destroy http-change",
    },
    {
      name: "a mutation in the URL counts beside a query in the body",
      line: `${line}?query=${encodeURIComponent(DELETE)}`,
      body: { query: "{ a }" },
      is: "destroy http-change",
    },
    { name: "a stored document is unknown", line, body: { query: "{ a }", documentId: "7" }, is: "unknown" },
    { name: "a document that does not parse is unknown", line, body: { query: "{".repeat(50_000) }, is: "unknown" },
    {
      name: "a query sent to another path lowers nothing",
      line: `POST ${API}/users/7/delete`,
      body: { query: "{ a }" },
      is: "destroy http-change",
    },
  ])("$name", check);

  test("a mutation's target comes from its variables", () => {
    const body = { query: "mutation ($id: ID!) { deleteUser(input: {id: $id}) { ok } }", variables: { id: "7" } };
    expect(requestEffects(line, body)[0].target).toBe("api.example.com/7");
  });
});

describe("AWS", () => {
  const at = (service, path = "/") => `POST https://${service}.us-east-1.amazonaws.com${path}`;
  const json = (target) => ({ "content-type": "application/x-amz-json-1.1", "x-amz-target": `Service.${target}` });
  test.each([
    { name: "Describe reads", line: at("ec2"), body: "Action=DescribeInstances", headers: FORM, is: "read" },
    { name: "BatchGetItem reads", line: at("dynamodb"), body: "{}", headers: json("BatchGetItem"), is: "read" },
    {
      name: "Terminate destroys, in a GET too",
      line: "GET https://ec2.amazonaws.com/?Action=TerminateInstances",
      is: "destroy http-change",
    },
    {
      name: "two actions are two effects",
      line: at("ec2", "/?Action=DescribeVpcs"),
      body: "Action=DeleteVpc",
      headers: FORM,
      is: "read, destroy http-change",
    },
    {
      name: "a change in IAM is privilege",
      line: at("iam"),
      body: "Action=AttachUserPolicy",
      headers: FORM,
      is: "privilege http-change",
    },
    {
      name: "a secret's value is gated",
      line: at("secretsmanager"),
      body: "{}",
      headers: json("GetSecretValue"),
      is: "read http-secret-read",
    },
    {
      name: "a decrypted parameter is gated",
      line: at("ssm"),
      body: '{"WithDecryption":true}',
      headers: json("GetParameter"),
      is: "read http-secret-read",
    },
    {
      name: "the pod's own identity is read",
      line: at("sts"),
      body: "Action=AssumeRoleWithWebIdentity",
      headers: FORM,
      is: "read",
    },
    {
      name: "an action lowers nothing on S3",
      line: at("b.s3", "/?delete&Action=ListObjects"),
      headers: signedFor("ec2"),
      is: "write http-change",
    },
    {
      name: "an action lowers nothing on a REST path",
      line: at("eks", "/clusters?Action=ListClusters"),
      is: "write http-change",
    },
    { name: "an action lowers nothing outside AWS", line: `POST ${API}/?Action=ListUsers`, is: "write http-change" },
  ])("$name", check);
});

describe("gRPC", () => {
  const headers = { "content-type": "application/grpc" };
  test.each([
    { name: "a List reads", line: `POST ${API}/shop.Orders/ListOrders`, headers, is: "read" },
    { name: "a Delete destroys", line: `POST ${API}/shop.Orders/DeleteOrder`, headers, is: "destroy http-change" },
    { name: "a health check reads", line: `POST ${API}/grpc.health.v1.Health/Check`, headers, is: "read" },
  ])("$name", check);
});

test("a Slack method is the request's operation", () => {
  expect(requestEffects("GET https://slack.com/api/chat.delete?ts=1")[0].http.operation).toBe("chat.delete");
});
