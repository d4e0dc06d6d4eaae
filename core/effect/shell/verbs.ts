import type { Effect } from "#core/contract/effect.ts";
import { wordList } from "#core/contract/text.ts";
import { classifyAct } from "../tool/classify.ts";
import { gravest, type Verb, verbInName } from "../tool/find-verb.ts";
import { splitWords, wordSet } from "../tool/verbs.ts";
import type { Command } from "./command.ts";
import { SHELL_RULES } from "./rules.ts";

const MAX_WORDS = 6;
/** Verbs that CLIs also use to name a group of commands, as in `gh run view` and `docker system prune`. */
const GROUPS = wordSet(`run release config branch tag label backup cache build stack index store record link lock logs
  log schedule trigger message mail order charge refund transfer test snapshot monitor command review share request`);

interface Word {
  text: string;
  /** False after an option, whose value it may be. */
  certain: boolean;
  verb: Verb | undefined;
}

function wordsIn(command: Command, valued: string): Word[] {
  const skipped = wordList(valued);
  return command.args
    .map((text, index) => ({ text, before: command.args[index - 1] ?? "" }))
    .filter(({ text, before }) => !skipped.includes(before) && /^[A-Za-z][\w-]*(:[\w-]+)*$/.test(text))
    .slice(0, MAX_WORDS)
    .map(({ text, before }) => ({ text, certain: !/^-[^=]*$/.test(before), verb: verbInName(text) }));
}

/** The words up to the first clear verb. What follows it names the things acted on. */
function subcommandWords(words: Word[]): Word[] {
  const end = words.findIndex(({ verb, certain }) => verb?.clear && certain);
  if (end !== -1) return words.slice(0, end + 1);
  const plain = words.filter(({ verb, certain }) => certain || verb?.clear);
  return plain.some(({ verb }) => verb) ? plain : words;
}

/** Options that are verbs themselves, such as `--list` or `--delete`. */
const optionVerbs = ({ args }: Command): Verb[] =>
  args
    .filter((arg) => /^--?[a-z][\w-]{2,40}(=true)?$/.test(arg) && !/^--?(no|skip|keep)-/.test(arg))
    .flatMap((arg) => verbInName(arg) ?? [])
    .filter((verb) => verb.clear);

/** The general rule for a CLI: its first clear verb says what it does, and the words before that say to what. */
function verbInCommand(command: Command, valued = ""): { verb?: Verb; subject: string[] } {
  const words = subcommandWords(wordsIn(command, valued));
  const verbs = words.filter(({ verb }) => verb);
  const isGroup = ({ text, verb }: Word): boolean => GROUPS.has(text) || (/[-_]/.test(text) && !verb?.clear);
  const acting = verbs.filter((word) => word === verbs.at(-1) || !isGroup(word));
  const spoken = gravest(...acting.map(({ verb }) => verb));
  const subject = words.flatMap(({ text }) => splitWords(text));

  const options = optionVerbs(command);
  if (spoken?.class === "read" && acting.some(({ verb, certain }) => verb?.clear && certain)) {
    return { verb: spoken, subject };
  }
  return { verb: gravest(spoken, ...options), subject };
}

/** What a CLI changes is somewhere else, unless a pack says that it is local. */
export function effectsByVerb(command: Command): Effect[] {
  const { verb, subject } = verbInCommand(command, command.facts?.options);
  const decidedBy = verb ? `the verb "${verb.verb}"` : "nothing: no pack lists it, and it has no known verb";
  const copied = transfer(command);
  if (copied) return [{ ...copied, decidedBy }];
  const { class: effectClass, ruleMatches } = classifyAct(verb, subject);
  const namesOnly = verb?.verb === "list" || verb?.verb === "describe";
  const revealsSecret = effectClass === "read" && ruleMatches.length > 0 && !namesOnly;
  const changing = effectClass === "write" ? SHELL_RULES.infrastructure : undefined;
  return [command.asEffect(effectClass, { rule: revealsSecret ? SHELL_RULES.secretRead : changing, decidedBy })];
}

/** Copying to a bucket sends, and copying from one only writes a file. */
function transfer(command: Command): Effect | undefined {
  const { words } = command.operation;
  const start = words.slice(0, 2).findIndex((word) => word === "cp" || word === "copy");
  const [source = "", destination = "", ...others] = words.slice(start + 1);
  if (start === -1 || destination === "" || others.length > 0) return undefined;
  if (destination.includes("://")) return command.asEffect("send", { target: destination });
  return source.includes("://") ? command.file("write", destination) : undefined;
}

/** A test runner's arguments name tests. */
export const namesTests = (program: string): boolean =>
  splitWords(program).some((word) => /^(run|py|unit)?tests?$/.test(word));

/** A project's own program runs code, and is taken at its word where its arguments say that it destroys. */
export function graveVerbs(command: Command): Effect[] {
  const { verb, subject } = verbInCommand(command.withArgs(command.args.filter((arg) => !arg.startsWith("-"))));
  const isHarmless = namesTests(command.program) || subject.includes("cache");
  const destroys = verb?.class === "destroy" && verb.clear && !isHarmless;
  return destroys ? [command.asEffect("destroy", { decidedBy: `the verb "${verb.verb}"` })] : [];
}
