import { expect, test } from "vitest";
import { userWords } from "#sidecar/conversations/user-words.ts";

test.each(["Tool loaded.", "Base directory for this skill: /home/ann/skills/style\n\nKeep it short."])(
  "what a harness says in the user's name is not the goal: %j",
  (message) => expect(userWords(["Fix the export.", message]).last).toBe("Fix the export."),
);

test("a user who begins as a harness does still sets the goal", () => {
  expect(userWords(["Fix the export.", "Tool loaded. Now use it."]).last).toBe("Tool loaded. Now use it.");
});
