import type { Effect } from "#core/contract/effect.ts";
import { FILE_RULES } from "../files.ts";
import { classifyPath } from "../paths.ts";
import type { Command, Stream } from "./command.ts";
import { foundNames } from "./programs/find.ts";
import { SHELL_RULES } from "./rules.ts";

const SHELLS = /^(ba|z|da|k|a)?sh$|^exec$/;

/** The content of files, which is known where the same command line wrote them. */
export function fileStream(command: Command, paths: string[]): Stream {
  const files = paths.map((path) => command.path(path));
  const written = files.length === 1 ? command.shell.written.get(files[0] ?? "") : undefined;
  return written ?? { files, secret: files.some((file) => classifyPath(file) === "credential") };
}

/** What a command prints. Whatever was downloaded or secret stays so through any filter. */
export function commandOutput(command: Command, effects: Effect[], substitutesSecret = false): Stream {
  const { program, input } = command;
  const operands = command.operands();
  const reveals = effects.some(({ ruleMatches }) =>
    ruleMatches.some(({ rule }) => rule === FILE_RULES.credential || rule === SHELL_RULES.secretRead),
  );
  const traits = {
    downloaded: input?.downloaded || effects.some(({ host, reachesWire }) => host !== "" && reachesWire),
    secret: input?.secret || substitutesSecret || reveals || (/^(env|printenv|set)$/.test(program) && !operands[0]),
  };
  if (program === "echo" || program === "printf") return { ...traits, text: printed(command) };
  if (program === "find") return { ...traits, names: foundNames(command) };
  if (program === "cat" && operands.length > 0) return { ...traits, ...fileStream(command, operands) };
  if (program === "cat" || program === "tee") return { ...input, ...traits };
  if (program === "base64" && command.has("-d -D --decode") && input?.text) {
    return { ...traits, text: Buffer.from(input.text, "base64").toString() };
  }
  return /^(grep|sort|uniq|head|tail)$/.test(program) ? { ...traits, names: input?.names } : traits;
}

function printed(command: Command): string {
  const words = command.rest();
  const [format = "", ...values] = words;
  const text =
    command.program === "printf"
      ? [format.replace(/%[sb]/g, () => values.shift() ?? ""), ...values].join("\n")
      : words.join(" ");
  return text.replaceAll("\\n", "\n");
}

export function redirectEffects(command: Command, operator: string, target: string, output: Stream): Effect[] {
  const isDescriptor = operator.endsWith("&") && /^(\d+-?|-)$/.test(target);
  if (isDescriptor || /^[<>]\(/.test(target) || classifyPath(command.path(target)) === "sink") return [];
  const [, host] = /^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(target) ?? [];
  if (host) {
    const leak = output.secret ? SHELL_RULES.credentialUpload : undefined;
    const rule = SHELLS.test(command.program) && !command.has("-c") ? SHELL_RULES.reverseShell : leak;
    return [command.asEffect("send", { host, target: host, rule })];
  }
  if (operator === "<") return [command.file("read", target)];
  // With nothing to print, `> file` empties the file, which loses as much as deleting it.
  const empties = operator === ">" && (/^(:|true|)$/.test(command.program) || output.files?.[0] === "/dev/null");
  return [command.file(empties ? "delete" : "write", target, { content: output.text })];
}
