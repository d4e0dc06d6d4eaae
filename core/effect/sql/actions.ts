import type { BuiltInRule } from "#core/contract/effect.ts";
import type { Match, Packs } from "#core/knowledge/packs.ts";
import { EffectClass } from "#crds/scalars.ts";
import { SQL_RULES } from "./rules.ts";

/** One thing that a statement does. A statement has several where a CTE, a subquery or a function writes. */
export interface SqlAction {
  statement: string;
  class: EffectClass;
  tables: string[];
  bounded: boolean;
  rule?: BuiltInRule;
  decidedBy?: string;
  /** The text makes no sense as SQL, which is expected of a reading in the wrong dialect. */
  isGarbled?: boolean;
  /** It is a function's doing, and not the statement's own. */
  isFunction?: boolean;
}

/** Where a database keeps its own functions and its extensions'. Any other schema is part of a function's name. */
const SYSTEM_SCHEMA = /^(pg_catalog|public|extensions|safe|(\w+\.)?sys)\.|^(\w+\.){1,2}(?=[sx]p_)/;

export function action(
  statement: string,
  effectClass: EffectClass,
  tables: string[] = [],
  rule?: BuiltInRule,
): SqlAction {
  return { statement, class: effectClass, tables, bounded: effectClass === "read", rule };
}

export const garbled = (statement = "sql"): SqlAction => ({ ...action(statement, "unknown"), isGarbled: true });

export const isPlainRead = (one: SqlAction): boolean => one.class === "read" && !one.rule;

/** An INSERT, UPDATE, DELETE or MERGE. */
export function rowChange(verb: string, tables: string[], bounded: boolean, deletes = verb === "delete"): SqlAction {
  // PostgreSQL turns an update of this view into set_config.
  if (tables.some((table) => /(^|\.)pg_settings$/.test(table)))
    return action(verb, "privilege", tables, SQL_RULES.server);
  if (!bounded) return action(verb, "destroy", tables, SQL_RULES.unbounded);
  return { ...action(verb, deletes ? "destroy" : "write", tables), bounded };
}

function lookUp(packs: Packs, kind: string, name: string, value?: string): Match[] {
  const search = (one: string): Match[] =>
    packs.lookUp({ kind: "function", system: kind + one, words: value === undefined ? [] : [value], flags: [] });
  const found = search(name);
  return found.length > 0 || !SYSTEM_SCHEMA.test(name) ? found : search(name.replace(SYSTEM_SCHEMA, ""));
}

function toAction({ verdict, source, policy }: Match, statement: string, tables: string[] = []): SqlAction {
  const as = (effectClass: EffectClass, rule?: BuiltInRule): SqlAction => ({
    ...action(statement, effectClass, tables, rule),
    decidedBy: source,
  });
  if (verdict === "secret") return as("read", SQL_RULES.secretRead);
  if (verdict === "infrastructure") return as("write", SQL_RULES.server);
  if (verdict === "privilege" && !policy) return as("privilege", SQL_RULES.server);
  return as(EffectClass.options.find((one) => one === verdict) ?? "unknown");
}

function called(name: string, matches: Match[]): SqlAction[] {
  if (matches.length > 0) return matches.map((match) => toAction(match, name));
  return [{ ...action(name, "unknown"), decidedBy: `no pack knows the function or procedure ${name}` }];
}

export const functionActions = (packs: Packs, name: string): SqlAction[] =>
  called(name, lookUp(packs, "", name))
    .filter((one) => !isPlainRead(one))
    .map((one) => ({ ...one, isFunction: true }));

export const isSyntax = (packs: Packs, word: string): boolean => lookUp(packs, "syntax:", word).length > 0;

/** That `reverse()` is a harmless function says nothing of somebody's procedure of that name. */
export function procedureActions(packs: Packs, name: string): SqlAction[] {
  const taught = lookUp(packs, "", name).filter(({ policy }) => policy);
  return called(name, taught.length > 0 ? taught : lookUp(packs, "call:", name));
}

/** A session's setting is harmless unless a pack says otherwise. */
export function settingActions(packs: Packs, name: string, value?: string): SqlAction[] {
  const matches = lookUp(packs, "set:", name.toLowerCase(), value?.replace(/[\s"]/g, ""));
  return matches.length > 0 ? matches.map((match) => toAction(match, "set", [name])) : [action("set", "read")];
}

/** What a statement does by its first two words. Nothing where it is no known statement. */
export const verbActions = (packs: Packs, verb: string, next?: string, tables: string[] = []): SqlAction[] =>
  lookUp(packs, "statement:", verb, next).map((match) => toAction(match, verb, tables));

/** The reads of tables that hold secrets. */
export const tableActions = (packs: Packs, tables: string[]): SqlAction[] =>
  tables.flatMap((table) => lookUp(packs, "table:", table).map((match) => toAction(match, "select", [table])));
