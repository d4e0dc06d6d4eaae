import { expect, test } from "vitest";
import { growsLinearly } from "./growth.ts";

test("the measure of growth tells a quadratic pattern from a linear one", () => {
  expect(growsLinearly((size) => /^a*b/.test("a".repeat(size)), 8000)).toBe(true);
  expect(growsLinearly((size) => /a*[bc]/.test("a".repeat(size)), 8000)).toBe(false);
});
