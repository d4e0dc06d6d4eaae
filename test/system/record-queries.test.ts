import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { recordsToLearnFrom } from "#cli/learn/read-records.ts";
import { openSession } from "#cli/session.ts";
import { createApp } from "#operator/api/http.ts";
import { auditRoutes } from "#operator/audit/routes/index.ts";
import { latestApprovals } from "#operator/database/latest-approvals.ts";
import { createLog } from "#runtime/log.ts";
import { startAuditDatabase } from "../support/audit-database.ts";
import { CLI, execute, succeeding } from "../support/programs.ts";
import { callRecord } from "../support/stored-records.ts";
import { eventually } from "../support/world.ts";

const [SECOND, DAY] = [1000, 86_400_000];
const NOW = Date.now();
const ago = (ms) => new Date(NOW - ms).toISOString();

let trail;
let server;
let base;
let kubeconfig;

// The operator's routes and the plugin, over a real PostgreSQL. audit.test.ts puts the API server between the two.
beforeAll(async () => {
  trail = await startAuditDatabase();
  const log = createLog("test");
  const origin = { namespace: "few", workload: "Job/mailer" };
  const held = { metadata: {}, spec: { request: { origin, requestedAt: ago(0), expiresAt: ago(-DAY) } } };
  const cluster = { informers: { approvals: { all: () => [held] } }, policyStore: { all: () => [] } };
  const routes = auditRoutes({ stores: { trail }, keys: trail.keys, log, ...cluster }, { authenticate: () => ({}) });
  server = createApp([routes], log, ({ message }) => ({ message })).listen(0, "127.0.0.1");
  await once(server, "listening");
  base = `http://127.0.0.1:${server.address().port}`;
  kubeconfig = join(trail.server.folder, "kubeconfig");
  await writeFile(
    kubeconfig,
    JSON.stringify({
      clusters: [{ name: "test", cluster: { server: base, "insecure-skip-tls-verify": true } }],
      users: [{ name: "test", user: {} }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    }),
  );
});
afterAll(() => {
  server?.close().closeAllConnections();
  return trail?.stop();
});

const store = (namespace, records, author = {}) =>
  trail.writer.append({ namespace, workload: "Deployment/coder", pod: "coder-1", ...author }, records);
const cb4a = (namespace, ...args) => execute([...CLI, ...args, "-n", namespace, "--kubeconfig", kubeconfig]);
const get = (namespace, resource, query = {}, signal = undefined) =>
  fetch(
    `${base}/apis/audit.cb4a.io/v1alpha1${namespace ? `/namespaces/${namespace}` : ""}/${resource}?${new URLSearchParams(query)}`,
    { signal },
  );
const list = async (namespace, query) => (await get(namespace, "records", query)).json();
const ids = ({ items }) => items.map(({ entry }) => entry.record.id);

function call(options = {}, fields = {}) {
  const record = callRecord(options);
  return { ...record, call: { ...record.call, ...fields } };
}

function approval({ call: request, at }, name, verdict = "Approve") {
  const decision = { verdict, decidedBy: "ann@example.com", decidedAt: at, via: "kubectl" };
  const phase = verdict === "Approve" ? "Approved" : "Denied";
  return { kind: "approval", id: randomUUID(), at, name, phase, reason: "Decided", request, decision, notified: [] };
}

async function allPages(namespace, query, afterPage = async () => {}) {
  const found = [];
  let token: string | undefined;
  do {
    const page = await list(namespace, { ...query, ...(token && { continue: token }) });
    found.push(...ids(page));
    token = page.metadata.continue;
    await afterPage();
  } while (token);
  return found;
}

describe("among thousands of records", () => {
  // The newest first: a run of one tool, a burst of another within one millisecond, and a few that are weeks apart.
  const records = [
    ...Array.from({ length: 1300 }, (_, index) => call({ tool: "common", at: ago(index * SECOND) })),
    ...Array.from({ length: 1200 }, () => call({ tool: "burst", at: ago(DAY) })),
    ...[2, 20, 200].map((days) => call({ tool: "rare", tier: 3, at: ago(days * DAY) })),
  ];
  const idsOf = (tool) => records.filter((record) => record.call.tool.name === tool).map(({ id }) => id);
  beforeAll(async () => {
    await store("many", records.toReversed());
    await store("other", [call({ tool: "rare", at: ago(3 * DAY) })]);
  });

  test.each([
    ["common", 400],
    ["burst", 150],
    ["rare", 2],
    ["absent", 50],
  ])("pages give each %s record once, the newest first", async (tool, limit) => {
    expect(await allPages("many", { fieldSelector: `tool=${tool}`, limit })).toEqual(idsOf(tool));
  });

  test("a namespace sees only its own, and a list of all sees both", async () => {
    expect(await allPages("other", { fieldSelector: "tool=rare" })).toHaveLength(1);
    expect(await allPages(undefined, { fieldSelector: "tool=rare" })).toHaveLength(4);
    expect((await get("other", `traces/${records[0].call.traceId}`)).status).toBe(404);
  });

  test("a crowd in another namespace hides nothing", async () => {
    const own = [call({ tool: "burst", at: ago(DAY - SECOND) }), call({ tool: "burst", at: ago(2 * DAY) })];
    await store("beside", [...own, ...Array.from({ length: 1100 }, (_, index) => call({ at: ago(index * SECOND) }))]);
    const query = { fieldSelector: "tool=burst", housekeeping: "false", limit: 5 };
    expect(await allPages("beside", query)).toEqual(own.map(({ id }) => id));
  });

  test("since is included and until is not", async () => {
    const query = { fieldSelector: "tool=rare", since: ago(200 * DAY), until: ago(2 * DAY) };
    expect(await allPages("many", query)).toEqual(idsOf("rare").slice(1));
  });

  test("records that come meanwhile do not shift the pages", async () => {
    const found = await allPages("many", { limit: 1000 }, () => store("many", [call()]));
    expect(found).toEqual(records.map(({ id }) => id));
  });

  test("a cut list says so, and how to go on", async () => {
    const first = await cb4a("many", "trace", "--tool", "rare", "--limit", "2");
    expect(first.stdout).toContain(
      ago(20 * DAY)
        .slice(0, 19)
        .replace("T", " "),
    );
    const [, token] = /cut to 2 records.*--continue (\S+)/.exec(first.stderr);
    const rest = await cb4a("many", "trace", "--tool", "rare", "--continue", token);
    expect(rest).toMatchObject({ stdout: expect.stringContaining(records.at(-1).call.traceId), stderr: "" });
  });

  test("going on repeats no record, even within one millisecond", async () => {
    const page = (...flags) => cb4a("many", "trace", "--tool", "burst", "--limit", "2", "-o", "json", ...flags);
    const first = await page();
    const second = await page("--continue", /--continue (\S+)/.exec(first.stderr)[1]);
    const shown = [first, second].flatMap(({ stdout }) => JSON.parse(stdout).items.reverse());
    expect(shown.map(({ record }) => record.id)).toEqual(idsOf("burst").slice(0, 4));
  });
});

describe("filters", () => {
  const plain = call();
  const [effect] = plain.call.effects;
  const email = {
    ...call(
      { tier: 3, tool: "send_email" },
      {
        session: "monday,a=b",
        arguments: JSON.stringify({ to: "zoe@example.com", body: "Dear Zoë,\ninvoice 北京 100%" }),
        effects: [{ ...effect, host: "mail.test" }],
        findings: [{ rule: "outside-mail", tier: 3, reason: "it leaves" }],
      },
    ),
    execution: undefined,
    outcome: { status: "pending", reason: "approval-needed", executed: "no" },
  };
  const near = call({}, { arguments: JSON.stringify({ to: ["zoe@other.com", "bob@example.com"] }) });
  const decided = approval(call({ tier: 4 }), "asked-1");
  const listing = call(
    {},
    {
      tool: { protocol: "mcp", server: "tools", name: "tools/list" },
      effects: [{ ...effect, class: "read", summary: "tools/list", target: "tools/tools/list" }],
    },
  );
  beforeAll(async () => {
    await store("few", [plain, near, decided, listing]);
    await store("few", [email], { workload: "Job/mailer", pod: "mailer-1" });
  });
  const printed = async (...flags) =>
    ids({
      items: JSON.parse(await succeeding(cb4a("few", "trace", "-o", "json", ...flags))).items.map((entry) => ({
        entry,
      })),
    });

  test.each([
    ["--workload", "mailer"],
    ["--pod", "mailer-1"],
    ["--tier", "T3"],
    ["--result", "pending"],
    ["--tool", "send_email"],
    ["--host", "MAIL.test"],
    ["--rule", "outside-mail"],
    ["--conversation", "monday,a=b"],
    ["--search", "zoe@example.com"],
  ])("%s %s", async (flag, value) => {
    expect(await printed(flag, value)).toEqual([email.id]);
  });

  test("--approver", async () => {
    expect(await printed("--approver", "ann@example.com")).toEqual([decided.id]);
  });

  test("a search takes whole words in any order, case and script, or a trace id, and no syntax", async () => {
    for (const search of ["INVOICE dear", "zoe invoice", "北京", "'invoice' & 100%", email.call.traceId])
      expect(ids(await list("few", { search })), search).toEqual([email.id]);
    for (const search of ["invoi", "invoice absent", "京北", randomUUID()])
      expect(ids(await list("few", { search })), search).toEqual([]);
  });

  test("a table hides housekeeping unless asked, and JSON never does", async () => {
    const { traceId } = listing.call;
    expect(await succeeding(cb4a("few", "trace"))).not.toContain(traceId);
    expect(await succeeding(cb4a("few", "trace", "--housekeeping"))).toContain(traceId);
    expect(await printed()).toContain(listing.id);
  });

  test("an export holds just what its filters select, and its seal names them", async () => {
    const text = await succeeding(cb4a("few", "trace", "--export", "--tier", "3", "--search", "invoice"));
    const exported = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).record);
    expect(exported.filter(({ kind }) => kind === "call" || kind === "approval")).toMatchObject([{ id: email.id }]);
    expect(text).toMatch(/selection.*tier=3/);
  });

  test.each([
    [{ fieldSelector: "colour=red" }, "fieldSelector"],
    [{ fieldSelector: "tier=5" }, "unknown tier"],
    [{ fieldSelector: "kind=calls" }, "unknown kind"],
    [{ fieldSelector: "action=gated" }, "unknown action"],
    [{ search: "%" }, "one letter or digit"],
    [{ search: "a".repeat(501) }, "search"],
    [{ until: "yesterday" }, "until"],
    [{ continue: "1-0" }, "List again"],
    [{ arrivedAfter: "e30" }, "List again"],
  ])("bad input is refused by name, case %#", async (query, cause) => {
    const response = await get("few", "records", query);
    expect([response.status, (await response.json()).message]).toEqual([400, expect.stringContaining(cause)]);
  });

  test.each([
    [["--field-selector", "tier=3", "--tier", "4"], /tier is given twice/],
    [["--tier", "2", "--tier", "4"], /--tier.*only once/],
    [["--result", "suceeded"], /unknown result.*succeeded.*pending.*approved.*gap/],
    [["asked-1", "--export"], /--export takes no id.*--field-selector/],
  ])("trace %j is refused", async (flags, cause) => {
    const { code, stdout, stderr } = await cb4a("few", "trace", ...flags);
    expect([code > 0, stdout, stderr]).toEqual([true, "", expect.stringMatching(cause)]);
  });

  test("a term may be repeated, and a result is in any case", async () => {
    expect(ids(await list("few", { fieldSelector: "result=Approved,result=approved" }))).toEqual([decided.id]);
  });

  test("stats takes a workload's bare name, and says how many requests wait", async () => {
    const shown = (workload) => succeeding(cb4a("few", "stats", "--workload", workload));
    expect(await shown("mailer")).toMatch(/T3 Gate +1 .*Waiting: +1 request for approval/s);
    expect(await shown("coder")).not.toContain("Waiting");
  });

  test("an empty flag does not select everything", async () => {
    expect((await cb4a("few", "trace", "--pod", "")).stderr).toContain("--pod: expected a value");
  });
});

test("a follower gets each new record once, also one that is old or that was being written at its last poll", async () => {
  await store("live", [call()]);
  let mark = (await list("live")).metadata.resourceVersion;
  const poll = async () => {
    const page = await list("live", { arrivedAfter: mark, limit: 2 });
    mark = page.metadata.resourceVersion;
    return ids(page);
  };
  const [slow, ...late] = [call(), call({ at: ago(DAY) }), call(), call()];
  await trail.writer.transaction(async (_transaction, append) => {
    await append({ namespace: "live" }, [slow]);
    expect(await poll()).toEqual([]);
  });
  await store("live", late);
  expect([...(await poll()), ...(await poll()), ...(await poll())].sort()).toEqual(
    [slow, ...late].map(({ id }) => id).sort(),
  );
  expect(await poll()).toEqual([]);

  await store("live", [call(), call()]);
  const news = await list("live", { arrivedAfter: mark, limit: 1, skipRest: true });
  mark = news.metadata.resourceVersion;
  const next = call();
  await store("live", [next]);
  expect([news.items.length, await poll()]).toEqual([1, [next.id]]);
});

test("suggestions get each request once, as its last record", async () => {
  const [one, other] = [call({ tier: 3 }), call({ tier: 3 })];
  const phase = (of, name, phase, age) => ({ ...approval(of, name), id: randomUUID(), phase, at: ago(age) });
  const [consumed, denied] = [phase(one, "first", "Consumed", SECOND), phase(other, "second", "Denied", 2 * SECOND)];
  await store("advised", [consumed, phase(one, "first", "Approved", 40 * DAY), denied, one]);
  const entries = await trail.database.read((transaction) => latestApprovals(transaction, "advised"));
  expect(entries.map(({ record }) => record)).toEqual([denied, consumed]);
});

describe("a trace", () => {
  const trace = async (name) => (await get("traced", `traces/${name}`)).json();

  test("is found by its id, its beginning or its approval, with its reviews", async () => {
    const [one, twin] = ["a", "b"].map((letter) => call({ tier: 3, traceId: `0123abcd-${letter}000` }));
    const traceIds = [twin.call.traceId, one.call.traceId];
    const review = { kind: "review", id: randomUUID(), at: one.at, traceIds, verdict: "flag", reviewedBy: "rita" };
    await store("traced", [one, twin, approval(one, "asked-2"), review]);
    const { stages } = await trace(one.call.traceId);
    expect(JSON.stringify(stages)).toMatch(/ann@example\.com/);
    expect(JSON.stringify(stages)).toMatch(/rita/);
    for (const name of ["0123abcd-a", "asked-2"]) expect((await trace(name)).stages).toEqual(stages);
    expect((await trace("0123abcd")).message).toContain("several traces begin with 0123abcd");
  });

  test("of very many records is cut, and says so", async () => {
    const traceId = randomUUID();
    await store(
      "traced",
      Array.from({ length: 501 }, () => call({ traceId })),
    );
    expect((await cb4a("traced", "trace", traceId)).stderr).toContain(`--field-selector traceId=${traceId}`);
  });
});

test("--follow prints what there is, and then what comes and matches", async () => {
  const [first, unwanted, second] = [call({ tier: 3 }), call(), call({ tier: 3, at: ago(DAY) })];
  await store("followed", [first]);
  const child = spawn(CLI[0], [CLI[1], "trace", "-f", "--tier", "3", "-n", "followed", "--kubeconfig", kubeconfig]);
  onTestFinished(() => void child.kill());
  let text = "";
  child.stdout.on("data", (chunk) => (text += chunk));
  await eventually(async () => text.includes(first.call.traceId));
  await store("followed", [unwanted, second]);
  await eventually(async () => text.includes(second.call.traceId));
  expect(text.trim().split("\n")).toHaveLength(3);
});

test("learn reads the newest records, and of the older ones what people refused", async () => {
  const [flagged, ordinary] = [call({ tier: 2, at: ago(DAY) }), call({ at: ago(DAY) })];
  const [denied, approved] = ["Deny", "Approve"].map((verdict) => approval(call({ at: ago(DAY) }), verdict, verdict));
  const traceIds = [flagged.call.traceId];
  const flag = { kind: "review", id: randomUUID(), at: ago(DAY), traceIds, verdict: "flag", reviewedBy: "rita" };
  const newest = [call(), call()];
  await store("learned", [flagged, ordinary, denied, approved, flag, ...newest]);
  const session = openSession({ kubeconfig }, { namespace: "learned" });
  const { entries, cut } = await recordsToLearnFrom(session, undefined, 2);
  expect(entries.map(({ record }) => record.id).sort()).toEqual(
    [flagged, denied, flag, ...newest].map(({ id }) => id).sort(),
  );
  expect(cut).toBe(true);
});

test("a query is cancelled when its client leaves", async () => {
  const { database } = trail.open();
  const waiting = async () =>
    (await database.read((transaction) => sql`select from pg_locks where not granted`.execute(transaction))).rows
      .length;
  await waiting();
  await database.write(async (transaction) => {
    await sql`lock table records`.execute(transaction);
    const client = new AbortController();
    const answer = get("few", "records", {}, client.signal).catch(() => "left");
    await eventually(async () => (await waiting()) === 1);
    client.abort();
    await eventually(async () => (await waiting()) === 0);
    expect(await answer).toBe("left");
  });
  expect((await get("few", "records")).status).toBe(200);
});

test("review lists groups by agent through the resource reviews alone", async () => {
  await store("queued", [call({ tier: 2 }), call({ tier: 2 })]);
  const { items } = await (await get("queued", "reviews", { grouped: "true" })).json();
  expect(items).toMatchObject([{ group: { waiting: 2 } }]);
  expect(await succeeding(cb4a("queued", "review", "--list"))).toContain(items[0].group.id);
  expect((await (await get("queued", "reviews")).json()).items).toHaveLength(2);
});
