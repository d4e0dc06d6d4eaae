import type { BuiltInRule, Effect } from "#core/contract/effect.ts";
import { wordList } from "#core/contract/text.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import type { Operation } from "#core/knowledge/operation.ts";
import type { Match, ProgramFacts } from "#core/knowledge/packs.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { type FileAction, type FileOptions, fileEffect } from "../files.ts";
import { resolvePath } from "../paths.ts";
import { type Arguments, parseArguments, takesNext } from "./arguments.ts";
import { SHELL_RULES } from "./rules.ts";

/** What flows through a pipe or into a file, as far as it can be told without running anything. */
export interface Stream {
  /** The text itself, where the command line spells it out. */
  text?: string;
  /** Patterns for the file names that it lists. */
  names?: string[];
  /** The files whose content it carries. */
  files?: string[];
  /** It comes from the network. */
  downloaded?: boolean;
  /** It carries a credential file, a secret or the environment. */
  secret?: boolean;
}

/** What a program may ask of the shell that runs it. */
export interface Shell {
  readonly directory: string;
  readonly knowledge: Knowledge;
  /** The effects of a script. */
  script(source: string): Effect[];
  /** The effects of a program and its arguments. */
  run(words: string[], input?: Stream): Effect[];
  /** What earlier parts of the same command line wrote, by path. */
  readonly written: Map<string, Stream>;
}

/** Knowledge of one program: the effects of a command that runs it. */
export type Program = (command: Command) => Effect[];

export interface EffectDetails extends Partial<Effect> {
  rule?: BuiltInRule;
}

/** Far more than is shown, since a secret that was cut in half could no longer be recognised. */
const MAX_SUMMARY = 4000;
const MAX_UNDECLARED_OPTIONS = 8;

/** Says what decided the effects for which nothing nearer has. */
export const explained = (effects: Effect[], decidedBy: string): Effect[] =>
  effects.map((effect) => (effect.decidedBy ? effect : { ...effect, decidedBy }));

/** One simple command, with its quotes removed and its known variables filled in. */
export class Command {
  readonly words: string[];
  /** Its name without the directory. */
  readonly program: string;
  readonly args: string[];
  /** Absent where nothing is piped or redirected into it. */
  readonly input: Stream | undefined;
  readonly shell: Shell;
  readonly text: string;
  #target: string | undefined;
  #parsed: Arguments | undefined;

  constructor(words: string[], shell: Shell, input?: Stream) {
    const [name = "", ...args] = words;
    this.words = words;
    this.program = name.slice(name.lastIndexOf("/") + 1).replace(/\.exe$/i, "");
    this.args = args;
    this.input = input;
    this.shell = shell;
    this.text = words.join(" ");
  }

  /** Absent where no pack lists the program. `python3.12`, `gcc-13` and `mkfs.ext4` are variants of listed ones. */
  get facts(): ProgramFacts | undefined {
    const { packs } = this.shell.knowledge;
    const plain = (): string => this.program.replace(/^mkfs\..*/, "mkfs").replace(/-?\d[\d.]{0,9}$/, "");
    return packs.program(this.program) ?? packs.program(plain());
  }

  /** Its arguments, read with the options that the packs give it. */
  get parsed(): Arguments {
    this.#parsed ??= parseArguments(this.args, this.facts?.options ?? "", this.facts?.isWrapper);
    return this.#parsed;
  }

  get operation(): Operation {
    const { operands, flags } = this.parsed;
    return { kind: "program", system: this.facts?.names[0] ?? "", words: operands.map(({ text }) => text), flags };
  }

  lookUp(): Match[] {
    if (!this.facts) return [];
    const { packs } = this.shell.knowledge;
    const { operation, args, parsed } = this;
    const matches = packs.lookUp(operation);
    if (matches.some(({ end }) => end > 0) || this.facts.isWrapper) return matches;
    // In `shipit --env prod rollback`, an option that no pack declares may have taken the first operand.
    for (const [index, { at }] of parsed.operands.slice(0, MAX_UNDECLARED_OPTIONS).entries()) {
      if (!/^-[^=]+$/.test(args[at - 1] ?? "")) break;
      const later = packs
        .lookUp({ ...operation, words: operation.words.slice(index + 1) })
        .filter(({ end }) => end > 0);
      const graver = later.filter(
        ({ verdict }) => !/^(read|code)$/.test(verdict) && (verdict !== "write" || matches[0]),
      );
      if (graver.length > 0) return [...matches, ...graver.map((match) => ({ ...match, end: match.end + index + 1 }))];
    }
    return matches;
  }

  /** Whether the option is given, and no later `--no-x` or `--x=false` takes it back. */
  turnsOn(option: string): boolean {
    const negated = option.replace(/^--/, "--no-");
    const last = this.args.findLast((arg) => arg === option || arg === negated || arg.startsWith(`${option}=`)) ?? "";
    return this.parsed.flags.includes(last) && /^(=(true|client|server))?$/.test(last.replace(option, ""));
  }

  /** The command without the arguments that it ends in, which belong to what it runs. */
  before(rest: string[]): Command {
    return this.withArgs(this.args.slice(0, this.args.length - rest.length));
  }

  /** The same program with other arguments, such as those after a subcommand. */
  withArgs(args: string[]): Command {
    return new Command([this.program, ...args], this.shell, this.input);
  }

  /** GNU tools and git accept the start of a long option, such as `--ha` for `--hard`. This spells such options out. */
  spelledOut(options: string): Command {
    const names = wordList(options);
    return this.withArgs(this.args.map((arg) => (arg.length > 2 && names.find((name) => name.startsWith(arg))) || arg));
  }

  /** Whether any of the options is given. `-r` is also found in `-rf`, and `--force` in `--force=true`. */
  has(options: string): boolean {
    const { flags } = parseArguments(this.args, "");
    return wordList(options).some((option) => flags.includes(option));
  }

  /** The values of the options, written as `-o x`, `-ox`, `-so x`, `--output x` or `--output=x`. */
  values(options: string): string[] {
    const names = wordList(options);
    return this.args.flatMap((arg, index) => {
      if (takesNext(arg, names)) return this.args[index + 1] ?? [];
      const joined = names.find((name) => arg.startsWith(name.length === 2 ? name : `${name}=`));
      return joined ? arg.slice(joined.length === 2 ? 2 : joined.length + 1) : [];
    });
  }

  /** The arguments that are neither options nor the values of the `valued` options. */
  operands(valued = ""): string[] {
    return parseArguments(this.args, valued).operands.map(({ text }) => text);
  }

  /** The first operand and all that follows it: the command that a wrapper runs, or a subcommand. */
  rest(valued = ""): string[] {
    const names = wordList(valued);
    let index = 0;
    while (this.args[index]?.startsWith("-") && this.args[index] !== "--") {
      index += takesNext(this.args[index] ?? "", names) ? 2 : 1;
    }
    return this.args.slice(this.args[index] === "--" ? index + 1 : index);
  }

  path(path: string): string {
    return resolvePath(path, this.shell.directory);
  }

  /** The command as a whole, as one effect. */
  asEffect(effectClass: EffectClass, { rule, ...details }: EffectDetails = {}): Effect {
    const texts = [this.text.slice(this.words[0]?.length), this.input?.text ?? ""].filter((text) => text !== "");
    this.#target ??= [this.program, ...this.operands()].join(" ").slice(0, MAX_SUMMARY) || "shell";
    return {
      class: effectClass,
      host: "",
      target: this.#target,
      summary: this.text.slice(0, MAX_SUMMARY),
      reversible: effectClass === "read" || effectClass === "write",
      text: this.text,
      payload: effectClass === "read" ? [] : texts.map((text) => ({ path: "command", text })),
      ruleMatches: rule ? [{ rule }] : [],
      shell: { program: this.program, args: this.args },
      ...details,
    };
  }

  /** A script, build or test. Its traffic is judged on the wire. */
  runsCode(): Effect {
    return this.asEffect("write", { runsCode: true });
  }

  /** Throws away work that git cannot bring back. */
  discards(): Effect {
    return this.asEffect("destroy", { rule: SHELL_RULES.lostWork, target: `${this.path(".")} (working tree)` });
  }

  file(action: FileAction, path: string, options?: FileOptions): Effect {
    return this.own(fileEffect(action, this.path(path), options));
  }

  /** Marks an effect as this command's, so that a policy's patterns see the whole command. */
  own(effect: Effect): Effect {
    return { ...effect, text: this.text, shell: { program: this.program, args: this.args } };
  }
}
