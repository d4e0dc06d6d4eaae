import { groupBy } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import type { Announcer } from "../announcer.ts";
import { namespaceObject } from "../announcer.ts";
import { suggestionsIn } from "../audit/queries.ts";
import type { Informers } from "../cluster/informers.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { Settings } from "../settings.ts";
import type { AuditStore } from "../store/audit-store.ts";
import type { Memos } from "../store/memos.ts";
import type { ReviewQueue } from "../store/review-queue.ts";

const DAY_MS = 86_400_000;

interface Ports {
  informers: Pick<Informers, "policies">;
  policyStore: Pick<PolicyStore, "in" | "routesIn">;
  settings: Pick<Settings, "audit">;
  announcer: Pick<Announcer, "announce" | "event">;
  stores: {
    audit: Pick<AuditStore, "namespaces" | "entries">;
    reviews: Pick<ReviewQueue, "waiting" | "dropped">;
    memos: Pick<Memos, "get" | "isFirst">;
  };
}

/** Once a day, tells each namespace what waits for review. */
export async function sendDigests({ settings, stores, policyStore, announcer }: Ports): Promise<void> {
  const now = new Date();
  if (now.getUTCHours() < settings.audit.digestHour) return;
  for (const namespace of await stores.audit.namespaces()) {
    const memo = `digest:${namespace}:${now.toISOString().slice(0, 10)}`;
    if ((await stores.memos.get(memo)) !== undefined) continue;
    const items = await stores.reviews.waiting(namespace);
    if (items.length === 0 || !(await stores.memos.isFirst(memo, DAY_MS))) continue;
    const agents = [...groupBy(items, ({ entry }) => entry.workload ?? "")].map(
      ([workload, own]) => `${workload} ${own.length}`,
    );
    const escalated = items.filter(({ escalation }) => escalation !== undefined).length;
    const dropped = await stores.reviews.dropped(namespace);
    const message = `${count(items.length, "call")} to review (${agents.join(", ")}), ${escalated} escalated. ${dropped} have left the window unreviewed. Run kubectl cb4a review -n ${namespace}.`;
    announcer.announce(
      namespaceObject(namespace),
      { reason: "ReviewDigest", message },
      policyStore.routesIn(namespace),
    );
  }
}

/** Raises an Event on a policy for each new suggestion. */
export async function raiseSuggestions(ports: Ports): Promise<void> {
  const { stores, informers, announcer } = ports;
  for (const namespace of await stores.audit.namespaces()) {
    for (const { id, policy, summary } of await suggestionsIn(ports, namespace)) {
      const object = informers.policies.get(namespace, policy);
      if (!object || !(await stores.memos.isFirst(`suggested:${namespace}:${id}`, 7 * DAY_MS))) continue;
      announcer.event(object, {
        reason: "NewSuggestion",
        message: `Decisions support a change: ${summary}. Run kubectl cb4a suggest -n ${namespace}.`,
      });
    }
  }
}
