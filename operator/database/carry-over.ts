import type { Entry } from "#core/audit/entry.ts";
import { gapRecord } from "#core/audit/gaps.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Log } from "#runtime/log.ts";
import type { OperatorMetrics } from "../metrics.ts";
import { JOURNAL_STREAMS, type Journal, type JournalStream } from "../store/journal.ts";
import { type BatchRef, claimBatches } from "./batches.ts";
import { fileRecord, toNewRecord } from "./filing.ts";
import { ensurePartition, partitionFor } from "./partitions.ts";
import type { NewRecord } from "./projection.ts";
import type { RecordWriter } from "./record-writer.ts";
import { countDropped } from "./reviews/counts.ts";
import { setApart } from "./set-apart.ts";
import type { Sql } from "./tables.ts";

interface Ports {
  stores: { journal: Journal; trail: { writer: Pick<RecordWriter, "transaction" | "project" | "refusal"> } };
  metrics: Pick<OperatorMetrics, "recordGaps">;
  log: Log;
}

const batchOf = (namespace: string, id: string): BatchRef => ({ namespace, id, remembered: "long" });

/**
 * Moves the first release's records from Redis, with their hashes and chains. Each leaves Redis only once it is
 * committed, and is stored once however often this is cut short. The review queue follows from the records themselves.
 */
export async function carryOver(ports: Ports, signal: AbortSignal): Promise<void> {
  const { journal, trail } = ports.stores;
  if (await journal.isEmpty()) return;
  for (const namespace of await journal.namespaces()) {
    for (const stream of JOURNAL_STREAMS) {
      do signal.throwIfAborted();
      while (await movePage(ports, namespace, stream));
    }
  }
  const taken = await journal.takeDropped();
  if (!taken) return;
  await trail.writer.transaction(async (transaction) => {
    const unseen = await claimBatches(transaction, [batchOf("", taken.id)]);
    if (unseen.length > 0) await countDropped(transaction, taken.counts);
  });
  await journal.forgetDropped(taken.id);
}

/** True if more may wait. */
async function movePage({ stores, metrics, log }: Ports, namespace: string, stream: JournalStream): Promise<boolean> {
  const { journal, trail } = stores;
  if (trail.writer.refusal) throw new Error(trail.writer.refusal);
  const { ids, texts, isFull } = await journal.oldest(namespace, stream);
  let [moved, lost] = [0, 0];
  await trail.writer.transaction(async (transaction, append) => {
    const batches = texts.map((json) => batchOf(namespace, json));
    await setApart(transaction, await claimBatches(transaction, batches), {
      async write(unseen) {
        const records = unseen.map(({ id: json }) => readEntry(json, stream));
        await prepareFor(transaction, records);
        await trail.writer.project(transaction, records);
        moved += records.length;
      },
      async giveUp(_batch, error) {
        log.error({ namespace, cause: errorMessage(error) }, "a record in Redis cannot be carried over");
        lost++;
      },
    });
    if (lost > 0) await append({ namespace }, [gapRecord({ count: lost, cause: "unstorable" })]);
  });
  metrics.recordGaps.inc(lost);
  if (moved > 0) log.info({ namespace, count: moved }, "records were carried over from Redis");
  await journal.remove(namespace, stream, ids);
  return isFull;
}

async function prepareFor(transaction: Sql, records: NewRecord[]): Promise<void> {
  const partitions = records.map(({ retention, at }) => partitionFor(retention, at));
  for (const partition of new Map(partitions.map((one) => [one.name, one])).values())
    await ensurePartition(transaction, partition);
  // A new leader records the present phase of each approval again, under the same id.
  const phases = records.flatMap(({ entry: { namespace, record } }) =>
    record.kind === "approval" ? batchOf(namespace, record.id) : [],
  );
  await claimBatches(transaction, phases);
}

/** A `notable` chain mixes writes with decisions. All of it is kept as decisions, so that retention leaves no holes in it. */
function readEntry(json: string, stream: JournalStream): NewRecord {
  const entry: Entry = JSON.parse(json);
  const retention = stream === "routine" ? "reads" : "decisions";
  return toNewRecord(entry, Buffer.from(json), { ...fileRecord(entry.record), retention });
}
