import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { EntryWith, ReviewItem, ReviewRequest } from "#core/audit/entry.ts";
import { auditKeys } from "./audit-scripts.ts";
import type { AuditStore } from "./audit-store.ts";

/** The calls that ran and that nobody has looked at yet. The audit store puts them in, and counts those that it drops. */
export class ReviewQueue {
  readonly #redis: Redis;
  readonly #audit: AuditStore;

  constructor(redis: Redis, audit: AuditStore) {
    this.#redis = redis;
    this.#audit = audit;
  }

  /** Escalated items first, and then the oldest. */
  async waiting(namespace: string): Promise<ReviewItem[]> {
    const { queue, notable } = auditKeys(namespace);
    const ids = Object.values(await this.#redis.hgetall(queue)).sort();
    const found = await Promise.all(ids.map((id) => this.#redis.xrange(notable, id, id)));
    const entries: (EntryWith<"call"> | EntryWith<"note">)[] = found
      .flat()
      .map(([, fields]) => JSON.parse(fields[3] as string));
    const escalations = new Map(
      entries.flatMap(({ record }) => (record.kind === "note" ? [[record.traceId, record.text]] : [])),
    );
    return entries
      .filter((entry): entry is EntryWith<"call"> => entry.record.kind === "call")
      .map((entry) => ({ entry, escalation: escalations.get(entry.record.call.traceId) }))
      .sort((a, b) => Number(b.escalation !== undefined) - Number(a.escalation !== undefined));
  }

  /** Gives the items that were still waiting. */
  async settle(
    namespace: string,
    { traceIds: asked, verdict, note }: ReviewRequest,
    reviewedBy: string,
  ): Promise<string[]> {
    const { queue } = auditKeys(namespace);
    const present = await this.#redis.hmget(queue, ...asked.map((traceId) => `item:${traceId}`));
    const traceIds = asked.filter((_, index) => present[index]);
    if (traceIds.length === 0) return [];
    // Recorded first, so that a failure leaves the items in the queue.
    await this.#audit.append({ namespace }, [
      { kind: "review", id: randomUUID(), at: new Date().toISOString(), traceIds, verdict, note, reviewedBy },
    ]);
    await this.#redis.hdel(queue, ...traceIds.flatMap((traceId) => [`item:${traceId}`, `escalation:${traceId}`]));
    return traceIds;
  }

  async dropped(namespace: string): Promise<number> {
    return Number(await this.#redis.hget(auditKeys(namespace).dropped, namespace));
  }
}
