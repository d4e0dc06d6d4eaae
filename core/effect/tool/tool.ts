import { perDefinition } from "#core/contract/definition.ts";
import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type TextField } from "#core/contract/json.ts";
import { matchesHost } from "#core/contract/match.ts";
import type { Proposal, Tool } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import type { ToolDeclaration } from "#crds/policy.ts";
import { awsTool } from "../http/aws-action.ts";
import { type Classification, classifyAct } from "./classify.ts";
import { embeddedEffects, isBareWord } from "./embedded.ts";
import { gravest, ownName, type Verb, verbInDefinition, verbInName } from "./find-verb.ts";
import { namedEffects } from "./named.ts";
import { ownWorkEffect } from "./own-work.ts";
import { withObject } from "./phrases.ts";
import { Arguments, operationChoices } from "./roles.ts";
import { TOOL_RULES } from "./rules.ts";
import { splitWords } from "./verbs.ts";
import { byVerb, type Reading, weighDefinition } from "./weigh.ts";

/** The effects of a tool that may never have been seen before, from its name, description, schema and arguments. */
export function toolEffects(proposal: Proposal, knowledge: Knowledge, declaration?: ToolDeclaration): Effect[] {
  const { tool } = proposal;
  const args = new Arguments(proposal.arguments ?? {}, declaration?.arguments);
  const ownWork = declaration ? undefined : ownWorkEffect(proposal, args);
  if (ownWork) return [ownWork];
  const embedded = embeddedEffects(proposal, args, splitWords(tool.name), knowledge);
  const spelledOut = [...embedded.effects, ...relayedEffects(proposal, args, knowledge)];

  const picked = pickedOperations(proposal, args, embedded.from);
  const bringsOwnAct = picked.length > 0 || args.has("command") || args.has("code");
  const { verb, derived } = bringsOwnAct ? classify(tool, readAct(tool, picked), picked) : classifyDefinition(tool);
  const known = awsTool(tool.name, knowledge.packs, TOOL_RULES);
  const classification = applyDeclarationAndHints(known ?? derived, proposal, knowledge, declaration);

  // `run_command` does what its command does, but `delete_rows` deletes whatever its query says.
  const isMereRunner = derived.ruleMatches.length === 0 && (derived.class === "read" || derived.class === "unknown");
  return spelledOut.length > 0 && isMereRunner && (declaration?.class ?? "read") === "read"
    ? withPayload(spelledOut, args.textFieldsWithout(embedded.from))
    : [...namedEffects(proposal, args, classification, verb), ...spelledOut];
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

const readDefinition = perDefinition((tool) => weighDefinition(tool));
const classifyDefinition = perDefinition((tool) => classify(tool, readDefinition(tool), []));

function classify(
  tool: Tool,
  { verb, decidedBy }: Reading,
  picked: string[],
): { verb?: Verb; derived: Classification } {
  return { verb, derived: { ...classifyAct(verb, [ownName(tool.name), ...picked].flatMap(splitWords)), decidedBy } };
}

/** What a tool does in a call that brings an action, a command or code along. */
function readAct(tool: Tool, picked: string[]): Reading {
  const own = verbInDefinition(tool.name, tool.description);
  const choices = picked.map((word) => withObject(verbInName(word), splitWords(word)));
  const choice = gravest(...choices);
  // A definition cannot vouch for what the call brings along.
  if (!choice) return own?.class === "read" ? readDefinition(tool) : byVerb(own);
  // A name with a clear verb keeps its word. Any other, such as `manage_files`, leaves the choice to the argument.
  const named = verbInName(tool.name);
  const isUmbrella = !named?.clear || named.class === "run" || /edit(or|_tool)/i.test(tool.name);
  if (isUmbrella) return byVerb(choices.includes(undefined) ? gravest(own, choice) : choice);
  return choice.clear && choice.class !== "read" ? byVerb(gravest(own, choice)) : readDefinition(tool);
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
  if (declaration?.class) {
    return { class: declaration.class, ruleMatches: [], decidedBy: `the tools entry "${declaration.name}"` };
  }
  const trusted = trustedServers.some((pattern) => matchesHost(pattern, tool.server));
  const { readOnlyHint, destructiveHint, openWorldHint } = tool.annotations ?? {};
  const decidedBy = trusted ? "the hints of a trusted server" : "the server's hints";
  if (readOnlyHint === true) {
    return trusted && derived.class !== "read" ? { class: "read", ruleMatches: [], decidedBy } : derived;
  }
  if (trusted && destructiveHint === false && openWorldHint === false) {
    return { class: "write", ruleMatches: [], decidedBy };
  }
  const changes = readOnlyHint === false || destructiveHint === true;
  const raised = derived.class === "read" && changes ? { ...derived, class: "write" as const, decidedBy } : derived;
  const destroys = destructiveHint === true ? [{ rule: TOOL_RULES.destructiveHint }] : [];
  return { ...raised, ruleMatches: [...raised.ruleMatches, ...destroys] };
}
