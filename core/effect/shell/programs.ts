import type { Effect } from "#core/contract/effect.ts";
import { isRunner, type Match } from "#core/knowledge/packs.ts";
import { isPattern, isUnresolved } from "../paths.ts";
import { type Command, explained, type Program } from "./command.ts";
import { CLIENT_PARSERS } from "./programs/clients.ts";
import { FILE_PARSERS } from "./programs/files.ts";
import { FINDERS } from "./programs/find.ts";
import { git } from "./programs/git.ts";
import { INTERPRETERS, localScript } from "./programs/interpreters.ts";
import { NETWORK_PARSERS } from "./programs/network.ts";
import { PROCESS_PARSERS } from "./programs/processes.ts";
import { SHELL_RULES } from "./rules.ts";
import { effectsBehind, unlistedEffects } from "./unlisted.ts";
import { graveVerbs } from "./verbs.ts";
import { listedEffects } from "./verdicts.ts";

/** For programs whose arguments are a language of their own, or name the files that they act on. */
export const PARSERS = new Map<string, Program>(
  Object.entries({
    ...FILE_PARSERS,
    ...FINDERS,
    ...INTERPRETERS,
    ...NETWORK_PARSERS,
    ...PROCESS_PARSERS,
    ...CLIENT_PARSERS,
    git,
  }),
);

const SYSTEM_PROGRAM = /^\/(usr\/(local\/)?)?s?bin\/[^/]*$/;

export function commandEffects(command: Command): Effect[] {
  const [path = ""] = command.words;
  // In `$(npm bin)/eslint` only the folder is unknown.
  if (!command.facts && (isUnresolved(path) || isPattern(path)) && !/^[^*?[]*\/[\w.+-]+$/.test(path)) {
    const rule = command.input?.downloaded ? SHELL_RULES.downloadedCode : SHELL_RULES.hiddenCode;
    return [command.asEffect("unknown", { rule, decidedBy: "nothing: the program's name is only known when it runs" })];
  }
  const isOwnFile = path.includes("/") && !SYSTEM_PROGRAM.test(path);
  if (isOwnFile && (!command.facts || command.shell.written.has(command.path(path)))) {
    return explained([...localScript(command), ...graveVerbs(command)], "its path, as a script of the project");
  }
  const effects = programEffects(command);
  // `./ls` may be anything.
  return isOwnFile && effects.every((effect) => effect.class === "read") ? [command.runsCode(), ...effects] : effects;
}

/** A policy's packs come first, then a parser, then the built-in packs, and last the command's verbs. */
function programEffects(command: Command): Effect[] {
  const matches = command.lookUp();
  const name = command.facts?.names.find((one) => PARSERS.has(one));
  const parse = PARSERS.get(name ?? "");
  const parsed = (): Effect[] => explained(parse?.(command) ?? [], `the parser for ${name}`);
  if (matches.some(({ policy }) => policy)) return [...listedEffects(command, matches), ...parsed().filter(isGravest)];
  if (asksForHelp(command, matches, parse !== undefined))
    return [command.asEffect("read", { decidedBy: "its asking for help or a version" })];
  if (parse) return parsed();
  if (!command.facts) return [...unlistedEffects(command), ...effectsBehind(command)];
  const isOpaque = matches.length > 0 && matches.every(({ verdict, end }) => verdict === "code" && end === 0);
  return [...listedEffects(command, matches), ...(isOpaque ? effectsBehind(command) : [])];
}

/** What an entry's author cannot have meant to allow. A policy turns these rules off by name. */
const isGravest = ({ ruleMatches }: Effect): boolean =>
  ruleMatches.some(({ rule }) => rule.tier === 4 || rule === SHELL_RULES.forcePush);

/** Programs whose verbs say what they do also agree on how to ask for help. Any other lists its `inert` options. */
function asksForHelp(command: Command, matches: Match[], hasParser: boolean): boolean {
  const { args, facts } = command;
  if (args.length === 1 && /^--(help|version)$/.test(args[0] ?? "")) return true;
  if (facts?.hasClass || (hasParser && !facts?.overHttp) || matches.some(({ verdict }) => isRunner(verdict)))
    return false;
  if (args[0] === "help") return true;
  const option = ["--help", "-help", ...(args.at(-1) === "-h" ? ["-h"] : [])].find((one) => command.turnsOn(one));
  if (!option) return false;
  // After another option it may be a value, and a program that nobody knows may pass it on.
  const before = args.slice(0, args.indexOf(option));
  return facts ? !before.at(-1)?.startsWith("-") : before.every((word) => /^(?!exec$|run$)[a-z][\w:-]*$/.test(word));
}
