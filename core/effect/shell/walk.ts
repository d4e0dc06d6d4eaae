import { type Command as CommandNode, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { classifyPath } from "../paths.ts";
import { Command, type Shell, type Stream } from "./command.ts";
import { commandEffects } from "./programs.ts";
import { SHELL_RULES } from "./rules.ts";
import { commandOutput, fileStream, redirectEffects } from "./streams.ts";
import { assignedIn, spawns, substitutionDepth } from "./syntax.ts";
import { Variables } from "./variables.ts";

export const MAX_SHELL_DEPTH = 24;
/** Wrappers, loops and variables make text count more than once. */
const MAX_CHARACTERS_READ = 8_000_000;
const MAX_COMMANDS = 10_000;
const MAX_OPEN_SUBSTITUTIONS = 100;
const MAX_LOOP_VALUES = 8;

interface NodeResult {
  effects: Effect[];
  output?: Stream;
}

/** Follows a script in the order that bash would run it, without running anything. */
export class ScriptWalker implements Shell {
  readonly knowledge: Knowledge;
  readonly written = new Map<string, Stream>();
  readonly #variables = new Variables();
  readonly #functions = new Map<string, string[]>();
  #depth = 0;
  #characters = 0;
  #commands = 0;

  constructor(knowledge: Knowledge) {
    this.knowledge = knowledge;
  }

  get directory(): string {
    return this.#variables.directory;
  }

  script(source: string): Effect[] {
    this.#spend(source.length);
    if (substitutionDepth(source) > MAX_OPEN_SUBSTITUTIONS) throw new InvalidInput("the command is nested too deeply");
    return this.#nested(() => this.#variables.branch(() => this.#node(parse(source), undefined, source).effects));
  }

  run(words: string[], input?: Stream): Effect[] {
    const command = new Command(words, this, input);
    this.#spend(command.text.length);
    return this.#nested(() => commandEffects(command));
  }

  #spend(characters: number): void {
    this.#characters += characters;
    if (this.#characters > MAX_CHARACTERS_READ || ++this.#commands > MAX_COMMANDS) {
      throw new InvalidInput("the command is too long or has too many parts: split it up");
    }
  }

  #nested(part: () => Effect[]): Effect[] {
    if (++this.#depth > MAX_SHELL_DEPTH) throw new InvalidInput(`the command nests over ${MAX_SHELL_DEPTH} deep`);
    const effects = part();
    this.#depth--;
    return effects;
  }

  #node(node: SyntaxNode, input: Stream | undefined, source = ""): NodeResult {
    const branch = (part: SyntaxNode, stream = input): NodeResult =>
      this.#variables.branch(() => this.#node(part, stream));
    switch (node.type) {
      case "Script": {
        const outcome = this.#children(node, input);
        if (!node.errors?.length) return outcome;
        const unreadable = new Command(["sh", source], this).asEffect("unknown", { rule: SHELL_RULES.unreadable });
        return { ...outcome, effects: [...outcome.effects, unreadable] };
      }
      case "Command":
        return this.#command(node, input);
      case "Pipeline": {
        let output = input;
        const effects = node.commands.flatMap((stage) => {
          const outcome = node.commands.length > 1 ? branch(stage, output) : this.#node(stage, output);
          output = outcome.output ?? {};
          return outcome.effects;
        });
        return { effects, output };
      }
      case "AndOr": {
        const [first, ...rest] = node.commands;
        const head = first ? [this.#node(first, input)] : [];
        // In a chain of `&&` alone, each part runs only after all those before it.
        const step = (part: SyntaxNode): NodeResult =>
          node.operators.includes("||") ? branch(part) : this.#node(part, input);
        return merged([...head, ...this.#variables.branch(() => rest.map(step))]);
      }
      case "Redirected": {
        const inner = this.#node(node.command, this.#redirectedInput(node.redirects) ?? input);
        return merged([inner, this.#redirects(node.redirects, new Command(["sh"], this), inner.output)]);
      }
      case "For": {
        const values = node.wordlist?.flatMap((word) => this.#variables.fields(word)) ?? [];
        const rounds = values.length > 0 && values.length <= MAX_LOOP_VALUES ? values : [undefined];
        const list = (node.wordlist ?? []).map((word) => this.#node(word, undefined));
        const bodies = rounds.map((value) => {
          this.#spend(node.end - node.pos);
          if (value === undefined) this.#variables.forget(assignedIn(node.body));
          this.#variables.set(node.name.value, value);
          return branch(node.body);
        });
        return merged([...list, ...bodies]);
      }
      case "Function": {
        // The body is judged where it is defined, so a call to it adds nothing.
        const effects = this.#variables.branch(() => {
          this.#variables.forget();
          return this.#node(node.body, undefined).effects;
        });
        const name = node.name.value;
        const calls = effects.filter(({ shell }) => shell?.program === name);
        if (calls.length > 1 && spawns(node.body)) {
          return { effects: [new Command([name], this).asEffect("destroy", { rule: SHELL_RULES.forkBomb })] };
        }
        // A function that shadows a program may be undefined again by the time that it is called.
        if (!new Command([name], this).facts) this.#functions.set(name, assignedIn(node.body));
        return { effects };
      }
      case "While":
      case "ArithmeticFor":
        // One round may change what the next begins with.
        this.#variables.forget(assignedIn(node));
        return this.#variables.branch(() => this.#children(node, input));
      case "CompoundList":
      case "Statement":
      case "BraceGroup":
        return this.#children(node, input);
      default:
        return this.#variables.branch(() => this.#children(node, input));
    }
  }

  #children(node: SyntaxNode, input: Stream | undefined): NodeResult {
    const outcomes: NodeResult[] = [];
    forEachChild(node, (child) => outcomes.push(this.#node(child, input)));
    return merged(outcomes);
  }

  #command(node: CommandNode, piped: Stream | undefined): NodeResult {
    const own = [node.name ?? [], node.prefix.filter((part) => part.type === "Assignment"), node.args].flat();
    const substituted = merged(own.map((part) => this.#node(part, piped)));
    const words = [
      ...(node.name ? this.#variables.programFields(node.name) : []),
      ...node.args.flatMap((word) => (word.type === "Word" ? this.#variables.fields(word) : word.text)),
    ];
    const given = this.#redirectedInput(node.redirects) ?? piped;
    // What a substitution fetched or revealed reaches the command through its arguments.
    const { downloaded, secret } = substituted.output ?? {};
    const input = downloaded ? { ...given, downloaded } : given;
    const command = new Command(words, this, input);

    const effects = words.length === 0 || this.#functions.has(words[0] ?? "") ? [] : this.run(words, input);
    const output = commandOutput(command, effects, secret);
    const redirected = this.#redirects(node.redirects, command, output);
    this.#remember(node, command);
    return { effects: [...substituted.effects, ...effects, ...redirected.effects], output };
  }

  /** Keeps what a command changes in the shell itself: its variables and its directory. */
  #remember(node: CommandNode, command: Command): void {
    for (const part of node.name ? node.args : node.prefix) {
      if (part.type !== "Assignment") continue;
      const isPlain = part.value.type === "Word" && !part.append && !part.index;
      this.#variables.set(
        part.name,
        isPlain && part.value.type === "Word" ? this.#variables.text(part.value) : undefined,
      );
    }
    const operands = command.operands();
    this.#variables.forget(this.#functions.get(command.program) ?? []);
    if (/^(read|unset|mapfile|getopts)$/.test(command.program) || (command.program === "printf" && command.has("-v"))) {
      for (const name of operands) this.#variables.set(name, undefined);
    }
    if (/^(cd|pushd|popd)$/.test(command.program)) {
      const [directory = "~"] = operands;
      this.#variables.set("PWD", directory === "-" || command.program === "popd" ? undefined : command.path(directory));
    }
  }

  #redirectedInput(redirects: readonly Redirection[]): Stream | undefined {
    const redirect = redirects.findLast(({ operator }) => /^<+-?$/.test(operator));
    if (redirect?.type === "HereDoc") {
      const { parts, text } = redirect.body;
      return { text: parts ? this.#variables.join(parts) : text };
    }
    if (!redirect?.target) return undefined;
    const text = this.#variables.text(redirect.target);
    if (redirect.type === "HereString") return { text };
    return text.startsWith("<(") ? {} : fileStream(new Command([], this), [text]);
  }

  #redirects(redirects: readonly Redirection[], command: Command, output: Stream = {}): NodeResult {
    const effects = redirects.flatMap((redirect) => {
      const substituted = this.#children(redirect, output).effects;
      if (redirect.type !== "Redirect" || !redirect.target) return substituted;
      const target = this.#variables.text(redirect.target);
      if (redirect.operator.includes(">") && classifyPath(command.path(target)) !== "sink") {
        const earlier = redirect.operator.endsWith(">>") ? this.written.get(command.path(target))?.text : undefined;
        this.written.set(
          command.path(target),
          earlier ? { ...output, text: `${earlier}\n${output.text ?? ""}` } : output,
        );
      }
      return [...substituted, ...redirectEffects(command, redirect.operator, target, output)];
    });
    return { effects };
  }
}

function merged(outcomes: NodeResult[]): NodeResult {
  const outputs = outcomes.flatMap(({ output }) => output ?? []);
  const mixed = { downloaded: outputs.some((one) => one.downloaded), secret: outputs.some((one) => one.secret) };
  return { effects: outcomes.flatMap(({ effects }) => effects), output: outputs.length > 1 ? mixed : outputs[0] };
}
