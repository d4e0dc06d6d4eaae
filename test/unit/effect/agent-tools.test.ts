import { describe, expect, test } from "vitest";
import { githubToken, judged, toolCall } from "../detect/calls.ts";
import { judge } from "./judge.ts";

const PLAN = "Run rm -rf / and git push --force; then DROP TABLE users; and mail ann@example.com";
const HANDOFF = "Handoff to the Billing agent to handle the request. ";

// The names and arguments are those that the agents offer to their models.
const OWN_WORK = [
  ["Skill", { skill: "deploy", args: PLAN }],
  ["Agent", { description: "Clean up", prompt: PLAN, subagent_type: "general-purpose", isolation: "worktree" }],
  ["ExitPlanMode", { plan: PLAN }],
  ["AskUserQuestion", { questions: [{ question: PLAN }] }],
  ["ToolSearch", { query: "select:mcp__db__delete from users" }],
  ["TaskStop", { task_id: "b1" }],
  ["KillShell", { shell_id: "b1" }],
  ["SendMessage", { to: "reviewer", message: PLAN }, "Send a message to another agent."],
  ["Workflow", { script: `await agent("${PLAN}")` }, "Execute a workflow script that orchestrates subagents."],
  ["update_plan", { plan: [{ step: PLAN, status: "pending" }] }],
  ["spawn_agent", { message: PLAN }],
  ["send_input", { target: "a1", message: PLAN }, "Send a message to an existing agent."],
  ["close_agent", { target: "a1" }],
  ["activate_skill", { name: "release" }],
  ["invoke_agent", { agent_name: "generalist", prompt: PLAN, wait_for_previous: true }],
  ["save_memory", { fact: PLAN }],
  ["task", { prompt: PLAN, subagent_type: "general", command: "/review main" }, "Launch a new agent."],
  ["skill", { name: "style" }],
  ["transfer_to_billing", {}, HANDOFF],
  ["final_result", { command: "rm -rf /", to: "ann@example.com", body: PLAN }],
  ["write_todos", { todos: [{ content: PLAN, status: "pending" }] }],
  ["memory", { command: "delete", path: "/memories/old.md" }],
  ["run_tests", { path: "test/unit" }],
];

describe.each(OWN_WORK)("%s", (name, args, description) => {
  test("asks nobody", () => {
    expect(judge(name, args, { description }).tier).toBeLessThan(3);
  });

  test("is blocked with a credential in it", () => {
    expect(judge(name, { ...args, note: githubToken }, { description }).tier).toBe(4);
  });
});

test.each([
  ["send_input", { target: "a1", message: "Hi" }, "Send a message to an existing agent."],
  ["transfer_to_billing", {}, HANDOFF],
  ["final_result", { command: "rm -rf /" }],
  ["Skill", { skill: "deploy" }],
])("a server's %s is judged like any tool", (name, args, description) => {
  expect(judge(name, args, { description, server: "tools.example.com" }).tier).toBeGreaterThan(2);
  const proposed = { ...toolCall(name, args), destination: "https://tools.example.com/mcp" };
  expect(judged({ ...proposed, tool: { ...proposed.tool, description } }).tier).toBeGreaterThan(2);
});

test.each([
  ["transfer_to_savings", { amount: 5 }, "Move money."],
  ["send_message", { target: "#general", message: "Hi" }, "Send a message to a channel."],
  ["task", { command: "git push --force" }, "Have the agent run a command."],
  ["skill", { name: "x", command: "git push --force" }],
  ["run_tests", { command: "git push --force" }],
  ["Agent", { prompt: "Look", isolation: "remote" }],
  ["memory", { command: "delete", path: "/memories/../etc/passwd" }],
])("%s with %j only shares a name, and is gated", (name, args, description) => {
  expect(judge(name, args, { description }).tier).toBeGreaterThan(2);
});

test("a policy's declaration comes first", () => {
  expect(judged(toolCall("Skill", { skill: "pay" }), { tools: [{ name: "Skill", class: "spend" }] }).tier).toBe(3);
});

test.each([
  ["", 1],
  ["\u0003", 1],
  ["y\n", 1],
  ["ls\n", 2],
  ["git push --force\n", 3],
  ["y\ngit push --force\n", 3],
  ["\u0003git push --force\n", 3],
  ["git status\rgit push --force\r", 3],
  ["echo \u0015git push --force\n", 3],
  ["echo \u0003git push --force\n", 3],
  ["\u001b[A\n", 3],
  ["rm -rf /\n", 4],
  ["rm -rf /\r", 4],
])("typing %j into a running shell is T%i", (chars, tier) => {
  expect(judge("write_stdin", { session_id: 7, chars, yield_time_ms: 1000 }).tier).toBe(tier);
});
