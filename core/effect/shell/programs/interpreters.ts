import type { Effect } from "#core/contract/effect.ts";
import { isUnresolved } from "../../paths.ts";
import { Command, type Program, type Stream } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { packagedTool } from "../tasks.ts";
import { inlineEffects } from "./inline.ts";

/** The usual way to set up a version manager, an agent or completion in the current shell. */
const SETS_UP_SHELL =
  /^[$<]\((?!(echo|printf|cat|curl|wget) )[\w./~$-]*(-agent|dircolors| (init|hook|env|[a-z]+-?env|activate|export|completions?|shell\.\w+))( [\w .='-]*)?\)$/;

type Reader = (source: string) => Effect[];

/** Code that arrives through a pipe, or from a file that the same command line made. */
function streamed(command: Command, stream: Stream | undefined, read: Reader): Effect[] {
  if (stream?.downloaded) return [command.asEffect("unknown", { rule: SHELL_RULES.downloadedCode })];
  if (stream?.text !== undefined) return read(stream.text);
  return stream && !stream.files
    ? [command.asEffect("unknown", { rule: SHELL_RULES.hiddenCode })]
    : [command.runsCode()];
}

function fromFile(command: Command, file: string | undefined, read: Reader): Effect[] {
  if (file === undefined || file === "-" || file === "/dev/stdin") return streamed(command, command.input, read);
  if (SETS_UP_SHELL.test(file) && !command.input?.downloaded) return [command.runsCode()];
  if (file.startsWith("<(")) return streamed(command, { downloaded: command.input?.downloaded }, read);
  const written = command.shell.written.get(command.path(file));
  return written?.downloaded || written?.text ? streamed(command, written, read) : [command.runsCode()];
}

const asShell =
  (command: Command): Reader =>
  (source) =>
    command.shell.script(source);

const asScript =
  (command: Command): Reader =>
  (source) => [command.runsCode(), ...inlineEffects(command, source)];

/** A program given by its path, such as `./deploy.sh`. */
export function localScript(command: Command): Effect[] {
  const read: Reader = (source) => (/^#!.*(python|node|ruby|perl)/.test(source) ? asScript : asShell)(command)(source);
  return fromFile(command, command.words[0], read);
}

function evaluated(command: Command, source: string, read: Reader): Effect[] {
  const isSubstituted = /^\s*(\$\(|`)/.test(source);
  if (isSubstituted && command.input?.downloaded)
    return [command.asEffect("unknown", { rule: SHELL_RULES.downloadedCode })];
  return SETS_UP_SHELL.test(source) ? [command.runsCode()] : read(source);
}

/** Code that a program is given in its arguments, or else through its input. */
export function givenCode(command: Command, sources: string[]): Effect[] {
  const read = asScript(command);
  return sources.length > 0 ? evaluated(command, sources.join("\n"), read) : streamed(command, command.input, read);
}

const shell: Program = (command) => {
  const [first, ...parameters] = command.rest("-o -O --rcfile");
  const options = command.before(parameters);
  if (options.has("-n --version")) return [command.asEffect("read")];
  if (!options.has("-c")) return fromFile(command, options.has("-s") ? undefined : first, asShell(command));
  const source = (first ?? "").replace(/\$\{?([0-9@])\}?/g, (whole, index: string) => {
    const value = parameters[index === "@" ? 1 : Number(index)];
    return value !== undefined && /^[\w./*?~-]+$/.test(value) ? value : whole;
  });
  // What is piped into `sh -c sh` reaches the inner shell, which cannot be followed from here.
  const effects = evaluated(command, source, asShell(command));
  const isRelay = command.input && effects.some(({ shell }) => shell?.args.length === 0 && /sh$/.test(shell.program));
  return isRelay ? streamed(command, command.input, asShell(command)) : effects;
};

function interpreter(inlineOptions: string, valued: string): Program {
  return (command) => {
    const words = command.rest(`${inlineOptions} ${valued}`);
    const own = command.before(words);
    const sources = own.values(inlineOptions);
    if (command.args.length === 1 && command.has("-V -v")) return [command.asEffect("read")];
    if (sources.length === 0)
      return [...fromFile(command, words[0], asScript(command)), ...knownScript(command, words)];
    const edited = /^(perl|ruby)$/.test(command.program) && own.has("-i") ? command.operands(inlineOptions) : [];
    return [...givenCode(command, sources), ...edited.map((path) => command.file("write", path))];
  };
}

/** `python manage.py flush` and `node node_modules/.bin/cdk destroy` run a program that the packs know. */
function knownScript(command: Command, words: string[]): Effect[] {
  const script = new Command(words, command.shell);
  return script.facts && script.args.length > 0 ? command.shell.run(words, command.input) : [];
}

const python: Program = (command) => {
  const start = command.args.indexOf("-m");
  const isModule = start !== -1 && command.withArgs(command.args.slice(0, start)).operands("-W -X").length === 0;
  return isModule ? packagedTool(command, command.args.slice(start + 1)) : interpreter("-c", "-W -X")(command);
};

export const INTERPRETERS: Record<string, Program> = {
  sh: shell,
  python,
  node: interpreter("-e -p --eval --print", "-r --require --import --loader"),
  ruby: interpreter("-e -E", "-I -r"),
  php: interpreter("-r", "-d"),
  source: (command) => fromFile(command, command.args[0], asShell(command)),
  eval: (command) => evaluated(command, command.args.join(" "), asShell(command)),
  trap: (command) => command.shell.script(command.rest().length > 1 ? (command.rest()[0] ?? "") : ""),
  alias: (command) =>
    command.args.flatMap((arg) =>
      arg.includes("=") && !isUnresolved(arg) ? command.shell.script(arg.slice(arg.indexOf("=") + 1)) : [],
    ),
};
