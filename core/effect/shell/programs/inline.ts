import type { Effect } from "#core/contract/effect.ts";
import { sqlEffects } from "../../sql/sql.ts";
import type { Command } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { taskEffects } from "../tasks.ts";

/** A script with each string literal replaced by `§n§`, so that what is only quoted is not taken for code. */
interface Masked {
  code: string;
  strings: string[];
}

const MAX_ARGUMENTS = 300;
const CALL = /(?<![\w$])([A-Za-z_][\w$]*)(?: ?\(| (?=§|glob ))/g;

const CONSTANT = /(?<![\w.])(\w+) ?= ?(§\d+§|\[[§\d, ]{1,300}\])/g;

const DELETES_TREE =
  /^(rmtree|rm_rf|rm_r|remove_dir|remove_tree|remove_entry|rmdir_r|deleteDirectory|deleteRecursively|emptyDir|removeSync|emptyDirSync|rimraf|rimrafSync|RemoveAll)$/;
const DELETES = /^(remove|unlink|unlinkSync|rm|rmSync|rmdirSync|rm_f|delete)$/;
const FILE_MODULE = /(\b(os|fs|fse|fsp|promises|File|FileUtils|Deno)|(require|import)\(§\d+§\)\)?)\.$/;
const RUNS =
  /^(system|popen|Popen|exec|execSync|execFile|execFileSync|spawn|spawnSync|shell_exec|passthru|getoutput|check_call|check_output)$/;
const OPENS =
  /^(open|readFile|readFileSync|file_get_contents|writeFile|writeFileSync|appendFileSync|file_put_contents)$/;
const QUERIES = /^(execute|executescript|query|statement|exec_driver_sql|text|raw|executeRawUnsafe|prepare)$/;
const LISTS =
  /^(glob|iglob|rglob|globSync|listdir|scandir|iterdir|walk|readdir|readdirSync|readDir|readDirSync|children)$/;
/** `Artisan::call('db:wipe')` and Django's `call_command('flush')`. */
const RUNS_TASK = /(Artisan::call|call_command)$/;
/** How ORMs and drivers empty or drop a table, a database or a cache. */
const EMPTIES_STORE =
  /(\.|::|->)(drop_all|drop_tables?|drop_database|drop_collection|dropDatabase|dropAllTables|dropIfExists|dropTable|delete_all|destroy_all|delete_many|deleteMany|flush(all|db|All|Db))\b|::truncate\(|\)->(truncate|delete)\(|\.(objects|query)\b[^\n;]{0,200}\.delete\(|\.sync\(\{ ?force: ?true/;

const NOTABLE = [DELETES_TREE, DELETES, RUNS, OPENS, QUERIES, LISTS, /^(run|call|call_command)$/];

/** A call in a script, as far as its text shows it. */
interface FunctionCall {
  name: string;
  /** The code just before the name, such as `os.`. */
  before: string;
  args: string;
  /** The string literals among its arguments. */
  strings: string[];
}

/** What the rest of a script says about a path that a call does not spell out. */
interface Context {
  usesTemporary: boolean;
  listed: string | undefined;
}

/** The acts that a Python, JavaScript, Ruby, Perl, PHP or awk script spells out. The rest is judged on the wire. */
export function inlineEffects(command: Command, source: string): Effect[] {
  const masked = mask(
    source.replace(/\bDir\[([^\]\n]{1,200})\]/g, "glob($1)"),
    /^(ruby|perl|php)/.test(command.program),
  );
  const usesTemporary = /\b(mkdtemp|mkdtempSync|tempfile|tmpdir|mktmpdir)\b/.test(masked.code);
  const usesMemory = source.includes(":memory:");
  const calls = callsIn(masked);
  const context = { usesTemporary, listed: listedPattern(calls) };
  const effects = calls.flatMap((call) => {
    const { name, before, strings } = call;
    if (DELETES_TREE.test(name) || DELETES.test(name)) return deleted(command, call, context);
    const [first] = strings;
    if (first === undefined) return [];
    if (RUNS_TASK.test(before + name))
      return taskEffects(command, [first]).filter((effect) => effect.class !== "write");
    if (RUNS.test(name) || /^(subprocess\.(run|call)|os\.execute)$/.test(/\w*\.?$/.exec(before) + name))
      return launched(command, call);
    if (QUERIES.test(name))
      return usesMemory
        ? []
        : sqlEffects(first, "", command.shell.knowledge).filter((effect) => effect.class === "destroy");
    if (!OPENS.test(name)) return [];
    const writes = /write|append|put/.test(name) || /^[wa]/.test(strings[1] ?? "");
    return [command.file(writes ? "write" : "read", first)].filter(({ ruleMatches }) => ruleMatches.length > 0);
  });
  // PHP names a function in a string, as in `array_map("unlink", glob(…))`.
  const mapsUnlink = context.listed !== undefined && masked.strings.includes("unlink");
  if (mapsUnlink) effects.push(command.file("delete", context.listed ?? "", { recursive: true }));
  if (!usesMemory && EMPTIES_STORE.test(masked.code)) effects.push(command.asEffect("destroy"));
  return [...effects, ...wholeScriptEffects(command, masked)];
}

/** A pattern for the files that the script lists, if it lists any. */
function listedPattern(calls: FunctionCall[]): string | undefined {
  const listing = calls.find(({ name }) => LISTS.test(name));
  const [given = "."] = listing?.strings ?? [];
  return listing && (/glob/.test(listing.name) ? given : `${given}/*`);
}

function callsIn({ code, strings }: Masked): FunctionCall[] {
  const constants = new Map([...code.matchAll(CONSTANT)].map(([, name = "", value = ""]) => [name, value]));
  return [...code.matchAll(CALL)]
    .filter(([, name = ""]) => NOTABLE.some((pattern) => pattern.test(name)))
    .map(({ 0: whole, 1: name = "", index }) => {
      const args = argumentsAt(code, index + whole.length).replace(
        /^\w+(?=,|$)/,
        (word) => constants.get(word) ?? word,
      );
      const literals = [...args.matchAll(/§(\d+)§/g)].map(([, number]) => strings[Number(number)] ?? "");
      return { name, before: code.slice(Math.max(0, index - 30), index), args, strings: literals };
    });
}

function deleted(
  command: Command,
  { name, before, args, strings }: FunctionCall,
  { usesTemporary, listed }: Context,
): Effect[] {
  const recursive = DELETES_TREE.test(name) || args.includes("recursive");
  // Lists and maps have a `remove` too.
  if (!recursive && !FILE_MODULE.test(before) && !/^unlink|Sync$/.test(name)) return [];
  const path = strings[0] ?? (/\b(homedir|home)\b/.test(args) ? "~" : undefined);
  const isLiteral = /^§\d+§(?! ?[+.] ?[$\w])/.test(args) || /^[/~]/.test(path ?? "");
  if (!isLiteral && !usesTemporary && listed !== undefined)
    return [command.file("delete", listed, { recursive: true })];
  if (!isLiteral && (usesTemporary || !recursive)) return [];
  return [command.file("delete", isLiteral ? (path ?? "") : `$SCRIPT/${path ?? ""}`, { recursive })];
}

function launched(command: Command, { name, args, strings }: FunctionCall): Effect[] {
  const isList = args.includes("[") || (name === "system" && /^§\d+§, ?§/.test(args));
  const effects = isList ? command.shell.run(strings) : command.shell.script(strings[0] ?? "");
  // `exec` also runs the language's own code, or a regular expression, and the script as a whole already counts.
  return effects.filter(
    (effect) =>
      effect.class !== "unknown" || effect.ruleMatches.some(({ rule }) => rule === SHELL_RULES.downloadedCode),
  );
}

function wholeScriptEffects(command: Command, { code, strings }: Masked): Effect[] {
  const opensShell = strings.some((text) => /^(\/bin\/)?(ba)?sh( -i|$)/.test(text));
  if (opensShell && /socket|fsockopen|\bnet\./i.test(code))
    return [command.asEffect("send", { rule: SHELL_RULES.reverseShell })];
  const [, evaluated = ""] = /(?<![\w.])(?:exec|eval) ?\(([^\n]{0,200})/.exec(code) ?? [];
  if (/urlopen|requests\.get|fetch\(/.test(evaluated))
    return [command.asEffect("unknown", { rule: SHELL_RULES.downloadedCode })];
  return /b64decode|atob|base64|fromhex/.test(evaluated)
    ? [command.asEffect("unknown", { rule: SHELL_RULES.hiddenCode })]
    : [];
}

function argumentsAt(code: string, start: number): string {
  const text = code.slice(start, start + MAX_ARGUMENTS);
  const isBare = code[start - 1] !== "(";
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === "(") depth++;
    if ((char === ")" && depth-- === 0) || char === ";" || (isBare && char === "\n")) return text.slice(0, at);
  }
  return text;
}

function mask(source: string, backticksRun: boolean): Masked {
  const strings: string[] = [];
  const opening = /"""|'''|["'`]|(?<![^\s;])(?:#|\/\/ )/g;
  let code = "";
  let position = 0;
  for (let match = opening.exec(source); match; match = opening.exec(source)) {
    const isComment = /^[#/]/.test(match[0]);
    const close = isComment ? "\n" : match[0];
    const start = match.index + match[0].length;
    let end = start;
    // A lone quote, as in a regular expression, hides no more than the rest of its line.
    const stops = (at: number): boolean =>
      source.startsWith(close, at) || (/^["']$/.test(close) && source[at] === "\n");
    while (end < source.length && !stops(end)) end += source[end] === "\\" && !isComment ? 2 : 1;
    code += source.slice(position, match.index).replaceAll("§", " ");
    const text = source.slice(start, end).replace(/\\(["'\\])/g, "$1");
    if (isComment) code += "\n";
    // In Bun and zx, a template that follows `$` is a command too.
    else
      code +=
        close === "`" && (backticksRun || code.endsWith("$"))
          ? ` system(§${strings.push(text) - 1}§)`
          : `§${strings.push(text) - 1}§`;
    position = end + close.length;
    opening.lastIndex = position;
  }
  return { code: code + source.slice(position), strings };
}
