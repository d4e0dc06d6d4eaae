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
import { unlistedEffects } from "./unlisted.ts";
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
  const parser = matches.some(({ policy }) => policy) ? undefined : PARSERS.get(name ?? "");
  if (asksForHelp(command, matches, parser !== undefined))
    return [command.asEffect("read", { decidedBy: "its asking for help or a version" })];
  if (parser) return explained(parser(command), `the parser for ${name}`);
  return command.facts ? listedEffects(command, matches) : unlistedEffects(command);
}

/** `aws s3 rm --help` prints a page. Behind a runner, or after another option, the word may be meant for something else. */
function asksForHelp({ args, facts, operation }: Command, matches: Match[], hasParser: boolean): boolean {
  if (args.length === 1 && /^--(help|version)$/.test(args[0] ?? "")) return true;
  const takesCommands = matches.length > 0 || facts?.overHttp;
  if ((hasParser && !takesCommands) || matches.some(({ verdict }) => isRunner(verdict) && verdict !== "task"))
    return false;
  const hasVerbs = !facts?.hasClass;
  if (hasVerbs && args[0] === "help") return true;
  const at = args.findIndex((arg) => /^--?help$/.test(arg) || (arg === "-h" && hasVerbs && arg === args.at(-1)));
  const before = args.slice(0, at);
  if (at === -1 || !operation.flags.includes(args[at] ?? "")) return false;
  // A program that nobody knows may ignore the option, or pass it on.
  return facts ? !before.at(-1)?.startsWith("-") : before.every((word) => /^(?!exec$|run$)[a-z][\w:-]*$/.test(word));
}
