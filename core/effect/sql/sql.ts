import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { type SqlAction, statementActions } from "./actions.ts";
import { DIALECTS, type Statement, splitStatements } from "./tokens.ts";

export { SQL_RULES } from "./rules.ts";

export const MAX_SQL_LENGTH = 2_000_000;

const UNREADABLE: SqlAction = { statement: "sql", class: "unknown", tables: [], bounded: false };
/** Text with none of these reads the same in every dialect. */
const DIALECT_MARKS = /[\\$#`[]|--|\/\*/;

/**
 * The effects of each statement, at least one. The database's dialect is not known, so the query is read in each, and
 * has the changes that any reading finds.
 */
export function sqlEffects(query: string, host: string, _knowledge: Knowledge): Effect[] {
  if (query.length > MAX_SQL_LENGTH) throw new InvalidInput(`the SQL is over ${MAX_SQL_LENGTH} characters long`);
  const dialects = Object.values(DIALECTS).slice(0, DIALECT_MARKS.test(query) ? undefined : 1);
  const unknowns = (effects: Effect[]): number => effects.filter((effect) => effect.class === "unknown").length;
  const [likeliest = [], ...others] = dialects
    .map((dialect) => splitStatements(query, dialect).flatMap((statement) => statementEffects(statement, host)))
    .sort((a, b) => unknowns(a) - unknowns(b));

  const identity = (effect: Effect): string => `${effect.class} ${effect.summary} ${effect.ruleMatches[0]?.rule.name}`;
  const seen = new Set(likeliest.map(identity));
  const hidden = others.flat().filter((effect) => {
    const matters = effect.ruleMatches.length > 0 || (effect.class !== "read" && effect.class !== "unknown");
    return matters && !seen.has(identity(effect)) && seen.add(identity(effect));
  });
  const effects = [...likeliest, ...hidden];
  return effects.length > 0 ? effects : [toEffect({ ...UNREADABLE, class: "read" }, query, host)];
}

function statementEffects({ text, tokens, complete }: Statement, host: string): Effect[] {
  const actions = statementActions(tokens);
  const changes = actions.filter((action) => action.class !== "read" && action.class !== "unknown");
  const distinct = new Map(
    (complete ? actions : [UNREADABLE, ...changes]).map((action) => [JSON.stringify(action), action]),
  );
  return [...distinct.values()].map((action) => toEffect(action, text, host));
}

function toEffect(
  { statement, class: effectClass, tables, bounded, rule }: SqlAction,
  text: string,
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
    sql: { statement, tables, bounded },
  };
}
