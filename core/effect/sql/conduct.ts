import type { Node } from "libpg-query";
import { InvalidInput } from "#core/contract/errors.ts";
import { constant, type Parameters, type ParsedStatement, parsedStatements, setConfigArguments } from "./postgres.ts";
import { MAX_SQL_LENGTH } from "./sql.ts";
import { DIALECTS, flatten, isName, keyword, type Statement, splitStatements, words } from "./tokens.ts";

/** What a statement may do to the PostgreSQL session that runs it. */
export interface Conduct {
  /** The names of the settings that it changes. One that does not show is undefined. */
  settings: (string | undefined)[];
  /** `ends` is all else that steers a transaction, savepoints included. */
  transaction?: "begins" | "ends";
  givesRows: boolean;
}

const ANYTHING: Conduct = { settings: [undefined], transaction: "ends", givesRows: true };
const STEERING_VERBS = words("commit end rollback abort savepoint release prepare call");

/** For each statement of a query, and of those that it executes, whose texts are in `prepared`. */
export function conductOf(sql: string, parameters: Parameters, prepared: ReadonlyMap<string, string>): Conduct[] {
  const statements = parsedStatements(sql);
  if (!statements) return unparsedConduct(sql, parameters);
  const own = statements.map((statement) => parsedConduct(statement, parameters));
  if (prepared.size === 0) return own;
  const executed = statements.flatMap(({ nodes }) =>
    nodes.flatMap((node) => executedConduct(node, parameters, prepared)),
  );
  return [...own, ...executed];
}

function executedConduct(node: Node, parameters: Parameters, prepared: ReadonlyMap<string, string>): Conduct[] {
  if (!("ExecuteStmt" in node)) return [];
  const { name = "", params = [] } = node.ExecuteStmt;
  const [statement] = parsedStatements(prepared.get(name) ?? "") ?? [];
  if (!statement || statement.nodes.some((one) => "ExecuteStmt" in one)) return [ANYTHING];
  const values = params.map((one) => constant(one, parameters));
  return [parsedConduct(statement, values)];
}

function parsedConduct({ root, nodes, tables }: ParsedStatement, parameters: Parameters): Conduct {
  if ("DoStmt" in root) return ANYTHING;
  if ("TransactionStmt" in root) {
    const { kind } = root.TransactionStmt;
    const begins = kind === "TRANS_STMT_BEGIN" || kind === "TRANS_STMT_START";
    return { settings: [], transaction: begins ? "begins" : "ends", givesRows: false };
  }
  const settings = nodes.flatMap((node) => {
    if ("VariableSetStmt" in node) return node.VariableSetStmt.name ?? [];
    if ("UpdateStmt" in node && tables.some((table) => table.endsWith("pg_settings"))) return [undefined];
    const args = setConfigArguments(node);
    return args ? [constant(args[0], parameters)] : [];
  });
  return { settings, transaction: "CallStmt" in root ? "ends" : undefined, givesRows: givesRows(root) };
}

function givesRows(root: Node): boolean {
  if ("InsertStmt" in root) return root.InsertStmt.returningClause !== undefined;
  if ("UpdateStmt" in root) return root.UpdateStmt.returningClause !== undefined;
  if ("DeleteStmt" in root) return root.DeleteStmt.returningClause !== undefined;
  return !("VariableSetStmt" in root);
}

/** A query that is too much for the parser may well be made of statements that are not. */
function unparsedConduct(sql: string, parameters: Parameters): Conduct[] {
  if (sql.length > MAX_SQL_LENGTH) return [ANYTHING];
  try {
    return splitStatements(sql, DIALECTS.postgres).flatMap((one) =>
      keyword(one.tokens[0]) === "execute"
        ? ANYTHING
        : (parsedStatements(one.text)?.map((parsed) => parsedConduct(parsed, parameters)) ?? tokenConduct(one)),
    );
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return [ANYTHING];
  }
}

function tokenConduct({ tokens }: Statement): Conduct {
  const verb = keyword(tokens[0]);
  const namesSetter = flatten(tokens).some((token) => isName(token) && /(set_config|pg_settings)$/.test(token.text));
  if (verb === "set" || verb === "do" || namesSetter) return ANYTHING;
  return { settings: [], transaction: STEERING_VERBS.has(verb) ? "ends" : undefined, givesRows: true };
}
