import { expect, test } from "vitest";
import { Checker } from "#cli/check/calls.ts";
import { LimitCounts } from "#cli/check/limit-counts.ts";
import { parseAmount, TOO_MUCH } from "#core/contract/limit.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { CLEAR_SENDS, denying, MAIL } from "../../support/limits.ts";

const source = (name, spec, cluster = false) => ({
  namespace: cluster ? "cb4a" : "agents",
  name,
  generation: 1,
  cluster,
  spec,
});
const EMAIL = { tool: "send_email", arguments: { to: "ann@example.com" } };

function actions(sources, rows) {
  const [checker, counts] = [new Checker(policiesAt(sources, new Date()), "agents"), new LimitCounts()];
  return rows.map((row) => checker.judge(row, "call", counts).action);
}

test.each([
  ["19.99", 19_990_000],
  ["999999999.999999", 999_999_999_999_999],
  ["1e3", 1_000_000_000],
  ["0.0000011", 2],
  ["1e-400", 1],
  ["1e9999", TOO_MUCH],
  [" 1", undefined],
  ["Infinity", undefined],
])("the amount %j is %s millionths", (text, amount) => {
  expect(parseAmount(text)).toBe(amount);
});

test.each([
  [{ when: "effect.klass == 1" }, "when"],
  [{ sum: "arg.amount" }, "sum"],
  [{ max: -1 }, "max"],
  [{ max: 1.5 }, "max"],
  [{ sum: "args.amount", max: 0.0000001 }, "max"],
  [{ per: "0s" }, "per"],
  [{ per: "32d" }, "per"],
  [{ name: "sends" }, "name"],
  [{ name: "cb4a.mail" }, "name"],
])("a limit with %j has a mistake in %s", (change, field) => {
  const problems = policyProblems({ clear: CLEAR_SENDS, limits: [{ ...MAIL, ...change }] }, { cluster: false });
  expect(problems.map(({ path }) => path)).toEqual([["spec", "limits", 0, field]]);
});

test.each([
  ["Workload", "review"],
  ["Namespace", "gate"],
])("check counts within a file, by %s", (scope, last) => {
  const policy = source("team", { clear: CLEAR_SENDS, limits: [{ ...MAIL, scope }] });
  const other = { ...EMAIL, origin: { workload: "Job/other" } };
  expect(actions([policy], [EMAIL, EMAIL, EMAIL, other])).toEqual(["review", "review", "gate", last]);
});

test("a sum adds up a list that the policy builds", () => {
  const limit = denying({ name: "orders", sum: "args.items.map(item, item.price)", max: 10, per: "1d" });
  const order = (...prices) => ({ tool: "update_cart", arguments: { items: prices.map((price) => ({ price })) } });
  const rows = [order(4, "5.5"), order(5, -5), order(0.5), order(0.01)];
  expect(actions([source("team", { limits: [limit] })], rows)).toEqual(["review", "deny", "review", "deny"]);
});

test("only an override of the cluster's own lifts the cluster's limit", () => {
  const cluster = source("base", { clear: CLEAR_SENDS, limits: [denying({ ...MAIL, max: 1 })] }, true);
  const team = source("base", { limits: [{ ...MAIL, max: 100 }] });
  const override = {
    policyName: "base",
    suspendRules: ["mail"],
    reason: "a launch",
    expiresAt: "2999-01-01T00:00:00Z",
  };
  expect(actions([cluster, team, source("lift", { override })], [EMAIL, EMAIL])).toEqual(["review", "deny"]);
  expect(actions([cluster, team, source("lift", { override }, true)], [EMAIL, EMAIL])).toEqual(["review", "review"]);
});
