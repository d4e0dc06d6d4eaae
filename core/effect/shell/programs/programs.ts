import type { Effect } from "#core/contract/effect.ts";
import { isPattern, isUnresolved } from "../../paths.ts";
import type { Command, Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { CLI_PROGRAMS, unlistedEffects } from "./clis.ts";
import { DATABASE_PROGRAMS } from "./databases.ts";
import { DEVELOPMENT_PROGRAMS } from "./development.ts";
import { FILE_PROGRAMS } from "./files.ts";
import { FINDERS } from "./find.ts";
import { git } from "./git.ts";
import { INTERPRETERS, localScript } from "./interpreters.ts";
import { MACHINE_PROGRAMS } from "./machine.ts";
import { NETWORK_PROGRAMS } from "./network.ts";
import { destructiveVerbs } from "./verbs.ts";
import { WRAPPERS } from "./wrappers.ts";

const PROGRAMS = new Map<string, Program>(
  Object.entries({
    ...FILE_PROGRAMS,
    ...FINDERS,
    ...WRAPPERS,
    ...INTERPRETERS,
    ...DEVELOPMENT_PROGRAMS,
    ...NETWORK_PROGRAMS,
    ...MACHINE_PROGRAMS,
    ...DATABASE_PROGRAMS,
    ...CLI_PROGRAMS,
    git,
  }),
);

const SYSTEM_PROGRAM = /^\/(usr\/(local\/)?)?s?bin\/[^/]*$/;

/** `python3.12`, `gcc-13` and `mkfs.ext4` are variants of programs that the tables list. */
const programNamed = (name: string): Program | undefined =>
  PROGRAMS.get(name) ?? PROGRAMS.get(name.replace(/^mkfs\..*/, "mkfs").replace(/-?\d[\d.]{0,9}$/, ""));

export const isListedProgram = (name: string): boolean => programNamed(name) !== undefined;

export function commandEffects(command: Command): Effect[] {
  const [path = ""] = command.words;
  const program = programNamed(command.program);
  if (!program && (isUnresolved(path.replace(/^\$\{?\w+\}?\//, "")) || isPattern(path))) {
    const rule = command.input?.downloaded ? SHELL_RULES.downloadedCode : SHELL_RULES.hiddenCode;
    return [command.asEffect("unknown", { rule })];
  }
  const isOwnFile = path.includes("/") && !SYSTEM_PROGRAM.test(path);
  if (isOwnFile && (!program || command.shell.written.has(command.path(path)))) {
    return [...localScript(command), ...destructiveVerbs(command)];
  }
  if (asksForHelp(command)) return [command.asEffect("read")];
  const effects = (program ?? unlistedEffects)(command);
  // `./ls` may be anything.
  return isOwnFile && effects.every((effect) => effect.class === "read") ? [command.runsCode(), ...effects] : effects;
}

/** `aws s3 rm --help` prints a page. With anything more, the option may be an operand or another option's value. */
function asksForHelp({ program, args }: Command): boolean {
  const words = args.slice(0, -1);
  const takesSubcommands = Object.hasOwn(CLI_PROGRAMS, program) || !isListedProgram(program);
  const isPlain =
    words.length === 0 ||
    (takesSubcommands &&
      words.every((word) => /^[a-z][\w-]*$/.test(word)) &&
      !words.includes("exec") &&
      !words.includes("run"));
  return isPlain && (args.at(-1) === "--help" || (words.length === 0 && args[0] === "--version"));
}
