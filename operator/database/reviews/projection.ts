import { sql } from "kysely";
import { type AuditRecord, recordTraceIds } from "#core/audit/entry.ts";
import { type ReviewStep, stepOf } from "#core/audit/review.ts";
import { conversationKey, groupId } from "#core/audit/review-groups.ts";
import { afterRerun, stateOf, withStep } from "#core/audit/review-history.ts";
import type { NewRecord, Projection } from "../projection.ts";
import type { Sql } from "../tables.ts";
import { recount } from "./counts.ts";
import { advanceClock, asRows, findRows, type ItemKey, keyOf, storableId, withEntries } from "./rows.ts";
import type { ItemRow } from "./tables.ts";

const concernsReview = (record: AuditRecord): boolean =>
  record.kind === "review" ||
  (record.kind === "call" && record.review) ||
  (record.kind === "note" && record.topic === "escalation");

const keysOf = ({ entry: { namespace, record } }: NewRecord): ItemKey[] =>
  recordTraceIds(record).map((traceId) => ({ namespace, trace_id: storableId(traceId) }));

/** Items change only here, by records, so replaying the records gives the same items. It runs after `insertRecords`. */
export const projectReviews: Projection = async (transaction, all) => {
  const records = all.filter(({ entry }) => concernsReview(entry.record));
  if (records.length === 0) return;
  const start = await advanceClock(transaction, records.length);
  const keys = new Map(records.flatMap(keysOf).map((key) => [keyOf(key), key]));
  const before = await findRows(transaction, [...keys.values()]);
  const items = new Map(before.map((item) => [keyOf(item), item]));
  for (const [index, record] of records.entries()) {
    for (const key of keysOf(record)) {
      const next = apply(items.get(keyOf(key)), key, record, String(start + index + 1));
      if (next) items.set(keyOf(key), { ...next, group_id: groupId(next.conversation, !next.ordinary) });
    }
  }
  const after = [...items.values()];
  const flagged = after.filter(({ state }) => state === "flagged");
  const others = after.filter(({ state }) => state !== "flagged");
  await save(transaction, [...others, ...(await withEntries(transaction, flagged))]);
  await recount(transaction, before, after);
};

/** Gives nothing where the record changes nothing. */
function apply(known: ItemRow | undefined, key: ItemKey, { entry, at }: NewRecord, tick: string): ItemRow | undefined {
  const { record } = entry;
  const item = known ?? unrecorded(key, at, tick);
  const history: ReviewStep[] = JSON.parse(item.history);
  const queued = { state: "waiting", queued: tick, settled: null } as const;

  if (record.kind === "note") {
    const escalated = { ...item, ordinary: false, escalation: JSON.stringify(record.text) };
    return item.state === "waiting" ? { ...escalated, ...queued } : escalated;
  }
  if (record.kind === "call" && item.state !== "flagged") {
    return {
      ...item,
      ...queued,
      workload: entry.workload ?? "",
      conversation: conversationKey({ ...entry, record }),
      history: JSON.stringify(afterRerun(history)),
      at,
      chain_id: entry.chain.id,
      chain_index: entry.chain.index,
      entry: null,
    };
  }
  if (record.kind !== "review" || item.state === "unrecorded") return undefined;
  const steps = withStep(history, stepOf(record));
  const state = stateOf(steps);
  const place = state === "waiting" ? queued : { state, settled: item.settled ?? tick };
  return { ...item, ...place, history: JSON.stringify(steps), changed: tick, reviewed_at: at };
}

const unrecorded = (key: ItemKey, at: Date, tick: string): ItemRow => ({
  namespace: key.namespace,
  trace_id: key.trace_id,
  workload: "",
  state: "unrecorded",
  conversation: "",
  group_id: "",
  ordinary: true,
  escalation: null,
  history: "[]",
  queued: tick,
  settled: null,
  changed: tick,
  reviewed_at: null,
  at,
  chain_id: null,
  chain_index: null,
  entry: null,
});

async function save(transaction: Sql, items: ItemRow[]): Promise<void> {
  const [first] = items;
  if (!first) return;
  const updates = Object.keys(first).map((column) => sql`${sql.id(column)} = ${sql.id("excluded", column)}`);
  await sql`
    insert into review_items select * from ${asRows("review_items", items)}
    on conflict (trace_id, namespace) do update set ${sql.join(updates)}
  `.execute(transaction);
}
