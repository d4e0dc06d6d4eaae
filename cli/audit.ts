import { type Entry, type ReviewItem, type ReviewRequest, recordTime } from "#core/audit/entry.ts";
import { groupBy } from "#core/contract/group.ts";
import { reviews } from "#kube/audit.ts";
import { ApiError, type Kube } from "#kube/client.ts";

const ITEMS_PER_REQUEST = 5000;

/** The API server's own words for a missing or unreachable APIService do not say what is missing. */
export function explainAudit(error: unknown): never {
  const isAbsent =
    error instanceof ApiError && (error.status === 503 || (error.status === 404 && !error.message.includes("trace")));
  if (!isAbsent) throw error;
  throw new Error(
    `the audit API is not available (${error.message}): it needs the chart's audit.api, the operator and Redis. Run kubectl cb4a doctor`,
  );
}

export async function settleItems(
  kube: Kube,
  items: ReviewItem[],
  verdict: ReviewRequest["verdict"],
  note?: string,
): Promise<void> {
  for (const [namespace, own] of groupBy(items, ({ entry }) => entry.namespace)) {
    const all = own.map(({ entry }) => entry.record.call.traceId);
    while (all.length > 0)
      await kube
        .create(reviews(namespace), { traceIds: all.splice(0, ITEMS_PER_REQUEST), verdict, note })
        .catch(explainAudit);
  }
}

/** Records are stored as they arrive, and a call's arrives when the call ends. */
export const byTime = (one: Entry, other: Entry): number =>
  Date.parse(recordTime(one.record)) - Date.parse(recordTime(other.record));
