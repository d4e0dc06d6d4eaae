import { describe, expect, test } from "vitest";
import { explain } from "#core/policy/explain.ts";
import { describeSurprise, surprisesIn, surprisesOn } from "#core/policy/surprises.ts";
import { policyProblems } from "#core/policy/validate.ts";

const now = new Date("2026-01-01T00:00:00Z");
const RULE = "cb4a.personal-data";
const DB = { host: "db.svc", port: 5432 };
const MCP = { host: "tools.svc", path: "/rpc", protocol: "MCP" };

function source(namespace, name, spec) {
  const cluster = namespace === "cb4a-system";
  expect(policyProblems(spec, { cluster })).toEqual([]);
  return { namespace, name, generation: 1, cluster, spec };
}
const team = (spec, name = "team") => source("agents", name, spec);
const fleet = (spec = {}) => source("cb4a-system", "fleet", { mode: "Enforce", ...spec });
const override = (changes, expiresAt = "2026-01-01T01:00:00Z") =>
  team({ override: { policyName: "team", reason: "incident", expiresAt, ...changes } }, "incident");

const lines = (surprises) => surprises.map((one) => `${one.policy} ${describeSurprise(one)}`);
const on = (...sources) => lines(surprisesOn(sources, { now, hasModel: true }));
const pack = (contents) => ({ packs: [{ name: "acme", ...contents }] });

describe("a setting that only a cluster policy may loosen", () => {
  const cases = [
    ["passthrough", { passthrough: [DB] }],
    ["disable", { disable: [RULE] }],
    ["trustedServers", { trustedServers: ["tools.svc"] }],
    ["endpoints", { endpoints: [MCP] }],
    ["tools", { tools: [{ name: "sync", class: "read" }] }],
    ["packs", pack({ programs: [{ name: "acmectl", commands: { status: "read" } }] })],
    ["packs", pack({ routes: [{ host: "acme.svc", path: "/search", class: "read" }] })],
    ["packs", pack({ credentials: [{ name: "key", shape: "acme_{{alnum:32}}", confidence: "public" }] })],
    ["results.credentials", { results: { credentials: "Mask" } }],
    ["semantic.settleUnknown", { semantic: { settleUnknown: true } }],
  ];

  test.each(cases)("%s is reported under one, with its name", (field, spec) => {
    expect(on(fleet(), team(spec))).toEqual([expect.stringMatching(`^agents/team spec.${field}: .*cb4a-system/fleet`)]);
  });

  test.each(cases)("%s is no surprise alone, or where the cluster says the same", (_field, spec) => {
    expect([...on(team(spec)), ...on(fleet(spec), team(spec)), ...on(fleet({ mode: "Off" }), team(spec))]).toEqual([]);
  });

  test("is reported ahead of time while the cluster policy audits", () => {
    expect(on(fleet({ mode: "Audit" }), team({ mode: "Enforce", passthrough: [DB] }))).toEqual([
      expect.stringContaining("spec.passthrough: once cb4a-system/fleet enforces: ignored for db.svc:5432"),
    ]);
  });

  test("is reported on the override that suspends a built-in rule", () => {
    expect(on(fleet(), team({}), override({ suspendRules: [RULE] }))).toEqual([
      expect.stringContaining(`agents/incident spec.override.suspendRules: ignored for ${RULE}`),
    ]);
  });

  test("does not include what tightens", () => {
    const tightening = {
      endpoints: [{ ...MCP, protocol: "HTTP" }],
      tools: [
        { name: "sync", class: "destroy" },
        { name: "run", arguments: { command: "line" } },
      ],
      ...pack({ programs: [{ name: "acmectl", commands: { purge: "destroy" } }] }),
      results: { credentials: "Withhold" },
    };
    expect(on(fleet(), team(tightening))).toEqual([]);
  });
});

describe("a policy with no mode", () => {
  test("beside an Audit policy is reported on both", () => {
    expect(on(fleet({ mode: "Audit" }), team({}))).toEqual([
      expect.stringContaining("agents/team spec.mode: absent, which means Enforce"),
      expect.stringContaining("cb4a-system/fleet spec.mode: Audit, yet calls are stopped on the pods of agents/team"),
    ]);
  });

  test("also takes the Audit policy's passthrough away", () => {
    expect(on(fleet({ mode: "Audit", passthrough: [DB] }), team({}))).toContainEqual(
      expect.stringContaining("cb4a-system/fleet spec.passthrough: not used for db.svc:5432"),
    );
  });

  test("is no surprise alone, beside Enforce, once the mode is written, or while it is overridden", () => {
    const audit = fleet({ mode: "Audit" });
    expect([
      ...on(team({})),
      ...on(fleet(), team({})),
      ...on(audit, team({ mode: "Enforce" })),
      ...on(audit, team({}), override({ mode: "Audit" })),
    ]).toEqual([]);
  });
});

const token = { name: "api", hosts: ["api.example.com"], token: { secretName: "hidden-name", key: "token" } };
const emailTo = (host) => ({ personalData: { allow: [{ classes: ["email"], hosts: [host] }] } });

test.each([
  [{ defaultTier: 2 }, { defaultTier: 4 }, "defaultTier: 2 is overruled by agents/other with 4"],
  [{ approval: { window: "2h" } }, { approval: { window: "60m" } }, "window: 2h is overruled by agents/other with 1h"],
  [{ approval: { refusalTTL: "1m" } }, { approval: { refusalTTL: "1d" } }, "1m is overruled by agents/other with 1d"],
  [{ results: { credentials: "Mask" } }, { results: { credentials: "Withhold" } }, "Mask is overruled by agents/other"],
  [{ semantic: { wait: false } }, { semantic: { wait: true } }, "semantic.wait: false is overruled by agents/other"],
  [emailTo("*.example.com"), emailTo("crm.example.com"), "personalData.allow: overruled by agents/other"],
  [
    { credentials: [token] },
    { credentials: [token] },
    "api is overruled by the credential of that name in agents/other",
  ],
  [{ tools: [{ name: "sync", arguments: {} }] }, {}, "tools: neither a class nor arguments are declared for sync"],
  [{ approval: { hold: "1h" } }, {}, "a call is not held for 1h, since its request expires with the window of 30m"],
  [
    { approval: { notify: [{ receiver: "sre", after: "10m" }] } },
    { approval: { window: "10m" } },
    "sre is never asked",
  ],
  [{ semantic: { settleUnknown: true } }, { defaultTier: 4 }, "it settles effects at T3 only, and defaultTier is 4"],
])("%j beside %j is reported", (own, other, words) => {
  expect(on(team(own), team(other, "other"))).toEqual([expect.stringMatching(`^agents/team .*${words}`)]);
});

test("a hold within another policy's longer window is no surprise", () => {
  expect(on(team({ approval: { hold: "1h" } }), team({ approval: { window: "1h" } }, "other"))).toEqual([]);
});

test("settings for the model are reported only where it is known that there is none", () => {
  const sources = [team({ semantic: { wait: true }, role: { description: "Answers tickets." } })];
  const fields = (hasModel) => surprisesOn(sources, { now, hasModel }).map(({ field }) => field);
  expect([fields(false), fields(true), fields(undefined)]).toEqual([
    ["spec.semantic", "spec.role.description"],
    [],
    [],
  ]);
});

describe("policies meet", () => {
  const within = (sources, place = {}) => lines(surprisesIn(sources, { namespace: "agents", ...place }, { now }));
  const coders = team({ podSelector: { matchLabels: { app: "coder" } }, passthrough: [DB] });

  test("before any pod exists, where one covers the other's pods", () => {
    expect(within([fleet(), coders])).toHaveLength(1);
  });

  test("on unrelated labels only once a pod has both", () => {
    const production = fleet({
      podSelector: { matchExpressions: [{ key: "tier", operator: "In", values: ["prod"] }] },
    });
    expect(within([production, coders])).toEqual([]);
    expect(within([production, coders], { pods: [{ app: "coder", tier: "prod" }] })).toHaveLength(1);
  });

  test("only in the namespaces that the cluster policy selects", () => {
    const sources = [fleet({ namespaceSelector: { matchLabels: { env: "prod" } } }), coders];
    expect(within(sources, { namespaceLabels: { env: "dev" } })).toEqual([]);
    expect(within(sources, { namespaceLabels: { env: "prod" } })).toHaveLength(1);
  });
});

describe("an explanation", () => {
  const of = (...sources) => explain(sources, { now });
  const at = (settings, field) => settings.filter((one) => one.field === field).map(({ value, from }) => [value, from]);
  const deny = [{ name: "no-payouts", when: 'tool.name == "payout"' }];

  test("with no policy has the defaults, enforced", () => {
    const { mode, modeFrom, inForce } = of();
    expect([mode, modeFrom, at(inForce, "approval.window")]).toEqual(["Enforce", [], [["30m", []]]]);
  });

  test("names the policy whose setting won, and leaves out what is ignored", () => {
    const { inForce, surprises } = of(
      fleet({ approval: { window: "600s" }, passthrough: [{ host: "git.svc" }] }),
      team({ approval: { window: "1h" }, passthrough: [DB], deny, tools: [{ name: "sync", class: "destroy" }] }),
    );
    expect(at(inForce, "approval.window")).toEqual([["10m", ["cb4a-system/fleet"]]]);
    expect(at(inForce, "passthrough")).toEqual([[{ host: "git.svc" }, ["cb4a-system/fleet"]]]);
    expect(at(inForce, "deny")).toEqual([[deny[0], ["agents/team"]]]);
    expect(at(inForce, "tools")).toEqual([[{ name: "sync", class: "destroy", onlyRaises: true }, ["agents/team"]]]);
    expect(surprises.map(({ field }) => field)).toEqual(["spec.passthrough", "spec.approval.window"]);
  });

  test("under Audit has only traffic settings and credentials in force, and names no Secret", () => {
    const explanation = of(team({ mode: "Audit", deny, passthrough: [DB], endpoints: [MCP], credentials: [token] }));
    expect(explanation.mode).toBe("Audit");
    expect(explanation.inForce.map(({ field }) => field)).toEqual(["passthrough", "endpoints", "credentials"]);
    expect(at(explanation.audited, "deny")).toEqual([[deny[0], ["agents/team"]]]);
    expect(JSON.stringify(explanation)).not.toContain("hidden-name");
  });

  test("has every policy's limits and required approvers", () => {
    const limit = { name: "mail", when: 'effect.class == "send"', max: 50, per: "1h" };
    const require = [{ approvers: 2, groups: ["sre"] }];
    const { inForce } = of(fleet({ approval: { require } }), team({ limits: [limit] }));
    expect(at(inForce, "limits")).toEqual([[limit, ["agents/team"]]]);
    expect(at(inForce, "approval.require")).toEqual([[require[0], ["cb4a-system/fleet"]]]);
  });

  test("follows an override for as long as it lasts", () => {
    const suspension = { suspendRules: ["no-payouts"] };
    const during = of(team({ deny }), override(suspension));
    expect([at(during.inForce, "deny"), during.policies[0].overrides]).toMatchObject([[], [suspension]]);
    const after = of(team({ deny }), override(suspension, "2025-12-31T00:00:00Z"));
    expect([at(after.inForce, "deny").length, after.policies[0].overrides]).toEqual([1, []]);
  });
});
