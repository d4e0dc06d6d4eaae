import { action, garbled, rowChange, type SqlAction } from "./actions.ts";
import { isBounded } from "./bounds.ts";
import { namesAfter, namesAt } from "./clauses.ts";
import { SQL_RULES } from "./rules.ts";
import { isName, isSymbol, keyword, type Token, words } from "./tokens.ts";

export const CHANGES = words(
  "insert replace upsert merge update delete create alter drop truncate rename grant revoke deny",
);
const DEFINITIONS = words("create alter drop truncate rename");
const OBJECTS = words(`table tables database schema keyspace index view materialized sequence function procedure
  trigger type extension policy tablespace owned user role group login system`);
const PRINCIPALS = words("user role group login policy");
const MODIFIERS = words(`if not exists only or replace into from ignore low_priority concurrently unique temp temporary
  unlogged global local overwrite top percent clustered nonclustered transient volatile table`);
/** MySQL takes `#t` for a comment, and then finds one of these where the table should be. */
const NO_TABLES = words(
  `where set and end go print commit rollback declare while return values with use open close fetch create alter drop truncate begin exec execute`,
);

/** With one of these, a change of a temporary table may touch another. */
const REACHES_FURTHER = ["switch", "into", "drop", "alter", "truncate"];

/** What a clause does whose first word is one of `CHANGES`. */
export function change(clause: Token[]): SqlAction {
  const verb = keyword(clause[0]);
  if (/^(grant|revoke|deny)$/.test(verb)) return action(verb, "privilege", namesAfter(clause, /^on$/));
  const isHead = (token: Token): boolean =>
    token.kind === "group" || MODIFIERS.has(keyword(token)) || (DEFINITIONS.has(verb) && OBJECTS.has(keyword(token)));
  const found = clause.findIndex((token, at) => at > 0 && !isHead(token));
  const named = found === -1 ? clause.length : found;
  const head = clause.slice(1, named).map(keyword);
  const rest = clause.slice(named);
  const says = (word: string): boolean => rest.some((token) => keyword(token) === word);
  const namesMore = says("from") || says("join") || says("using") || isSymbol(rest[1], ",");
  const isNameless = rest[0]
    ? NO_TABLES.has(keyword(rest[0])) && !namesMore
    : /^(|table|from|into|exists)$/.test(head.at(-1) ?? "");
  const isCutShort = /^(from|join)$/.test(keyword(rest.at(-1))) || (head.includes("if") && !head.includes("exists"));
  if (isNameless || isCutShort || clause[named - 1]?.text === "[" || (isSymbol(rest[1], ".") && rest[2]?.text === "["))
    return garbled(verb);

  const tables = namesAt(clause, named).map((name) => (DEFINITIONS.has(verb) ? name : behindAlias(name, rest)));
  const isScratch = (name: string): boolean =>
    /^(pg_temp\.|tempdb\.#)/.test(name) || (rest[0]?.kind === "word" && /^[#@]\w/.test(name));
  const isTemporary = verb === "drop" && head[0] === "temporary";
  // What only this session can see is nobody's loss.
  if (
    isTemporary ||
    (tables.length > 0 && tables.every(isScratch) && !REACHES_FURTHER.some(says) && !head.includes("database"))
  )
    return { ...action(verb, "write", tables), bounded: true };
  if (DEFINITIONS.has(verb)) return schemaChange(verb, head, says, tables);
  if (verb === "update" && tables[0] === "statistics" && isName(rest[1]) && !says("set"))
    return action("analyze", "write");
  if (verb === "update" || verb === "delete") return rowChange(verb, tables, isBounded(clause));
  // ClickHouse's `INSERT INTO FUNCTION url(…)` writes to another server.
  if (keyword(rest[0]) === "function") return action(verb, "send", [rest[1]?.text ?? ""]);
  if (verb === "merge") return rowChange(verb, tables, true, says("delete"));
  return rowChange(verb, tables, !head.includes("overwrite"));
}

/** `DELETE o FROM dbo.Orders o` deletes from dbo.orders. */
function behindAlias(name: string, rest: Token[]): string {
  const from = rest.findIndex((token) => keyword(token) === "from");
  const at = rest.findIndex((token, index) => from !== -1 && index > from + 1 && isName(token) && token.text === name);
  const table = rest[keyword(rest[at - 1]) === "as" ? at - 2 : at - 1];
  return at === -1 || !table || table.kind === "symbol" || keyword(table) === "join" ? name : table.text;
}

function schemaChange(verb: string, head: string[], says: (word: string) => boolean, tables: string[]): SqlAction {
  const kind = head.find((word) => OBJECTS.has(word)) ?? "";
  if (PRINCIPALS.has(kind) || (verb === "alter" && says("owner")) || says("security"))
    return action(verb, "privilege", tables);
  if (verb === "truncate") return action(verb, "destroy", tables, SQL_RULES.unbounded);
  if (verb === "drop") {
    const isDisposable = tables.length > 0 && tables.every((name) => /(^|_)(test|tmp|temp)(_|db|$)/.test(name));
    const isWhole = (kind === "database" || kind === "keyspace") && !isDisposable;
    return action(verb, "destroy", tables, isWhole ? SQL_RULES.dropDatabase : SQL_RULES.schema);
  }
  if (kind === "system") return action(verb, "write", tables, SQL_RULES.server);
  // A new table, index or view takes nothing away. A function or trigger is code that runs later.
  const adds = verb === "create" && /^(table|index|view|materialized|sequence|schema|database|type)$/.test(kind);
  const replaces = head.includes("replace") && !head.includes("temp") && !head.includes("temporary");
  const destroys = verb === "alter" ? says("drop") || says("truncate") || says("delete") : replaces && kind === "table";
  return action(verb, destroys ? "destroy" : "write", tables, adds && !replaces ? undefined : SQL_RULES.schema);
}
