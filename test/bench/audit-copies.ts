import PQueue from "p-queue";
import { RETENTION_CLASSES } from "#core/audit/retention.ts";
import { conversationKey } from "#core/audit/review-groups.ts";
import { groupBy } from "#core/contract/group.ts";
import { INLINE_BYTES, type Partition, partitionFor } from "#operator/database/partitions.ts";
import { arrayText, entryTerms } from "#operator/database/terms.ts";
import type { BenchDatabase } from "./audit-server.ts";
import { MARK } from "./audit-traffic.ts";
import { progress } from "./measure.ts";

/**
 * Copies the rows of one hour, which began at `start`, to each hour of the thirty days before. A copy has its own ids,
 * times and ticket numbers. Its hash is wrong, which no query minds.
 */

export const HOURS = 30 * 24;
export const HOUR_MS = 3_600_000;
/** For each copy, oldest first, how many hours it lies back. The last is the hour itself. */
const COPIES = Array.from({ length: HOURS }, (_, index) => HOURS - 1 - index);
/** The partitions that reach into this many of the last hours have all their search terms. */
export const WHOLE_HOURS = 24;
const MARKED_WORD = new RegExp(`[\\w-]*${MARK}`, "g");

/** How the columns of a copy are worked out from the hour's own, as SQL. */
function copying(back: number) {
  const tag = back === 0 ? MARK : back.toString(16).padStart(MARK.length, "0");
  return {
    tag,
    marked: (column: string) => `replace(${column}, '${MARK}', '${tag}')`,
    id: (column: string) => (back === 0 ? column : `md5(${column} || '${tag}')::uuid`),
    /** For a counter that reached no more than `step` in the hour. */
    ordered: (column: string, step: number) => `${column} + ${(HOURS - 1 - back) * step}`,
  };
}

/** The statement that adds one copy of `source` to `target`. Times move, and `changes` says what else does. */
async function copier({ query }: BenchDatabase, table: string) {
  const columns = await query(
    `select attname as name, atttypid = 'timestamptz'::regtype as "isTime" from pg_attribute
     where attrelid = $1::regclass and attnum > 0 and not attisdropped`,
    [table],
  );
  return (source: string, target: string, back: number, changes: Record<string, string>) => {
    const value = ({ name, isTime }) =>
      changes[name] ?? (isTime ? `"${name}" - interval '${back} hours'` : `"${name}"`);
    return `insert into ${target} select ${columns.map(value)} from ${source}`;
  };
}

/**
 * Search terms are hashes, so SQL cannot work out those of a new id. In the newest partitions, where sizes are measured,
 * a copy gets other numbers in their place. The older ones go without, which halves the time of the load.
 */
async function setHourAside({ query }: BenchDatabase) {
  const rows = await query("select seq, entry from records");
  const split = rows.map(({ entry }) => {
    const unmarked = new Set(entryTerms(JSON.parse(entry.replace(MARKED_WORD, ""))));
    const terms = entryTerms(JSON.parse(entry));
    return [true, false].map((isShared) => arrayText(terms.filter((term) => unmarked.has(term) === isShared)));
  });
  await query(
    `create table hour as select records.*, shared::bigint[], own::bigint[]
     from records join unnest($1::bigint[], $2::text[], $3::text[]) as split (seq, shared, own) using (seq) order by at`,
    [rows.map(({ seq }) => seq), split.map(([shared]) => shared), split.map(([, own]) => own)],
  );
}

/** Attaching a partition would build these too, but for one partition at a time. */
async function buildIndexes({ query }: BenchDatabase, parent: string, table: string) {
  const indexes = await query("select indexdef from pg_indexes where tablename = $1", [parent]);
  for (const { indexdef } of indexes) await query(indexdef.replace(/^.* USING /, `create index on ${table} using `));
}

export async function copyRecords(database: BenchDatabase, start: number) {
  const { query } = database;
  await setHourAside(database);
  const [{ size }] = await query("select max(seq)::int as size from hour");
  await query(`select setval('records_seq_seq', ${size * HOURS})`);
  const copy = await copier(database, "records");
  const hour = (back: number) => new Date(start - back * HOUR_MS);
  const prefix = (back: number) => `"${hour(back).toISOString().slice(0, 13)}`;
  function changes(back: number, isNewest: boolean) {
    const { marked, id, ordered } = copying(back);
    return {
      seq: ordered("seq", size),
      trace_id: marked("trace_id"),
      approval: marked("approval"),
      chain_id: id("chain_id"),
      terms: isNewest ? `shared || array(select term # ${back * 0x9e3779b97f} from unnest(own) as term)` : "shared",
      entry: `replace(${marked("entry")}, '${prefix(0)}', '${prefix(back)}')`,
    };
  }
  async function fill({ name, retention, from, to }: Partition, copies: number[]) {
    await query(`drop table if exists ${name}`);
    const isNewest = copies.some((back) => back <= WHOLE_HOURS);
    const statements = [
      `create table ${name} (like records_${retention} including all excluding indexes) with (toast_tuple_target = ${INLINE_BYTES})`,
      ...copies.map((back) => copy(`hour where retention = '${retention}'`, name, back, changes(back, isNewest))),
    ];
    await query(statements.join(";"));
    await query(`vacuum (freeze) ${name}`);
    await buildIndexes(database, `records_${retention}`, name);
    const bounds = `from ('${from.toISOString()}') to ('${to.toISOString()}')`;
    await query(`alter table records_${retention} attach partition ${name} for values ${bounds}`);
    await query(`analyze ${name}`);
    progress(`filled ${name}`);
  }
  const partitions = RETENTION_CLASSES.flatMap((retention) =>
    [...groupBy(COPIES, (back) => partitionFor(retention, hour(back)).name).values()].map((copies) => ({
      partition: partitionFor(retention, hour(copies[0])),
      copies,
    })),
  ).sort((one, other) => one.copies.at(-1) - other.copies.at(-1));
  await new PQueue({ concurrency: 3 }).addAll(
    partitions.map(
      ({ partition, copies }) =>
        () =>
          fill(partition, copies),
    ),
  );
  await query("drop table hour");
}

/** Empties a table and runs `statements`, which find its earlier rows in `hour`. Its indexes are built afterwards. */
async function refill({ query }: BenchDatabase, table: string, statements: string[]) {
  const indexes = await query(
    `select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition, indisprimary as "isKey"
     from pg_index where indrelid = $1::regclass`,
    [table],
  );
  const whole = [
    `create temporary table hour on commit drop as select * from ${table}`,
    ...indexes.map(({ name, isKey }) =>
      isKey ? `alter table ${table} drop constraint ${name}` : `drop index ${name}`,
    ),
    `truncate ${table}`,
    ...statements,
    ...indexes.map(({ definition }) => definition),
    ...indexes
      .filter(({ isKey }) => isKey)
      .map(({ name }) => `alter table ${table} add primary key using index ${name}`),
  ];
  await query(whole.join(";"));
  await query(`vacuum (freeze, analyze) ${table}`);
  progress(`filled ${table}`);
}

async function copyTable(
  database: BenchDatabase,
  table: string,
  changes = (_copy: ReturnType<typeof copying>) => ({}),
) {
  const copy = await copier(database, table);
  await refill(
    database,
    table,
    COPIES.map((back) => copy("hour", table, back, changes(copying(back)))),
  );
}

export async function copyCounts(database: BenchDatabase) {
  for (const table of ["actions", "settled_requests"]) await copyTable(database, table, ({ id }) => ({ id: id("id") }));
  const figures = await database.query(
    "select attname as name from pg_attribute where attrelid = 'action_counts'::regclass and atttypid = 'integer'::regtype",
  );
  const names = "hours, grain, namespace, workload, tool, host";
  await refill(database, "action_counts", [
    `insert into action_counts (start, first_at, last_at, ${names}, ${figures.map(({ name }) => name)})
     select date_bin(hours * interval '1 hour', first_at - back, 'epoch'), min(first_at - back), max(last_at - back),
       ${names}, ${figures.map(({ name }) => `sum(${name})`)}
     from hour, (select interval '1 hour' * generate_series(0, ${HOURS - 1}) as back) as copies group by 1, ${names} order by 1`,
  ]);
}

/** Nobody has reviewed anything, so a month of writes waits. */
export async function copyReviews(database: BenchDatabase) {
  const [{ tick }] = await database.query("select tick::int from review_clock");
  const conversations = await database.query(
    `select distinct on (conversation) conversation, record.entry
     from review_items as item,
       lateral (select entry from records where at = item.at and trace_id = item.trace_id limit 1) as record
     order by conversation`,
  );
  await copyTable(database, "review_items", ({ tag, marked, id, ordered }) => {
    // A copy has its own session ids, and its group must be the one that its entry gives.
    const keys = conversations.map(({ conversation, entry }) => [
      conversation,
      conversationKey(JSON.parse(entry.replaceAll(MARK, tag))),
    ]);
    const conversation = `'${JSON.stringify(Object.fromEntries(keys))}'::jsonb ->> conversation`;
    return {
      trace_id: marked("trace_id"),
      conversation,
      group_id: `replace(group_id, conversation, ${conversation})`,
      chain_id: id("chain_id"),
      queued: ordered("queued", tick),
      changed: ordered("changed", tick),
    };
  });
  await refill(database, "review_groups", [
    `insert into review_groups (id, namespace, ordinary, queued, waiting)
     select group_id, namespace, ordinary, min(queued), count(*) from review_items group by 1, 2, 3 order by 4`,
  ]);
  await database.query(`
    update review_clock set tick = tick * ${HOURS};
    update review_totals set waiting = waiting * ${HOURS}`);
}
