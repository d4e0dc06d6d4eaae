import { sql } from "kysely";
import * as z from "zod";
import type { Entry } from "#core/audit/entry.ts";
import type { Sql } from "../tables.ts";
import { allOf, type Condition, inColumns, inTerms, type RecordFilter, readBy } from "./filter.ts";

/** Longer than any transaction that writes records. */
const LONGEST_WRITE_MS = 600_000;

export const Serial = z.string().regex(/^\d{1,18}$/);

/** Which transactions had ended at one moment: all below `next`, but for those that were `open`. */
const Snapshot = z.object({ next: Serial, open: z.array(Serial), time: z.int().min(0).max(8e15) });
type Snapshot = z.infer<typeof Snapshot>;

/**
 * How far a follower has read. Replicas commit in any order and records come late, so neither a time nor a row's number
 * could say that. `partly` is set while the way to a later snapshot takes several pages.
 */
export const Mark = z.object({
  read: Snapshot,
  partly: z.object({ to: Snapshot, transaction: Serial, seq: Serial }).optional(),
});
export type Mark = z.infer<typeof Mark>;

export async function presentSnapshot(transaction: Sql): Promise<Snapshot> {
  const { rows } = await sql<{ next: string; open: string[]; time: Date }>`
    select pg_snapshot_xmax(snapshot)::text as next, array(select pg_snapshot_xip(snapshot)::text) as open, now() as time
    from pg_current_snapshot() snapshot
  `.execute(transaction);
  return Snapshot.parse({ ...rows[0], time: rows[0]?.time.getTime() });
}

/** The records that were stored after `mark`, in the order of their arrival. */
export async function arrivalsAfter(
  transaction: Sql,
  filter: RecordFilter,
  limit: number,
  { read, partly }: Mark,
): Promise<{ entries: Entry[]; mark: Mark }> {
  const to = partly?.to ?? (await presentSnapshot(transaction));
  // A server that came back empty, or from a dump, counts transactions anew.
  const first = BigInt(read.next) > BigInt(to.next) ? "0" : read.next;
  const wanted = allOf(
    inColumns(filter),
    inTerms(filter),
    sql`received_at > ${new Date(read.time - LONGEST_WRITE_MS)}`,
    sql`received_in < ${to.next}::xid8 and received_in <> all(${to.open}::xid8[])`,
    partly !== undefined && sql`(received_in, seq) > (${partly.transaction}::xid8, ${partly.seq})`,
  );
  const ranges: Condition[] = [sql`received_in >= ${first}::xid8`];
  if (read.open.length > 0 && first === read.next) ranges.unshift(sql`received_in = any(${read.open}::xid8[])`);

  await readBy(transaction, "order");
  const found: { received_in: string; seq: string; entry: string }[] = [];
  for (const range of ranges) {
    const { rows } = await sql<(typeof found)[number]>`
      select received_in, seq, entry from records where ${allOf(range, wanted)}
      order by received_in, seq limit ${limit - found.length}
    `.execute(transaction);
    found.push(...rows);
    if (found.length === limit) break;
  }
  const last = found[limit - 1];
  return {
    entries: found.map(({ entry }) => JSON.parse(entry)),
    mark: last ? { read, partly: { to, transaction: last.received_in, seq: last.seq } } : { read: to },
  };
}
