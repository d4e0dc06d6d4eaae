import type { Packs } from "#core/knowledge/packs.ts";
import {
  action,
  functionActions,
  garbled,
  isPlainRead,
  isSyntax,
  procedureActions,
  type SqlAction,
  settingActions,
  tableActions,
  verbActions,
} from "./actions.ts";
import { CHANGES, change } from "./changes.ts";
import { type Call, callsIn, clausesOf, namesAfter } from "./clauses.ts";
import { SQL_RULES } from "./rules.ts";
import {
  type Dialect,
  flatten,
  isName,
  isSymbol,
  keyword,
  type Statement,
  split,
  splitStatements,
  type Token,
  words,
} from "./tokens.ts";

/** One reading of a query, in one dialect. */
export interface Reading {
  packs: Packs;
  dialect: Dialect;
  /** The statements that the query has prepared so far, and whose effects it therefore has already. */
  prepared: Set<string>;
  /** How many strings or blocks of SQL lie around this one. */
  depth: number;
}

const MAX_DEPTH = 8;
const TRANSACTION = words(
  "tran transaction work isolation read deferred immediate exclusive distributed name not deferrable",
);
const SCOPES = words("session local variable statement");

/** What a statement does, as far as its tokens tell. */
export function statementActions({ tokens, complete }: Statement, reading: Reading): SqlAction[] {
  const actions = tokenActions(tokens, reading);
  return complete ? actions : [garbled(), ...actions.filter((one) => one.class !== "read" && one.class !== "unknown")];
}

function tokenActions(tokens: Token[], reading: Reading): SqlAction[] {
  if (reading.depth > MAX_DEPTH) return [action("sql", "unknown")];
  const verb = keyword(tokens[0]);
  // SQL Server has neither SHOW nor EXPLAIN, so no other statement can follow without a semicolon.
  const isPlanOnly = verb === "explain" && !flatten(tokens).some(({ text }) => /^analy[sz]e$/.test(text));
  if (isPlanOnly) return [action(verb, "read")];
  if (verb === "show")
    return [action(verb, "read"), ...calls(split(tokens, (token) => keyword(token) === "where")[1] ?? [], reading)];
  return clausesOf(tokens).flatMap((clause) => {
    const own = clauseActions(clause, reading);
    if (own.some(({ isGarbled }) => isGarbled)) return own;

    const tables = namesAfter(flatten(clause), /^(from|join|table|copy)$/);
    return [
      ...own,
      ...calls(clause, reading, keyword(clause[0])),
      ...nestedChanges(clause),
      ...tableActions(reading.packs, tables),
    ];
  });
}

function clauseActions(clause: Token[], reading: Reading): SqlAction[] {
  const [first, second] = clause;
  const verb = keyword(first);
  const rest = clause.slice(1);
  const inner = (tokens: Token[]): SqlAction[] => tokenActions(tokens, { ...reading, depth: reading.depth + 1 });
  if (verb === "alter" && keyword(second) === "session") return assignments(clause.slice(3), reading);
  if (CHANGES.has(verb)) return [change(clause)];
  switch (verb) {
    case "set":
      return assignments(rest, reading);
    case "begin":
      if (TRANSACTION.has(keyword(second))) return [action(verb, "read")];
      return [action(verb, "read"), ...inner(/^(try|catch|atomic)$/.test(keyword(second)) ? rest.slice(1) : rest)];
    case "prepare":
      reading.prepared.add(second?.text ?? "");
      if (keyword(rest[1]) === "from") return dynamic(rest.slice(2), reading);
      return inner(rest.slice(rest.findIndex((token) => keyword(token) === "as") + 1));
    case "exec":
    case "execute":
    case "call":
      return execution(rest, reading);
    case "do":
      return [action(verb, "unknown"), ...dynamic(rest, reading).filter(({ isGarbled }) => !isGarbled)];
    case "pragma":
      if (!rest.some((token) => isSymbol(token, "="))) break;
      return [action(verb, "write"), ...assignments(rest, reading)];
  }
  if (first?.kind === "group" && first.text === "(")
    return [...inner(first.tokens), ...inner([{ kind: "word", text: "select" }, ...rest])];
  const known = plainActions(verb, clause, reading.packs);
  if (known.length > 0 || !isName(first)) return known.length > 0 ? known : [garbled()];
  // A batch may start with a procedure's name and no EXEC, and a block may call one with no CALL.
  const isCall =
    first?.kind === "name" || !second || second.kind !== "word" || second.text.startsWith("@") || verb.includes("_");
  return isCall && !isSymbol(second, ":") ? execution(clause, reading) : [garbled(verb)];
}

/** A statement that neither changes rows by name nor runs another. */
function plainActions(verb: string, clause: Token[], packs: Packs): SqlAction[] {
  const all = flatten(clause);
  const says = (word: string): boolean => clause.some((token) => keyword(token) === word);
  const tables = namesAfter(all, /^(from|join|describe|table|copy)$/);
  if (verb === "copy") {
    if (says("program") || !(says("stdin") || says("stdout")))
      return [action(verb, "privilege", tables, SQL_RULES.server)];
    return [action(verb, says("stdin") ? "write" : "read", tables)];
  }
  if (says("outfile") || says("dumpfile")) return [action(verb, "write", tables, SQL_RULES.server)];
  const fillsTable =
    namesAfter(all, /^into$/).some((name) => !name.startsWith("@")) ||
    (says("into") && !says("from") && verb !== "fetch");
  const known = verbActions(packs, verb, clause[1]?.text, tables);
  return fillsTable && known.length > 0 && known.every(isPlainRead) ? [action(verb, "write", tables)] : known;
}

/** `SET a = 1, GLOBAL b = 2`, `SET NOCOUNT ON` and `SET search_path TO a, b`. */
function assignments(tokens: Token[], { packs }: Reading): SqlAction[] {
  const isList = !tokens.slice(0, 3).some(({ text }) => text === "search_path");
  return split(tokens, (token) => isList && isSymbol(token, ",")).flatMap((part) => {
    const [name, ...rest] = SCOPES.has(keyword(part[0])) ? part.slice(1) : part;
    const value = rest.filter((token) => !isSymbol(token, "=") && keyword(token) !== "to").map(({ text }) => text);
    return settingActions(packs, name?.text.replace(/^@@((session|local)\.)?/, "") ?? "", value.join(""));
  });
}

/** What follows EXEC or CALL: a string of SQL, a prepared statement, or a procedure. */
function execution(tokens: Token[], reading: Reading): SqlAction[] {
  const [target, ...args] = isSymbol(tokens[1], "=") ? tokens.slice(2) : tokens;
  if (target?.text === "[" || (isSymbol(args[0], ".") && args[1]?.text === "[")) return [garbled("execute")];
  if (target?.kind === "group") return dynamic(target.tokens, reading);
  const name = target?.text ?? "exec";
  if (name === "as") return [action("execute as", "privilege")];
  if (name === "immediate" || /^(master\.|sys\.|dbo\.)*sp_executesql$/.test(name))
    return dynamic(/^@(stmt|statement)$/.test(keyword(args[0])) ? args.slice(2) : args, reading);
  return reading.prepared.has(name) ? [action("execute", "read")] : procedureActions(reading.packs, name);
}

/** SQL in a string is read in turn. Where the string is put together at run time, more may be in it than shows. */
function dynamic([source, next]: Token[], reading: Reading): SqlAction[] {
  const built = { ...action("execute", "unknown"), decidedBy: "the statement is put together at run time" };
  if (source?.kind !== "string") return [built];
  const inner = { ...reading, depth: reading.depth + 1 };
  const actions = splitStatements(source.text, reading.dialect).flatMap((one) => statementActions(one, inner));
  const isWhole = !source.text.includes("\\") && (!next || next.kind === "word" || isSymbol(next, ","));
  return isWhole ? actions : [built, ...actions];
}

const calls = (tokens: Token[], reading: Reading, verb?: string): SqlAction[] =>
  callsIn(tokens, verb)
    .filter(({ name }) => !isSyntax(reading.packs, name))
    .flatMap((call) => callActions(call, reading));

/** A function does what the packs say, but for two that do what their arguments say. */
export function callActions({ name, args }: Call, reading: Reading): SqlAction[] {
  const [first, second] = args;
  if (first === undefined) return functionActions(reading.packs, name);
  if (/^(pg_catalog\.)?set_config$/.test(name) && (second !== undefined || !/^search_path$/i.test(first)))
    return settingActions(reading.packs, first, second);
  if (name !== "crosstab" || args.includes(undefined)) return functionActions(reading.packs, name);
  return args.flatMap((text = "") => dynamic([{ kind: "string", text }], reading));
}

/** The changes in parentheses, as in `WITH gone AS (DELETE …)`. */
function nestedChanges(clause: Token[]): SqlAction[] {
  return flatten(clause).flatMap((group) => {
    if (
      group.kind !== "group" ||
      group.text !== "(" ||
      !/^(with|insert|update|delete|merge)$/.test(keyword(group.tokens[0]))
    )
      return [];
    const changes = clausesOf(group.tokens).filter(([verb, next]) => CHANGES.has(keyword(verb)) && isName(next));
    return changes.map(change);
  });
}
