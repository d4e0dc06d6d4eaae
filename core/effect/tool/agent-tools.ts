/** A tool with which an agent organises its own work. Whatever it leads to comes as a call of its own, and is judged then. */
export interface AgentTools {
  /** Separated by white space. `*` stands for any text. */
  names: string;
  /** `write` where something outlasts the session. `read` if absent. */
  class?: "write";
  /** For names that an application's own tool may well have: what the agent's description of it says. */
  description?: RegExp;
  /** What these arguments may hold. With another that names a command, a path or the like, it is some other tool. */
  arguments?: Record<string, RegExp> | "any";
}

const ANY = /^/;

export const AGENT_TOOLS: Record<string, AgentTools[]> = {
  "Claude Code": [
    {
      names: `Skill TodoWrite TaskCreate TaskGet TaskUpdate TaskList TaskOutput TaskStop BashOutput KillShell KillBash
        AskUserQuestion EnterPlanMode ExitPlanMode ScheduleWakeup CronList CronDelete ReportFindings ReadNotifications
        RefreshMcpTools ProposeGoal ProposeSkills StructuredOutput DeferredToolPlaceholder`,
    },
    // A remote agent would work where no sidecar sees it.
    { names: "Agent Task", arguments: { isolation: /^worktree$/ } },
    { names: "ToolSearch ListAgents", arguments: { query: ANY, q: ANY, channel: ANY } },
    { names: "SendMessage", description: /\bto another agent\b/, arguments: { to: /^(?!\w+:)[\w*-]+$/ } },
    { names: "Workflow", class: "write", description: /\bsubagents\b/, arguments: { script: ANY } },
    { names: "CronCreate EnterWorktree", class: "write" },
  ],
  Codex: [
    {
      names: `update_plan request_user_input request_user_input_async send_message_to_user_async request_permissions
        spawn_agent wait_agent resume_agent close_agent interrupt_agent list_agents list_agent_models followup_task
        create_goal get_goal update_goal get_context_remaining new_context wait_for_environment sleep`,
    },
    { names: "send_input send_message", description: /\bto an existing agent\b/ },
    { names: "tool_search", arguments: { query: ANY, queries: ANY } },
  ],
  "Gemini CLI": [
    {
      names: `activate_skill invoke_agent complete_task ask_user write_todos update_topic enter_plan_mode exit_plan_mode
        list_background_processes read_background_output tracker_create_task tracker_update_task tracker_get_task
        tracker_list_tasks tracker_add_dependency tracker_visualize`,
    },
    { names: "save_memory", class: "write" },
  ],
  opencode: [
    { names: "skill todowrite todoread question plan_enter plan_exit invalid" },
    // Its `command` only names the slash command that led to the task.
    { names: "task", description: /\bagent\b/, arguments: { command: /^\/[\w-]+( |$)/ } },
  ],
  "OpenAI Agents SDK": [{ names: "transfer_to_*", description: /^Handoff to the /, arguments: "any" }],
  "Pydantic AI": [
    { names: "final_result final_result_*", arguments: "any" },
    { names: "search_tools load_capability", arguments: { query: ANY, queries: ANY } },
  ],
  LangChain: [
    { names: "write_todos" },
    { names: "transfer_to_* transfer_back_to_*", description: /^Ask agent '/ },
    { names: "memory", class: "write", arguments: { command: /^[a-z_]+$/, path: /^\/memories(\/(?!.*\.\.)|$)/ } },
  ],
  // Running a test or a build in the pod is a write, as it is from a shell.
  "Any framework": [
    {
      names: "run_test run_tests run_*_tests run_pytest run_lint run_linter run_linters run_build run_typecheck",
      class: "write",
      arguments: { path: ANY, file_path: ANY },
    },
  ],
};

/** Tools that type into a running program, and the argument that holds the keys. */
export const TYPING_TOOLS = new Map([["write_stdin", "chars"]]);

/** Typing nothing, an interrupt or a plain answer to a prompt starts no command. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-C, Ctrl-D and Ctrl-Z are what is meant.
export const PLAIN_KEYS = /^[\s\x03\x04\x1a]*((y|yes|n|no|q|\d{1,3})[\r\n]+|q)?$/i;
