import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { AuditRecord } from "#core/audit/entry.ts";
import { gapRecord } from "#core/audit/gaps.ts";
import { errorMessage } from "#core/contract/errors.ts";
import { pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import { Turns } from "#runtime/turns.ts";
import type { OperatorMetrics } from "../metrics.ts";
import { type BatchRef, claimBatches } from "./batches.ts";
import { Chains } from "./chains.ts";
import type { Database } from "./database.ts";
import { type Author, type Draft, draft } from "./draft.ts";
import type { NewRecord, Projection } from "./projection.ts";
import { setApart } from "./set-apart.ts";
import { Slices } from "./slices.ts";
import type { Sql } from "./tables.ts";
import { type Count, Tally } from "./tally.ts";

export type { Author };

/** The most records that go into one statement. */
const GROUP_RECORDS = 1000;
/** Past either of these, a batch is refused at once, and waits in its sidecar. */
const MAX_WAITING_RECORDS = 20_000;
const STALL_MS = 5000;
/** Under load, transactions begin this far apart, so that many small batches share one. */
const GATHER_MS = 25;

/** Adds records to the transaction that it was given with. */
export type Append = (author: Author, records: AuditRecord[]) => Promise<void>;

type Write = (records: Draft[]) => Promise<void>;

export interface WriterPorts {
  log: Log;
  metrics: Pick<OperatorMetrics, "recordFailures" | "recordGaps">;
  /** Hears of new records once they are committed. */
  onStored?(records: NewRecord[]): void;
}

interface Batch extends BatchRef {
  records: Draft[];
}

/** Batches that share a transaction. `stored` gives those that were new. */
interface Group {
  batches: Batch[];
  size: number;
  stored: Promise<Set<Batch>>;
}

/** The one way in for records. Batches that arrive while a transaction runs share the next one. */
export class RecordWriter {
  /** While this is set, batches are refused with it as the reason. */
  refusal?: string;
  readonly #database: Pick<Database, "write">;
  readonly #projections: Projection[];
  readonly #ports: WriterPorts;
  readonly #turns = new Turns();
  /** Drafting in one go would keep PostgreSQL waiting for its next statement, and the two would never work at once. */
  readonly #drafting = new Slices();
  readonly #chains = new Chains();
  readonly #tally = new Tally();
  #open?: Group;
  #waiting = 0;
  #turnBegan = 0;

  constructor(database: Pick<Database, "write">, projections: Projection[], ports: WriterPorts) {
    this.#database = database;
    this.#projections = projections;
    this.#ports = ports;
  }

  /** Resolves once the batch is committed. False if it was stored before. */
  async append(
    author: Author,
    records: AuditRecord[],
    id: string = randomUUID(),
    remembered: BatchRef["remembered"] = "briefly",
  ): Promise<boolean> {
    if (records.length === 0) return true;
    this.checkRoom();
    this.#waiting += records.length;
    try {
      const drafts = await this.#drafting.map(records, (record) => draft(author, record));
      const batch = { namespace: author.namespace, id, remembered, records: drafts };
      return (await this.#join(batch)).has(batch);
    } catch (error) {
      this.#ports.metrics.recordFailures.inc();
      throw error;
    } finally {
      this.#waiting -= records.length;
    }
  }

  /** For a change of state that stands or falls with its record. Other writes wait meanwhile, on every replica. */
  transaction<Result>(work: (transaction: Sql, append: Append) => Promise<Result>): Promise<Result> {
    return this.#turns.take(() =>
      this.#commit((transaction, write) =>
        work(transaction, (author, records) => write(records.map((record) => draft(author, record)))),
      ),
    );
  }

  /** Stores entries that have their hashes already, inside `transaction`, in partitions that exist. */
  async project(transaction: Sql, records: NewRecord[]): Promise<void> {
    for (const project of this.#projections) await project(transaction, records);
  }

  /** Throws if a batch would be refused, which a caller may want to know before it reads one. */
  checkRoom(): void {
    const isStalled = this.#turns.runningMs > STALL_MS;
    if (!this.refusal && !isStalled && this.#waiting <= MAX_WAITING_RECORDS) return;
    this.#ports.metrics.recordFailures.inc();
    throw new Error(this.refusal || "PostgreSQL does not keep up with the records");
  }

  #join(batch: Batch): Group["stored"] {
    if (!this.#open || this.#open.size + batch.records.length > GROUP_RECORDS) {
      const batches: Batch[] = [];
      this.#open = { batches, size: 0, stored: this.#turns.take(() => this.#writeGroup(batches)) };
    }
    this.#open.batches.push(batch);
    this.#open.size += batch.records.length;
    return this.#open.stored;
  }

  async #writeGroup(batches: Batch[]): Group["stored"] {
    const early = this.#turnBegan + GATHER_MS - performance.now();
    if (early > 0 && this.#turns.waiting === 0) await pause(early);
    if (this.#open?.batches === batches) this.#open = undefined;
    let lost = 0;
    const stored = await this.#commit(async (transaction, write) => {
      const unseen = await claimBatches(transaction, batches);
      const giveUp = ({ author, kind }: Draft, error: unknown): Promise<void> => {
        this.#ports.log.error({ ...author, kind, cause: errorMessage(error) }, "a record cannot be stored");
        lost++;
        return write([draft(author, gapRecord({ count: 1, cause: "unstorable" }))]);
      };
      const records = unseen.flatMap((batch) => batch.records);
      for (let from = 0; from < records.length; from += GROUP_RECORDS)
        await setApart(transaction, records.slice(from, from + GROUP_RECORDS), { write, giveUp });
      return new Set(unseen);
    });
    this.#ports.metrics.recordGaps.inc(lost);
    return stored;
  }

  async #commit<Result>(work: (transaction: Sql, write: Write) => Promise<Result>): Promise<Result> {
    this.#turnBegan = performance.now();
    const written: NewRecord[][] = [];
    const { result, losses, counts } = await this.#database
      .write(async (transaction) => {
        // With one writer at a time, projections may touch rows in any order and never deadlock.
        await sql`select pg_advisory_xact_lock(hashtext('cb4a records'))`.execute(transaction);
        const write: Write = async (records) => {
          if (records.length === 0) return;
          await this.#chains.extend(transaction, records, async (linked) => {
            await this.project(transaction, linked);
            written.push(linked);
          });
        };
        const losses = await this.#noteLosses(transaction, write);
        const result = await work(transaction, write);
        return { result, losses, counts: await this.#tally.add(transaction, written.flat()) };
      })
      .catch((error) => {
        this.#chains.abandon();
        throw error;
      });
    this.#tally.confirm(counts);
    for (const { namespace, records } of losses) {
      this.#ports.metrics.recordGaps.inc(records);
      this.#ports.log.error({ namespace, count: records }, "PostgreSQL has lost records that it had committed");
    }
    for (const records of written) this.#ports.onStored?.(records);
    return result;
  }

  /** A chain that went on from a head which PostgreSQL has lost would have a hole, and no export of it a seal. */
  async #noteLosses(transaction: Sql, write: Write): Promise<Count[]> {
    const losses = await this.#tally.findLosses(transaction);
    if (!losses) return [];
    this.#chains.abandon();
    await write(
      losses.map(({ namespace, records }) =>
        // What processes before this one wrote may be gone too.
        draft({ namespace }, gapRecord({ count: records, cause: "rolled-back", atLeast: true })),
      ),
    );
    return losses;
  }
}
