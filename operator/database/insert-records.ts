import { sql } from "kysely";
import { recordApprovalName, recordTraceIds } from "#core/audit/entry.ts";
import { binaryRows, type Columns, joinedBigints } from "./columns.ts";
import type { NewRecord, Projection } from "./projection.ts";

/** A sidecar chooses these names. One that PostgreSQL cannot store or index must not keep its batch out. */
export const asKey = (name: string): string => name.slice(0, 256).replaceAll("\0", "\ufffd");

const key = (name?: string): string | undefined => name && asKey(name);

const COLUMNS: Columns<NewRecord> = {
  at: ["timestamptz", ({ at }) => at],
  retention: ["text", ({ retention }) => retention],
  namespace: ["text", ({ entry }) => entry.namespace],
  workload: ["text", ({ entry }) => entry.workload],
  kind: ["text", ({ entry }) => entry.record.kind],
  trace_id: ["text", ({ entry }) => key(recordTraceIds(entry.record)[0])],
  approval: ["text", ({ entry }) => key(recordApprovalName(entry.record))],
  chain_id: ["uuid", ({ entry }) => entry.chain.id],
  chain_index: ["integer", ({ entry }) => entry.chain.index],
  entry: ["text", ({ json }) => json],
};
const NAMES = sql.raw(Object.keys(COLUMNS).join());

export const insertRecords: Projection = async (transaction, records) => {
  // An array cannot hold arrays of different lengths, so each row takes its stretch of one.
  let termCount = 0;
  const stretches: Columns<NewRecord> = {
    term_count: ["integer", (record) => record.terms.length],
    last_term: ["integer", (record) => (termCount += record.terms.length)],
  };
  const rows = binaryRows({ ...COLUMNS, ...stretches }, records);
  const terms = joinedBigints(records.map((record) => record.terms));
  await sql`
    insert into records (${NAMES}, terms)
    select ${NAMES}, (${terms})[last_term - term_count + 1:last_term] from ${rows} as added
  `.execute(transaction);
};
