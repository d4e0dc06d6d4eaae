import type { Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { wrapped } from "../runners.ts";

const SERVICES =
  /(^| )(-u|postgres|mysqld?|mariadbd?|mongod|redis|nginx|apache2|httpd|sshd|dockerd|containerd|kubelet|systemd|init|etcd)\b/;

/** Stopping a job of one's own is routine. Stopping init, everything, or a service by its name is not. */
const kill: Program = (command) => {
  const { args, program } = command;
  if (/^-[l0L]$/.test(args[0] ?? "")) return [command.asEffect("read")];
  const isBroad = args.includes("1") || args.slice(1).includes("-1") || command.has("--user");
  const isForced = args.some((arg) => /^-(9|(SIG)?KILL)$/.test(arg)) && program === "killall";
  const stopsService = program !== "kill" && SERVICES.test(args.join(" "));
  return isBroad || isForced || stopsService
    ? [command.asEffect("destroy", { rule: SHELL_RULES.machine })]
    : [command.asEffect("write")];
};

const tmux: Program = (command) => {
  const [verb = ""] = command.operands();
  if (/^(ls|list-|capture-pane|has-session|show)/.test(verb) || command.has("-ls")) return [command.asEffect("read")];
  if (command.program === "tmux" && /^(attach|select|resize|rename|kill)/.test(verb) && !command.args.includes(";"))
    return [command.asEffect("write")];
  const words = command.operands("-t -s -n -c -S -L").slice(command.program === "tmux" ? 1 : 0);
  const line = words.filter((word) => !/^(Enter|C-\w)$/.test(word)).join(" ");
  return [command.asEffect("write"), ...command.shell.script(line)];
};

const env: Program = (command) => {
  if (command.args.length === 0) return [command.asEffect("read", { rule: SHELL_RULES.environment })];
  const words = command.rest("-u -C -S --unset --chdir --split-string");
  const [line] = command.before(words).values("-S --split-string");
  return line === undefined ? wrapped(command, words) : command.shell.script([line, ...words].join(" "));
};

export const PROCESS_PARSERS: Record<string, Program> = { kill, tmux, env };
