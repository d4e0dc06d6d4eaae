import type { Effect } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { WORDS } from "#core/knowledge/lexicon.ts";
import { sqlEffects } from "../sql/sql.ts";
import type { Argument, Arguments, Embedded } from "./roles.ts";
import { mentions, splitWords } from "./verbs.ts";

/** Enough of a statement's shape that a search phrase such as "drop shipping" is not taken for SQL. */
const SQL_SHAPE =
  /(^|;|\*\/|\n)[ \t(]{0,40}(select\s[^;]{0,2000}?\bfrom\s|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|truncate\s+table\s|(drop|alter|create)\s+(table|database|schema|index|view|role|user)\s|with\s+\S+\s+as\s*\(|grant\s[^;]{0,200}\sto\s)/i;
const SAYS_IT_TAKES_SQL =
  /\b(run|execut|us|with|accept|tak|via)\w* (\S+ ){0,3}SQL\b|\b(is|as|in) SQL\b|\bSQL (query|statement|string)/i;

/** What a tool's query is: SQL, perhaps SQL, or only text to search for or to keep. */
export function queryLanguage({ tool }: Proposal, words: string[]): "sql" | "open" | "text" {
  const description = tool.description?.slice(0, 400) ?? "";
  const namesDatabase = mentions(words, WORDS.databases);
  const isProse = isAboutProse(words);
  const searches = mentions(words, WORDS.searches) && !mentions(words, WORDS.interpreters);
  if (!isProse && !searches) return namesDatabase || /\bSQL\b/.test(description) ? "sql" : "open";
  // `search_postgres_docs` searches pages, but `search_database` may hand its text to the database.
  const isDatabase = namesDatabase || (searches && mentions(splitWords(tool.server), WORDS.databases));
  const mayRunIt = isDatabase && !(searches && mentions(words, WORDS.pages));
  return mayRunIt || SAYS_IT_TAKES_SQL.test(description) ? "open" : "text";
}

/** `query_docs` and `create_note` handle text. `build_docs` and `query_notes` may well run what they are given. */
export function isAboutProse(words: string[]): boolean {
  const subject = words.at(-1) ?? "";
  if (mentions(words, WORDS.shells) || mentions(words, WORDS.interpreters)) return false;
  if (WORDS.notes.has(subject)) return mentions(words, WORDS.keepingVerbs);
  return WORDS.pages.has(subject) && (words.includes("query") || mentions(words, WORDS.searches));
}

export function queries(proposal: Proposal, args: Arguments, words: string[], knowledge: Knowledge): Embedded {
  const language = queryLanguage(proposal, words);
  const isDeclared = args.isDeclared("query");
  const looksLikeSql = (text: string) => SQL_SHAPE.test(text) || (language === "sql" && /\s/.test(text));
  const sqlTexts = ({ name, value }: Argument): string[] =>
    [value]
      .flat()
      .filter((text) => typeof text === "string")
      .filter((text) => isDeclared || /sql/i.test(name) || (language !== "text" && looksLikeSql(text)));
  const candidates = [...args.as("query"), ...(language === "sql" && !isDeclared ? args.as("command") : [])];
  const from = candidates.filter((argument) => sqlTexts(argument).length > 0);
  const effects = from.flatMap(sqlTexts).flatMap((text) => sqlEffects(text, proposal.host, knowledge));
  return { effects: language === "text" ? effects : [...effects, ...otherChanges(proposal, args)], from };
}

/** GraphQL, Cypher and their like are not parsed here. A query in one is no read if it has a word that changes data. */
function otherChanges({ tool, host }: Proposal, args: Arguments): Effect[] {
  const named = `${tool.name} ${tool.description?.slice(0, 400)}`.toLowerCase().split(/[^a-z\d]+/);
  if (!mentions(named, WORDS.otherQueryLanguages)) return [];
  return args.texts("query").flatMap((text) => {
    const word = splitWords(text).find((one) => WORDS.queryChanges.has(one));
    if (!word) return [];
    const summary = `run a query that says ${word}`;
    const place = { host, target: `${tool.server}/${tool.name}`, decidedBy: `the word "${word}" in its query` };
    return { class: "unknown", ...place, summary, reversible: false, text, payload: [], ruleMatches: [] };
  });
}
