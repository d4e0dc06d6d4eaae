import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { sqlEffects } from "../../sql/sql.ts";
import type { Command } from "../command.ts";

const MAX_SCRIPTS = 100;

export const databaseHost = (command: Command): string =>
  command.values("-h --host")[0] ??
  /:\/\/(?:[^@/\s]*@)?([\w.-]+)/.exec(command.args.find((arg) => /^\w+:\/\//.test(arg)) ?? "")?.[1] ??
  "";

/** A client's own commands, such as `\dt` or `.tables`, mostly look. Those that reach a shell or a file do not. */
function statementEffects(command: Command, text: string): Effect[] {
  const lines = text.split("\n");
  const isOwn = (line: string): boolean => /^\s*(\\[a-z!?]|\.[a-z])/.test(line);
  const own = lines.filter(isOwn).flatMap((line) => {
    const [, name = "", rest = ""] = /^\s*[\\.](!|\w*)(.*)/s.exec(line) ?? [];
    if (/^(!|shell|system)$/.test(name)) return command.shell.script(rest);
    const looks = /^(d\w*|l|list|x|c|connect|conninfo|timing|q|quit|tables|schema|indexes|mode|headers?)$/.test(name);
    return looks
      ? [command.asEffect("read"), ...(rest.includes(";") ? sqlEffects(rest, "", command.shell.knowledge) : [])]
      : [command.asEffect("unknown")];
  });
  const sql = lines.filter((line) => !isOwn(line)).join("\n");
  const host = databaseHost(command);
  const shell = { program: command.program, args: command.args };
  return [...own, ...sqlEffects(sql, host, command.shell.knowledge).map((effect) => ({ ...effect, shell }))];
}

export function sqlClient(command: Command, given: string[]): Effect[] {
  const files = command.program === "psql" ? command.values("-f --file") : [];
  const written = files.map((path) => command.shell.written.get(command.path(path))?.text);
  const piped = command.input || given.length + files.length === 0 ? [command.input?.text] : [];
  // A script that cannot be seen from here may hold anything.
  const texts = [...given, ...written, ...piped];
  if (texts.length > MAX_SCRIPTS) throw new InvalidInput(`${command.program} is given over ${MAX_SCRIPTS} scripts`);
  return texts.flatMap((text) =>
    text === undefined
      ? [command.asEffect("unknown", { host: databaseHost(command) })]
      : statementEffects(command, text),
  );
}
