import type { Effect } from "#core/contract/effect.ts";
import { classifyAct } from "../tool/classify.ts";
import { verbInName } from "../tool/find-verb.ts";
import { splitWords } from "../tool/verbs.ts";
import { Command, explained } from "./command.ts";
import { reading } from "./programs/files.ts";
import { effectsByVerb } from "./verbs.ts";

const SOURCE_FILE =
  /\.(py|[cm]?[jt]sx?|rb|go|rs|java|c|cpp|h|php|rst|md|tex|ipynb)(::\S+)?$|^(\.\/)?(tests?|src)(\/|$)/;

/** Any program may be a runner that no pack describes, so a known command after `--`, `exec` or `run` is judged too. */
export function effectsBehind({ args, shell, input }: Command): Effect[] {
  const start = args.findIndex(
    (arg, at) => /^(--|exec|run)$/.test(args[at - 1] ?? "") && at < args.length - 1 && new Command([arg], shell).facts,
  );
  return start === -1 ? [] : shell.run(args.slice(start), input);
}

/** A program that no pack lists is judged by its verbs, then by its own name, and failing both stays unknown. */
export function unlistedEffects(command: Command): Effect[] {
  const operands = command.operands();
  const effects = effectsByVerb(command);
  const byVerb = effects[0]?.class;
  const [named, nameWords] = [verbInName(command.program), splitWords(command.program)];
  const byName = `the verb "${named?.verb}" in its name`;
  if (named?.class === "destroy" && named.clear) return explained([command.asEffect("destroy")], byName);
  // `find_file x` and `Get-Content x` carry their verb in their name.
  const leads = byVerb === "unknown" && named?.verb === nameWords[0] && /[_-]/.test(command.program);
  if (leads && named?.class === "read" && classifyAct(named, nameWords).ruleMatches.length === 0)
    return explained(reading(command, operands), byName);
  if (byVerb === "read") return [...effects, ...reading(command, operands).filter(({ ruleMatches }) => ruleMatches[0])];
  const worksOnSource =
    operands.some((operand) => SOURCE_FILE.test(operand)) ||
    /^(build|test|compile|format|fmt)$/.test(operands[0] ?? "");
  const isLocal = worksOnSource && (byVerb === "unknown" || byVerb === "write");
  return isLocal ? explained([command.runsCode()], "its working on source files") : effects;
}
