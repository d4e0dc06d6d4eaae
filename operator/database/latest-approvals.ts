import { sql } from "kysely";
import type { EntryWith } from "#core/audit/entry.ts";
import type { Sql } from "./tables.ts";

const MAX_RECORDS = 5000;
const MAX_BYTES = 16 * 2 ** 20;

/**
 * The requests in a namespace's latest records of approvals, the oldest first. Each comes as its last record, which
 * repeats what the others say of it.
 */
export async function latestApprovals(transaction: Sql, namespace: string): Promise<EntryWith<"approval">[]> {
  // Only the keys are sorted. With the entries, the sorts would not fit in memory.
  const { rows } = await sql<{ entry: string }>`
    select (select entry from records_decisions where at = last.at and seq = last.seq) from (
      select distinct on (trace_id, approval) at, seq from (
        select *, sum(size) over (order by at desc, seq desc) as bytes
        from (
          select at, seq, trace_id, approval, octet_length(entry) as size from records_decisions
          where namespace = ${namespace} and kind = 'approval'
          order by at desc, seq desc limit ${MAX_RECORDS}
        ) as latest
      ) as measured
      where bytes <= ${MAX_BYTES}
      order by trace_id, approval, at desc, seq desc
    ) as last
    order by at, seq
  `.execute(transaction);
  return rows.map(({ entry }) => JSON.parse(entry));
}
