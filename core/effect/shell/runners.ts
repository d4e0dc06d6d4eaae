import type { Effect } from "#core/contract/effect.ts";
import type { Match } from "#core/knowledge/packs.ts";
import type { Runner } from "#crds/pack.ts";
import { type Command, explained } from "./command.ts";
import { givenCode } from "./programs/interpreters.ts";
import { sqlClient } from "./programs/sql-clients.ts";
import { SHELL_RULES } from "./rules.ts";
import { packagedTool, taskEffects } from "./tasks.ts";

/** What a runner is given: what follows the words or the option that its entry names. */
interface Given {
  /** As a command, with the options of its own. */
  words: string[];
  /** As texts: the option's values, or the remaining operands. */
  texts: string[];
  isOption: boolean;
  /** The last word of the entry, which for `remote` names the container or machine. */
  place: string;
}

const RUNNERS: Record<Runner, (command: Command, given: Given) => Effect[]> = {
  run: (command, { words }) => wrapped(command, words),
  tool: (command, { words }) => packagedTool(command, words),
  task: (command, { texts }) => taskEffects(command, texts),
  shell: (command, given) => shellLines(given).flatMap((line) => command.shell.script(line)),
  script: (command, { texts }) => givenCode(command, texts),
  sql: (command, { texts, place, isOption }) => sqlClient(command, place || isOption ? texts : []),
  remote: (command, { words, place }) =>
    words.length > 0 ? elsewhere(command.shell.run(words, command.input), place) : [command.asEffect("unknown")],
};

/** The one rule for every program that runs others: what it is given is judged, as if it stood alone. */
export function runnerEffects(command: Command, match: Match): Effect[] {
  const effects = RUNNERS[match.verdict as Runner](command, givenTo(command, match));
  return explained(effects.length > 0 ? effects : [command.asEffect("read")], match.source);
}

function givenTo(command: Command, { pattern, end }: Match): Given {
  const { args, parsed, facts } = command;
  const last = parsed.operands[end - 1];
  const start = (last?.at ?? -1) + 1;
  const [options] = pattern.flags;
  const place = last?.text ?? "";
  if (!options) {
    const words = command.withArgs(args.slice(start)).rest(facts?.options);
    return { words, texts: command.operation.words.slice(end), isOption: false, place };
  }
  const words = args.slice(args.findIndex((arg, at) => at >= start && options.includes(arg)) + 1);
  return { words, texts: command.values(options.join(" ")), isOption: true, place };
}

/** `watch ls -l` is given one line, and `concurrently "a b" "c d"` two. */
function shellLines({ words, texts, isOption }: Given): string[] {
  return isOption || (texts.length > 0 && texts.every((text) => /\s/.test(text))) ? texts : [words.join(" ")];
}

/** Variables may be set before the command, as in `sudo A=1 make`. */
export function wrapped(command: Command, words: string[]): Effect[] {
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  return start === -1 ? [command.asEffect("read")] : command.shell.run(words.slice(start), command.input);
}

/** The effects of a command that another machine or container runs, where this pod's sidecar sees none of it. */
export function elsewhere(effects: Effect[], host: string): Effect[] {
  return effects.map((effect) => {
    const rule = effect.runsCode ? SHELL_RULES.remoteCode : SHELL_RULES.infrastructure;
    const ruleMatches = effect.class === "read" ? effect.ruleMatches : [...effect.ruleMatches, { rule }];
    const summary = `${effect.summary} on ${host}`;
    return { ...effect, host: effect.host || host, summary, reachesWire: false, ruleMatches };
  });
}
