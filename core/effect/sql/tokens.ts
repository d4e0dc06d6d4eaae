import { InvalidInput } from "#core/contract/errors.ts";
import { wordList } from "#core/contract/text.ts";

export const MAX_SQL_DEPTH = 200;

/** Keywords and bare names are `word`s, and quoted or dotted ones `name`s. What stands in brackets is one `group`. */
export type Token =
  | { kind: "word" | "name" | "string" | "number" | "symbol"; text: string }
  | { kind: "group"; text: string; tokens: Token[] };

export interface Statement {
  text: string;
  tokens: Token[];
  /** False where a quote, comment or parenthesis is left open. */
  complete: boolean;
}

/** Databases disagree on where strings and comments end, and a statement can hide in the difference. */
export interface Dialect {
  backslashEscapes?: boolean;
  dollarQuotes?: boolean;
  nestedComments?: boolean;
  bracketNames?: boolean;
  slashComments?: boolean;
  tripleQuotes?: boolean;
  /** `q'[it's]'`. */
  chosenQuotes?: boolean;
  /** `#` opens a comment, `--` needs a space after it, and the content of `/*!` runs. */
  mysqlComments?: boolean;
}

export const DIALECTS = {
  postgres: { dollarQuotes: true, nestedComments: true },
  mysql: { backslashEscapes: true, mysqlComments: true },
  sqlite: { bracketNames: true },
  sqlServer: { bracketNames: true, nestedComments: true },
  warehouse: { backslashEscapes: true, dollarQuotes: true, slashComments: true },
  bigQuery: { backslashEscapes: true, mysqlComments: true, tripleQuotes: true },
  oracle: { chosenQuotes: true },
} satisfies Record<string, Dialect>;

/** Text with none of these reads the same in every dialect. */
export const DIALECT_MARKS = /[\\$#`[]|--|\/[*/]|q'|'''|"""/i;

/** Without a token it is space or a comment. An `end` of -1 says that it never closes. */
type Lexeme = { end: number; token?: Token };

const SPACE = /\s+/y;
const WORD = /(#{1,2}(?=\w)|[\p{L}_@])[\p{L}\p{N}_$@]*/uy;
const NUMBER = /0x[\da-f]*|\d+(\.\d*)?(e[+-]?\d*)?/iy;
const SYMBOL = /<>|[<>!]=|[\s\S]/y;
const DOLLAR_TAG = /\$([A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const TRIPLE_QUOTE = /'''|"""/y;
const CHOSEN_QUOTE = /n?q'\S/iy;
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}", "<": ">" };
/** A line of its own that ends a batch in SQL Server's and Oracle's clients. */
const BATCH_END = /(?<=\n[ \t]{0,80})(go( +\d+)?|\/)(?=[ \t]*(--|\r?\n|$))/iy;
const LINE = /[^\n\r]*/y;
const EXECUTED_COMMENT = /\/\*M?!\d*/y;

export function splitStatements(sql: string, dialect: Dialect): Statement[] {
  const statements: Statement[] = [];
  let levels: Token[][] = [[]];
  let start = 0;
  const finish = (end: number, closed: boolean, next = end): void => {
    const [tokens = []] = levels;
    const complete = closed && levels.length === 1;
    if (tokens.length > 0 || !complete) statements.push({ text: sql.slice(start, end).trim(), tokens, complete });
    levels = [[]];
    start = next;
  };

  for (let at = 0; at < sql.length; ) {
    const { end, token } = lexemeAt(sql, at, dialect);
    if (end === -1) {
      finish(sql.length, false);
      return statements;
    }
    const symbol = token?.kind === "symbol" ? token.text : "";
    if (symbol === ";") finish(at, true, end);
    else if ((symbol === ")" || symbol === "]") && levels.length > 1) levels.pop();
    else if (symbol === "(" || symbol === "[") {
      const tokens: Token[] = [];
      levels.at(-1)?.push({ kind: "group", text: symbol, tokens });
      if (levels.push(tokens) > MAX_SQL_DEPTH) throw new InvalidInput(`the SQL nests over ${MAX_SQL_DEPTH} deep`);
    } else if (token) append(levels.at(-1) ?? [], token);
    at = end;
  }
  finish(sql.length, true);
  return statements;
}

/** `dbo.Orders` and `master..sp_who` become one name, and `N'text'` one string. */
function append(tokens: Token[], token: Token): void {
  const dots = isSymbol(tokens.at(-1), ".") ? (isSymbol(tokens.at(-2), ".") ? 2 : 1) : 0;
  const owner = tokens.at(-1 - dots);
  if (dots > 0 && isName(owner) && isName(token))
    tokens.splice(-1 - dots, 1 + dots, { kind: "name", text: `${owner?.text}.${token.text}` });
  else if (token.kind === "string" && keyword(tokens.at(-1)) === "n") tokens.splice(-1, 1, token);
  else tokens.push(token);
}

function lexemeAt(sql: string, at: number, dialect: Dialect): Lexeme {
  const match = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    return pattern.exec(sql)?.[0] ?? "";
  };
  const char = sql.charAt(at);
  // Most of a long INSERT is these, and none of them begins anything longer.
  if (char === "," || char === "(" || char === ")") return { end: at + 1, token: { kind: "symbol", text: char } };
  const skipped = match(SPACE) || (dialect.mysqlComments ? match(EXECUTED_COMMENT) : "");
  if (skipped) return { end: at + skipped.length };
  if (opensLineComment(sql, at, dialect)) return { end: at + match(LINE).length };
  if (sql.startsWith("/*", at)) return { end: commentEnd(sql, at, dialect) };
  if (dialect.mysqlComments && sql.startsWith("*/", at)) return { end: at + 2 };
  const batchEnd = match(BATCH_END);
  if (batchEnd) return { end: at + batchEnd.length, token: { kind: "symbol", text: ";" } };

  const tag = (dialect.dollarQuotes && match(DOLLAR_TAG)) || (dialect.tripleQuotes && match(TRIPLE_QUOTE));
  if (tag) return delimited(sql, at + tag.length, tag);
  const chosen = dialect.chosenQuotes && match(CHOSEN_QUOTE);
  if (chosen) return delimited(sql, at + chosen.length, `${CLOSERS[chosen.slice(-1)] ?? chosen.slice(-1)}'`);
  if (char === "'") return quoted(sql, at, "'", "string", dialect.backslashEscapes);
  if (dialect.dollarQuotes && /e/i.test(char) && sql[at + 1] === "'") return quoted(sql, at + 1, "'", "string", true);
  if (char === '"') return quoted(sql, at, '"', "name", dialect.backslashEscapes);
  if (char === "`" && !dialect.dollarQuotes) return quoted(sql, at, "`", "name");
  if (char === "[" && dialect.bracketNames) return quoted(sql, at, "]", "name");

  const word = match(WORD);
  const number = word ? "" : match(NUMBER);
  const text = word || number || match(SYMBOL);
  const kind = word ? "word" : number ? "number" : "symbol";
  return { end: at + text.length, token: { kind, text: text.toLowerCase() } };
}

function opensLineComment(sql: string, at: number, { mysqlComments, slashComments }: Dialect): boolean {
  if (slashComments && sql.startsWith("//", at)) return true;
  if (!mysqlComments) return sql.startsWith("--", at);
  return sql[at] === "#" || (sql.startsWith("--", at) && sql.charAt(at + 2).trim() === "");
}

function commentEnd(sql: string, start: number, { nestedComments }: Dialect): number {
  let depth = 1;
  for (let at = start + 2; at < sql.length; at++) {
    const step = sql.startsWith("*/", at) ? -1 : nestedComments && sql.startsWith("/*", at) ? 1 : 0;
    if (step !== 0) at++;
    depth += step;
    if (depth === 0) return at + 1;
  }
  return -1;
}

function quoted(sql: string, start: number, close: string, kind: "string" | "name", escapes = false): Lexeme {
  for (let at = start + 1; at < sql.length; at++) {
    if ((escapes && sql[at] === "\\") || (sql[at] === close && sql[at + 1] === close)) at++;
    else if (sql[at] === close) {
      const text = sql.slice(start + 1, at).replaceAll(close + close, close);
      return { end: at + 1, token: { kind, text: kind === "name" ? text.toLowerCase() : text } };
    }
  }
  return { end: -1 };
}

function delimited(sql: string, start: number, close: string): Lexeme {
  const at = sql.indexOf(close, start);
  return at === -1 ? { end: -1 } : { end: at + close.length, token: { kind: "string", text: sql.slice(start, at) } };
}

export const words = (list: string): Set<string> => new Set(wordList(list));
export const isName = (token: Token | undefined): boolean => token?.kind === "word" || token?.kind === "name";
export const isSymbol = (token: Token | undefined, text: string): boolean =>
  token?.kind === "symbol" && token.text === text;

/** The keyword that a token is, or "" for a string, a quoted name or anything else. */
export const keyword = (token: Token | undefined): string => (token?.kind === "word" ? token.text : "");

/** Every token, with each group ahead of what it holds. */
export function flatten(tokens: Token[], all: Token[] = []): Token[] {
  for (const token of tokens) {
    all.push(token);
    if (token.kind === "group") flatten(token.tokens, all);
  }
  return all;
}

/** The runs of tokens between separators. */
export function split(tokens: Token[], separates: (token: Token) => boolean): Token[][] {
  const runs: Token[][] = [[]];
  for (const token of tokens) {
    if (separates(token)) runs.push([]);
    else runs.at(-1)?.push(token);
  }
  return runs;
}
