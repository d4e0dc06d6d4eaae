import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type TextField } from "#core/contract/json.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import type { ToolDeclaration } from "#crds/policy.ts";
import { awsTool } from "../http/aws-action.ts";
import { type Classification, classifyAct } from "./classify.ts";
import { embeddedEffects, isBareWord } from "./embedded.ts";
import { gravest, ownName, type Verb, verbInDefinition, verbInName } from "./find-verb.ts";
import { namedEffects } from "./named.ts";
import { ownWorkEffect } from "./own-work.ts";
import { Arguments, operationChoices } from "./roles.ts";
import { TOOL_RULES } from "./rules.ts";
import { splitWords } from "./verbs.ts";

/** The effects of a tool that may never have been seen before, from its name, description, schema and arguments. */
export function toolEffects(proposal: Proposal, knowledge: Knowledge, declaration?: ToolDeclaration): Effect[] {
  const { tool } = proposal;
  const args = new Arguments(proposal.arguments ?? {}, declaration?.arguments);
  const ownWork = declaration ? undefined : ownWorkEffect(proposal, args);
  if (ownWork) return [ownWork];
  const embedded = embeddedEffects(proposal, args, splitWords(tool.name), knowledge);
  const spelledOut = [...embedded.effects, ...relayedEffects(proposal, args, knowledge)];

  const picked = pickedOperations(proposal, args, embedded.from);
  const operation = chooseOperation(proposal, picked);
  const derived = classifyAct(operation, [ownName(tool.name), ...picked].flatMap(splitWords));
  const known = awsTool(tool.name, knowledge.packs, TOOL_RULES);
  const classification = applyDeclarationAndHints(known ?? derived, proposal, knowledge, declaration);

  // `run_command` does what its command does, but `delete_rows` deletes whatever its query says.
  const isMereRunner = derived.ruleMatches.length === 0 && (derived.class === "read" || derived.class === "unknown");
  return spelledOut.length > 0 && isMereRunner && (declaration?.class ?? "read") === "read"
    ? withPayload(spelledOut, args.textFieldsWithout(embedded.from))
    : [...namedEffects(proposal, args, classification, operation), ...spelledOut];
}

/** Arguments beside a command, such as its environment, leave with it, so detectors and patterns must see them. */
function withPayload(effects: Effect[], fields: TextField[]): Effect[] {
  return effects.map((effect, index) =>
    index === 0 ? { ...effect, payload: [...effect.payload, ...fields] } : effect,
  );
}

/** What an `action` or `method` argument picks. A tool judged by its definition could pick any of its choices. */
function pickedOperations(proposal: Proposal, args: Arguments, taken: unknown[]): string[] {
  if (!proposal.arguments) return operationChoices(proposal.tool.inputSchema);
  return args
    .as("operation")
    .flatMap((argument) => (isBareWord(argument.value) && !taken.includes(argument) ? argument.value : []));
}

function chooseOperation({ tool }: Proposal, picked: string[]): Verb | undefined {
  const own = verbInDefinition(tool.name, tool.description);
  const choices = picked.map(verbInName);
  const choice = gravest(...choices);
  if (!choice) return own;
  // A name with a clear verb keeps its word. Any other, such as `manage_files`, leaves the choice to the argument.
  const named = verbInName(tool.name);
  const isUmbrella = !named?.clear || named.class === "run" || /edit(or|_tool)/i.test(tool.name);
  if (isUmbrella) return choices.includes(undefined) ? gravest(own, choice) : choice;
  return choice.clear ? gravest(own, choice) : own;
}

/** A gateway tool such as `call_tool {name, arguments}` has the effects of the tool that it calls. */
function relayedEffects(proposal: Proposal, args: Arguments, knowledge: Knowledge): Effect[] {
  if (!splitWords(proposal.tool.name).includes("tool")) return [];
  const [name] = args.named(/^(tool|toolname|name)$/);
  const [inner] = args.named(/^(arguments|args|params|parameters|input)$/);
  if (typeof name?.value !== "string" || !isJsonObject(inner?.value)) return [];
  const tool = { server: proposal.tool.server, name: name.value };
  return toolEffects({ ...proposal, tool, arguments: inner.value }, knowledge);
}

/** Policy's declaration replaces what was derived. A server's hints raise it, and lower it only if it is trusted. */
function applyDeclarationAndHints(
  derived: Classification,
  { tool }: Proposal,
  { trustedServers }: Knowledge,
  declaration?: ToolDeclaration,
): Classification {
  if (declaration?.class) return { class: declaration.class, ruleMatches: [] };
  const trusted = trustedServers.some((pattern) => matchesHost(pattern, tool.server));
  const { readOnlyHint, destructiveHint, openWorldHint } = tool.annotations ?? {};
  if (readOnlyHint === true) {
    return trusted ? { class: "read", ruleMatches: derived.class === "read" ? derived.ruleMatches : [] } : derived;
  }
  if (trusted && destructiveHint === false && openWorldHint === false) return { class: "write", ruleMatches: [] };
  const changes = readOnlyHint === false || destructiveHint === true;
  return {
    class: derived.class === "read" && changes ? "write" : derived.class,
    ruleMatches:
      destructiveHint === true ? [...derived.ruleMatches, { rule: TOOL_RULES.destructiveHint }] : derived.ruleMatches,
  };
}
