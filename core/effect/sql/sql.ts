import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { action, isPlainRead, type SqlAction } from "./actions.ts";
import { parsedStatements, postgresActions, type Session } from "./postgres.ts";
import { MAX_PARSED_LENGTH } from "./postgres-parser.ts";
import { type Reading, statementActions } from "./statements.ts";
import { DIALECT_MARKS, DIALECTS, type Dialect, keyword, type Statement, splitStatements } from "./tokens.ts";

export { SQL_RULES } from "./rules.ts";

export const MAX_SQL_LENGTH = 2_000_000;

/** SQL Server's `FROM orders (NOLOCK)`, which PostgreSQL's parser takes for a call. */
const TABLE_HINT = /\(nolock\)/i;

/** An action, with the text of its statement. */
type Found = SqlAction & { text: string };

/**
 * The effects of each statement, at least one. The database's dialect is not known, so the query is read in each, and
 * has the changes and calls that any reading finds.
 */
export function sqlEffects(query: string, host: string, knowledge: Knowledge): Effect[] {
  const dialects = DIALECT_MARKS.test(query) ? Object.values(DIALECTS) : [DIALECTS.postgres];
  const nonsense = (reading: Found[]): number => reading.filter(({ isGarbled }) => isGarbled).length;
  const readings = dialects.map((dialect) => readTokens(query, begin(query, dialect, knowledge)));
  // Among the same tokens, the parser knows better which are calls.
  const isParsed = query.length <= MAX_PARSED_LENGTH && !TABLE_HINT.test(query);
  const overruled =
    isParsed && parsedStatements(query) ? (readings[0] ?? []).filter(({ isFunction }) => isFunction) : [];
  const [likeliest = [], ...others] = [...(isParsed ? [readAsPostgres(query, knowledge)] : []), ...readings].sort(
    (a, b) => nonsense(a) - nonsense(b),
  );

  const seen = new Set([...likeliest, ...overruled].map(identity));
  const hidden = others
    .flat()
    .filter((one) => !one.isGarbled && !isPlainRead(one) && !seen.has(identity(one)) && seen.add(identity(one)));
  return toEffects([...likeliest, ...hidden], query, host);
}

/**
 * The effects of a query that is known to go to PostgreSQL, at least one. The session must have
 * `standard_conforming_strings` on and send UTF-8, or the server will not see the strings that are seen here.
 */
export function postgresEffects(query: string, host: string, knowledge: Knowledge, session: Session = {}): Effect[] {
  return toEffects(readAsPostgres(query, knowledge, session), query, host);
}

function begin(query: string, dialect: Dialect, { packs }: Knowledge): Reading {
  if (query.length > MAX_SQL_LENGTH) throw new InvalidInput(`the SQL is over ${MAX_SQL_LENGTH} characters long`);
  return { packs, dialect, prepared: new Set(), depth: 0 };
}

/** What the parser refuses, a relative of PostgreSQL may run, so the tokenizer has its say there. */
function readAsPostgres(query: string, knowledge: Knowledge, session?: Session): Found[] {
  const reading = begin(query, DIALECTS.postgres, knowledge);
  const parse = (sql: string): Found[] | undefined =>
    parsedStatements(sql)?.flatMap((one) => summed(postgresActions(one, reading, session ?? {}), one.text));
  const byTokens = (one: Statement): Found[] =>
    summed([...statementActions(one, reading), ...(session ? unparsedExecute(one) : [])], one.text);
  if (query.length > MAX_PARSED_LENGTH) return splitStatements(query, reading.dialect).flatMap(byTokens);
  // A client such as psql sends the statements one by one, and goes on after an error.
  return parse(query) ?? splitStatements(query, reading.dialect).flatMap((one) => parse(one.text) ?? byTokens(one));
}

/** A session can prepare anything under any name, and only the parser tells which name is meant. */
const unparsedExecute = ({ tokens }: Statement): SqlAction[] =>
  tokens.some((token) => keyword(token) === "execute")
    ? [{ ...action("execute", "unknown"), decidedBy: "the statement that it executes is not known" }]
    : [];

const readTokens = (query: string, reading: Reading): Found[] =>
  splitStatements(query, reading.dialect).flatMap((one) => summed(statementActions(one, reading), one.text));

const identity = (one: SqlAction): string => `${one.class} ${one.statement} ${one.tables} ${one.rule?.name}`;

/** A statement's distinct actions. It counts as a read only if it does nothing else, and then as one read. */
function summed(actions: SqlAction[], text: string): Found[] {
  const notable = new Map(actions.filter((one) => !isPlainRead(one)).map((one) => [identity(one), { ...one, text }]));
  const [first] = actions;
  if (notable.size > 0 || !first) return [...notable.values()];
  return [{ ...first, tables: [...new Set(actions.flatMap(({ tables }) => tables))], text }];
}

const toEffects = (found: Found[], query: string, host: string): Effect[] =>
  (found.length > 0 ? found : [{ ...action("sql", "read"), text: query }]).map((one) => toEffect(one, host));

function toEffect(
  { statement, class: effectClass, tables, bounded, rule, decidedBy, text }: Found,
  host: string,
): Effect {
  const names = tables.join(", ");
  const everyRow = !bounded && (statement === "update" || statement === "delete");
  return {
    class: effectClass,
    host,
    target: `${host || "sql"}/${tables.join(",") || statement}`,
    summary: `${statement} ${everyRow ? "every row of " : ""}${names}`.trim(),
    reversible: effectClass === "read" || effectClass === "write",
    text,
    payload: effectClass === "read" ? [] : [{ path: "sql", text }],
    ruleMatches: rule ? [{ rule, detail: names || undefined }] : [],
    decidedBy: decidedBy ?? `the SQL statement "${statement}"`,
    sql: { statement, tables, bounded },
  };
}
