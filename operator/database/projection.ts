import type { Checkpoint } from "#core/audit/checkpoint.ts";
import type { Entry } from "#core/audit/entry.ts";
import type { RetentionClass } from "#core/audit/retention.ts";
import type { Sql } from "./tables.ts";

/** An entry that has its place in a chain and in a partition. */
export interface NewRecord {
  entry: Entry;
  json: Buffer;
  /** What it is found by. */
  terms: number[];
  at: Date;
  retention: RetentionClass;
  /** Once it is signed, on the last record that a transaction adds to a chain. */
  checkpoint?: Checkpoint;
}

/** Keeps a table in step with the records. It runs in the transaction that writes them, and sees each one once. */
export type Projection = (transaction: Sql, records: NewRecord[]) => Promise<void>;
