import type { A_Const, A_Expr, Node, RangeVar, RawStmt, SelectStmt } from "libpg-query";
import { LRUCache } from "lru-cache";
import { action, procedureActions, rowChange, type SqlAction, settingActions, tableActions } from "./actions.ts";
import { MAX_PARSED_LENGTH, parsePostgres } from "./postgres-parser.ts";
import { SQL_RULES } from "./rules.ts";
import { callActions, type Reading, statementActions } from "./statements.ts";
import { DIALECTS, splitStatements } from "./tokens.ts";

/** The values of `$1`, `$2` and so on, as text. One that is null or not known is undefined. */
export type Parameters = readonly (string | undefined)[];

/** What the session adds to a query's text. */
export interface Session {
  parameters?: Parameters;
  /** The text of each statement that it has prepared, by name. */
  prepared?: ReadonlyMap<string, string>;
}

export interface ParsedStatement {
  text: string;
  root: Node;
  /** The statements and calls in it, at any depth, and itself. */
  nodes: Node[];
  tables: string[];
}

/** The tree says all about these. Any other statement is told by its first words, as in the other dialects. */
const READ_BY_TREE =
  /^(Select|Insert|Update|Delete|Merge|Copy|Explain|Prepare|Execute|Call|VariableSet|DeclareCursor)Stmt$/;

const MAX_CONDITION_DEPTH = 200;

const cache = new LRUCache<string, { statements?: ParsedStatement[] }>({
  max: 2000,
  maxSize: 256 * 1024,
  sizeCalculation: (_, sql) => sql.length + 1,
});

export function parsedStatements(sql: string): ParsedStatement[] | undefined {
  if (sql.length > MAX_PARSED_LENGTH) return undefined;
  const known = cache.get(sql);
  if (known) return known.statements;
  const bytes = Buffer.from(sql);
  const statements = parsePostgres(sql)?.map(({ stmt, stmt_location: start = 0, stmt_len: length }: RawStmt) => {
    if (stmt && "SelectStmt" in stmt) fillInSettingName(stmt.SelectStmt);
    const nodes = descendants(stmt);
    return {
      text: bytes.toString("utf8", start, length ? start + length : undefined).trim(),
      root: stmt as Node,
      nodes: nodes.filter((node) => "FuncCall" in node || typeOf(node).endsWith("Stmt") || "intoClause" in node),
      tables: [...new Set(nodes.flatMap((node) => ("relname" in node ? tableName(node as RangeVar) : [])))],
    };
  });
  cache.set(sql, { statements });
  return statements;
}

/** Makes `SELECT set_config(name, …) FROM pg_settings WHERE name = 'x'`, as pg_dump sends it, read `set_config('x', …)`. */
function fillInSettingName({ targetList = [], fromClause: [source] = [], whereClause }: SelectStmt): void {
  if (!source || !("RangeVar" in source) || source.RangeVar.relname !== "pg_settings") return;
  const isName = (node?: Node): boolean => !!node && "ColumnRef" in node && dotted(node.ColumnRef.fields) === "name";
  const { kind, name, lexpr, rexpr } = whereClause && "A_Expr" in whereClause ? whereClause.A_Expr : {};
  const isFixed = kind === "AEXPR_OP" && dotted(name) === "=" && isName(lexpr);
  // Some types compare without their trailing spaces, or by their first 63 bytes.
  if (!isFixed || !rexpr || !/^[\w.]{1,63}$/.test(constant(rexpr, []) ?? "")) return;
  for (const target of targetList) {
    const value = "ResTarget" in target ? target.ResTarget.val : undefined;
    const args = value && setConfigArguments(value);
    if (args && isName(args[0])) args[0] = rexpr;
  }
}

/** Nothing where the node is no call of `set_config`. */
export function setConfigArguments(node: Node): Node[] | undefined {
  const isCall = "FuncCall" in node && dotted(node.FuncCall.funcname?.slice(-1)) === "set_config";
  return isCall ? (node.FuncCall.args ?? []) : undefined;
}

/** Every object of a tree, in order. It does not recurse, because a long sum or UNION is a deep tree. */
export function descendants(root: unknown): Node[] {
  const found: Node[] = [];
  for (const pending = [root]; pending.length > 0; ) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null) continue;
    if (!Array.isArray(value)) found.push(value as Node);
    for (const child of Object.values(value).reverse()) pending.push(child);
  }
  return found;
}

const typeOf = (node: Node): string => Object.keys(node)[0] ?? "";
const tableName = ({ schemaname, relname }: RangeVar = {}): string =>
  `${schemaname ? `${schemaname}.` : ""}${relname}`.toLowerCase();
const dotted = (parts: Node[] = []): string =>
  parts
    .map((part) => ("String" in part ? part.String.sval : "*"))
    .join(".")
    .toLowerCase();

export function postgresActions(
  { text, root, nodes, tables }: ParsedStatement,
  reading: Reading,
  session: Session,
): SqlAction[] {
  const isPlanOnly =
    "ExplainStmt" in root &&
    !root.ExplainStmt.options?.some((one) => "DefElem" in one && one.DefElem.defname === "analyze");
  // Even a plan works out the arguments of an EXECUTE.
  if (isPlanOnly && !nodes.some((node) => "ExecuteStmt" in node)) return [action("explain", "read", tables)];
  const inside = nodes.flatMap((node) => nodeActions(node, reading, session));
  if (READ_BY_TREE.test(typeOf(root))) {
    const verb = /^[a-z]+/i.exec(text)?.[0].toLowerCase() ?? "select";
    return [action(verb, "read", tables), ...inside, ...tableActions(reading.packs, tables)];
  }
  return [...splitStatements(text, DIALECTS.postgres).flatMap((one) => statementActions(one, reading)), ...inside];
}

function nodeActions(node: Node, reading: Reading, session: Session): SqlAction[] {
  const { packs, prepared } = reading;
  const { parameters = [] } = session;
  const rows = (verb: string, table: RangeVar | undefined, bounded: boolean, deletes?: boolean): SqlAction[] =>
    table?.schemaname === "pg_temp"
      ? [rowChange(verb, [tableName(table)], true, false)]
      : [rowChange(verb, [tableName(table)], bounded, deletes)];
  if ("InsertStmt" in node) return rows("insert", node.InsertStmt.relation, true);
  if ("UpdateStmt" in node)
    return rows("update", node.UpdateStmt.relation, narrows(node.UpdateStmt.whereClause, parameters));
  if ("DeleteStmt" in node)
    return rows("delete", node.DeleteStmt.relation, narrows(node.DeleteStmt.whereClause, parameters));
  if ("MergeStmt" in node) {
    const { relation, mergeWhenClauses = [], joinCondition } = node.MergeStmt;
    const commands = mergeWhenClauses.map((one) => "MergeWhenClause" in one && one.MergeWhenClause.commandType);
    const bounded = narrows(joinCondition, parameters) || commands.every((command) => command === "CMD_INSERT");
    return rows("merge", relation, bounded, commands.includes("CMD_DELETE"));
  }
  if ("intoClause" in node) return [action("select", "write", [tableName((node.intoClause as { rel: RangeVar }).rel)])];
  if ("CopyStmt" in node) {
    const { relation, filename, is_program, is_from } = node.CopyStmt;
    const tables = relation ? [tableName(relation)] : [];
    if (is_program || filename !== undefined) return [action("copy", "privilege", tables, SQL_RULES.server)];
    return is_from ? [action("copy", "write", tables)] : [];
  }
  if ("VariableSetStmt" in node) {
    const { kind, name = "", args = [] } = node.VariableSetStmt;
    const value = kind === "VAR_SET_VALUE" ? args.map((one) => constant(one, parameters)).join(",") : "default";
    return settingActions(packs, name, value);
  }
  if ("PrepareStmt" in node) prepared.add(node.PrepareStmt.name ?? "");
  if ("ExecuteStmt" in node) {
    const { name = "", params = [] } = node.ExecuteStmt;
    const bound = { parameters: params.map((one) => constant(one, parameters)) };
    const earlier = session.prepared?.get(name);
    // What that statement would prepare says nothing of this query's names, nor the other way round.
    const apart = { ...reading, prepared: new Set<string>() };
    const actions =
      earlier === undefined
        ? undefined
        : parsedStatements(earlier)?.flatMap((one) => postgresActions(one, apart, bound));
    return (
      actions ??
      (prepared.has(name) ? [] : [{ ...action("execute", "unknown", [name]), decidedBy: "it was prepared elsewhere" }])
    );
  }
  if ("CallStmt" in node) return procedureActions(packs, dotted(node.CallStmt.funccall?.funcname));
  if (!("FuncCall" in node)) return [];
  const { funcname, args = [] } = node.FuncCall;
  return callActions({ name: dotted(funcname), args: args.map((one) => constant(one, parameters)) }, reading);
}

/** The value of a literal or of a bound parameter. A cast is seen through only where it cannot cut the value short. */
export function constant(node: Node | undefined, parameters: Parameters): string | undefined {
  if (!node) return undefined;
  if ("ParamRef" in node) return parameters[(node.ParamRef.number ?? 0) - 1];
  if ("TypeCast" in node) {
    const { arg, typeName } = node.TypeCast;
    const isWhole = /(^|\.)(text|varchar|int[248])$/.test(dotted(typeName?.names)) && !typeName?.typmods;
    return isWhole && arg && !("TypeCast" in arg) ? constant(arg, parameters) : undefined;
  }
  if (!("A_Const" in node)) return undefined;
  const { sval, ival, fval, boolval }: A_Const = node.A_Const;
  return ival ? String(ival.ival ?? 0) : boolval ? String(boolval.boolval ?? false) : (fval?.fval ?? sval?.sval ?? "");
}

/** Whether a condition picks rows. It is `isBounded`, on a tree. */
function narrows(node: Node | undefined, parameters: Parameters, depth = 0): boolean {
  if (!node || depth > MAX_CONDITION_DEPTH) return false;
  if ("BoolExpr" in node) {
    const { boolop, args = [] } = node.BoolExpr;
    if (boolop === "AND_EXPR") return args.some((one) => narrows(one, parameters, depth + 1));
    if (boolop === "OR_EXPR") return args.every((one) => narrows(one, parameters, depth + 1));
  }
  if ("NullTest" in node && node.NullTest.nulltesttype === "IS_NOT_NULL") return false;
  if ("A_Expr" in node && excludesLittle(node.A_Expr, parameters)) return false;
  return "CurrentOfExpr" in node || descendants(node).some((one) => "ColumnRef" in one);
}

function excludesLittle({ kind, name, lexpr, rexpr }: A_Expr, parameters: Parameters): boolean {
  const operator = dotted(name);
  const column = (side?: Node): string | undefined =>
    side && "ColumnRef" in side ? dotted(side.ColumnRef.fields) : undefined;
  const value = constant(rexpr, parameters) ?? "";
  if (column(lexpr) && column(lexpr) === column(rexpr)) return true;
  if (operator === "<>") return kind === "AEXPR_OP";
  if (operator.startsWith("~~")) return /^%+$/.test(value);
  return value !== "" && ((operator === ">" && Number(value) <= 0) || (operator === ">=" && Number(value) <= 1));
}
