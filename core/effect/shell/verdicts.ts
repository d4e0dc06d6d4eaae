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
  const given = matches.flatMap((match) => (isRunner(match.verdict) ? runnerEffects(command, match) : []));
  const own = matches.length > 0 ? matches.flatMap((match) => ownEffects(command, match)) : unmatchedEffects(command);
  const isSecret = ({ ruleMatches }: Effect): boolean =>
    ruleMatches.some(({ rule }) => rule === SHELL_RULES.secretRead);
  const done = own.map((effect) => {
    // A rehearsal still prints what it reads, and a credential from a local file never crosses the wire.
    if (isSecret(effect) || effect.runsCode) return effect;
    if (isRehearsal(command)) return command.asEffect("read", { decidedBy: "its option for a dry run" });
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

/** `--dry-run=none` is the real thing. */
function isRehearsal({ args, operation }: Command): boolean {
  const last = args.findLast((arg) => /^--(no-)?dry-?run/.test(arg)) ?? "";
  return /^--dry-?run(=(client|server|true))?$/.test(last) && operation.flags.includes(last);
}
