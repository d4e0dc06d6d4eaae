import { sql } from "kysely";
import type { Entry } from "#core/audit/entry.ts";
import type { Sql } from "../tables.ts";
import { arrayText } from "../terms.ts";
import { allOf, type Condition, inColumns, inTerms, type RecordFilter, readBy, withoutBroadTerms } from "./filter.ts";

/** A record's place in the order of acts. */
export interface Position {
  at: Date;
  seq: string;
}

/** How many rows one step may read beyond those that it wants. */
const SPARE_ROWS = 1000;
const GROWTH = 16;
/** A window is not split below this, however many match in it. */
const NARROWEST_MS = 100;
const EARLIEST_MS = Date.parse("0001-01-02T00:00:00Z");
/** As the database's function `time_spans` has them. */
const SPAN_SECONDS = [16, 256, 4096, 65_536];
const MOST_SPANS = 8;

const before = ({ at, seq }: Position): Condition => sql`at <= ${at} and (at, seq) < (${at}, ${seq})`;

/**
 * One page of records, the newest first. What is common is found among the newest rows. What is not is looked up by its
 * terms, in ever wider windows of time. So no step reads many more rows than a page has.
 */
export async function pageOfRecords(
  transaction: Sql,
  filter: RecordFilter,
  limit: number,
  from?: Position,
): Promise<{ entries: Entry[]; next?: Position }> {
  // One more tells whether there is another page.
  const wanted = limit + 1;
  await readBy(transaction, "order");
  const { found, stoppedAt, spanMs } = await walkNewest(transaction, filter, wanted, from);
  if (stoppedAt && found.length < wanted) {
    await readBy(transaction, "terms");
    found.push(...(await searchWindows(transaction, filter, wanted - found.length, stoppedAt, spanMs * GROWTH)));
    await readBy(transaction, "order");
  }
  const page = found.slice(0, limit);
  const entries = await entriesAt(transaction, page, filter.namespace);
  return { entries, next: found.length > limit ? page.at(-1) : undefined };
}

/** `stoppedAt` is absent if the walk found enough, or came to the end. */
async function walkNewest(transaction: Sql, filter: RecordFilter, wanted: number, from?: Position) {
  const most = wanted + SPARE_ROWS;
  const { rows } = await sql<Position & { matches: boolean; step: string }>`
    select * from (
      select *, row_number() over (order by at desc, seq desc) as step from (
        select at, seq, ${inTerms(filter)} as matches from records
        where ${allOf(inColumns(filter), from !== undefined && before(from))}
        order by at desc, seq desc limit ${most}
      ) newest
    ) walked
    where matches or step in (1, ${most})
    order by at desc, seq desc limit ${wanted + 1}
  `.execute(transaction);
  const stoppedAt = rows.find(({ step }) => Number(step) === most);
  return {
    found: rows.filter(({ matches }) => matches) as Position[],
    stoppedAt,
    spanMs: Number(rows[0]?.at) - Number(stoppedAt?.at),
  };
}

async function searchWindows(
  transaction: Sql,
  filter: RecordFilter,
  wanted: number,
  from: Position,
  firstWidthMs: number,
): Promise<Position[]> {
  const found: Position[] = [];
  const earliest = filter.since ?? EARLIEST_MS;
  const crowd = wanted + SPARE_ROWS;
  // The namespace is among the terms. As a column, it would tempt the planner to read all of its rows.
  const placed = allOf(inColumns({ fields: filter.fields }), before(from));
  /** What the index is asked for, until that gives a crowd. The rest is checked in the rows that it finds. */
  let lean = withoutBroadTerms(filter);
  let [end, width] = [from.at.getTime() + 1, firstWidthMs];
  /** The start of the last window that held too many to sort. The page ends within it, so it is halved. */
  let crowdedFrom: number | undefined;
  while (found.length < wanted && end > earliest) {
    width = Math.max(NARROWEST_MS, crowdedFrom === undefined ? width : Math.ceil((end - crowdedFrom) / 2));
    const start = Math.max(earliest, end - width);
    const most = width > NARROWEST_MS ? crowd : null;
    const indexed = allOf(inTerms(lean ?? filter), placed, within(start, end));
    const { rows } = await sql<Position & { matches: boolean; candidates: string }>`
      select *, count(*) over () as candidates
      from (select at, seq, ${inTerms(filter)} as matches from records where ${indexed} limit ${most}) found
      order by matches desc, at desc, seq desc limit ${wanted - found.length}
    `.execute(transaction);
    if (Number(rows[0]?.candidates) === most) {
      if (lean) lean = undefined;
      else crowdedFrom = start;
      continue;
    }
    found.push(...rows.filter(({ matches }) => matches));
    [end, width] = [start, width * GROWTH];
    // Retention may have removed the crowd meanwhile.
    if (crowdedFrom !== undefined && end <= crowdedFrom) crowdedFrom = undefined;
  }
  return found;
}

/** The spans let the index skip the rest of a partition. A window that is too wide for them has whole partitions. */
function within(start: number, end: number): Condition {
  const exactly: Condition = sql`at >= ${new Date(start)} and at < ${new Date(end)}`;
  for (const [level, seconds] of SPAN_SECONDS.entries()) {
    const [first, last] = [Math.floor(start / 1000 / seconds), Math.floor(end / 1000 / seconds)];
    if (last - first >= MOST_SPANS) continue;
    const spans = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * SPAN_SECONDS.length + level);
    return allOf(exactly, sql`time_spans(at) && ${arrayText(spans)}::bigint[]`);
  }
  return exactly;
}

async function entriesAt(transaction: Sql, positions: Position[], namespace?: string): Promise<Entry[]> {
  if (positions.length === 0) return [];
  // With both lists in the index's condition, it would be searched for every pair of them.
  const { rows } = await sql<{ entry: string; namespace: string }>`
    select entry, namespace from records
    where at = any(${positions.map(({ at }) => at)}::timestamptz[])
      and seq + 0 = any(${positions.map(({ seq }) => seq)}::bigint[])
    order by at desc, seq desc
  `.execute(transaction);
  // A term is only a hash, and must not be what keeps namespaces apart.
  return rows.filter((row) => row.namespace === (namespace ?? row.namespace)).map(({ entry }) => JSON.parse(entry));
}
