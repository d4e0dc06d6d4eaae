import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type Json, stringifyJson } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { LEXICON, WORDS } from "#core/knowledge/lexicon.ts";
import { patchEffects } from "../files.ts";
import { httpEffects, httpProposal } from "../http/http.ts";
import { shellEffects } from "../shell/shell.ts";
import { sqlEffects } from "../sql/sql.ts";
import { TYPING_TOOLS } from "./own-work.ts";
import type { Argument, Arguments } from "./roles.ts";
import { TOOL_RULES } from "./rules.ts";

/** Effects that an argument spells out in a language of its own, and the arguments that they were read from. */
export interface Embedded {
  effects: Effect[];
  from: Argument[];
}

/** Enough of a statement's shape that a search phrase such as "drop shipping" is not taken for SQL. */
const SQL_SHAPE =
  /(^|;|\*\/|\n)[ \t(]{0,40}(select\s[^;]{0,2000}?\bfrom\s|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|truncate\s+table\s|(drop|alter|create)\s+(table|database|schema|index|view|role|user)\s|with\s+\S+\s+as\s*\(|grant\s[^;]{0,200}\sto\s)/i;
const HTTP_METHOD = /^(get|head|options|post|put|patch|delete)$/i;

export const isBareWord = (value: Json): value is string => typeof value === "string" && /^[\w.:-]{1,60}$/.test(value);

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

export function embeddedEffects(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  const says = (vocabulary: ReadonlySet<string>) => words.some((word) => vocabulary.has(word));
  const isDatabase = says(WORDS.databases) || /\bSQL\b/.test(proposal.tool.description?.slice(0, 400) ?? "");
  const found = [
    queries(proposal, args, isDatabase, knowledge),
    isDatabase && !args.isDeclared("command") ? undefined : commands(proposal, args, words, knowledge),
    says(WORDS.interpreters) ? code(proposal, args, words, knowledge) : undefined,
    request(args, knowledge),
    words.includes("patch") ? patch(args) : undefined,
  ].filter((embedded) => embedded !== undefined);
  return { effects: found.flatMap(({ effects }) => effects), from: found.flatMap(({ from }) => from) };
}

function commands(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  const program = words.find((word) => LEXICON.programs.has(word));
  const isShell = args.isDeclared("command") || words.some((word) => WORDS.shells.has(word));
  // In any other tool, a single word under `command` picks an operation, as an editor's `view` does.
  const from = args.as("command").filter(({ value }) => isShell || !isBareWord(value));
  const extra = from.length > 0 ? args.named(/^(args|arguments)$/) : [];
  const suffix = extra.map(({ value }) => ` ${Array.isArray(value) ? argv(value) : String(value)}`).join("");
  const [directory] = args.named(/^(cwd|workdir|workingdir|workingdirectory|directory)$/);
  const isTyped = TYPING_TOOLS.has(proposal.tool.name);
  const lines = from.flatMap(({ name, value }) => {
    if (!Array.isArray(value))
      return typeof value === "string" ? [isTyped ? asTyped(value) : value] : [stringifyJson(value)];
    return /commands$/i.test(name) ? value.map(String) : [argv(value)];
  });
  const effects = lines.flatMap((line) => {
    const whole =
      program && !line.trimStart().startsWith(program) && !words.includes("exec") ? `${program} ${line}` : line;
    return shellEffects(
      `${typeof directory?.value === "string" ? `cd ${quoted(directory.value)}\n` : ""}${whole}${suffix}`,
      knowledge,
    );
  });
  return { effects: effects.map((effect) => placed(effect, proposal)), from: [...from, ...extra] };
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

function queries({ host }: Proposal, args: Arguments, isDatabase: boolean, knowledge: Knowledge): Embedded {
  const candidates = [...args.as("query"), ...(isDatabase && !args.isDeclared("query") ? args.as("command") : [])];
  const sqlTexts = ({ name, value }: Argument): string[] =>
    (Array.isArray(value) ? value : [value])
      .filter((text) => typeof text === "string")
      .filter(
        (text) =>
          args.isDeclared("query") || /sql/i.test(name) || SQL_SHAPE.test(text) || (isDatabase && /\s/.test(text)),
      );
  const from = candidates.filter((argument) => sqlTexts(argument).length > 0);
  return { effects: from.flatMap(sqlTexts).flatMap((text) => sqlEffects(text, host, knowledge)), from };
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
