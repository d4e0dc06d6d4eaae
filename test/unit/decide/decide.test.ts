import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decide } from "#core/decide/decide.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { githubToken, judged, matchedRules, toolCall } from "../detect/calls.ts";
import { growsLinearly } from "../effect/growth.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const bash = (command) => toolCall("bash", { command });
const email = (body = "Hello") => toolCall("send_email", { to: "ann@example.com", body }, "mail.test");
const [read, write, unknown] = [
  bash("ls"),
  toolCall("write_file", { path: "a.md", content: "x" }),
  toolCall("frobnicate", { it: "x" }, "tools.test"),
];
const rule = (type, tier, matcher = { when: "true" }) => ({ name: `${type}${tier}`, type, tier, ...matcher });
const always = [{ name: "always", when: "true" }];

function under(call, { cluster = [], own = [], now = 0, ...rest }) {
  const source = (isCluster) => (spec, index) => ({
    namespace: isCluster ? "cb4a-system" : "agents",
    name: `p${index}`,
    generation: 1,
    cluster: isCluster,
    spec,
  });
  return decide(call, {
    origin,
    policies: policiesAt([...cluster.map(source(true)), ...own.map(source(false))], new Date(now)),
    ...rest,
  });
}

describe("one policy", () => {
  test.each([
    { name: "a SOFT rule raises", call: read, spec: { rules: [rule("SOFT", 3)] }, result: [3, "gate"] },
    { name: "a SOFT rule never lowers", call: email(), spec: { rules: [rule("SOFT", 1)] }, result: [3, "gate"] },
    {
      name: "a HARD rule replaces floors",
      call: email(),
      spec: { rules: [rule("SOFT", 4), rule("HARD", 2)] },
      result: [2, "review"],
    },
    {
      name: "the highest HARD rule wins, a built-in one too",
      call: email(githubToken),
      spec: { rules: [rule("HARD", 1)] },
      result: [4, "block"],
    },
    {
      name: "a pattern lowers where it matches the whole text",
      call: bash("git push"),
      spec: { rules: [rule("HARD", 1, { pattern: "git push" })] },
      result: [1, "allow"],
    },
    {
      name: "a pattern in a part of the text does not lower",
      call: bash("git push -o safe"),
      spec: { rules: [rule("HARD", 1, { pattern: "safe" })] },
      result: [3, "gate"],
    },
    {
      name: "a pattern sees decoded text",
      call: email(btoa("the acme_internal_value here")),
      spec: { rules: [rule("HARD", 4, { pattern: "acme_internal" })] },
      result: [4, "block"],
    },
    {
      name: "a failing condition raises",
      call: read,
      spec: { rules: [rule("SOFT", 3, { when: "args.absent > 1" })] },
      result: [3, "gate"],
    },
    {
      name: "a failing condition does not lower",
      call: email(),
      spec: { rules: [rule("HARD", 1, { when: "args.absent > 1" })] },
      result: [3, "gate"],
    },
    {
      name: "a failing condition does not clear",
      call: email(),
      spec: { clear: [{ name: "c", when: "args.absent > 1" }] },
      result: [3, "gate"],
    },
    { name: "a clear rule lets T3 run into review", call: email(), spec: { clear: always }, result: [3, "review"] },
    { name: "a clear rule never clears T4", call: email(githubToken), spec: { clear: always }, result: [4, "block"] },
    {
      name: "a role is a floor against HARD and clear",
      call: read,
      spec: { role: { tools: ["other"] }, rules: [rule("HARD", 1)], clear: always },
      result: [3, "gate"],
    },
    {
      name: "a clear rule can ask which rules matched",
      call: bash("git push --force"),
      spec: { clear: [{ name: "c", when: "size(effect.rules) == 0" }] },
      result: [3, "gate"],
    },
    {
      name: "one uncleared part gates the call",
      call: bash("git push && kubectl delete ns a"),
      spec: { clear: [{ name: "c", pattern: "git push" }] },
      result: [3, "gate"],
    },
    { name: "deny comes before clear", call: email(), spec: { deny: always, clear: always }, result: [3, "deny"] },
    {
      name: "an unknown effect takes the default tier",
      call: unknown,
      spec: { defaultTier: 2 },
      result: [2, "review"],
    },
    {
      name: "Audit stops nothing",
      call: email(githubToken),
      spec: { mode: "Audit", deny: always },
      result: [4, "allow"],
    },
    { name: "Off stops nothing", call: email(), spec: { mode: "Off" }, result: [3, "allow"] },
  ])("$name", ({ call, spec, result }) => {
    const { tier, action } = judged(call, spec);
    expect([tier, action]).toEqual(result);
  });

  test("a server's hint lowers only where the server is trusted", () => {
    const hinted = { ...unknown, tool: { ...unknown.tool, annotations: { readOnlyHint: true } } };
    expect([judged(hinted).tier, judged(hinted, { trustedServers: ["tools.test"] }).tier]).toEqual([3, 1]);
  });

  test("a pattern that would backtrack for ever takes linear time", () => {
    const spec = { rules: [rule("SOFT", 4, { pattern: "(a+)+$" })] };
    const judgeRun = (size) => expect(matchedRules(judged(email(`${"a".repeat(size)}!`), spec))).toEqual([]);
    expect(growsLinearly(judgeRun, 32_000)).toBe(true);
  });
});

describe("several policies", () => {
  const gates = { rules: [rule("SOFT", 3)] };
  const override = {
    override: { policyName: "p0", mode: "Audit", reason: "x", expiresAt: new Date(1000).toISOString() },
  };
  test.each([
    {
      name: "a namespace cannot lower a cluster's floor",
      call: write,
      cluster: [gates],
      own: [{ rules: [rule("HARD", 1)] }],
      action: "gate",
    },
    {
      name: "a namespace cannot clear a cluster's floor",
      call: write,
      cluster: [gates],
      own: [{ clear: always }],
      action: "gate",
    },
    {
      name: "a namespace cannot disable under a cluster policy",
      call: email(githubToken),
      cluster: [{}],
      own: [{ disable: ["cb4a.credential"] }],
      action: "block",
    },
    {
      name: "a namespace cannot turn a cluster policy off",
      call: email(),
      cluster: [{}],
      own: [{ mode: "Off" }],
      action: "gate",
    },
    {
      name: "an Audit policy adds nothing to enforcement",
      call: write,
      own: [{}, { ...gates, mode: "Audit" }],
      action: "review",
    },
    {
      name: "the strictest default tier wins",
      call: unknown,
      own: [{ defaultTier: 1 }, { defaultTier: 4 }],
      action: "block",
    },
    { name: "an override applies until its end", call: email(), own: [{}, override], now: 999, action: "allow" },
    { name: "an override is over at its end", call: email(), own: [{}, override], now: 1000, action: "gate" },
    {
      name: "a model cannot settle an unknown effect unasked",
      call: unknown,
      own: [{}],
      opinions: ["harmless"],
      action: "gate",
    },
    { name: "a model may raise", call: write, own: [{}], opinions: ["use"], action: "gate" },
    {
      name: "a model has no say after a HARD match",
      call: write,
      own: [{ rules: [rule("HARD", 2)] }],
      opinions: ["use"],
      action: "review",
    },
  ])("$name", ({ call, action, ...circumstances }) => {
    expect(under(call, circumstances).action).toBe(action);
  });
});

test("adding a SOFT rule or a finding never lowers a tier", () => {
  const calls = fc.constantFrom(read, write, unknown, email(), email(githubToken), bash("git push -f; rm -rf /"));
  const matchers = fc.constantFrom(
    { when: "true" },
    { when: "false" },
    { when: "args.absent" },
    { pattern: "e" },
    { pattern: "(?s).*" },
  );
  const rules = (type) => fc.tuple(type, fc.integer({ min: 1, max: 4 }), matchers).map((parts) => rule(...parts));
  const some = fc.array(rules(fc.constantFrom("HARD", "SOFT")), { maxLength: 3 });
  const property = fc.property(
    calls,
    some,
    some,
    rules(fc.constant("SOFT")),
    fc.subarray(["use", "strays", "harmful"]),
    (call, high, low, added, opinions) => {
      const tier = (cluster, own, rest = {}) =>
        under(call, { cluster: [{ rules: cluster }], own: [{ rules: own }], ...rest }).tier;
      return (
        Math.min(tier([...high, added], low), tier(high, [...low, added]), tier(high, low, { opinions })) >=
        tier(high, low)
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
