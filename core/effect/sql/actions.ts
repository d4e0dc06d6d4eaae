import type { BuiltInRule } from "#core/contract/effect.ts";
import type { EffectClass } from "#crds/scalars.ts";
import { wordSet } from "../tool/verbs.ts";
import { isBounded } from "./bounds.ts";
import { SQL_RULES } from "./rules.ts";
import { flatten, keyword, type Token } from "./tokens.ts";

/** One thing that a statement does. A statement has several where a CTE or a subquery writes. */
export interface SqlAction {
  statement: string;
  class: EffectClass;
  tables: string[];
  bounded: boolean;
  rule?: BuiltInRule;
}

const READS = wordSet(`select with values table show describe desc explain use help begin start commit end rollback
  savepoint release declare fetch close deallocate from summarize go print listen`);
const UPKEEP = wordSet("analyze analyse vacuum reindex refresh optimize checkpoint comment lock unlock notify load");
const ADMINISTRATION = wordSet("kill shutdown flush reset purge install attach detach restore backup stop change");
/** These own the rest of their statement: the DELETE in `GRANT DELETE` or `ON DELETE CASCADE` deletes nothing. */
const DEFINITIONS = wordSet("create alter drop truncate rename grant revoke deny");
const OBJECTS = wordSet(`table tables database schema keyspace index view materialized sequence function procedure
  trigger type extension policy tablespace owned user role group login system`);
const PRINCIPALS = wordSet("user role group login policy");
const MODIFIERS =
  wordSet(`if not exists only or replace into from ignore low_priority concurrently unique temp temporary
  unlogged global overwrite top`);
const SERVER_FUNCTIONS =
  /^(pg_(read_(binary_)?file|ls_dir|file_write|(terminate|cancel)_backend|reload_conf|promote|drop_\w+)|lo_(import|export|unlink)|dblink(_exec)?|query_to_xml|set_config|load_(file|extension)|sys_(exec|eval)|writefile|openrowset)$/;
const PASSWORD_TABLES = wordSet(
  "pg_shadow pg_authid pg_catalog.pg_shadow pg_catalog.pg_authid mysql.user sys.sql_logins",
);

export function statementActions(tokens: Token[]): SqlAction[] {
  const all = flatten(tokens);
  const verb = keyword(all.find((token) => token.kind !== "group"));
  const isPlanOnly = verb === "explain" && !all.some((token) => /^analy[sz]e$/.test(keyword(token)));
  // SQL Server needs no semicolon between statements, but it has neither SHOW nor EXPLAIN.
  const changes = isPlanOnly || verb === "show" ? [] : changesIn(tokens);
  const server = all.flatMap((token, index) =>
    token.kind !== "string" && SERVER_FUNCTIONS.test(token.text) && all[index + 1]?.kind === "group"
      ? action(token.text, "privilege", [], SQL_RULES.server)
      : [],
  );
  const own = plainAction(verb, all);
  const isCovered = changes.length > 0 && (own.class === "read" || changes.some((one) => one.statement === verb));
  return [...(isCovered ? [] : [own]), ...changes, ...server];
}

function action(statement: string, effectClass: EffectClass, tables: string[], rule?: BuiltInRule): SqlAction {
  return { statement, class: effectClass, tables, bounded: effectClass === "read", rule };
}

/** What a statement does by its first word, apart from the changes inside it. */
function plainAction(verb: string, tokens: Token[]): SqlAction {
  const words = new Set(tokens.map(keyword));
  const says = (...any: string[]): boolean => any.some((word) => words.has(word));
  const tables = tablesAfter(tokens, ["from", "join", "describe", "table", "copy"]);
  const as = (effectClass: EffectClass, rule?: BuiltInRule): SqlAction =>
    action(verb || "sql", effectClass, tables, rule);

  if (verb === "copy") {
    if (!says("stdin", "stdout") || says("program")) return as("privilege", SQL_RULES.server);
    return as(says("stdin") ? "write" : "read");
  }
  if (verb === "set") {
    if (says("password", "role", "authorization")) return as("privilege");
    return says("global", "persist", "@@global") ? as("write", SQL_RULES.server) : as("read");
  }
  if (verb === "pragma") return as(tokens.some(({ text }) => text === "=") ? "write" : "read");
  if (ADMINISTRATION.has(verb)) return as("write", SQL_RULES.server);
  if (UPKEEP.has(verb)) return as("write");
  if (!READS.has(verb) || (verb !== "show" && says("exec", "execute"))) return as("unknown");
  if (says("outfile", "dumpfile")) return as("write", SQL_RULES.server);
  if (says("into", "setval", "nextval")) return as("write");
  return as("read", tables.some((table) => PASSWORD_TABLES.has(table)) ? SQL_RULES.secretRead : undefined);
}

/** Every change at this level of parentheses and below. Each runs up to the next. */
function changesIn(tokens: Token[]): SqlAction[] {
  const starts: number[] = [];
  let isDefining = false;
  for (const index of tokens.keys()) {
    if (!startsChange(tokens, index, isDefining)) continue;
    starts.push(index);
    isDefining = DEFINITIONS.has(keyword(tokens[index]));
  }
  return [
    ...starts.map((start, index) => rowChange(tokens.slice(start, starts[index + 1]))),
    ...tokens.flatMap((token) => (token.kind === "group" ? changesIn(token.tokens) : [])),
  ];
}

function startsChange(tokens: Token[], index: number, isDefining: boolean): boolean {
  const word = keyword(tokens[index]);
  const [before, next] = [tokens[index - 1], tokens[index + 1]];
  if (before?.text === "." || !next || (next.kind !== "word" && next.kind !== "name")) return false;
  const isMention = /^(on|for|do|key|before|after|of|or|grant|revoke|deny|as)$/.test(keyword(before));
  if (word === "grant" || word === "revoke") return keyword(before) !== "with";
  if (DEFINITIONS.has(word)) return index === 0 || (OBJECTS.has(keyword(next)) && !isMention && before?.text !== ",");
  if (word === "delete")
    return !isMention || keyword(next) === "from" ? !(isDefining && keyword(next) === "on") : false;
  if (word === "update") return (!isMention || keyword(before) === "as") && !/^(on|of)$/.test(keyword(next));
  return /^(insert|replace|upsert|merge)$/.test(word) && (index === 0 || keyword(next) === "into");
}

function rowChange(clause: Token[]): SqlAction {
  const verb = keyword(clause[0]);
  if (verb === "grant" || verb === "revoke" || verb === "deny") {
    return action(verb, "privilege", tablesAfter(clause, ["on"]));
  }
  const isDefinition = DEFINITIONS.has(verb);
  const named = clause.slice(1).findIndex((token) => {
    const word = keyword(token);
    return token.kind !== "group" && !MODIFIERS.has(word) && !(word === "table" || (isDefinition && OBJECTS.has(word)));
  });
  const head = clause.slice(1, named === -1 ? undefined : named + 1).map(keyword);
  const tables = named === -1 ? [] : namesAt(clause, named + 1);
  if (isDefinition) return schemaChange(verb, head, clause, tables);

  if (/^(insert|replace|upsert)$/.test(verb)) {
    if (head.includes("overwrite")) return action(verb, "destroy", tables, SQL_RULES.unbounded);
    return { ...action(verb, "write", tables), bounded: true };
  }
  // The branches of a MERGE are bounded by its join.
  const isBranch = verb === "update" && keyword(clause[1]) === "set";
  if (verb === "merge" || isBranch) return { ...action(verb, "write", isBranch ? [] : tables), bounded: true };
  if (!isBounded(clause)) return action(verb, "destroy", tables, SQL_RULES.unbounded);
  return { ...action(verb, verb === "delete" ? "destroy" : "write", tables), bounded: true };
}

function schemaChange(verb: string, head: string[], clause: Token[], tables: string[]): SqlAction {
  const words = new Set(clause.slice(1).map(keyword));
  const kind = head.find((word) => OBJECTS.has(word)) ?? "";
  if (PRINCIPALS.has(kind) || words.has("owner") || words.has("security")) return action(verb, "privilege", tables);
  if (verb === "truncate") return action(verb, "destroy", tables, SQL_RULES.unbounded);
  if (verb === "drop") {
    const isDisposable = tables.length > 0 && tables.every((name) => /(^|_)(test|tmp|temp)(_|db|$)/.test(name));
    const isWhole = (kind === "database" || kind === "keyspace") && !isDisposable;
    return action(verb, "destroy", tables, isWhole ? SQL_RULES.dropDatabase : SQL_RULES.schema);
  }
  if (kind === "system") return action(verb, "write", tables, SQL_RULES.server);
  const replaces = kind === "table" && head.includes("replace");
  if (replaces || words.has("drop") || words.has("truncate")) return action(verb, "destroy", tables, SQL_RULES.schema);
  // A new table, index or view takes nothing away. A function or trigger is code that runs later.
  const adds = verb === "create" && /^(table|index|view|materialized|sequence|schema|database|type)$/.test(kind);
  return action(verb, "write", tables, adds && !head.includes("replace") ? undefined : SQL_RULES.schema);
}

function tablesAfter(tokens: Token[], markers: string[]): string[] {
  const names = tokens.flatMap((token, index) => (markers.includes(keyword(token)) ? namesAt(tokens, index + 1) : []));
  return [...new Set(names)];
}

/** `public.users, "Orders"` gives public.users and orders. */
function namesAt(tokens: Token[], start: number): string[] {
  let names = "";
  for (let at = start; tokens[at]?.kind === "word" || tokens[at]?.kind === "name"; at += 2) {
    if (/^(from|join|table|on)$/.test(keyword(tokens[at]))) break;
    names += tokens[at]?.text.toLowerCase();
    const joint = tokens[at + 1]?.text;
    if (joint !== "." && joint !== ",") break;
    names += joint;
  }
  return names.split(",").filter((name) => name !== "");
}
