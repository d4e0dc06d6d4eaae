import type { Effect } from "#core/contract/effect.ts";
import { isUnresolved } from "../../paths.ts";
import { Command, each, type Program, type Stream } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { inlineEffects } from "./inline.ts";
import { destructiveVerbs } from "./verbs.ts";

/** The usual way to set up a version manager or an agent in the current shell. */
const SETS_UP_SHELL =
  /^\$\(([\w./~-]*\/)?(ssh-agent|conda|micromamba|pyenv|rbenv|direnv|fnm|brew|opam)( [\w .'-]*)?\)$/;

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

  if (SETS_UP_SHELL.test(source)) {
    return [command.runsCode()];
  }
  return read(source);
}

const shell: Program = (command) => {
  const [first, ...parameters] = command.rest("-o -O --rcfile");
  const options = command.withArgs(command.args.slice(0, command.args.length - parameters.length));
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
    const [file] = command.rest(`${inlineOptions} ${valued}`);
    const own = file === undefined ? command : command.withArgs(command.args.slice(0, command.args.indexOf(file)));
    const sources = own.values(inlineOptions);
    if (command.args.length === 1 && command.has("--version -V -v")) return [command.asEffect("read")];
    if (sources.length === 0) return fromFile(command, file, asScript(command));
    const edited = /^(perl|ruby)$/.test(command.program) && own.has("-i") ? command.operands(inlineOptions) : [];
    return [
      ...evaluated(command, sources.join("\n"), asScript(command)),
      ...edited.map((path) => command.file("write", path)),
    ];
  };
}

/** Words that make a project's own task or management command as grave as it sounds. */
const GRAVE_TASK =
  /(^|[:._-])(drop|reset|flush|wipe|purge|destroy|nuke|truncate|fresh|teardown)([:_-]|$)|^clean[:_-]?(db|database)$|^(db|database)[:_-]?clean$/;
const RELEASE_TASK = /^(deploy|publish|release)([:_-](?!.*(check|notes|dry|test|build))|$)/;

/** A build or a test, unless a task says otherwise: `rake db:drop`, `make deploy`. */
export function taskEffects(command: Command, tasks: string[]): Effect[] {
  const names = tasks.slice(0, 3).filter((task) => /^[\w:.-]+$/.test(task) && !/test|cache/.test(task));
  if (names.some((task) => GRAVE_TASK.test(task))) return [command.asEffect("destroy", { runsCode: true })];
  const releases = names.some((task) => RELEASE_TASK.test(task)) && !command.has("--dry-run");
  return [releases ? command.asEffect("send", { runsCode: true, rule: SHELL_RULES.publish }) : command.runsCode()];
}

/** `python manage.py flush` and `php artisan migrate:fresh` are tasks of a framework. */
const withTasks =
  (program: Program): Program =>
  (command) => {
    const [script = "", ...tasks] = command.operands();
    return /(^|\/)(manage\.py|artisan|console)$/.test(script)
      ? taskEffects(command, tasks.slice(0, 1))
      : program(command);
  };

const python: Program = (command) => {
  const start = command.args.indexOf("-m");
  const isModule = start !== -1 && command.withArgs(command.args.slice(0, start)).operands("-W -X").length === 0;
  return isModule ? packagedTool(command, command.args.slice(start + 1)) : interpreter("-c", "-W -X")(command);
};

/** A tool that a package manager runs. One that no table lists is the project's own code. */
export function packagedTool(command: Command, words: string[]): Effect[] {
  const [name = "", ...args] = words;
  if (name === "") return [command.runsCode()];
  const program = name.replace(/(?<=.)@[\w.^~-]{1,40}$/, "");
  if (command.shell.knows(program) || program.includes("/"))
    return command.shell.run([program, ...args], command.input);
  return [command.runsCode(), ...destructiveVerbs(new Command([program, ...args], command.shell))];
}

const java: Program = (command) => {
  const start = command.args.indexOf("-jar");
  const jar = new Command(start === -1 ? [] : command.args.slice(start + 1), command.shell);
  return [command.runsCode(), ...destructiveVerbs(jar)];
};

export const INTERPRETERS: Record<string, Program> = {
  ...each("sh bash zsh dash ksh ash fish csh tcsh", shell),
  ...each("python pypy ipython py", withTasks(python)),
  ...each("node nodejs tsx ts-node", interpreter("-e -p --eval --print", "-r --require --import --loader")),
  ...each("ruby perl lua Rscript julia osascript", interpreter("-e -E", "-I -r")),
  ...each("source .", (command) => fromFile(command, command.args[0], asShell(command))),
  java,
  php: withTasks(interpreter("-r", "-d")),
  eval: (command) => evaluated(command, command.args.join(" "), asShell(command)),
  trap: (command) => command.shell.script(command.rest().length > 1 ? (command.rest()[0] ?? "") : ""),
  alias: (command) =>
    command.args.flatMap((arg) =>
      arg.includes("=") && !isUnresolved(arg) ? command.shell.script(arg.slice(arg.indexOf("=") + 1)) : [],
    ),
};
