import type { Node } from "libpg-query";
import { wordList } from "#core/contract/text.ts";
import { descendants, parsedStatements } from "./postgres.ts";

const CHANGES = wordList("InsertStmt UpdateStmt DeleteStmt MergeStmt");
/** Syntax that calls no function that the statement itself picks. */
const PLAIN_NODES = new Set([
  ...CHANGES,
  ...wordList(`SelectStmt CommonTableExpr MergeWhenClause RangeVar RangeSubselect JoinExpr ResTarget MultiAssignRef
    SetToDefault SortBy SubLink BoolExpr NullTest BooleanTest CaseExpr CaseWhen CoalesceExpr MinMaxExpr RowExpr IndexElem
    A_ArrayExpr A_Const A_Star ColumnRef ParamRef SQLValueFunction LockingClause List String Integer`),
]);
const OPERATORS = new Set([
  ...wordList("= <> < > <= >= + - * / % || ~~ !~~ ~~* !~~* ~ !~ ~* !~* -> ->> @> <@ && ?"),
  ...["BETWEEN", "NOT BETWEEN"],
]);
/** A domain's check can call any function. */
const TYPES = new Set(
  wordList(`bool int2 int4 int8 float4 float8 numeric text varchar bpchar bytea uuid json jsonb date time timestamp
    timestamptz interval`),
);

/**
 * Whether a query is one statement that changes rows, and names nothing that its planning could run. The planner calls
 * any function that claims to be immutable or stable, so all but `now()` are ruled out, as is all unknown syntax.
 */
export function isSafeToPlan(sql: string): boolean {
  const [statement, second] = parsedStatements(sql) ?? [];
  if (!statement || second) return false;
  const nodes = descendants(statement.root);
  return nodes.some((node) => CHANGES.some((type) => type in node)) && nodes.every(isPlain);
}

function isPlain(node: Node): boolean {
  if ("FuncCall" in node) return builtInName(node.FuncCall.funcname) === "now" && !node.FuncCall.args;
  if ("A_Expr" in node) return OPERATORS.has(builtInName(node.A_Expr.name));
  if ("TypeCast" in node) return TYPES.has(builtInName(node.TypeCast.typeName?.names));
  if ("SubLink" in node && node.SubLink.operName) return OPERATORS.has(builtInName(node.SubLink.operName));
  if ("SortBy" in node) return !node.SortBy.useOp;
  // A node is wrapped in its type's name. Other objects are the fields of one.
  const [type = ""] = Object.keys(node);
  return !/^[A-Z]/.test(type) || PLAIN_NODES.has(type);
}

const builtInName = (parts: Node[] = []): string =>
  parts
    .map((part) => ("String" in part ? part.String.sval : ""))
    .join(".")
    .replace(/^pg_catalog\./, "");
