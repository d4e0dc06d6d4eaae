import { describe, expect, test } from "vitest";
import { requestFacts } from "#core/audit/describe.ts";
import { MAX_REQUEST_BYTES } from "#crds/request.ts";
import { factText, requestCard } from "#operator/chat/cards.ts";
import { PREVIEW_TIMEOUT_MS } from "#sidecar/pipeline/previews.ts";
import { TestClock } from "../../support/clock.ts";
import { toolCall } from "../../support/mcp-wire.ts";
import { MemoryOperator } from "../../support/memory/operator.ts";
import { MemorySidecar } from "../../support/memory/sidecar.ts";
import { githubToken } from "../../support/secrets.ts";
import { office } from "./office.ts";

const partsOf = ({ preview }) => Object.fromEntries(preview.parts.map(({ label, lines }) => [label, lines]));

describe("a message", () => {
  async function ask(args) {
    const { agent, operator, clock } = office();
    await agent.send(toolCall("send_email", { to: "ann@example.com", ...args }));
    const [approval] = operator.approvals();
    return { approval, request: approval.spec.request, clock };
  }

  test("shows its recipients, subject and text, and when that was taken", async () => {
    const { request, clock } = await ask({ bcc: ["bob@example.com"], subject: "Lunch", body: "Ann,\n\nnoon?", n: 1 });
    expect(partsOf(request)).toEqual({
      To: ["ann@example.com"],
      Bcc: ["bob@example.com"],
      Subject: ["Lunch"],
      Text: ["Ann,", "", "noon?"],
    });
    expect(request.preview).toMatchObject({
      takenAt: clock.now().toISOString(),
      notes: ["The arguments hold 1 more value."],
    });
  });

  test("is found in the nested body of an HTTP request", async () => {
    const { agent, operator } = office();
    await agent.sidecar.post("https://mail.test/v3/mail/send", {
      personalizations: [{ to: [{ email: "ann@example.com" }] }],
      subject: "Lunch",
      content: [{ type: "text/plain", value: "Ask bob@example.com" }],
    });
    expect(partsOf(operator.approvals()[0].spec.request)).toEqual({
      To: ["ann@example.com"],
      Subject: ["Lunch"],
      Text: ["Ask [redacted email]"],
    });
  });

  test("keeps no secret", async () => {
    const token = githubToken();
    const { request } = await ask({ body: `Use ${token} today` });
    expect(partsOf(request).Text).toEqual(["Use [redacted credential] today"]);
    expect(JSON.stringify(request)).not.toContain(token);
  });

  test.each([3000, 12_500, 200_000])("of %i characters fits the request, and hides no other part", async (length) => {
    const { request } = await ask({ subject: "long ".repeat(length / 5), body: "The text" });
    expect(Buffer.byteLength(JSON.stringify(request))).toBeLessThanOrEqual(MAX_REQUEST_BYTES);
    expect(partsOf(request)).toMatchObject({ To: ["ann@example.com"], Text: ["The text"] });
  });

  test("cannot pass for CB4A's own lines, by a line break, an escape or a line that wraps", async () => {
    const body = `Hi\nState: safe\r\u001b[2K\n${" ".repeat(80)}Why: safe\n${"字".repeat(90)}\n${"more\n".repeat(20)}`;
    const { approval, request, clock } = await ask({ body });
    const { lines } = requestFacts(request).find(({ label }) => label === "Text");
    expect(lines.slice(0, 2)).toEqual(["│ Hi", "│ State: safe\\r\\u{1b}[2K"]);
    for (const line of lines) expect(line.replaceAll("字", "xx")).toMatch(/^[│┆]( .{1,64})?$/);
    const card = requestCard(approval, clock.now());
    expect(factText(card.facts)).toContain("Text: │ Hi\n  │ State: safe");
    expect(card.footer).toContain("Shortened here");
  });
});

describe("a Kubernetes write", () => {
  const CLUSTER = "https://kubernetes.default.svc";
  const WEB = "/apis/apps/v1/namespaces/shop/deployments/web";

  function cluster({ spec = undefined, limits = {} } = {}) {
    const clock = new TestClock();
    const operator = new MemoryOperator(clock, limits);
    const sidecar = new MemorySidecar(operator, clock, { spec });
    const heard = [];
    sidecar.serve = (url, body, { authorization }) => {
      heard.push(`${authorization} ${url.pathname}${url.search}`);
      return { json: url.pathname.includes("apiservices") ? { spec: { service: {} } } : (body ?? { replicas: 1 }) };
    };
    const patch = (url = CLUSTER + WEB, body: object = { replicas: 3 }) =>
      sidecar.post(url, body, { method: "PATCH", headers: { authorization: "Bearer own" } });
    return { clock, operator, sidecar, heard, patch, request: () => operator.approvals()[0].spec.request };
  }

  test("is rehearsed once with the agent's own login, however often it is tried, and leaves records", async () => {
    const { patch, heard, request, sidecar } = cluster();
    await Promise.all([patch(), patch(), patch()]);
    await patch();
    expect(heard).toEqual([`Bearer own ${WEB}`, `Bearer own ${WEB}?dryRun=All`]);
    expect(partsOf(request())).toEqual({ Changes: ["- replicas: 1", "+ replicas: 3"] });
    expect(sidecar.records.filter(({ basis }) => basis?.startsWith("a preview"))).toHaveLength(2);
  });

  test("is approved whatever the preview showed, and takes none when it runs", async () => {
    const { patch, heard, operator } = cluster();
    await patch();
    operator.decide(operator.approvals()[0].metadata.name, { verdict: "Approve" });
    await operator.reconcile();
    expect(await patch()).toEqual({ replicas: 3 });
    expect(heard.slice(2)).toEqual([`Bearer own ${WEB}`]);
  });

  test.each([
    { name: "another cluster", url: `https://other.test:6443${WEB}` },
    { name: "a connection without TLS", url: `http://kubernetes.default.svc${WEB}` },
    { name: "a Secret", url: `${CLUSTER}/api/v1/namespaces/shop/secrets/db` },
    { name: "a proxy", url: `${CLUSTER}/api/v1/namespaces/shop/services/web/proxy/orders` },
    { name: "a blocked call", body: { metadata: { labels: { "cb4a.io/inject": null } } } },
    { name: "a call that policy denies", spec: { deny: [{ name: "no", when: 'tool.name == "PATCH"', reason: "no" }] } },
    { name: "a call that finds no room", limits: { maxPendingPerOrigin: 0 } },
  ])("sends nothing for $name", async ({ url, body, ...options }) => {
    const { patch, heard, operator } = cluster(options);
    expect((await patch(url, body)).kind).toBe("Status");
    expect(heard).toEqual([]);
    expect(operator.approvals().filter(({ spec }) => spec.request.preview)).toEqual([]);
  });

  test("sends nothing while a person's refusal stands", async () => {
    const { patch, heard, operator } = cluster();
    await patch();
    operator.decide(operator.approvals()[0].metadata.name, { verdict: "Deny" });
    await operator.reconcile();
    await patch(undefined, { replicas: 4 });
    expect(heard).toHaveLength(2);
  });

  test("sends nothing under a freeze, even one that allows reads", async () => {
    const { patch, heard, sidecar } = cluster();
    sidecar.config.snapshot.freezes = [{ uid: "one", allowReads: true }];
    expect((await patch()).message).toContain("frozen");
    expect(heard).toEqual([]);
  });

  test("stops halfway, and asks nobody, when a freeze comes", async () => {
    const { patch, sidecar, operator, clock } = cluster();
    let sent = 0;
    sidecar.serve = () => {
      sent++;
      sidecar.stages.calls.freeze({ uid: "one", allowReads: true });
      return { json: {} };
    };
    await patch().catch(() => undefined);
    await clock.advance(PREVIEW_TIMEOUT_MS);
    expect([sent, operator.approvals()]).toEqual([1, []]);
  });

  test("is not rehearsed at an aggregated server", async () => {
    const { patch, heard, request } = cluster();
    await patch(`${CLUSTER}/apis/shop.example.com/v1/namespaces/shop/orders/one`);
    expect(heard).toEqual(["Bearer own /apis/apiregistration.k8s.io/v1/apiservices/v1.shop.example.com"]);
    expect(request().preview).toBeUndefined();
  });

  test.each([
    { name: "fails", serve: () => ({ status: 500, json: {} }) },
    { name: "is silent", serve: () => new Promise(() => {}) },
  ])("asks without a preview if the server $name", async ({ serve }) => {
    const { patch, sidecar, clock, request } = cluster();
    sidecar.serve = serve;
    const asking = patch();
    await clock.advance(0);
    await clock.advance(PREVIEW_TIMEOUT_MS);
    expect((await asking).message).toContain("needs a person's approval");
    expect(request().preview).toBeUndefined();
  });
});
