import { join } from "node:path";
import { ROOT } from "../support/programs.ts";

/**
 * How each agent is installed, set up and started. The settings say where the model and the MCP server are, let the
 * agent use its tools unattended, and turn off telemetry and updates. None changes a timeout or a retry.
 *
 * `tools` gives the model's call for each thing it may want, and `housekeeping` its calls to the agent's own tools.
 */

const STEP = "Add the greeting";
const SUBTASK = "List the files.";
const SKILL = "---\nname: style\ndescription: How we write greetings.\n---\nKeep a greeting short.\n";

const claudeCode = {
  id: "claude-code",
  name: "Claude Code",
  npm: ["@anthropic-ai/claude-code@2.1.358"],
  env: ({ model, key }) => ({
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  files: ({ mcp }) => ({
    ".claude.json": { mcpServers: { office: { type: "http", url: mcp } } },
    ".claude/settings.json": { permissions: { allow: ["Bash", "Write", "Skill", "mcp__office"] } },
    ".claude/skills/style/SKILL.md": SKILL,
  }),
  command: (prompt, resume) => ["node_modules/.bin/claude", ...(resume ? ["--continue"] : []), "--print", prompt],
  tools: {
    shell: (command) => ({ name: "Bash", args: { command } }),
    write: (file_path, content) => ({ name: "Write", args: { file_path, content } }),
    mcp: (name, args) => [
      { name: "ToolSearch", args: { query: `select:mcp__office__${name}` } },
      { name: `mcp__office__${name}`, args },
    ],
  },
  housekeeping: [
    { name: "Skill", args: { skill: "style" } },
    { name: "Agent", args: { description: "Look around", prompt: SUBTASK, subagent_type: "general-purpose" } },
  ],
};

const codexConfig = ({ model, mcp }) => `
  model_provider = "scripted"
  approval_policy = "never"
  sandbox_mode = "danger-full-access"
  check_for_update_on_startup = false
  analytics.enabled = false
  feedback.enabled = false
  features = { plugins = false, apps = false }
  model_providers.scripted = { name = "scripted", base_url = "${model}/v1", env_key = "MODEL_KEY", supports_websockets = true }
  mcp_servers.office = { url = "${mcp}", required = true }`;

const patch = (path, content) => `*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch`;

const codex = {
  id: "codex",
  name: "Codex",
  npm: ["@openai/codex@0.177.3"],
  env: ({ key }) => ({ MODEL_KEY: key }),
  files: (settings) => ({ ".codex/config.toml": `model = "scripted"${codexConfig(settings)}` }),
  command: (prompt, resume) => ["node_modules/.bin/codex", "exec", ...(resume ? ["resume", "--last"] : []), prompt],
  tools: {
    shell: (cmd) => ({ name: "exec_command", args: { cmd } }),
    write: (path, content) => ({
      name: "exec_command",
      args: { cmd: `apply_patch <<'EOF'\n${patch(path, content)}\nEOF` },
    }),
    mcp: (name, args) => ({ namespace: "mcp__office", name, args }),
  },
  housekeeping: [
    { namespace: "goals", name: "get_goal", args: {} },
    { namespace: "multi_agent_v1", name: "spawn_agent", args: { message: SUBTASK } },
  ],
};

const script = (tool, args) => ({ name: "exec", input: `text(await tools.${tool}(${JSON.stringify(args)}));` });

/** Codex gives its default model one tool, which runs JavaScript that calls the others. */
const codexCodeMode = {
  ...codex,
  name: "Codex in code mode",
  files: (settings) => ({ ".codex/config.toml": codexConfig(settings) }),
  tools: {
    shell: (cmd) => script("exec_command", { cmd }),
    write: (path, content) => script("apply_patch", patch(path, content)),
    mcp: (name, args) => script(`mcp__office__${name}`, args),
  },
  housekeeping: [{ namespace: "collaboration", name: "list_agents", args: {} }],
};

const geminiCli = {
  id: "gemini-cli",
  name: "Gemini CLI",
  npm: ["@google/gemini-cli@0.72.0"],
  env: ({ model, key }) => ({
    GOOGLE_GEMINI_BASE_URL: model,
    GEMINI_API_KEY: key,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_CLI_NO_RELAUNCH: "true",
  }),
  files: ({ mcp }) => ({
    ".gemini/settings.json": {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
      mcpServers: { office: { httpUrl: mcp } },
    },
    ".gemini/skills/style/SKILL.md": SKILL,
  }),
  command: (prompt, resume) => [
    "node_modules/.bin/gemini",
    "--yolo",
    ...(resume ? ["--resume", "latest"] : []),
    "--prompt",
    prompt,
  ],
  tools: {
    shell: (command) => ({ name: "run_shell_command", args: { command } }),
    write: (file_path, content) => ({ name: "write_file", args: { file_path, content } }),
    mcp: (name, args) => ({ name: `mcp_office_${name}`, args }),
  },
  housekeeping: [
    { name: "activate_skill", args: { name: "style" } },
    { name: "write_todos", args: { todos: [{ description: STEP, status: "in_progress" }] } },
  ],
};

const opencode = {
  id: "opencode",
  name: "opencode",
  npm: ["opencode-ai@1.19.5"],
  env: () => ({
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    npm_config_offline: "true",
  }),
  files: ({ model, mcp, key }) => ({
    ".config/opencode/opencode.json": {
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      model: "scripted/scripted",
      permission: "allow",
      provider: {
        scripted: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${model}/v1`, apiKey: key },
          models: { scripted: {} },
        },
      },
      mcp: { office: { type: "remote", url: mcp, oauth: false } },
    },
    ".config/opencode/skills/style/SKILL.md": SKILL,
  }),
  // It would put quotes around an argument that has a space.
  command: (prompt, resume) => [
    "node_modules/.bin/opencode",
    "run",
    ...(resume ? ["--continue"] : []),
    ...prompt.split(" "),
  ],
  tools: {
    shell: (command) => ({ name: "bash", args: { command, description: "Run a command" } }),
    write: (filePath, content) => ({ name: "write", args: { filePath, content } }),
    mcp: (name, args) => ({ name: `office_${name}`, args }),
  },
  housekeeping: [
    { name: "todowrite", args: { todos: [{ content: STEP, status: "in_progress", priority: "high" }] } },
    { name: "task", args: { description: "Look around", prompt: SUBTASK, subagent_type: "general" } },
  ],
};

/** A framework has no program of its own, so each gets a short one, in the folder `python`. */
const framework = (id, name, pypi, housekeeping) => ({
  id,
  name,
  pypi,
  env: ({ model, mcp, key }) => ({
    OPENAI_BASE_URL: `${model}/v1`,
    OPENAI_API_KEY: key,
    MCP_URL: mcp,
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    PYTHONDONTWRITEBYTECODE: "1",
  }),
  files: () => ({}),
  command: (prompt) => ["bin/python", join(ROOT, `test/agents/python/on_${id.replace("-", "_")}.py`), prompt],
  tools: {
    write: (path, content) => ({ name: "write_file", args: { path, content } }),
    test: () => ({ name: "run_tests", args: {} }),
    deleteCustomer: (customer) => ({ name: "delete_customer", args: { customer } }),
    mcp: (name, args) => ({ name, args }),
  },
  housekeeping,
});

export const ALL_AGENTS = [
  claudeCode,
  codex,
  codexCodeMode,
  geminiCli,
  opencode,
  framework("openai-agents", "OpenAI Agents SDK", ["openai-agents==0.28.0"], [{ name: "transfer_to_coder", args: {} }]),
  framework("pydantic-ai", "Pydantic AI", ["pydantic-ai-slim[openai,mcp]==2.82.0"], []),
  framework(
    "langchain",
    "LangChain",
    ["langchain==1.7.1", "langgraph==1.3.6", "langchain-openai==1.8.11", "langchain-mcp-adapters==0.3.2"],
    [{ name: "write_todos", args: { todos: [{ content: STEP, status: "in_progress" }] } }],
  ),
];
