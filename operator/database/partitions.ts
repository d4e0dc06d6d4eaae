import { sql } from "kysely";
import { RETENTION_CLASSES, type RetentionClass } from "#core/audit/retention.ts";
import type { Sql } from "./tables.ts";
import { createTermIndex } from "./term-index.ts";

const DAY_MS = 86_400_000;
/** What is kept for longer has wider partitions, so that a query has few to plan for. */
const DAYS: Record<RetentionClass, number> = { reads: 1, writes: 7, decisions: 28 };

/** Half a page. At the default of a quarter, most records would be tried for compression and moved to a second table. */
export const INLINE_BYTES = 4080;

export interface Partition {
  name: string;
  retention: RetentionClass;
  from: Date;
  to: Date;
}

/** Nearly every record goes where the last of its class went. */
const latest: Partial<Record<RetentionClass, Partition>> = {};

export function partitionFor(retention: RetentionClass, at: Date): Partition {
  const width = DAYS[retention] * DAY_MS;
  const start = Math.floor(at.getTime() / width) * width;
  if (latest[retention]?.from.getTime() === start) return latest[retention];
  const from = new Date(start);
  const day = from.toISOString().slice(0, 10).replaceAll("-", "");
  latest[retention] = { name: `records_${retention}_${day}`, retention, from, to: new Date(start + width) };
  return latest[retention];
}

/** Creates it if it is missing, for a holder of the writers' lock. Gives its table's OID, which is new after a drop. */
export async function ensurePartition(transaction: Sql, partition: Partition): Promise<number> {
  const { name, retention, from, to } = partition;
  const { rows } = await sql<{ oid: number }>`
    select oid from pg_class where relname = ${name} and pg_table_is_visible(oid)
  `.execute(transaction);
  if (rows[0]) return rows[0].oid;
  const [table, parent] = [sql.id(name), sql.id(`records_${retention}`)];
  // `create table … partition of` would wait for every reader of the parent, and attaching does not.
  await sql`
    create table ${table} (like ${parent} including all excluding indexes) with (toast_tuple_target = ${sql.lit(INLINE_BYTES)});
    ${createTermIndex(name)};
    alter table ${parent} attach partition ${table}
    for values from (${sql.lit(from.toISOString())}) to (${sql.lit(to.toISOString())})
  `.execute(transaction);
  return ensurePartition(transaction, partition);
}

/** Reads first, then writes, then decisions, and the oldest of each first. */
export async function listPartitions(transaction: Sql): Promise<Partition[]> {
  const { rows } = await sql<{ name: string }>`
    select relname as name from pg_class
    where relkind = 'r' and relname ~ '^records_[a-z]+_[0-9]{8}$' and pg_table_is_visible(oid) order by relname
  `.execute(transaction);
  return RETENTION_CLASSES.flatMap((retention) =>
    rows
      .filter(({ name }) => name.startsWith(`records_${retention}_`))
      .map(({ name }) => partitionFor(retention, new Date(name.replace(/.*(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")))),
  );
}
