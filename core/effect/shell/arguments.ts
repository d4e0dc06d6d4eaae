import { wordList } from "#core/contract/text.ts";

/** A command's arguments, taken apart. */
export interface Arguments {
  /** Each with its place among the arguments. */
  operands: { text: string; at: number }[];
  /** `-rf` gives `-r` and `-f` too, and `--force=true` gives `--force`. */
  flags: string[];
}

/** Whether an argument is one of these options, or a cluster that ends in one, so that the next is its value. */
export function takesNext(arg: string, options: string[]): boolean {
  if (options.includes(arg)) return true;
  if (!/^-[A-Za-z0-9]{2,9}$/.test(arg)) return false;
  // In a cluster the first option that takes a value ends it, and what remains is that value.
  return [...arg].findIndex((letter) => options.includes(`-${letter}`)) === arg.length - 1;
}

/** `valued` lists the options that take a value. With `stopsEarly`, options end at the first operand. */
export function parseArguments(args: string[], valued: string, stopsEarly = false): Arguments {
  const names = wordList(valued);
  const parsed: Arguments = { operands: [], flags: [] };
  let isPastOptions = false;
  for (let at = 0; at < args.length; at++) {
    const text = args[at] ?? "";
    if (isPastOptions || !/^-./.test(text)) {
      parsed.operands.push({ text, at });
      isPastOptions ||= stopsEarly;
      continue;
    }
    isPastOptions = text === "--";
    parsed.flags.push(...new Set([text, text.split("=", 1)[0] ?? "", ...clustered(text, names)]));
    if (takesNext(text, names)) at++;
  }
  return parsed;
}

function clustered(arg: string, valued: string[]): string[] {
  const options = [...(/^-([A-Za-z0-9]{1,40})/.exec(arg)?.[1] ?? "")].map((letter) => `-${letter}`);
  const last = options.findIndex((option) => valued.includes(option));
  return last === -1 ? options : options.slice(0, last + 1);
}
