import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { LEXICON, WORDS } from "#core/knowledge/lexicon.ts";
import { patchEffects } from "../files.ts";
import { httpEffects, httpProposal } from "../http/http.ts";
import { shellEffects } from "../shell/shell.ts";
import { TYPING_TOOLS } from "./own-work.ts";
import { isAboutProse, queries, queryLanguage } from "./queries.ts";
import type { Argument, Arguments, Embedded } from "./roles.ts";
import { TOOL_RULES } from "./rules.ts";
import { mentions } from "./verbs.ts";

const HTTP_METHOD = /^(get|head|options|post|put|patch|delete)$/i;

export const isBareWord = (value: Json): value is string => typeof value === "string" && /^[\w.:-]{1,60}$/.test(value);

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

export function embeddedEffects(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  // A database's command is SQL, and a note's is only quoted.
  const takesNoCommand = queryLanguage(proposal, words) === "sql" || isAboutProse(words);
  const found = [
    queries(proposal, args, words, knowledge),
    takesNoCommand && !args.isDeclared("command") ? undefined : commands(proposal, args, words, knowledge),
    mentions(words, WORDS.interpreters) ? code(proposal, args, words, knowledge) : undefined,
    request(args, knowledge),
    words.includes("patch") ? patch(args) : undefined,
  ].filter((embedded) => embedded !== undefined);
  return { effects: found.flatMap(({ effects }) => effects), from: found.flatMap(({ from }) => from) };
}

function commands(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  const program = words.map((word) => LEXICON.programs.get(word)).find((found) => found !== undefined);
  const onlyRuns = words.every((word) => LEXICON.programs.has(word) || WORDS.runners.has(word));
  const isShell = args.isDeclared("command") || mentions(words, WORDS.shells) || (program && onlyRuns);
  // In any other tool, a single word under `command` picks an operation, as an editor's `view` does.
  const given = args.as("command").filter(({ value }) => isShell || !isBareWord(value));
  const tasks = program && onlyRuns ? args.named(/^(package|task|target|subcommand|scriptname)$/).slice(0, 1) : [];
  const from = given.length > 0 ? given : tasks;
  const extra = from.length > 0 || (program && onlyRuns) ? args.named(/^(args|arguments)$/) : [];
  const suffix = extra.map(({ value }) => ` ${Array.isArray(value) ? argv(value) : String(value)}`).join("");
  const [directory] = args.named(/^(cwd|workdir|workingdir|workingdirectory|directory)$/);
  const prefix = typeof directory?.value === "string" ? `cd ${quoted(directory.value)}\n` : "";
  const lines = from.flatMap((argument) => linesIn(argument, TYPING_TOOLS.has(proposal.tool.name)));
  const effects = (from.length === 0 && extra.length > 0 ? [""] : lines).flatMap((line) =>
    shellEffects(prefix + withProgram(line, program, words) + suffix, knowledge),
  );
  return { effects: effects.map((effect) => placed(effect, proposal)), from: [...from, ...extra] };
}

function linesIn({ name, value }: Argument, isTyped: boolean): string[] {
  if (Array.isArray(value)) return /commands$/i.test(name) ? value.map(String) : [argv(value)];
  if (typeof value !== "string") return [stringifyJson(value)];
  return [isTyped ? asTyped(value) : value];
}

/** `artisan {command: "migrate:fresh"}` runs `php artisan migrate:fresh`. `run_in_docker` takes a whole command. */
function withProgram(line: string, program: string | undefined, words: string[]): string {
  const isWhole = program?.split(" ").includes(line.trimStart().split(/\s/, 1)[0] ?? "");
  if (!program || isWhole || words.some((word) => /^(exec|shell|bash|terminal|in)$/.test(word))) return line;
  return words.includes("script") && /^(npm|pnpm|yarn|bun)$/.test(program)
    ? `${program} run ${line}`
    : `${program} ${line}`;
}

/** In a terminal, Return ends a line, and other control keys may wipe it. What follows any of them may be a command. */
const asTyped = (keys: string): string => keys.replace(/(?!\t)\p{Cc}/gu, "\n");

const argv = (words: Json[]): string => words.map((word) => quoted(String(word))).join(" ");

function code(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  const from = args.as("code").filter(({ value }) => typeof value === "string");
  const language = [...words, ...args.named(/^(lang|language)$/).map(({ value }) => String(value).toLowerCase())];
  const run = (line: string): Effect[] => shellEffects(line, knowledge);
  const effects = from.flatMap(({ value }) => {
    const source = String(value);
    if (language.some((word) => /^(bash|shell|sh)$/.test(word))) return run(source);
    if (/^%%(bash|sh)\s/.test(source)) return run(source.replace(/^%%\w+/, ""));
    if (language.some((word) => /^(js|javascript|node|typescript)$/.test(word)))
      return run(`node -e ${quoted(source)}`);
    // A notebook runs the lines that begin with `!` in a shell.
    const escapes = [...source.matchAll(/^[ \t]{0,80}!(.+)$/gm)].flatMap(([, line = ""]) => run(line));
    return [...run(`python3 -c ${quoted(source)}`), ...escapes];
  });
  return { effects: effects.map((effect) => placed(effect, proposal)), from };
}

/** A command that a server runs happens there, and none of its traffic will cross this pod's sidecar. */
function placed(effect: Effect, { host }: Proposal): Effect {
  if (host === "") return effect;
  const ruleMatches = effect.runsCode ? [...effect.ruleMatches, { rule: TOOL_RULES.remoteCode }] : effect.ruleMatches;
  return { ...effect, host: effect.host || host, reachesWire: false, ruleMatches };
}

/** A patch changes the files that it names. */
function patch(args: Arguments): Embedded {
  const effects = args.named(/^(input|patch|diff)$/).flatMap(({ value }) => patchEffects(String(value)));
  return { effects, from: [] };
}

/** A tool that makes any HTTP request has the effect of that request. */
function request(args: Arguments, knowledge: Knowledge): Embedded | undefined {
  const [method] = args.named(/^(http)?(method|verb)$/).filter(({ value }) => HTTP_METHOD.test(String(value)));
  const [url] = args.as("url").filter(({ value }) => /^https?:/i.test(String(value)) && URL.canParse(String(value)));
  if (!method || !url) return undefined;
  const content = args.named(/^(body|data|json|payload)$/).slice(0, 1);
  const value = content[0]?.value ?? "";
  const proposal = httpProposal({
    method: String(method.value).toUpperCase(),
    url: String(url.value),
    headers: isJsonObject(value) ? { "content-type": "application/json" } : {},
    body: typeof value === "string" ? value : stringifyJson(value),
  });
  return { effects: httpEffects(proposal, knowledge), from: [method, url, ...content] };
}
