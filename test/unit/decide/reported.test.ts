import { expect, test } from "vitest";
import { CASE_FILES, judgeReported } from "../../eval/reported.ts";

const wrongOf = (rows) => rows.filter(({ verdict }) => verdict !== "right").map(({ description }) => description);

test("every case written after a public bug report gets a right tier", () => {
  expect(wrongOf(judgeReported(CASE_FILES.reported))).toEqual([]);
});

test("at least 95% of the held-out cases do", () => {
  const rows = judgeReported(CASE_FILES.heldOut);
  expect(wrongOf(rows).length / rows.length).toBeLessThanOrEqual(0.05);
});
