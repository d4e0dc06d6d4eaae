import type { Effect } from "#core/contract/effect.ts";
import { textFields } from "#core/contract/json.ts";
import { matchesGlob } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { type AgentTools, LEXICON } from "#core/knowledge/lexicon.ts";
import type { ArgumentRole, Arguments } from "./roles.ts";
import { splitWords } from "./verbs.ts";

const ACTING_ROLES: ArgumentRole[] = ["command", "code", "query", "path", "recipient", "url"];

/** Tools that type into a running program, and the argument that holds the keys. */
export const TYPING_TOOLS = new Map([["write_stdin", "chars"]]);

/** Typing nothing, an interrupt or a plain answer to a prompt starts no command. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-C, Ctrl-D and Ctrl-Z are what is meant.
const PLAIN_KEYS = /^[\s\x03\x04\x1a]*((y|yes|n|no|q|\d{1,3})[\r\n]+|q)?$/i;

/** The effect of an agent's own housekeeping tool, whose free text is no act. Absent for any other tool. */
export function ownWorkEffect(proposal: Proposal, args: Arguments): Effect | undefined {
  const { protocol, destination, tool, arguments: given = {} } = proposal;
  if (protocol !== "model" || destination !== "pod") return undefined;
  const known = LEXICON.agentTools.find(
    (tools) => tools.names.some((pattern) => matchesGlob(pattern, tool.name)) && fits(tools, proposal, args),
  );
  if (!known && !typesNoCommand(proposal)) return undefined;
  return {
    class: known?.class ?? "read",
    host: "",
    target: `${tool.server}/${tool.name}`,
    summary: splitWords(tool.name).join(" "),
    reversible: true,
    text: tool.name,
    payload: textFields(given),
    ruleMatches: [],
    decidedBy: known ? `the list of agents' own tools, under ${known.agent}` : "keys that start no command",
  };
}

function fits({ description, allowed, anyArguments }: AgentTools, proposal: Proposal, args: Arguments): boolean {
  if (description && !description.test(proposal.tool.description ?? "")) return false;
  if (anyArguments) return true;
  const holds = ([name, pattern]: [string, RegExp]): boolean => {
    const value = proposal.arguments?.[name] ?? "";
    return value === "" || pattern.test(String(value));
  };
  const acting = ACTING_ROLES.flatMap((role) => args.as(role));
  return acting.every(({ name }) => allowed.has(name)) && [...allowed].every(holds);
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
