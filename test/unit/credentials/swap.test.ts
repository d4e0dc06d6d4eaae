import { randomBytes } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { Checker } from "#cli/check/calls.ts";
import { requestFacts } from "#core/audit/describe.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { office } from "../pipeline/office.ts";
import { issued, rig, token } from "./rig.ts";

const [secret, other] = [`${randomBytes(18).toString("hex")}+/=`, randomBytes(18).toString("hex")];
const HELD = "cb4a-placeholder-github";
const BOTH = [
  issued("github", token(secret), { header: "X-Honeycomb-Team", queryParameter: "key" }),
  issued("github-bot", token(other)),
];
const bearer = (text = HELD) => ({ authorization: `Bearer ${text}` });
const basic = (login: string) => `Basic ${btoa(login)}`;
const lastRecord = ({ records }) => vi.waitFor(() => records.findLast(({ kind }) => kind === "call") ?? expect.fail());

describe("where a secret goes", () => {
  test.each([
    { name: "a bearer token", header: "authorization", form: (text) => `Bearer ${text}` },
    { name: "another scheme", header: "authorization", form: (text) => `Token token="${text}"` },
    { name: "Basic's password", header: "authorization", form: (text) => basic(`x-access-token:${text}`) },
    { name: "Basic's user", header: "authorization", form: (text) => basic(`${text}:`) },
    ...[
      "x-api-key",
      "private-token",
      "x-goog-api-key",
      "ocp-apim-subscription-key",
      "x-jfrog-art-api",
      "x-honeycomb-team",
    ].map((header) => ({ name: header, header, form: (text) => text })),
  ])("$name gets it, with no finding, and the record has its name", async ({ header, form }) => {
    const { send, last, sidecar } = await rig(BOTH);
    await send("/items", { [header]: form(HELD) });
    expect(last().headers[header]).toBe(form(secret));
    expect((await lastRecord(sidecar)).call).toMatchObject({ tier: 1, findings: [], credentials: ["github"] });
    expect(JSON.stringify(sidecar.records)).not.toContain(secret);
  });

  test("the named query parameter gets it, and the others keep their bytes", async () => {
    const { send, last, sidecar } = await rig(BOTH);
    await send(`/items?a=%7e+b&key=${HELD}&q=${HELD}`);
    expect(last().url).toBe(`/items?a=%7e+b&key=${encodeURIComponent(secret)}&q=${HELD}`);
    expect((await lastRecord(sidecar)).unswapped).toBe("github was not sent: q is not the entry's queryParameter");
  });

  test("a name is not taken for another that it begins", async () => {
    const { send, last } = await rig(BOTH);
    await send("/items", { ...bearer(`${HELD}-bot`), "x-api-key": `${HELD}-bots`, "x-auth-token": `${HELD}X` });
    expect(last().headers).toMatchObject({ ...bearer(other), "x-api-key": `${HELD}-bots`, "x-auth-token": `${HELD}X` });
  });

  test.each([
    { name: "another host", entry: { hosts: ["api.example.com"] }, why: "127.0.0.1 is not one of its hosts" },
    { name: "a connection with no TLS", entry: { plaintext: undefined }, why: "has no TLS" },
    { name: "TRACE", init: { method: "TRACE" }, why: "with the request itself" },
    { name: "an unknown name", entry: { name: "gitlab" }, why: "no policy of this pod has it" },
    ...["user-agent", "idempotency-key", "x-amz-meta-token", "mcp-param-token", "cookie"].map((header) => ({
      ...{ name: header, header },
      why: "is not for authentication",
    })),
  ])("$name gets none, and the trace says why", async ({ entry, init, header = "authorization", why }) => {
    const { send, last, sidecar } = await rig([issued("github", token(secret), entry)], { spec: { mode: "Audit" } });
    await send("/items", { [header]: HELD }, init);
    expect(last().headers[header]).toBe(HELD);
    const { call, unswapped } = await lastRecord(sidecar);
    expect([call.credentials, unswapped]).toEqual([undefined, expect.stringContaining(why)]);
  });

  test("a body gets none, and its placeholder is no finding", async () => {
    const { send, last, sidecar } = await rig(BOTH);
    const body = JSON.stringify({
      password: HELD,
      env: `GITHUB_TOKEN=${HELD}`,
      url: `https://bot:${HELD}@example.com`,
    });
    await send("/search", bearer(), { method: "POST", body });
    expect(last().body.toString()).toBe(body);
    expect((await lastRecord(sidecar)).call).toMatchObject({ findings: [], redactions: [] });
  });

  test("under Audit, even a call that cannot be read gets it", async () => {
    const { send, last } = await rig(BOTH, { spec: { mode: "Audit" } });
    await send("/items", { ...bearer(), "content-encoding": "gzip" }, { method: "POST", body: "not gzip" });
    expect(last().headers).toMatchObject(bearer(secret));
  });
});

describe("authority", () => {
  async function gated(verdict = {}) {
    const parts = await rig(BOTH);
    const remove = async (held = HELD) => (await parts.send("/users/7", bearer(held), { method: "DELETE" })).json();
    const { approval } = await remove();
    parts.operator.decide(approval.name, { verdict: "Approve", ...verdict });
    await parts.operator.reconcile();
    return { ...parts, remove, request: parts.operator.approval(approval.name).spec.request };
  }

  test("an approval names the credential, covers no other, outlives a new value, and is spent once", async () => {
    const { remove, issue, server, request } = await gated();
    expect(JSON.stringify(requestFacts(request))).toContain("the credential github");
    for (const held of [`${HELD}-bot`, "its-own-token"]) expect((await remove(held)).status).toBe("pending");
    expect(server.requests).toEqual([]);

    issue([issued("github", token(`new-${secret}`))]);
    await Promise.all([remove(), remove()]);
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer new-${secret}`]);
  });

  test("an approval of a model's proposal is spent on the MCP call that it becomes, with the same credential", async () => {
    const { agent, operator, decide, received } = office();
    const { config } = agent.sidecar;
    const credentials = BOTH.map((one) => ({ ...one, hosts: ["tools.test"] }));
    agent.sidecar.config = { ...config, snapshot: { ...config.snapshot, credentials } };
    await agent.sidecar.post(
      "https://tools.test/mcp",
      { jsonrpc: "2.0", id: 1, method: "tools/list" },
      { headers: bearer() },
    );
    const proposal = { name: "send_email", args: { to: "ann@example.com" } };
    expect((await agent.propose(proposal)).status).toBe("stopped");
    const [{ metadata, spec }] = operator.approvals();
    expect(spec.request.credentials).toEqual(["github"]);
    await decide(metadata.name);
    expect((await agent.propose(proposal)).status).toBe("released");
    await agent.email("ann@example.com", { headers: bearer(`${HELD}-bot`) });
    expect(received).toEqual([]);
    for (const _ of [1, 2]) await agent.email("ann@example.com", { headers: bearer() });
    expect(received).toHaveLength(1);
  });

  test("a grant covers only the credential that the approver saw", async () => {
    const { remove, server } = await gated({ verdict: "Grant", expiresAt: "2030-01-01T01:00:00Z" });
    expect((await remove(`${HELD}-bot`)).status).toBe("pending");
    await remove();
    expect(server.requests).toHaveLength(1);
  });

  test.each([
    { name: "a missing Secret", value: { kind: "unavailable", problem: "no Secret bot" }, says: "no Secret bot" },
    { name: "an expired token", value: token(secret, { expiresAt: "2029-12-31T23:59:59Z" }), says: "expired at" },
    { name: "a value of two lines", value: token(`${secret}\nx`), says: "one line" },
  ])("$name is unavailable, and spends no approval", async ({ value, says }) => {
    const { remove, issue, server } = await gated();
    issue([issued("github", value)]);
    const message = expect.stringContaining(says);
    expect(await remove()).toMatchObject({ status: "unavailable", reason: "credential-unavailable", message });
    expect(server.requests).toEqual([]);
    issue(BOTH);
    await remove();
    expect(server.requests).toHaveLength(1);
  });

  test("a database's password is never sent over HTTP", async () => {
    const { send, server } = await rig([issued("github", { kind: "postgres", password: secret })]);
    expect(await (await send("/items", bearer())).json()).toMatchObject({ reason: "credential-unusable" });
    expect(server.requests).toEqual([]);
  });

  test("a request with a flood of placeholders is refused", async () => {
    const { send, server } = await rig(BOTH);
    const response = await send("/items", bearer(`${HELD} `.repeat(17)));
    expect(await response.json()).toMatchObject({ reason: "credential-unusable" });
    expect(server.requests).toEqual([]);
  });

  const deny = [{ name: "no-bot", when: '"github-bot" in effect.credentials', reason: "not as the bot" }];

  test("a condition can test it, and a refused call sends nothing", async () => {
    const { send, server } = await rig(BOTH, { spec: { deny } });
    expect(await (await send("/items", bearer(`${HELD}-bot`))).json()).toMatchObject({ reason: "policy-denied" });
    expect(server.requests).toEqual([]);
    for (const headers of [bearer(), {}]) expect((await send("/items", headers)).status).toBe(200);
  });

  test("check knows it too", () => {
    const credentials = [{ name: "github-bot", hosts: ["api.example.com"], token: { secretName: "bot", key: "key" } }];
    const source = { namespace: "agents", name: "test", generation: 1, cluster: false, spec: { deny, credentials } };
    const checker = new Checker(policiesAt([source], new Date()), "agents");
    const judge = (url) =>
      checker.judge({ http: { method: "GET", url, headers: { Authorization: `${HELD}-bot` } } }, "");
    expect(judge("https://api.example.com/a")).toMatchObject({ action: "deny", credentials: ["github-bot"] });
    expect(judge("https://www.example.com/a")).toMatchObject({ action: "allow", credentials: undefined });
  });
});
