import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Field } from "#core/audit/fields.ts";
import { asKey } from "../insert-records.ts";
import type { Sql } from "../tables.ts";
import { arrayText, fieldTerm, textTerms } from "../terms.ts";

/** A record must meet all of it. Times are those of the act: `since` is included, and `until` is not. */
export interface RecordFilter {
  namespace?: string;
  fields: Partial<Record<Field, string>>;
  search?: string;
  since?: number;
  until?: number;
}

export type Condition = RawBuilder<SqlBool>;

export const allOf = (...conditions: (Condition | false)[]): Condition =>
  sql`${sql.join([sql`true`, ...conditions.filter(Boolean)], sql` and `)}`;

/** Trace ids are not among the words, so a search for nothing but a known one selects by it. */
export async function withSearchedTrace(transaction: Sql, filter: RecordFilter): Promise<RecordFilter> {
  const traceId = filter.search?.trim();
  if (traceId === undefined || filter.fields.traceId !== undefined) return filter;
  await readBy(transaction, "order");
  const { rows } = await sql`
    select from records where ${inColumns({ namespace: filter.namespace, fields: { traceId } })} limit 1
  `.execute(transaction);
  return rows.length > 0 ? { ...filter, search: undefined, fields: { ...filter.fields, traceId } } : filter;
}

/** The part of a filter that columns answer. */
export const inColumns = ({ namespace, fields: { traceId }, since, until }: RecordFilter): Condition =>
  allOf(
    namespace !== undefined && sql`namespace = ${namespace}`,
    traceId !== undefined && sql`trace_id = ${asKey(traceId)}`,
    since !== undefined && sql`at >= ${new Date(since)}`,
    until !== undefined && sql`at < ${new Date(until)}`,
  );

/** The part that terms answer. */
export function inTerms({ namespace, fields: { traceId: _traceId, ...fields }, search = "" }: RecordFilter): Condition {
  const terms = new Set(textTerms(search));
  for (const [field, value] of Object.entries(fields)) terms.add(fieldTerm(field as Field, value));
  if (terms.size === 0) return sql`true`;
  if (namespace !== undefined) terms.add(fieldTerm("namespace", namespace));
  return sql`terms @> ${arrayText(terms)}::bigint[]`;
}

/**
 * The filter without the two terms that most records have, or nothing if it has neither or no others. The index takes
 * twice as long to compare lists when these are among them.
 */
export function withoutBroadTerms(filter: RecordFilter): RecordFilter | undefined {
  const { housekeeping, traceId: _traceId, ...fields } = filter.fields;
  const isBroad = housekeeping === "false" || (housekeeping === undefined && filter.namespace !== undefined);
  const hasOthers = Object.keys(fields).length > 0 || textTerms(filter.search ?? "").length > 0;
  return isBroad && hasOthers ? { fields, search: filter.search } : undefined;
}

/**
 * Says how the next queries read: along a b-tree, or through the index of terms. The planner takes matches to be spread
 * evenly over time, and where they are not, its own choice can read a whole partition.
 */
export async function readBy(transaction: Sql, way: "order" | "terms"): Promise<void> {
  await sql`
    select set_config('enable_indexscan', ${String(way === "order")}, true),
      set_config('enable_bitmapscan', ${String(way === "terms")}, true),
      set_config('enable_seqscan', 'off', true),
      set_config('jit', 'off', true),
      set_config('max_parallel_workers_per_gather', '0', true)
  `.execute(transaction);
}
