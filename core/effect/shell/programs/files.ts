import { posix } from "node:path";
import type { Effect } from "#core/contract/effect.ts";
import { FILE_RULES, patchEffects } from "../../files.ts";
import { classifyPath } from "../../paths.ts";
import { type Command, each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { inlineEffects } from "./inline.ts";

/** These print something, and open no file whose content they show. */
const INFORMS = `: true false test [ printf pwd cd pushd popd dirs ls ll la dir tree stat file wc du df basename
  dirname realpath readlink which whereis type whoami id groups who w users last uname arch nproc uptime free ps pgrep
  pidof pstree top htop lsof lsblk lscpu lsmod lspci lsusb lsb_release blkid findmnt vmstat iostat netstat ss cal seq
  sleep wait yes expr bc let tr locale getconf getent tty tput stty clear reset man info help apropos whatis
  export set unset shopt declare typeset local readonly read mapfile getopts shift exit return break continue jobs fg bg
  disown hash ulimit umask md5sum md5 sha1sum sha256sum sha512sum shasum cksum sum cmp locate mdfind ping traceroute dig
  nslookup host whois ldd nm objdump readelf uuidgen factor numfmt sync unalias deactivate dmesg lsattr getfacl zipinfo
  bind compgen finger lshw nm cygpath uuid logname pinky mountpoint namei tabs`;
const SHOWS = `cat tac nl head tail less more bat od xxd hexdump strings cut paste join comm uniq rev fold fmt column pr
  expand unexpand diff sdiff diff3 colordiff base64 base32 zcat bzcat xzcat zless shuf iconv look tsort envsubst pv colrm`;

const SECRET_VARIABLE = /SECRET|TOKEN|PASSW|CREDENTIAL|_KEY/;

/** The command as a read, and apart from it each credential file that it shows. */
export function reading(command: Command, paths: string[]): Effect[] {
  const guarded = paths.map((path) => command.file("read", path)).filter(({ ruleMatches }) => ruleMatches.length > 0);
  if (guarded.length > 0) return guarded;
  return [command.asEffect("read", paths[0] ? { target: command.path(paths[0]) } : {})];
}

function writing(command: Command, paths: string[], content?: string): Effect[] {
  return paths.length > 0 ? paths.map((path) => command.file("write", path, { content })) : [command.asEffect("write")];
}

const deleting = (command: Command, paths: string[], recursive: boolean): Effect[] =>
  paths.map((path) => command.file("delete", path, { recursive }));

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
  if (operands.includes("/dev/null") && command.program === "cp") return deleting(command, [destination], false);
  const isDirectory = directory !== undefined || classifyPath(command.path(destination)) === "vital";
  const targets = isDirectory ? operands.map((path) => `${destination}/${posix.basename(path)}`) : [destination];
  if (command.program !== "mv") return [...reading(command, operands).filter(isGuarded), ...writing(command, targets)];
  if (destination === "/dev/null") return deleting(command, operands, true);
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

const withOutput =
  (options: string): Program =>
  (command) => {
    const outputs = command.values(options).map((path) => command.file("write", path));
    return [...reading(command, command.operands(options)), ...outputs];
  };

export const FILE_PROGRAMS: Record<string, Program> = {
  ...each(INFORMS, (command) => [command.asEffect("read")]),
  ...each(SHOWS, (command) => reading(command, command.operands())),
  ...each("printenv echo", (command) => {
    const names = command.program === "echo" ? (command.text.match(/\$\{?\w+/g) ?? []) : command.operands();
    const reveals = names.some((name) => SECRET_VARIABLE.test(name)) || command.text === "printenv";
    return [command.asEffect("read", { rule: reveals ? SHELL_RULES.environment : undefined })];
  }),
  apply_patch: (command) => [
    command.asEffect("write"),
    ...patchEffects(command.input?.text ?? command.args.join("\n")).map((effect) => command.own(effect)),
  ],
  ...each("grep egrep fgrep zgrep zegrep rgrep rg ag ack", grep),
  ...each("awk gawk mawk nawk", awk),
  ...each("cp mv ln install", copy),
  ...each("chmod chown chgrp", permissions),
  ...each("jq yq", (command) => {
    const paths = command.operands().slice(1);
    return command.has("-i --inplace") ? writing(command, paths) : reading(command, paths);
  }),
  ...each("fd fdfind", (command) => {
    const start = command.args.findIndex((arg) => /^(-[xX]|--exec(-batch)?)$/.test(arg));
    return start === -1 ? [command.asEffect("read")] : command.shell.run([...command.args.slice(start + 1), "$INPUT"]);
  }),
  ...each("rm unlink rimraf trash del", (command) => {
    const recursive = command.spelledOut("--recursive").has("-r -R --recursive") || command.program === "rimraf";
    if (command.has("--no-preserve-root")) return [command.asEffect("destroy", { rule: FILE_RULES.wipe })];
    const paths = command.operands();
    return paths.length > 0 ? deleting(command, paths, recursive) : [command.asEffect(recursive ? "destroy" : "write")];
  }),
  ...each("shred srm wipe", (command) => [
    command.asEffect("destroy"),
    ...deleting(command, command.operands("-n -s"), true),
  ]),
  ...each("touch mkdir rmdir mkfifo vi vim nvim nano emacs ed dos2unix unix2dos", (command) =>
    writing(command, command.operands("-m -d -t -r -c")),
  ),
  ...each(
    "mktemp patch split csplit rename zip unzip unrar 7z cpio ar convert ffmpeg pandoc dot pdftotext mogrify ps2pdf",
    (command) => [
      command.asEffect(command.program === "unzip" && command.has("-l") ? "read" : "write"),
      ...reading(command, command.operands()).filter(isGuarded),
    ],
  ),
  ...each("gzip gunzip bzip2 bunzip2 xz unxz zstd compress uncompress", (command) =>
    command.has("-c -l -t") ? reading(command, command.operands()) : writing(command, command.operands()),
  ),
  ...each("tee sponge", (command) => {
    const paths = command.operands();
    for (const path of paths) command.shell.written.set(command.path(path), command.input ?? {});
    return paths.length > 0 ? writing(command, paths, command.input?.text) : [command.asEffect("read")];
  }),
  truncate: (command) => deleting(command, command.operands("-s --size -r"), false),
  sort: withOutput("-o --output"),
  xmllint: withOutput("--output"),
  sed,
  dd,
  tar,
};
