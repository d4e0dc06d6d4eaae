import { groupBy } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import { suggestionsIn } from "../audit/queries.ts";
import type { Informers } from "../cluster/informers.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { EventPublisher } from "../event-publisher.ts";
import { namespaceObject } from "../event-publisher.ts";
import type { Settings } from "../settings.ts";
import type { AuditStore } from "../store/audit-store.ts";
import type { ReviewQueue } from "../store/review-queue.ts";
import type { SharedCache } from "../store/shared-cache.ts";

const DAY_MS = 86_400_000;

interface Ports {
  informers: Pick<Informers, "policies">;
  policyStore: Pick<PolicyStore, "in" | "routesIn">;
  settings: Pick<Settings, "audit">;
  publisher: Pick<EventPublisher, "announce" | "event">;
  stores: {
    audit: Pick<AuditStore, "namespaces" | "entries">;
    reviews: Pick<ReviewQueue, "waiting" | "dropped">;
    cache: Pick<SharedCache, "get" | "isFirst">;
  };
}

/** Once a day, tells each namespace what waits for review. */
export async function sendDigests({ settings, stores, policyStore, publisher }: Ports): Promise<void> {
  const now = new Date();
  if (now.getUTCHours() < settings.audit.digestHour) return;
  for (const namespace of await stores.audit.namespaces()) {
    const memo = `digest:${namespace}:${now.toISOString().slice(0, 10)}`;
    if ((await stores.cache.get(memo)) !== undefined) continue;
    const items = await stores.reviews.waiting(namespace);
    if (items.length === 0 || !(await stores.cache.isFirst(memo, DAY_MS))) continue;
    const agents = [...groupBy(items, ({ entry }) => entry.workload ?? "")].map(
      ([workload, own]) => `${workload} ${own.length}`,
    );
    const escalated = items.filter(({ escalation }) => escalation !== undefined).length;
    const dropped = await stores.reviews.dropped(namespace);
    const message = `${count(items.length, "call")} to review (${agents.join(", ")}), ${escalated} escalated. ${dropped} have left the window unreviewed. Run kubectl cb4a review -n ${namespace}.`;
    publisher.announce(
      namespaceObject(namespace),
      { reason: "ReviewDigest", message },
      policyStore.routesIn(namespace),
    );
  }
}

/** Raises an Event on a policy for each new suggestion. */
export async function raiseSuggestions(ports: Ports): Promise<void> {
  const { stores, informers, publisher } = ports;
  for (const namespace of await stores.audit.namespaces()) {
    for (const { id, policy, summary } of await suggestionsIn(ports, namespace)) {
      const object = informers.policies.get(namespace, policy);
      if (!object || !(await stores.cache.isFirst(`suggested:${namespace}:${id}`, 7 * DAY_MS))) continue;
      publisher.event(object, {
        reason: "NewSuggestion",
        message: `Decisions support a change: ${summary}. Run kubectl cb4a suggest -n ${namespace}.`,
      });
    }
  }
}
