import type { Word, WordPart } from "unbash";
import { InvalidInput } from "#core/contract/errors.ts";

const MAX_VALUE = 4096;
const MAX_BRACE_WORDS = 1000;
const TOOL_VARIABLES: Record<string, string> = {
  CC: "cc",
  CXX: "c++",
  MAKE: "make",
  PYTHON: "python",
  SHELL: "sh",
  SUDO: "sudo",
};
/** Expansions whose result is plain from their text. */
const PREDICTABLE: [RegExp, (match: RegExpExecArray, directory: string) => string][] = [
  [/^pwd$/, (_, directory) => directory || "."],
  [/^git rev-parse --show-toplevel$/, () => "."],
  [
    /^mktemp( -[dqu]{1,3}| --directory| --suffix=\S+| -p \/tmp| (-t )?["']?[\w/${}:-]{1,80}[.-]?X{3,}\w*["']?| -t \S+){0,4}$/,
    () => "/tmp/mktemp",
  ],
  [/^(?:which|command -v) ([\w.-]+)$/, (match) => match[1] ?? ""],
  [/^echo ([\w./~-][\w ./~-]*)$/, (match) => match[1] ?? ""],
];

/** The variables whose values the command line itself settles. Any other stays as written, such as `$DIR`. */
export class Variables {
  readonly #values = new Map([
    ["HOME", "~"],
    ["TMPDIR", "/tmp"],
    ["RUNNER_TEMP", "/tmp"],
    ["IFS", " "],
    ["PWD", ""],
  ]);
  #assigned = new Set<string>();
  readonly #everAssigned = new Set<string>();

  /** Empty where the command starts. */
  get directory(): string {
    return this.#values.get("PWD") ?? "$PWD";
  }

  set(name: string, value: string | undefined): void {
    this.#assigned.add(name);
    this.#everAssigned.add(name);
    if (value === undefined || value.length > MAX_VALUE) this.#values.delete(name);
    else this.#values.set(name, value);
  }

  /** Forgets the named variables, or all but the home directory. */
  forget(names = [...this.#values.keys()].filter((name) => name !== "HOME" && name !== "PWD")): void {
    for (const name of names) this.set(name, undefined);
  }

  /** Runs a part that the shell may skip or keep apart. What it assigns is unknown afterwards. */
  branch<Result>(part: () => Result): Result {
    const outer = this.#assigned;
    const inner = new Set<string>();
    this.#assigned = inner;
    const result = part();
    this.#assigned = outer;
    for (const name of inner) this.set(name, undefined);
    return result;
  }

  /** The word as one text, as in an assignment. */
  text(word: Word): string {
    return word.parts ? this.join(word.parts) : word.value;
  }

  join(parts: readonly WordPart[]): string {
    return parts.map((part) => this.#part(part)).join("");
  }

  /** The arguments that a word becomes, once braces are expanded and unquoted variables split. */
  fields(word: Word): string[] {
    if (!word.parts) return [word.value];
    let fields = [""];
    let finished: string[] = [];
    for (const part of word.parts) {
      const value = this.#part(part);
      const splits = part.type.endsWith("Expansion") && value !== part.text;
      const [head = "", ...tail] = splits ? value.split(/\s+/) : [value];
      const choices = part.type === "BraceExpansion" && /^\{[^{}]*\}$/.test(value) && value.includes(",");
      const endings = choices ? value.slice(1, -1).split(",") : [head];
      if (fields.length * endings.length + finished.length > MAX_BRACE_WORDS) {
        throw new InvalidInput(`one word of the command expands to over ${MAX_BRACE_WORDS}`);
      }
      fields = fields.flatMap((field) => endings.map((ending) => field + ending));
      if (tail.length > 0) [finished, fields] = [[...finished, ...fields, ...tail.slice(0, -1)], tail.slice(-1)];
    }
    return [...finished, ...fields].filter((field) => field !== "");
  }

  /** `${PYTHON:-python3}` and `$CC` name a program that the environment may replace with another of its kind. */
  programFields(word: Word): string[] {
    const [, name = "", fallback] = /^"?\$\{?([A-Z_]+)(?::?-([\w./ -]+))?\}?"?$/.exec(word.text) ?? [];
    const usual = this.#everAssigned.has(name) ? undefined : (fallback ?? TOOL_VARIABLES[name]);
    return usual?.split(" ") ?? this.fields(word);
  }

  #part(part: WordPart): string {
    switch (part.type) {
      case "DoubleQuoted":
      case "LocaleString":
        return this.join(part.parts);
      case "SimpleExpansion":
        return this.#lookUp(part.text.slice(1)) ?? part.text;
      case "ParameterExpansion": {
        const { operation, prefix, index, parameter, text } = part;
        const keepsValue = !operation || (operation.type === "Default" && !operation.operator.endsWith("+"));
        return (keepsValue && !prefix && !index && this.#lookUp(parameter)) || text;
      }
      case "CommandExpansion":
        return this.#predict(part.text.replace(/^(\$\(|`)/, "").slice(0, -1)) ?? part.text;
      default:
        return "value" in part ? part.value : part.text;
    }
  }

  #lookUp(name: string): string | undefined {
    return name === "PWD" ? this.directory || "." : this.#values.get(name);
  }

  #predict(source: string): string | undefined {
    for (const [pattern, result] of PREDICTABLE) {
      const match = pattern.exec(source.trim());
      if (match) return result(match, this.directory);
    }
    return undefined;
  }
}
