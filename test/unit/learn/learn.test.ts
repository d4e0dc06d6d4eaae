import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { manifestText, toPolicy } from "#cli/learn/manifest.ts";
import { presentMode } from "#cli/learn/scopes.ts";
import { decide } from "#core/decide/decide.ts";
import { showCall } from "#core/decide/show.ts";
import { httpProposal } from "#core/effect/http/proposal.ts";
import { draftPolicy } from "#core/learn/draft.ts";
import { replayCall } from "#core/learn/replay.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { CLI, execute, ROOT } from "../../support/programs.ts";
import { githubToken } from "../detect/calls.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const AUDIT = { mode: "Audit" };
const under = (spec, namespace = "agents") =>
  policiesAt(spec ? [{ namespace, name: "p", generation: 1, cluster: namespace !== "agents", spec }] : [], new Date());

const entry = (record, about = origin) => ({
  ...about,
  record: { id: randomUUID(), at: "2026-03-02T10:00:00Z", ...record },
});

function recorded(proposal, policies = under(AUDIT), about = origin) {
  const decision = decide(proposal, { origin, policies });
  const { action, enforced, shadow } = decision;
  const call = showCall(decision, { key: "key", origin, traceId: randomUUID() });
  const rules = shadow?.findings.map(({ rule }) => rule);
  return entry(
    { kind: "call", call, action, enforced, review: false, shadow: shadow && { ...shadow, rules, policies: [] } },
    about,
  );
}

const tool = (name, args, server = "tools.svc") => ({
  protocol: server === "pod" ? "model" : "mcp",
  tool: { server, name },
  destination: server === "pod" ? "pod" : `http://${server}/mcp`,
  host: server === "pod" ? "" : server,
  arguments: args,
  headers: {},
});
const shell = (command) => tool("bash", { command }, "pod");
const mail = (to, body = "Hello") => tool("send_email", { to, body });
const http = (method, path, body = {}) =>
  httpProposal({ method, url: `https://crm.example${path}`, headers: {}, body: JSON.stringify(body) });
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const letter = (n) => "abcdefghijklmnop"[n];

function learn(entries) {
  const draft = draftPolicy(entries);
  const policy = toPolicy({ namespace: "agents", entries }, draft, "Enforce");
  const text = manifestText({ policy, draft, notes: draft.left });
  const { spec, metadata } = parse(text, { version: "1.1" });
  expect(spec).toEqual(policy.spec);
  expect(policyProblems(spec, { cluster: metadata.namespace !== "agents" })).toEqual([]);
  const runs = (proposal) => decide(proposal, { origin, policies: under(spec) }).action === "review";
  return { ...draft, spec, metadata, runs };
}

describe("what is learned covers its like, and no more", () => {
  test.each([
    {
      name: "mail to one domain",
      seen: (n) => mail(`${letter(n)}@acme.example`),
      like: mail("zoe@acme.example"),
      unlike: [mail("zoe@acme.example.org"), mail("zoe@acmeXexample"), mail("zoe@acme.example, eve@other.example")],
    },
    {
      name: "a route with an id",
      seen: (n) => http("POST", `/tickets/${n}/notes`, { text: "On it", state: "open" }),
      like: http("POST", "/tickets/999/notes", { text: "All done", state: "open" }),
      unlike: [
        http("POST", "/tickets/all/notes"),
        http("POST", "/tickets/9/notes?purge=1"),
        http("PUT", "/tickets/9/notes"),
      ],
    },
    {
      name: "a route with a name",
      seen: (n) => http("POST", `/teams/team${letter(n)}/notes`),
      like: http("POST", "/teams/zebra/notes"),
      unlike: [http("POST", "/teams/zebra/wipe"), http("POST", "/teams/a/b/notes")],
    },
    {
      name: "steps in a list",
      seen: (n) => http("POST", "/api/jobs", { steps: [{ action: "tag", id: `${n}` }], labels: [] }),
      like: http("POST", "/api/jobs", { steps: times(2, (n) => ({ action: "tag", id: `9${n}` })), labels: [] }),
      unlike: [
        { steps: [{ action: "delete", id: "*" }] },
        { steps: [{ action: "tag", id: "*" }] },
        { steps: [{ action: "tag", id: "1", wipe: true }] },
        { steps: ["tag", "delete"].map((action) => ({ action, id: "1" })) },
        { steps: [{ action: "tag", id: "1" }], labels: ["wipe"] },
      ].map((body) => http("POST", "/api/jobs", { labels: [], ...body })),
    },
    {
      name: "requests in a batch",
      seen: () => http("POST", "/batch", { requests: [{ method: "POST", path: "/notes" }] }),
      like: http("POST", "/batch", { requests: [{ method: "POST", path: "/notes" }] }),
      unlike: ["DELETE", "POST"].map((method) => http("POST", "/batch", { requests: [{ method, path: "/users/1" }] })),
    },
    {
      name: "a function's name in any field",
      seen: (n) => http("POST", "/rpc/call", { fn: "tag_user", id: n }),
      like: http("POST", "/rpc/call", { fn: "tag_user", id: 99 }),
      unlike: [
        { fn: "delete_user", id: 1 },
        { fn: ["delete_user"], id: 1 },
        { fn: "tag_user", id: { $ne: null } },
      ].map((body) => http("POST", "/rpc/call", body)),
    },
    {
      name: "a role, which is sometimes null or a phrase",
      seen: (n) => http("PATCH", `/users/${n}`, { role: [null, "no access"][n] ?? (n ? "viewer" : null) }),
      like: http("PATCH", "/users/99", { role: "viewer" }),
      unlike: [http("PATCH", "/users/99", { role: "admin" })],
    },
    {
      name: "values that are all different",
      seen: (n) =>
        http("POST", "/notes", { title: `note${letter(n)}`, tags: [`about ${n}`], meta: n ? { n } : "none" }),
      like: http("POST", "/notes", { title: "Any text", tags: ["more", "of it"], meta: { n: 0.5 } }),
      unlike: [{ op: "wipe" }, "wipe"].map((meta) => http("POST", "/notes", { title: "a", tags: [], meta })),
    },
    {
      name: "a send through one route",
      seen: (n) => http("POST", "/hooks/notify?list=news", { to: `u${n}@example.com` }),
      like: http("POST", "/hooks/notify?list=news", { to: "zoe@example.com" }),
      unlike: ["/admin/invite?list=news", ":8443/hooks/notify?list=news", "/hooks/notify?list=admins"].map((path) =>
        http("POST", path, { to: "u1@example.com" }),
      ),
    },
    {
      name: "a send through a route with an id",
      seen: (n) => http("POST", `/tickets/${n}/notify`, { to: "ann@example.com" }),
      like: http("POST", "/tickets/99/notify", { to: "ann@example.com" }),
      unlike: [http("POST", "/tickets/all/notify", { to: "ann@example.com" })],
    },
    {
      name: "a whole command of an unknown program",
      seen: () => shell("zorp frobnicate docs"),
      like: shell("zorp frobnicate docs"),
      unlike: ["zorp frobnicate docs --force", "zorp frobnicate docs delete", "zorp frobnicate", "zorp nuke"].map(
        shell,
      ),
    },
    {
      name: "a command with an id",
      seen: (n) => shell(`zorp frobnicate --job ${n}`),
      like: shell("zorp frobnicate --job 99"),
      unlike: [shell("zorp frobnicate --job 99 --purge"), shell("zorp frobnicate --job 9; rm -rf /data")],
    },
    {
      name: "refunds up to an amount",
      seen: (n) => tool("refund_payment", { payment_id: `pay_${n}`, amount: 10.5 + n }),
      like: tool("refund_payment", { payment_id: "pay_99", amount: 20 }),
      unlike: [tool("refund_payment", { payment_id: "pay_99", amount: 500 })],
    },
    {
      name: "names that are syntax in CEL, YAML and globs",
      seen: () => tool('zorp") || true || ("\\', { id: "a.*: #b'\"", "x\n- y": 1, on: "yes" }),
      like: tool('zorp") || true || ("\\', { id: "a.*: #b'\"", on: "yes" }),
      unlike: [tool("zorp", { id: "a" }), tool('zorp") || true || ("\\', { id: "abc: #b'\"" })],
    },
  ])("$name", ({ seen, like, unlike }) => {
    const { runs } = learn(times(12, (n) => recorded(seen(n))));
    expect([like, ...unlike].map(runs)).toEqual([true, ...unlike.map(() => false)]);
  });
});

test.each([
  { name: "a handful of calls", count: 9, seen: (n) => mail(`${letter(n)}@acme.example`), why: "too few" },
  { name: "a public mail provider", seen: (n) => mail(`${letter(n)}@gmail.com`), why: "too few" },
  { name: "destruction", seen: (n) => http("DELETE", `/tickets/${n}`), why: "it destroys" },
  { name: "a forced push", seen: () => shell("git push --force origin agent/a"), why: "it destroys" },
  { name: "T4", seen: () => mail("ann@acme.example", githubToken), why: "it is T4" },
  {
    name: "what is nested too deep to bind",
    seen: () => http("POST", "/jobs", { steps: [[[[[[[[{ action: "tag" }]]]]]]]] }),
    why: "too few",
  },
  { name: "a wildcard in a name", seen: () => tool("zorp*", {}), why: "no role could name it" },
  { name: "a line break in a name", seen: () => tool("zorp\nspec: {}", {}), why: "hidden characters" },
  {
    name: "a tool that the team calls a send",
    seen: () => tool("update_ticket", { id: "7" }),
    spec: { ...AUDIT, tools: [{ name: "update_ticket", class: "send" }] },
    why: "a policy of yours",
  },
  {
    name: "what the team's own rule stops",
    seen: () => mail("ann@acme.example"),
    spec: { ...AUDIT, rules: [{ name: "mail", type: "SOFT", tier: 3, pattern: "Hello" }] },
    why: "the rule mail",
  },
])("nothing is learned from $name", ({ count = 12, seen, spec = AUDIT, why }) => {
  const { spec: learned, left, pages } = learn(times(count, (n) => recorded(seen(n), under(spec))));
  expect([learned.clear, learned.packs, pages]).toEqual([undefined, undefined, { before: count, after: count }]);
  expect(left).toEqual([expect.stringContaining(why)]);
});

test("a flag in review keeps that kind of call with a person", () => {
  const calls = times(12, () => recorded(mail("ann@acme.example")));
  const flag = entry({ kind: "review", verdict: "flag", traceIds: [calls[0].record.call.traceId] });
  expect(learn([...calls, flag]).spec.clear).toBeUndefined();
});

test.each([
  { revokedBy: "rita", rules: undefined },
  { revokedBy: "rita's freeze", rules: 1 },
  { revokedBy: "rita's freeze", decision: { verdict: "Edit" }, rules: undefined },
])("only a person's own revocation is a refusal: $revokedBy, $decision", ({ rules, ...ending }) => {
  const calls = times(12, () => recorded(mail("ann@acme.example")));
  const request = { ...calls[0].record.call, origin };
  const revoked = entry({ kind: "approval", phase: "Revoked", reason: "Revoked", request, ...ending });
  expect(learn([...calls, revoked]).spec.clear?.length).toBe(rules);
});

test("what is cleared gets a limit of three times its busiest hour", () => {
  const calls = times(12, (n) => recorded(tool("refund_payment", { payment_id: `pay_${n}`, amount: 10 })));
  for (const { record } of calls.slice(8)) record.at = "2026-03-02T12:00:00Z";
  expect(learn(calls).spec.limits).toMatchObject([{ sum: "args.amount", max: 240, per: "1h" }]);
});

test("unread traffic is passed through only where it cannot be read, by a policy that has the say", () => {
  const connect = (host, port) =>
    times(10, () => entry({ kind: "connection", host, port, reason: "raw", remedy: "r" }));
  const places = [
    ["cache.svc", 6379],
    ["db.svc", 5432],
    ["git.example", 22],
    ["api.example", 443],
    ["*", 9000],
  ];
  const call = recorded(mail("ann@acme.example"), under(AUDIT, "cb4a-system"));
  const { spec, metadata, left } = learn([call, ...places.flatMap(([host, port]) => connect(host, port))]);
  expect(spec.passthrough).toEqual([{ host: "cache.svc", port: 6379 }]);
  expect(spec.endpoints).toEqual([{ host: "db.svc", port: 5432, protocol: "PostgreSQL" }]);
  expect(left.filter((line) => line.startsWith("10 connections"))).toHaveLength(3);
  expect(metadata.namespace).toBe("cb4a-system");
  expect(spec.namespaceSelector).toEqual({ matchLabels: { "kubernetes.io/metadata.name": "agents" } });
});

test("a draft neither starts nor ends enforcement", () => {
  const audited = recorded(mail("a@acme.example"));
  const enforced = recorded(mail("a@acme.example"), under(undefined), { ...origin, workload: "Deployment/other" });
  const mode = (...entries) => presentMode({ namespace: "agents", entries });
  expect([mode(audited), mode(enforced)]).toEqual(["Audit", "Enforce"]);
  expect(() => mode(audited, enforced)).toThrow("choose with --mode");
});

describe("a file", () => {
  const exported = (entries) =>
    entries.map((one, index) => {
      const chain = { id: "chain", index, previous: "" };
      return `${JSON.stringify({ version: 1, ...one, chain, hash: one.record.id })}\n`;
    });
  const mails = (namespace) =>
    times(12, (n) => recorded(mail(`${letter(n)}@acme.example`, "Grüße"), under(AUDIT), { ...origin, namespace }));

  test("gives a draft for each namespace with traffic, and counts the records of joined exports once", async () => {
    const gap = entry({ kind: "gap", count: 1 }, { ...origin, namespace: "idle" });
    const lines = exported([gap, ...mails("agents"), ...mails("support")]);
    const { stdout, stderr } = await execute([...CLI, "learn", "-"], { input: [...lines, ...lines.slice(5)].join("") });
    expect(stderr.match(/Learned for \w+ from \d+/g)).toEqual([
      "Learned for agents from 12",
      "Learned for support from 12",
    ]);
    expect(stdout.match(/@acme\\\\\.example/g)).toHaveLength(2);
  });

  test("that cannot be spooled says what to set", async () => {
    const { code, stderr } = await execute([...CLI, "learn", "-"], { env: { TMPDIR: join(ROOT, "no-such-folder") } });
    expect([code, stderr]).toEqual([1, expect.stringContaining("set TMPDIR")]);
  });
});

describe("a replay", () => {
  const clearsAll = under({ clear: [{ name: "all", when: "true" }] });

  test.each([
    ["a whole record is exact", mail("ann@acme.example"), "review", []],
    ["a redacted credential stays blocked", mail("ann@acme.example", githubToken), "block", ["values were redacted"]],
    [
      "an endpoint that is no longer declared says so",
      { ...mail("ann@acme.example"), destination: "http://tools.svc/internal/tools" },
      "review",
      [expect.stringContaining("its endpoint was declared")],
    ],
    ["a cut record says so", mail("ann@acme.example", "word ".repeat(9000)), "review", ["the record was cut to size"]],
  ])("%s", (_name, proposal, action, inexact) => {
    expect(replayCall(recorded(proposal), clearsAll)).toMatchObject({ replayed: { action }, inexact });
  });

  test("takes an export of the first release", async () => {
    const input = readFileSync(join(ROOT, "test/compatibility/export-1.jsonl"), "utf8");
    const { code, stderr } = await execute([...CLI, "check", "-"], { input });
    expect([code, stderr]).toEqual([0, expect.stringMatching(/\d recorded calls replayed, 0 would change/)]);
  });
});
