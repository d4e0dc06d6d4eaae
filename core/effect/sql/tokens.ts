import { InvalidInput } from "#core/contract/errors.ts";

export const MAX_SQL_DEPTH = 200;

/** Keywords and bare names are `word`s, in lower case. What stands in parentheses is one `group`. */
export type Token =
  | { kind: "word" | "name" | "string" | "number" | "symbol"; text: string }
  | { kind: "group"; text: "("; tokens: Token[] };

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
  /** `#` opens a comment, `--` needs a space after it, and the content of `/*!` runs. */
  mysqlComments?: boolean;
}

export const DIALECTS: Record<string, Dialect> = {
  postgres: { dollarQuotes: true, nestedComments: true },
  mysql: { backslashEscapes: true, mysqlComments: true },
  sqlite: { bracketNames: true },
  sqlServer: { bracketNames: true, nestedComments: true },
};

/** Without a token it is space or a comment. An `end` of -1 says that it never closes. */
type Lexeme = { end: number; token?: Token };

const SPACE = /\s+/y;
const WORD = /[\p{L}_@][\p{L}\p{N}_$@]*/uy;
const NUMBER = /\d+(\.\d*)?(e[+-]?\d+)?/iy;
const SYMBOL = /<>|[<>!]=|[\s\S]/y;
const DOLLAR_TAG = /\$([A-Za-z_]\w{0,62})?\$/y;
const LINE = /[^\n\r]*/y;
const EXECUTED_COMMENT = /\/\*M?!\d*/y;

export function splitStatements(sql: string, dialect: Dialect): Statement[] {
  const statements: Statement[] = [];
  let levels: Token[][] = [[]];
  let start = 0;
  const finish = (end: number, closed: boolean): void => {
    const [tokens = []] = levels;
    const complete = closed && levels.length === 1;
    if (tokens.length > 0 || !complete) statements.push({ text: sql.slice(start, end).trim(), tokens, complete });
    levels = [[]];
    start = end + 1;
  };

  for (let at = 0; at < sql.length; ) {
    const { end, token } = lexemeAt(sql, at, dialect);
    if (end === -1) {
      finish(sql.length, false);
      return statements;
    }
    const symbol = token?.kind === "symbol" ? token.text : "";
    if (symbol === ";") finish(at, true);
    else if (symbol === ")" && levels.length > 1) levels.pop();
    else if (symbol === "(") {
      const tokens: Token[] = [];
      levels.at(-1)?.push({ kind: "group", text: "(", tokens });
      if (levels.push(tokens) > MAX_SQL_DEPTH) throw new InvalidInput(`the SQL nests over ${MAX_SQL_DEPTH} deep`);
    } else if (token) levels.at(-1)?.push(token);
    at = end;
  }
  finish(sql.length, true);
  return statements;
}

function lexemeAt(sql: string, at: number, dialect: Dialect): Lexeme {
  const match = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    return pattern.exec(sql)?.[0] ?? "";
  };
  const char = sql.charAt(at);
  const skipped = match(SPACE) || (dialect.mysqlComments ? match(EXECUTED_COMMENT) : "");
  if (skipped) return { end: at + skipped.length };
  if (opensLineComment(sql, at, dialect)) return { end: at + match(LINE).length };
  if (sql.startsWith("/*", at)) return { end: commentEnd(sql, at, dialect) };
  if (dialect.mysqlComments && sql.startsWith("*/", at)) return { end: at + 2 };

  if (char === "'") return quoted(sql, at, "'", "string", dialect.backslashEscapes);
  if (dialect.dollarQuotes && /e/i.test(char) && sql[at + 1] === "'") return quoted(sql, at + 1, "'", "string", true);
  if (char === '"') return quoted(sql, at, '"', "name", dialect.backslashEscapes);
  if (char === "`" && !dialect.dollarQuotes) return quoted(sql, at, "`", "name");
  if (char === "[" && dialect.bracketNames) return quoted(sql, at, "]", "name");
  const tag = dialect.dollarQuotes && match(DOLLAR_TAG);
  if (tag) {
    const close = sql.indexOf(tag, at + tag.length);
    if (close === -1) return { end: -1 };
    return { end: close + tag.length, token: { kind: "string", text: sql.slice(at + tag.length, close) } };
  }

  const word = match(WORD);
  const number = word ? "" : match(NUMBER);
  const text = word || number || match(SYMBOL);
  const kind = word ? "word" : number ? "number" : "symbol";
  return { end: at + text.length, token: { kind, text: text.toLowerCase() } };
}

function opensLineComment(sql: string, at: number, { mysqlComments }: Dialect): boolean {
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
    else if (sql[at] === close) return { end: at + 1, token: { kind, text: sql.slice(start + 1, at) } };
  }
  return { end: -1 };
}

/** The keyword that a token is, or "" for a string, a quoted name or anything else. */
export const keyword = (token: Token | undefined): string => (token?.kind === "word" ? token.text : "");

export const flatten = (tokens: Token[]): Token[] =>
  tokens.flatMap((token) => (token.kind === "group" ? [token, ...flatten(token.tokens)] : token));

/** The runs of tokens between separators. */
export function split(tokens: Token[], separates: (token: Token) => boolean): Token[][] {
  const runs: Token[][] = [[]];
  for (const token of tokens) {
    if (separates(token)) runs.push([]);
    else runs.at(-1)?.push(token);
  }
  return runs;
}
