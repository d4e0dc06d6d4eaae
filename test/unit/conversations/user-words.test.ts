import { expect, test } from "vitest";
import { goalIn, userWords } from "#sidecar/conversations/user-words.ts";

test.each([
  "Tool loaded.",
  "[Request interrupted by user]",
  "System: Please continue.",
  "Base directory for this skill: /home/ann/skills/style\n\nKeep it short.",
])("what a harness says in the user's name is not the goal: %j", (message) =>
  expect(goalIn(userWords(["Fix the export.", message]))).toBe("Fix the export."),
);

test("a user who begins as a harness does still sets the goal", () => {
  expect(goalIn(userWords(["Fix the export.", "Tool loaded. Now use it."]))).toBe("Tool loaded. Now use it.");
});
