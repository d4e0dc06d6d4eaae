import type { Effect } from "#core/contract/effect.ts";
import { textFields } from "#core/contract/json.ts";
import { matchesGlob } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { AGENT_TOOLS, type AgentTools, PLAIN_KEYS, TYPING_TOOLS } from "./agent-tools.ts";
import type { ArgumentRole, Arguments } from "./roles.ts";
import { splitWords } from "./verbs.ts";

const ACTING_ROLES: ArgumentRole[] = ["command", "code", "query", "path", "recipient", "url"];

const ENTRIES = Object.values(AGENT_TOOLS)
  .flat()
  .flatMap((tools) => tools.names.split(/\s+/).map((pattern) => ({ pattern, tools })));

/** The effect of an agent's own housekeeping tool, whose free text is no act. Absent for any other tool. */
export function ownWorkEffect(proposal: Proposal, args: Arguments): Effect | undefined {
  const { protocol, destination, tool, arguments: given = {} } = proposal;
  if (protocol !== "model" || destination !== "pod") return undefined;
  const known = ENTRIES.find(({ pattern, tools }) => matchesGlob(pattern, tool.name) && fits(tools, proposal, args));
  if (!known && !typesNoCommand(proposal)) return undefined;
  return {
    class: known?.tools.class ?? "read",
    host: "",
    target: `${tool.server}/${tool.name}`,
    summary: splitWords(tool.name).join(" "),
    reversible: true,
    text: tool.name,
    payload: textFields(given),
    ruleMatches: [],
  };
}

function fits({ description, arguments: allowed = {} }: AgentTools, proposal: Proposal, args: Arguments): boolean {
  if (description && !description.test(proposal.tool.description ?? "")) return false;
  if (allowed === "any") return true;
  const holds = ([name, pattern]: [string, RegExp]): boolean => {
    const value = proposal.arguments?.[name] ?? "";
    return value === "" || pattern.test(String(value));
  };
  const acting = ACTING_ROLES.flatMap((role) => args.as(role));
  return acting.every(({ name }) => Object.hasOwn(allowed, name)) && Object.entries(allowed).every(holds);
}

function typesNoCommand({ tool, arguments: given }: Proposal): boolean {
  const name = TYPING_TOOLS.get(tool.name);
  if (!name || !given) return false;
  const { [name]: keys = "", ...rest } = given;
  const isPlain = keys === null || (typeof keys === "string" && keys.length <= 64 && PLAIN_KEYS.test(keys));
  // Another tool of this name may take its text elsewhere.
  return (
    isPlain &&
    Object.values(rest).every((value) => value === null || (typeof value !== "object" && !/\D/.test(String(value))))
  );
}
