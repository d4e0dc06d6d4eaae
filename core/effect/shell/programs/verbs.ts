import type { Effect } from "#core/contract/effect.ts";
import { wordList } from "#core/contract/text.ts";
import { gravest, type Verb, verbInName } from "../../tool/find-verb.ts";
import { splitWords, wordSet } from "../../tool/verbs.ts";
import type { Command } from "../command.ts";

const MAX_WORDS = 6;
/** Verbs that CLIs also use to name a group of commands, as in `gh run view` and `docker system prune`. */
const GROUPS = wordSet(`run release config branch tag label backup cache build stack index store record link lock logs
  log schedule trigger message mail order charge refund transfer test snapshot monitor command review share request`);

interface Word {
  text: string;
  /** False after an option, whose value it may be. */
  certain: boolean;
  operation: Verb | undefined;
}

function wordsIn(command: Command, valued: string): Word[] {
  const skipped = wordList(valued);
  return command.args
    .map((text, index) => ({ text, before: command.args[index - 1] ?? "" }))
    .filter(({ text, before }) => !skipped.includes(before) && /^[A-Za-z][\w-]*(:[\w-]+)*$/.test(text))
    .slice(0, MAX_WORDS)
    .map(({ text, before }) => ({ text, certain: !/^-[^=]*$/.test(before), operation: verbInName(text) }));
}

/** The words up to the first clear verb. What follows it names the things acted on. */
function subcommandWords(words: Word[]): Word[] {
  const end = words.findIndex(({ operation, certain }) => operation?.clear && certain);
  if (end !== -1) return words.slice(0, end + 1);
  const plain = words.filter(({ operation, certain }) => certain || operation?.clear);
  return plain.some(({ operation }) => operation) ? plain : words;
}

/** Options that are verbs themselves, such as `--list` or `--delete`. */
const optionVerbs = ({ args }: Command): Verb[] =>
  args
    .filter((arg) => /^--?[a-z][\w-]{2,40}(=true)?$/.test(arg) && !/^--?(no|skip|keep)-/.test(arg))
    .flatMap((arg) => verbInName(arg) ?? [])
    .filter((operation) => operation.clear);

/** The general rule for a CLI: its first clear verb says what it does, and the words before that say to what. */
export function verbInCommand(command: Command, valued = ""): { operation?: Verb; subject: string[] } {
  const words = subcommandWords(wordsIn(command, valued));
  const verbs = words.filter(({ operation }) => operation);
  const isGroup = ({ text, operation }: Word): boolean => GROUPS.has(text) || (/[-_]/.test(text) && !operation?.clear);
  const acting = verbs.filter((word) => word === verbs.at(-1) || !isGroup(word));
  const spoken = gravest(...acting.map(({ operation }) => operation));
  const subject = words.flatMap(({ text }) => splitWords(text));

  const options = optionVerbs(command);
  if (spoken?.class === "read" && acting.some(({ operation, certain }) => operation?.clear && certain)) {
    return { operation: spoken, subject };
  }
  return { operation: gravest(spoken, ...options), subject };
}

/** A project's own program runs code, and is taken at its word where its arguments say that it destroys. */
export function destructiveVerbs(command: Command): Effect[] {
  const { operation } = verbInCommand(command.withArgs(command.args.filter((arg) => !arg.startsWith("-"))));
  // A test runner's arguments name tests.
  const destroys = operation?.class === "destroy" && operation.clear && !command.program.includes("test");
  return destroys ? [command.asEffect("destroy")] : [];
}
