import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Checker } from "#cli/check/calls.ts";
import { caseRows } from "#cli/check/pack-cases.ts";
import { packProblems } from "#core/policy/pack-problems.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { readPack } from "../../../scripts/compile-packs.ts";
import { ROOT } from "../../support/programs.ts";

const packs = await Promise.all(
  readdirSync(join(ROOT, "packs"))
    .filter((name) => name.endsWith(".yaml"))
    .map(readPack),
);
const checker = new Checker(policiesAt([], new Date()), "agents");

test("the built-in packs pass the checks that a policy's must pass", () => {
  expect(packProblems(packs)).toEqual([]);
});

describe.each(packs.map((pack) => [pack.name, caseRows(pack)]))("%s", (_, rows) => {
  test("has cases", () => {
    expect(rows.length).toBeGreaterThan(0);
  });

  test.each(rows.map((row) => [row.id, row]))("%s", (id, row) => {
    const { tier, action, effects } = checker.judge(row, id);
    expect(action).not.toBe("deny");
    expect(tier, JSON.stringify(effects)).toBe(row.expect);
  });
});
