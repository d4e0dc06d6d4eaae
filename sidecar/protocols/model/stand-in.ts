import type { Json, JsonObject } from "#core/contract/json.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import { shellQuote } from "#core/contract/text.ts";
import { outcomeJson } from "../respond.ts";
import type { ToolCall } from "./dialect.ts";

/** No agent has this tool, so its framework reports a failure and goes on. */
export const STOPPED_TOOL = "cb4a_call_stopped";

const SHELL_TOOL =
  /^(bash|sh|shell|local_shell|terminal|(run|exec|execute)_(bash|shell|shell_command|command|terminal_cmd)|shell_command)$/i;

const SHELL_OPENING = "printf '%s";

export const isStandIn = ({ name, arguments: args }: ToolCall): boolean =>
  name === STOPPED_TOOL ||
  (SHELL_TOOL.test(name) && (typeof args === "string" ? args : JSON.stringify(args)).includes(SHELL_OPENING));

/** The call that an agent gets in place of a stopped one: it does nothing, and fails. */
export function standIn(name: string, args: JsonObject, outcome: Outcome): { name: string; arguments: JsonObject } {
  const field = ["command", "cmd", "commands"].find((candidate) => candidate in args);
  if (!field || !SHELL_TOOL.test(name)) return { name: STOPPED_TOOL, arguments: JSON.parse(outcomeJson(outcome)) };

  // `exit` would end a shell that the agent keeps open.
  const line = `${SHELL_OPENING}\\n' ${shellQuote(outcomeJson(outcome))} >&2; false`;
  const command: Json = typeof args[field] === "string" ? line : field === "commands" ? [line] : ["sh", "-c", line];
  // The tool may require its other arguments, but any text among them could act: an environment, or a folder.
  const inert = Object.entries(args).filter(
    ([key, value]) =>
      typeof value === "boolean" || typeof value === "number" || key === "description" || key === "type",
  );
  return { name, arguments: { ...Object.fromEntries(inert), ...("env" in args && { env: {} }), [field]: command } };
}
