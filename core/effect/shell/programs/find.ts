import type { Effect } from "#core/contract/effect.ts";
import type { Command, Program } from "../command.ts";

const ACTIONS = /^-(exec|execdir|ok|okdir)$/;
const FILTERS = /^-(i?name|i?path|i?regex|[acm](time|min)|newer|size|empty|user|group|perm|inum|links)$/;

function splitArguments({ args }: Command): { roots: string[]; expression: string[] } {
  const given = args.slice(
    Math.max(
      0,
      args.findIndex((arg) => !/^-[HLPE]$/.test(arg)),
    ),
  );
  const start = given.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = start === -1 ? given : given.slice(0, start);
  return { roots: roots.length > 0 ? roots : ["."], expression: start === -1 ? [] : given.slice(start) };
}

/** Patterns for what `find` will list: `find src -name '*.pyc'` gives `src/?/*.pyc`, where `?` is any depth. */
export function foundNames(command: Command): string[] {
  const { roots, expression } = splitArguments(command);
  const end = expression.findIndex((arg) => arg === "-delete" || ACTIONS.test(arg));
  const all = end === -1 ? expression : expression.slice(0, end);
  // What stands before `-prune -o` is left out of the search.
  const tests = all.slice(all.findLastIndex((arg, index) => arg === "-o" && all[index - 1] === "-prune") + 1);
  const isNegated = (index: number): boolean => /^(!|-not)$/.test(tests[index - 1] ?? "");
  const names = tests.filter((_, index) => /^-i?name$/.test(tests[index - 1] ?? "") && !isNegated(index - 1));
  const alternatives = tests.filter((arg) => arg === "-o" || arg === "-or").length;
  const isNarrowed = names.length > alternatives && !tests.some((arg, index) => arg === "(" && isNegated(index));
  const patterns = isNarrowed
    ? names.map((name) => `?/${name}`)
    : [tests.some((arg) => FILTERS.test(arg)) ? "?/*" : "*"];
  return roots.slice(0, 20).flatMap((root) => patterns.slice(0, 20).map((pattern) => `${root}/${pattern}`));
}

const find: Program = (command) => {
  const { roots, expression } = splitArguments(command);
  const names = foundNames(command);
  const losesNothing = /^(-type d -empty|-empty -type d) -delete$/.test(expression.join(" "));
  const deleted = losesNothing
    ? [command.asEffect("write")]
    : names.map((name) => command.file("delete", name, { recursive: true }));
  const effects: Effect[] = [command.asEffect("read", { target: command.path(roots[0] ?? ".") })];
  for (let index = 0; index < expression.length; index++) {
    const arg = expression[index] ?? "";
    if (arg === "-delete") effects.push(...deleted);
    if (/^-f(print[f0]?|ls)$/.test(arg)) effects.push(command.file("write", expression[index + 1] ?? ""));
    if (!ACTIONS.test(arg)) continue;
    const start = index + 1;
    while (index < expression.length && !/^\s*[;+]$/.test(expression[index] ?? "")) index++;
    effects.push(...command.shell.run(filledIn(expression.slice(start, index), "{}", names)));
  }
  return effects;
};

function filledIn(words: string[], placeholder: string, names: string[]): string[] {
  return words.flatMap((word) => (word === placeholder ? names : word.replaceAll(placeholder, () => names[0] ?? "")));
}

const xargs: Program = (command) => {
  const words = command.rest("-I -J -n -P -L -s -d -a -E -j --max-args --max-procs --delimiter --arg-file --jobs");
  const listed = words.indexOf(":::");
  const [inner, own] = listed === -1 ? [words, undefined] : [words.slice(0, listed), words.slice(listed + 1)];
  const names = own ?? command.input?.names ?? command.input?.text?.trim().split(/\s+/) ?? ["$INPUT"];
  const [placeholder = "{}"] = command.withArgs(command.args.slice(0, -words.length)).values("-I -J");
  if (inner.length === 0)
    return command.program === "xargs" ? [command.asEffect("read")] : command.shell.run(["sh"], command.input);
  const isPlaced = inner.some((word) => word.includes(placeholder));
  const whole = isPlaced ? filledIn(inner, placeholder, names) : [...inner, ...names];
  // GNU parallel hands its words to a shell, and xargs does not.
  return command.program === "xargs" ? command.shell.run(whole) : command.shell.script(whole.join(" "));
};

const fd: Program = (command) => {
  const start = command.args.findIndex((arg) => /^(-[xX]|--exec(-batch)?)$/.test(arg));
  return start === -1 ? [command.asEffect("read")] : command.shell.run([...command.args.slice(start + 1), "$INPUT"]);
};

export const FINDERS: Record<string, Program> = { find, fd, xargs };
