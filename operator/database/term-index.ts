import { sql } from "kysely";
import type { Sql } from "./tables.ts";

/**
 * New terms wait in a list, which every search reads whole. Merging it into the index costs a third of a record's
 * writing, and less for each record the more there are. A writer does it only if the list outgrows this.
 */
const PENDING_KIB = 16 * 1024;

/** For a table that is about to become a partition. It stands in for the parent's index, whose list is short. */
export const createTermIndex = (table: string) => sql`
  create index on ${sql.id(table)} using gin (terms, time_spans(at))
  with (gin_pending_list_limit = ${sql.lit(PENDING_KIB)})
`;

/** Empties every partition's list while records go on being written. The oldest come first, as retention may drop them. */
export async function mergeNewTerms(transaction: Sql): Promise<void> {
  await sql`
    select gin_clean_pending_list(index.oid)
    from pg_class as index join pg_am as method on method.oid = index.relam
    where method.amname = 'gin' and index.relkind = 'i' and pg_table_is_visible(index.oid)
      and index.relname ~ '^records_[a-z]+_[0-9]{8}_'
    order by index.oid
  `.execute(transaction);
}
