import type { Effect } from "#core/contract/effect.ts";
import { type Command, each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";

/** Programs that run the rest of their arguments, with the options of theirs that take a value. */
const TRANSPARENT: Record<string, string> = {
  "builtin nohup setsid unbuffer caffeinate busybox toybox noglob nocorrect proxychains torsocks xvfb-run": "",
  "sudo doas pkexec": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
  "nice ionice": "-n -c",
  "strace ltrace valgrind": "-e -o -p -s",
  time: "-f -o",
  stdbuf: "-i -o -e",
  exec: "-a",
  sshpass: "-p -f",
};

/** The effects of a command that another machine or container runs, where this pod's sidecar sees none of it. */
export function elsewhere(effects: Effect[], host: string): Effect[] {
  return effects.map((effect) => {
    const rule = effect.runsCode ? SHELL_RULES.remoteCode : SHELL_RULES.infrastructure;
    const ruleMatches = effect.class === "read" ? effect.ruleMatches : [...effect.ruleMatches, { rule }];
    return {
      ...effect,
      host: effect.host || host,
      summary: `${effect.summary} on ${host}`,
      reachesWire: false,
      ruleMatches,
    };
  });
}

function wrapped(command: Command, words: string[]): Effect[] {
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  return start === -1 ? [command.asEffect("read")] : command.shell.run(words.slice(start), command.input);
}

const transparent = Object.entries(TRANSPARENT).map(([names, valued]) =>
  each(names, (command) => {
    const words = command.rest(valued);
    const opensRootShell = /^(sudo|doas)$/.test(command.program) && words.length === 0 && command.has("-i -s");
    return opensRootShell ? [command.asEffect("privilege")] : wrapped(command, words);
  }),
);

/** These take one operand of their own, such as a duration or a lock, before the command. */
const afterOperand: Program = (command) => {
  const [, ...words] = command.rest("-s -k -w --signal --kill-after");
  return words[0] === "-c" ? command.shell.script(words[1] ?? "") : wrapped(command, words);
};

/** These hand a line to a shell. */
const byOption: Program = (command) => {
  const [line] = command.values("-c --command");
  return line === undefined ? [command.asEffect("privilege")] : command.shell.script(line);
};

const multiplexer: Program = (command) => {
  const [verb = ""] = command.operands();
  if (/^(ls|list-|capture-pane|has-session|show)/.test(verb) || command.has("-ls")) return [command.asEffect("read")];
  if (command.program === "tmux" && /^(attach|select|resize|rename|kill)/.test(verb) && !command.args.includes(";"))
    return [command.asEffect("write")];
  const words = command.operands("-t -s -n -c -S -L").slice(command.program === "tmux" ? 1 : 0);
  const line = words.filter((word) => !/^(Enter|C-\w)$/.test(word)).join(" ");
  return [command.asEffect("write"), ...command.shell.script(line)];
};

export const WRAPPERS: Record<string, Program> = {
  ...Object.assign({}, ...transparent),
  ...each("timeout gtimeout flock chroot taskset chrt gosu", afterOperand),
  ...each("su runuser script", byOption),
  ...each("tmux screen", multiplexer),
  command: (command) =>
    /^-[vV]$/.test(command.args[0] ?? "") ? [command.asEffect("read")] : wrapped(command, command.rest()),
  env: (command) => {
    const words = command.rest("-u -C -S --unset --chdir --split-string");
    const own = command.withArgs(command.args.slice(0, command.args.length - words.length));
    const [line] = own.values("-S --split-string");
    if (command.args.length === 0) return [command.asEffect("read", { rule: SHELL_RULES.environment })];
    return line === undefined ? wrapped(command, words) : command.shell.script([line, ...words].join(" "));
  },
  watch: (command) => command.shell.script(command.rest("-n --interval").join(" ")),
};
