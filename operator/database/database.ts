import { Kysely, PostgresDialect, sql } from "kysely";
import type pg from "pg";
import { Capacity } from "#runtime/capacity.ts";
import type { Log } from "#runtime/log.ts";
import { migrate } from "./migrate.ts";
import { type DatabaseAccess, openPool } from "./pool.ts";
import { explainReadFailure, ReadFailure } from "./read-failure.ts";
import type { Sql, Tables } from "./tables.ts";

const READ_TIMEOUT_MS = 20_000;
const WRITE_TIMEOUT_MS = 20_000;
/** Longer than any statement may take, so the server hangs or is gone. */
const SILENCE_MS = 25_000;
/** Readers have connections of their own, so that no search keeps a record from being written. */
const CONNECTIONS = { writes: 4, reads: 4, migrations: 2 };
/** With a statement's own time, the wait stays within the minute that the API server gives a request. */
const READ_QUEUE = { size: CONNECTIONS.reads, maxWaiting: 500, maxWaitMs: 20_000 };
const UNDEFINED_TABLE = "42P01";

/** PostgreSQL, with its schema brought up to date before the first use. */
export class Database {
  readonly #writes: Sql;
  readonly #reads: Sql;
  readonly #migrations: pg.Pool;
  readonly #readers = new Capacity(
    READ_QUEUE,
    () => new ReadFailure("PostgreSQL is busy with other queries: try again", true),
  );
  #migrated?: Promise<void>;

  constructor(access: DatabaseAccess, log: Log) {
    const connect = (max: number): Sql =>
      new Kysely<Tables>({
        dialect: new PostgresDialect({ pool: openPool(access, { max, silenceMs: SILENCE_MS }, log) }),
      });
    this.#writes = connect(CONNECTIONS.writes);
    this.#reads = connect(CONNECTIONS.reads);
    this.#migrations = openPool(access, { max: CONNECTIONS.migrations }, log);
  }

  /** Runs `work` in one transaction. The server ends it if this replica freezes, which frees its locks. */
  write<Result>(work: (transaction: Sql) => Promise<Result>): Promise<Result> {
    return this.#withSchema(() =>
      this.#writes.transaction().execute(async (transaction) => {
        await sql`
          select set_config('statement_timeout', ${String(WRITE_TIMEOUT_MS)}, true),
            set_config('idle_in_transaction_session_timeout', ${String(WRITE_TIMEOUT_MS / 2)}, true)
        `.execute(transaction);
        return work(transaction);
      }),
    );
  }

  /** Runs `work` in one read-only transaction, once a connection is free. `signal` cancels the wait or the query. */
  read<Result>(work: (transaction: Sql) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#readers.use(1, () => this.#readNow(work, signal), signal);
  }

  #readNow<Result>(work: (transaction: Sql) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#withSchema(() =>
      this.#reads
        .transaction()
        .setAccessMode("read only")
        .execute(async (transaction) => {
          const { rows } = await sql<{ pid: number }>`
          select pg_backend_pid() as pid, set_config('statement_timeout', ${String(READ_TIMEOUT_MS)}, true)
        `.execute(transaction);
          signal?.throwIfAborted();
          let cancelling: Promise<unknown> | undefined;
          const cancel = (): void => {
            cancelling = sql`select pg_cancel_backend(${rows[0]?.pid})`.execute(this.#writes).catch(() => undefined);
          };
          signal?.addEventListener("abort", cancel);
          try {
            return await work(transaction);
          } finally {
            signal?.removeEventListener("abort", cancel);
            // A cancellation that came late would hit the connection's next user.
            await cancelling;
          }
        }),
    ).catch((error) => Promise.reject(signal?.aborted ? signal.reason : explainReadFailure(error, READ_TIMEOUT_MS)));
  }

  async close(): Promise<void> {
    await Promise.all([this.#writes.destroy(), this.#reads.destroy(), this.#migrations.end()]);
  }

  async #withSchema<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#migrated ??= migrate(this.#migrations).catch((error) => {
      this.#migrated = undefined;
      throw error;
    });
    await this.#migrated;
    return work().catch((error) => {
      // A server with no volume comes back empty.
      if (error.code === UNDEFINED_TABLE) this.#migrated = undefined;
      throw error;
    });
  }
}
