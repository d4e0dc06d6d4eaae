import type { BuiltInRule, Effect } from "#core/contract/effect.ts";
import { isRunner, type Match } from "#core/knowledge/packs.ts";
import type { ProgramVerdict, Runner } from "#crds/pack.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { FILE_RULES } from "../files.ts";
import { awsCommand } from "../http/aws-action.ts";
import { classifyPath } from "../paths.ts";
import { type Command, explained, type Program } from "./command.ts";
import { reading, writing } from "./programs/files.ts";
import { SHELL_RULES } from "./rules.ts";
import { runnerEffects } from "./runners.ts";
import { effectsByVerb } from "./verbs.ts";

const as =
  (effectClass: EffectClass, rule?: BuiltInRule): Program =>
  (command) => [command.asEffect(effectClass, { rule })];

/** Formatting an image file is a build step. Formatting a device is not. */
const format: Program = (command) => {
  const target = command.operands().find((path) => /^(\/dev\/|\$|disk\d)/.test(path) || classifyPath(path) === "disk");
  return [command.asEffect("destroy", target ? { rule: FILE_RULES.wipe, target } : { rule: SHELL_RULES.machine })];
};

/** What each word of a pack means. */
const VERDICTS: Record<Exclude<ProgramVerdict, Runner | EffectClass>, Program> = {
  secret: as("read", SHELL_RULES.secretRead),
  infrastructure: as("write", SHELL_RULES.infrastructure),
  publish: as("send", SHELL_RULES.publish),
  machine: as("write", SHELL_RULES.machine),
  halt: as("destroy", SHELL_RULES.machine),
  discard: (command) => [command.discards()],
  code: (command) => [command.runsCode()],
  show: (command) => reading(command, command.operation.words),
  edit: (command) => writing(command, command.operation.words),
  format,
};

const hasOwnMeaning = (verdict: string): verdict is keyof typeof VERDICTS => Object.hasOwn(VERDICTS, verdict);

/** The effects of a known program: by its entries in the packs, and where it has none, by its verbs. */
export function listedEffects(command: Command, matches = command.lookUp()): Effect[] {
  const inert = command.facts?.inert.find((option) => command.turnsOn(option));
  const rehearsed = (): Effect => command.asEffect("read", { decidedBy: `its option ${inert}` });
  const given = matches
    .filter(({ verdict }) => isRunner(verdict))
    .flatMap((match) => (inert && match.verdict === "task" ? rehearsed() : runnerEffects(command, match)));
  const own = matches.length > 0 ? matches.flatMap((match) => ownEffects(command, match)) : unmatchedEffects(command);
  const done = own.map((effect) => {
    // A rehearsal still prints what it reads, and a credential from a local file never crosses the wire.
    if (effect.runsCode || effect.ruleMatches.some(({ rule }) => rule === SHELL_RULES.secretRead)) return effect;
    if (inert) return rehearsed();
    return command.facts?.overHttp ? { ...effect, reachesWire: true } : effect;
  });
  return [...done, ...given];
}

function unmatchedEffects(command: Command): Effect[] {
  const { facts, operation, shell } = command;
  const action = facts?.names.includes("aws") && awsCommand(operation.words, shell.knowledge.packs, SHELL_RULES);
  if (!action) return effectsByVerb(command);
  return [command.asEffect(action.class, { rule: action.ruleMatches[0]?.rule, decidedBy: action.decidedBy })];
}

function ownEffects(command: Command, { verdict, source }: Match): Effect[] {
  if (isRunner(verdict)) return [];
  return explained((hasOwnMeaning(verdict) ? VERDICTS[verdict] : as(verdict))(command), source);
}
