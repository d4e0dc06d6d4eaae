import { gravest, type Operation, operationOfName } from "../../tool/operation.ts";
import { wordSet, wordsOf } from "../../tool/verbs.ts";
import type { Command } from "../command.ts";

const MAX_WORDS = 6;
/** Verbs that CLIs also use to name a group of commands, as in `gh run view` and `docker system prune`. */
const GROUPS = wordSet(`run release config branch tag label backup cache build stack index store record link lock logs
  log schedule trigger message mail order charge refund transfer test snapshot monitor command review share request`);

/** The words that may name a subcommand. One that follows an option may be that option's value instead. */
function wordsIn(command: Command, valued: string): { word: string; certain: boolean }[] {
  const operands = new Set(command.operands(valued));
  const skipped = wordSet(valued);
  return command.args
    .map((word, index) => ({ word, before: command.args[index - 1] ?? "" }))
    .filter(({ word, before }) => operands.has(word) && !skipped.has(before) && /^[A-Za-z][\w:-]*$/.test(word))
    .map(({ word, before }) => ({ word, certain: !/^-[^=]*$/.test(before) }))
    .slice(0, MAX_WORDS);
}

/**
 * The general rule for a CLI: its first clear verb says what it does, and the words before that say to what. Options
 * such as `--delete` count too.
 */
export function operationOfCommand(command: Command, valued = ""): { operation?: Operation; subject: string[] } {
  const words = wordsIn(command, valued).map((one) => ({ ...one, operation: operationOfName(one.word) }));
  const end = words.findIndex(({ operation, certain }) => operation?.clear && certain);
  const considered = (
    end === -1 ? words.filter(({ certain }, index) => certain || index === 0) : words.slice(0, end + 1)
  ).concat(end === -1 ? words.filter(({ operation }) => operation?.clear && operation.class !== "read") : []);
  const verbs = considered.filter(({ operation }) => operation);
  const acting = verbs.filter(
    ({ word }, index) =>
      index === verbs.length - 1 ||
      !(GROUPS.has(word) || (wordsOf(word).length > 1 && !verbs[index]?.operation?.clear)),
  );
  const spoken = gravest(...acting.map(({ operation }) => operation));

  const options = command.args
    .filter((arg) => /^--?[a-z][\w-]{2,40}(=true)?$/.test(arg) && !/^--?(no|skip|keep)-/.test(arg))
    .map(operationOfName)
    .filter((operation) => operation?.clear);
  const destroying = options.find((operation) => operation?.class === "destroy");
  const operation = spoken
    ? spoken.class === "read" && spoken.clear
      ? spoken
      : gravest(spoken, destroying)
    : gravest(...options);
  return { operation, subject: considered.flatMap(({ word }) => wordsOf(word)) };
}
