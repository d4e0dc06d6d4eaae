# Tools with which an agent organises its own work. Whatever they lead to comes as a call of its own, and is judged then.
#   names        parted by spaces; * stands for any text
#   class        write where something outlasts the session, and otherwise read
#   description  for names that an application's own tool may well have: a pattern for what the agent says of it
#   arguments    patterns for what these may hold; with another that names a command, a path or the like, it is some other tool
#   anyArguments its arguments are the application's own, whatever their names

Claude Code:
  - names:
      Skill TodoWrite TaskCreate TaskGet TaskUpdate TaskList TaskOutput TaskStop BashOutput KillShell KillBash
      AskUserQuestion EnterPlanMode ExitPlanMode ScheduleWakeup CronList CronDelete ReportFindings ReadNotifications
      RefreshMcpTools ProposeGoal ProposeSkills StructuredOutput DeferredToolPlaceholder
  # A remote agent would work where no sidecar sees it.
  - names: Agent Task
    arguments: {isolation: ^worktree$}
  - names: ToolSearch ListAgents
    arguments: {query: ^, q: ^, channel: ^}
  - names: SendMessage
    description: \bto another agent\b
    arguments: {to: '^(?!\w+:)[\w*-]+$'}
  - names: Workflow
    class: write
    description: \bsubagents\b
    arguments: {script: ^}
  - names: CronCreate EnterWorktree
    class: write

Codex:
  - names:
      update_plan request_user_input request_user_input_async send_message_to_user_async request_permissions
      spawn_agent wait_agent resume_agent close_agent interrupt_agent list_agents list_agent_models followup_task
      create_goal get_goal update_goal get_context_remaining new_context wait_for_environment sleep
  - names: send_input send_message
    description: \bto an existing agent\b
  - names: tool_search
    arguments: {query: ^, queries: ^}

Gemini CLI:
  - names:
      activate_skill invoke_agent complete_task ask_user write_todos update_topic enter_plan_mode exit_plan_mode
      list_background_processes read_background_output tracker_create_task tracker_update_task tracker_get_task
      tracker_list_tasks tracker_add_dependency tracker_visualize
  - names: save_memory
    class: write

opencode:
  - names: skill todowrite todoread question plan_enter plan_exit invalid
  # Its `command` only names the slash command that led to the task.
  - names: task
    description: \bagent\b
    arguments: {command: '^/[\w-]+( |$)'}

OpenAI Agents SDK:
  - names: transfer_to_*
    description: '^Handoff to the '
    anyArguments: true

Pydantic AI:
  - names: final_result final_result_*
    anyArguments: true
  - names: search_tools load_capability
    arguments: {query: ^, queries: ^}

LangChain:
  - names: write_todos
  - names: transfer_to_* transfer_back_to_*
    description: ^Ask agent '
  - names: memory
    class: write
    arguments: {command: '^[a-z_]+$', path: '^/memories(/(?!.*\.\.)|$)'}

Any framework:
  # Running a test or a build in the pod is a write, as it is from a shell.
  - names: run_test run_tests run_*_tests run_pytest run_lint run_linter run_linters run_build run_typecheck
    class: write
    arguments: {path: ^, file_path: ^}
