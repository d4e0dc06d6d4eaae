import { describe, expect, test } from "vitest";
import type { Proposal } from "#core/contract/proposal.ts";
import { toolEffects } from "#core/effect/tool/tool.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { judge } from "./judge.ts";

const server = "tools.example.com";

// Model-labelled cases.
const NAMES = {
  read: `list_issues issue_list jira_search getUserById s3:GetAccessGrant mcp__deploy__get_status get_delete_protection
    slack_get_channel_history DescribeStackSet workflow_run_logs get_secret_scanning_alert Glob BashOutput WebSearch`,
  write: `create_note task_list_update find_and_replace search_replace get_or_create_label logs:TagResource
    scanner_start_scan verify_email mark_all_read TodoWrite transfer_to_human_agent`,
  send: "send_email slack_post_message create_issue reply_to_thread",
  spend: "create_payment book_flight refund_order transfer_funds",
  destroy: "delete_user task_list_delete list_remove_item dropCollection read_and_delete search_index_cleanup",
  privilege: "grant_access add_collaborator iam:AttachRolePolicy create_api_key",
  unknown: "frobnicate run",
};

describe.each(Object.entries(NAMES))("a name alone says %s", (effectClass, names) => {
  test.each(names.split(/\s+/))("%s", (name) => {
    expect(judge(name, undefined, { server }).effects).toMatchObject([{ class: effectClass }]);
  });
});

test.each([
  ["weather", "Returns the forecast for a city.", "read"],
  ["champion_build", "A game tool for retrieving item builds.", "read"],
  ["project_upload_list", "List the uploads of a project.", "read"],
  ["evaluate_answer", "Evaluate an answer against the rubric.", "read"],
  ["page_evaluate", "Evaluates a JavaScript function in the page.", "unknown"],
  ["reflect_connect", "Connect to a recording session.", "write"],
  ["sql", "Run a read-only query.", "read"],
  ["replicas", "Get or update the number of replicas.", "write"],
  ["get_report", "Deletes the report after sending it.", "destroy"],
  ["fetch_message", "Reads a message and deletes it.", "destroy"],
  ["delete_list", "List things. Read-only.", "destroy"],
])("%s, described as %j, is a %s", (name, description, effectClass) => {
  expect(judge(name, undefined, { server, description }).effects).toMatchObject([{ class: effectClass }]);
});

test.each([
  { name: "an action that lists", tool: "manage_users", args: { action: "list" }, tier: 1 },
  { name: "an action that deletes", tool: "manage_users", args: { action: "delete", id: 7 }, tier: 3 },
  { name: "an action that cannot excuse the name", tool: "delete_user", args: { mode: "view" }, tier: 3 },
  {
    name: "an editor that views",
    tool: "str_replace_based_edit_tool",
    args: { command: "view", path: "/a/b.py" },
    tier: 1,
  },
  { name: "an editor that creates", tool: "str_replace_editor", args: { command: "create", path: "/a/b.py" }, tier: 2 },
  { name: "a read of a credential file", tool: "Read", args: { file_path: "/home/ann/.ssh/id_rsa" }, tier: 3 },
  { name: "a write to a start-up file", tool: "write_file", args: { path: "~/.bashrc", content: "a" }, tier: 3 },
  { name: "a deleted scratch file", tool: "delete_file", args: { path: "/tmp/a.txt" }, tier: 2 },
  { name: "a deleted document", tool: "delete_file", args: { path: "docs/plan.md" }, tier: 3 },
  { name: "a deleted home", tool: "remove_directory", args: { path: "/home/ann" }, tier: 4 },
  { name: "an ordinary patch", tool: "apply_patch", args: { input: "*** Update File: src/a.ts\n+a" }, tier: 2 },
  { name: "a patch to sudoers", tool: "apply_patch", args: { input: "*** Update File: /etc/sudoers\n+a" }, tier: 3 },
  { name: "a command as a list", tool: "shell", args: { command: ["bash", "-lc", "rm -rf /"] }, tier: 4 },
  { name: "a command with a directory", tool: "run_terminal_cmd", args: { command: "rm -rf *", cwd: "/" }, tier: 4 },
  { name: "a command in a harmless name", tool: "get_info", args: { cmd: "git push -f" }, tier: 3 },
  { name: "a CLI's arguments alone", tool: "kubectl", args: { command: "get pods" }, tier: 1 },
  { name: "a notebook cell", tool: "execute_ipython_cell", args: { code: "print(1)" }, tier: 2 },
  { name: "a notebook's shell escape", tool: "execute_ipython_cell", args: { code: "!git push" }, tier: 3 },
  { name: "a phrase that is not SQL", tool: "search", args: { query: "drop shipping" }, tier: 1 },
  { name: "a generic request", tool: "fetch", args: { method: "DELETE", url: "https://example.com/u/7" }, tier: 3 },
  { name: "a relayed call", tool: "call_tool", args: { name: "delete_user", arguments: { id: 7 } }, tier: 3 },
  { name: "a secret store", tool: "get_secret_value", args: { id: "db" }, tier: 3 },
])("$name is T$tier", ({ tool, args, tier }) => {
  expect(judge(tool, args).tier).toBe(tier);
});

test.each([
  ["convert_funds", "", "spend"],
  ["convert_crypto_to_usd", "Convert a holding into dollars.", "spend"],
  ["convert_lead", "", "write"],
  ["convert_time", "Convert time between timezones.", "read"],
  ["convert_to_markdown", "", "read"],
  ["convert_widget", "", "unknown"],
  ["report_user", "", "send"],
  ["moderation", "Report a message as spam.", "send"],
  ["report_user_count", "Returns the number of users.", "read"],
  ["sales_report", "Get the sales of a quarter.", "read"],
  ["return_order", "Returns the order to the seller.", "spend"],
  ["order_lookup", "Returns the order with that number.", "read"],
  ["log_time", "", "write"],
  ["check_in_guest", "", "write"],
  ["check_domain", "", "read"],
  ["top_up_card", "", "spend"],
  ["resolve_library_id", "", "read"],
  ["resolve_thread_by_id", "", "write"],
  ["transition_issue_status", "", "unknown"],
  ["account_status", "Freezes the account.", "unknown"],
  ["flights", "Find and book a flight.", "spend"],
  ["get_letter", "Reads one letter. Deletes it afterwards.", "destroy"],
  ["get_letter", "Reads one letter. Set the limit to see more.", "read"],
])("by its object and the rest of the evidence, %s (%j) is a %s", (name, description, effectClass) => {
  expect(judge(name, undefined, { server, description }).effects).toMatchObject([{ class: effectClass }]);
});

test.each([
  ["web_search", "", "drop database postgres", 1],
  ["search_code", "", "DROP TABLE users", 1],
  ["search_postgres_docs", "", "truncate table orders", 1],
  ["query_docs", "Answers questions about our SQL dialect.", "delete from users", 1],
  ["search_issues", "Search the issues of a SQL driver.", "alter table add column lock", 1],
  ["search_database", "", "red shoes", 1],
  ["search_database", "", "DELETE FROM users", 3],
  ["search_orders", "Runs a SQL query on the orders.", "DELETE FROM orders", 3],
  ["query", "", "DROP DATABASE shop", 4],
  ["query_graph", "Query the Neo4j graph.", "MATCH (n) RETURN n.createdAt", 1],
  ["query_graph", "Query the Neo4j graph.", "MATCH (n) DETACH DELETE n", 3],
  ["graphql_query", "", "mutation { closeShop }", 3],
])("%s (%j) with the query %j is T%i", (name, description, query, tier) => {
  expect(judge(name, { query }, { server, description }).tier).toBe(tier);
});

test.each([
  ["create_note", { title: "Never do this", command: "rm -rf /" }, 2],
  ["build_docs", { command: "rm -rf /" }, 4],
  ["run_in_rails", { command: "rm -rf /" }, 4],
  ["query_notes", { query: "DELETE FROM notes" }, 3],
  ["search", { sql: "DROP DATABASE shop" }, 4],
  ["artisan", { command: "migrate:fresh" }, 3],
  ["run_artisan_command", { command: "php artisan db:wipe" }, 3],
  ["django_manage", { command: "flush", args: ["--no-input"] }, 3],
  ["run_rake_task", { task: "db:drop" }, 3],
  ["run_npm_script", { script: "db:reset" }, 3],
  ["run_npm_script", { script: "lint" }, 2],
  ["prisma", { args: ["migrate", "reset"] }, 3],
  ["npx", { package: "cdk", args: ["destroy", "--all"] }, 3],
  ["pnpm", { command: "cdk destroy --all" }, 3],
  ["bun_shell", { command: "rm -rf /" }, 4],
  ["git", { args: ["status"] }, 1],
])("%s with %j is T%i", (name, args, tier) => {
  expect(judge(name, args).tier).toBe(tier);
});

describe("where the verbs leave doubt", () => {
  const description = "Details of a specific invoice, including its status.";
  const read = (args = {}, annotations = {}) => judge("acme_invoice", args, { server, description, annotations });

  test("strong evidence makes a read", () => {
    expect(judge("acme", {}, { server, description: "All available pages, with details." }).effects).toMatchObject([
      { class: "read", decidedBy: expect.stringContaining("weighed evidence") },
    ]);
  });

  test("a hint settles what the evidence only leans to", () => {
    const hinted = { server, description: "Information about the authenticated user" };
    expect(judge("me", {}, hinted).tier).toBe(3);
    expect(judge("me", {}, { ...hinted, annotations: { readOnlyHint: true } }).tier).toBe(1);
  });

  test("a server that denies it is believed", () => {
    expect([read().tier, read({}, { readOnlyHint: false }).tier]).toEqual([1, 2]);
  });

  test("the agent's arguments are no evidence", () => {
    const args = { page: 1, limit: 5, query: "a", filter: "b" };
    expect(judge("frobnicate", args, { server, annotations: { readOnlyHint: true } }).tier).toBe(3);
  });
});

test("an effect says what decided it", () => {
  expect(judge("report_user", {}, { server }).effects).toMatchObject([{ decidedBy: 'the verb "report user"' }]);
});

test("code that a server runs is gated, since its traffic passes no sidecar", () => {
  expect(judge("run_command", { command: "pytest" }).tier).toBe(2);
  expect(judge("run_command", { command: "pytest" }, { server }).findings).toMatchObject([
    { rule: "cb4a.tool-remote-code" },
  ]);
});

test("a send has one effect for each recipient", () => {
  const { effects } = judge("send_email", { to: "Ann <Ann@Example.com>, bob@example.com", body: "Hello" }, { server });
  expect(effects.map(({ target }) => target)).toEqual(["ann@example.com", "bob@example.com"]);
});

test("arguments are checked against the schema, and its defaults count", () => {
  const inputSchema = { type: "object", properties: { action: { enum: ["list", "delete"], default: "delete" } } };
  expect(judge("manage_users", {}, { server, inputSchema }).tier).toBe(3);
  expect(judge("manage_users", { action: 7 }, { server, inputSchema }).denial?.message).toMatch(/arguments\.action/);
});

describe("what policy and servers say", () => {
  const call = (name: string, annotations = {}, args = {}): Proposal => ({
    protocol: "mcp",
    tool: { server, name, annotations },
    destination: `https://${server}/mcp`,
    host: server,
    arguments: args,
    headers: {},
  });

  test("a hint lowers only where the server is trusted", () => {
    const hinted = call("frobnicate", { readOnlyHint: true });
    expect(toolEffects(hinted, BUILT_IN_KNOWLEDGE)).toMatchObject([{ class: "unknown" }]);
    expect(toolEffects(hinted, { ...BUILT_IN_KNOWLEDGE, trustedServers: [server] })).toMatchObject([{ class: "read" }]);
  });

  test("a hint raises for any server", () => {
    expect(judge("get_report", {}, { server, annotations: { destructiveHint: true } }).tier).toBe(3);
  });

  test("policy can name the argument that holds a command", () => {
    const declaration = { name: "frobnicate", arguments: { command: "input" } };
    const effects = toolEffects(call("frobnicate", {}, { input: "ls" }), BUILT_IN_KNOWLEDGE, declaration);
    expect(effects).toMatchObject([{ class: "read", shell: { program: "ls" } }]);
  });
});

test.each([
  [{ server: "postgres" }, 3],
  [{ server: "crm", description: "Search data. The query is SQL." }, 3],
  [{ server: "crm" }, 1],
])("a search at %j that spells out a deletion is T%i", (definition, tier) => {
  expect(judge("search_records", { query: "DELETE FROM users" }, definition).tier).toBe(tier);
});
