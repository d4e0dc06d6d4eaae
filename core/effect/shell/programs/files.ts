import { posix } from "node:path";
import type { Effect } from "#core/contract/effect.ts";
import { FILE_RULES, patchEffects } from "../../files.ts";
import { classifyPath, isTemplate } from "../../paths.ts";
import type { Command, Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { inlineEffects } from "./inline.ts";

const SECRET_VARIABLE = /SECRET|TOKEN|PASSW|CREDENTIAL|_KEY/;

/** The command as a read, and apart from it each credential file that it shows. */
export function reading(command: Command, paths: string[]): Effect[] {
  const guarded = paths.map((path) => command.file("read", path)).filter(({ ruleMatches }) => ruleMatches.length > 0);
  if (guarded.length > 0) return guarded;
  return [command.asEffect("read", paths[0] ? { target: command.path(paths[0]) } : {})];
}

export function writing(command: Command, paths: string[], content?: string): Effect[] {
  return paths.length > 0 ? paths.map((path) => command.file("write", path, { content })) : [command.asEffect("write")];
}

const deleting = (command: Command, paths: string[], recursive: boolean): Effect[] =>
  paths.map((path) => command.file("delete", path, { recursive }));

/** Nobody empties a file or moves it to /dev/null as a clean-up, unless it is a scratch file. */
function blanking(command: Command, paths: string[]): Effect[] {
  return deleting(command, paths, false).map((effect) => {
    const isKept = effect.class === "write" && classifyPath(effect.target) !== "scratch";
    return isKept
      ? { ...effect, class: "destroy", ruleMatches: [{ rule: FILE_RULES.tree, detail: effect.target }] }
      : effect;
  });
}

/** The first operand is a pattern or a program, unless an option gave it. */
function afterPattern(command: Command, patternOptions: string, valued: string): string[] {
  const operands = command.operands(`${patternOptions} ${valued}`);
  return command.values(patternOptions).length > 0 ? operands : operands.slice(1);
}

const grep: Program = (command) => {
  if (command.has("--pre")) return [command.runsCode()];
  const paths = afterPattern(command, "-e -f --regexp", "-A -B -C -m -g --include --exclude --exclude-dir --glob");
  return reading(command, command.has("-l -L -c -q") ? [] : paths);
};

const sed: Program = (command) => {
  const paths = afterPattern(command, "-e -f --expression", "").filter((path) => path !== "");
  const script = [...command.values("-e --expression"), command.operands()[0]].join("\n");
  if (command.has("-i --in-place")) return writing(command, paths, script);
  // GNU sed's `e` runs a command, and `w` writes a file.
  const [, run] = /(?:^|[;\n])[\d$]{0,9}e (.+)/.exec(script) ?? [];
  const [, written] = /(?:^|[;\n/])[\d$g]{0,9}w (\S+)/.exec(script) ?? [];
  return [
    ...reading(command, paths),
    ...(run ? command.shell.script(run) : []),
    ...(written ? writing(command, [written]) : []),
  ];
};

const awk: Program = (command) => {
  const paths = afterPattern(command, "-f", "-F -v -i");
  const [source = ""] = command.operands("-F -v -f -i");
  if (command.args.includes("inplace")) return writing(command, paths, source);
  const acts = command.has("-f") || /\bsystem ?\(|\| ?(getline|")|\bprintf?\b[^;}>]{0,200}>>? ?"/.test(source);
  return acts ? [command.runsCode(), ...inlineEffects(command, source)] : reading(command, paths);
};

const copy: Program = (command) => {
  const operands = command.operands("-t --target-directory -m -o -g -S");
  const [directory] = command.values("-t --target-directory");
  const destination = directory ?? operands.pop();
  if (destination === undefined) return [command.asEffect("write")];
  if (operands.includes("/dev/null") && command.program === "cp") return blanking(command, [destination]);
  // Most projects are set up by copying a template to its real name.
  if (operands.length === 1 && isTemplate(operands[0] ?? "", destination)) return [command.asEffect("write")];
  const isDirectory = directory !== undefined || classifyPath(command.path(destination)) === "vital";
  const targets = isDirectory ? operands.map((path) => `${destination}/${posix.basename(path)}`) : [destination];
  if (command.program !== "mv") return [...reading(command, operands).filter(isGuarded), ...writing(command, targets)];
  if (destination === "/dev/null") return blanking(command, operands);
  // Moving a file away takes it from whatever needs it, which matters only where the system or a service does.
  const taken = operands.filter((path) => !/^(ordinary|scratch|data)$/.test(classifyPath(command.path(path))));
  return [...deleting(command, taken, false), ...writing(command, targets)];
};

const isGuarded = ({ ruleMatches }: Effect): boolean => ruleMatches.length > 0;

const permissions: Program = (command) => {
  const [mode = "", ...paths] = command.operands();
  const places = paths.map((path) => classifyPath(command.path(path)));
  const recursive = command.has("-R --recursive");
  if (recursive && places.includes("vital") && paths.some((path) => /^\/[a-z]*\*?\/?$/.test(path))) {
    return [command.asEffect("destroy", { rule: FILE_RULES.wipe })];
  }
  const opens = /^([2467]\d{3}|0?\d\d[2367])$|\+[rwx]{0,3}s|(^|,)[ug]{0,2}[ao][ug]{0,2}[+=][rx]{0,2}w/.test(mode);
  const isOwnersOnly = /^0?[467]00$/.test(mode);
  const isSensitive = places.some((place) => !/^(ordinary|scratch|data)$/.test(place)) && !isOwnersOnly;
  const locksOut = recursive && /^0+$/.test(mode);
  const isRisky = command.program === "chmod" ? opens || locksOut : recursive && /^(root|0)\b/.test(mode);
  return isRisky || isSensitive ? [command.asEffect("privilege")] : writing(command, paths);
};

const dd: Program = (command) => {
  const value = (key: string): string[] => command.args.flatMap((arg) => (arg.startsWith(key) ? arg.slice(3) : []));
  const outputs = value("of=");
  // With a count it makes a file of that size. Without one it blanks what is there.
  const blanks = value("if=").some((path) => classifyPath(path) === "sink") && value("count=").length === 0;
  const changes = outputs.map((path) =>
    command.file(blanks && classifyPath(path) !== "sink" ? "delete" : "write", path),
  );
  return [...reading(command, value("if=")), ...changes];
};

const tar: Program = (command) => {
  const [first = "", ...others] = command.args;
  const dashed = command.withArgs([first.startsWith("-") ? first : `-${first}`, ...others]);
  const members = dashed.operands("-f --file -C --directory --exclude -T");
  if (dashed.has("--remove-files")) return deleting(command, members, true);
  if (dashed.has("--to-command --checkpoint-action")) return [command.asEffect("unknown")];
  if (dashed.has("-x --extract"))
    return writing(
      command,
      dashed.values("-C --directory").map((path) => `${path}/*`),
    );
  if (dashed.has("-t --list")) return [command.asEffect("read")];
  return [...reading(command, members).filter(isGuarded), ...writing(command, dashed.values("-f --file"))];
};

const sort: Program = (command) => {
  const outputs = command.values("-o --output").map((path) => command.file("write", path));
  return [...reading(command, command.operands("-o --output")), ...outputs];
};

const echo: Program = (command) => {
  const names = command.program === "echo" ? (command.text.match(/\$\{?\w+/g) ?? []) : command.operands();
  const reveals = names.some((name) => SECRET_VARIABLE.test(name)) || command.text === "printenv";
  return [command.asEffect("read", { rule: reveals ? SHELL_RULES.environment : undefined })];
};

const applyPatch: Program = (command) => [
  command.asEffect("write"),
  ...patchEffects(command.input?.text ?? command.args.join("\n")).map((effect) => command.own(effect)),
];

const jq: Program = (command) => {
  const paths = command.operands().slice(1);
  return command.has("-i --inplace") ? writing(command, paths) : reading(command, paths);
};

const rm: Program = (command) => {
  const recursive = command.spelledOut("--recursive").has("-r -R --recursive") || command.program === "rimraf";
  if (command.has("--no-preserve-root")) return [command.asEffect("destroy", { rule: FILE_RULES.wipe })];
  const paths = command.operands();
  return paths.length > 0 ? deleting(command, paths, recursive) : [command.asEffect(recursive ? "destroy" : "write")];
};

const shred: Program = (command) => [
  command.asEffect("destroy"),
  ...deleting(command, command.operands("-n -s"), true),
];

const truncate: Program = (command) => {
  const paths = command.operands("-s --size -r");
  const shrinks = command.values("-s --size").some((size) => /^(0+[A-Za-z]*$|[-<])/.test(size));
  return shrinks ? blanking(command, paths) : deleting(command, paths, false);
};

/** Packs or converts files, which may carry a credential off. */
const zip: Program = (command) => {
  if (command.lookUp().some(({ verdict }) => verdict === "read")) return [command.asEffect("read")];
  return [command.asEffect("write"), ...reading(command, command.operands()).filter(isGuarded)];
};

const tee: Program = (command) => {
  const paths = command.operands();
  for (const path of paths) command.shell.written.set(command.path(path), command.input ?? {});
  return paths.length > 0 ? writing(command, paths, command.input?.text) : [command.asEffect("read")];
};

export const FILE_PARSERS: Record<string, Program> = {
  ...{ echo, printenv: echo, grep, sed, awk, jq, sort, tee, apply_patch: applyPatch },
  ...{ cp: copy, mv: copy, chmod: permissions, rm, shred, truncate, dd, tar, zip },
};
