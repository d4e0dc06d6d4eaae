import type { EntryWith } from "#core/audit/entry.ts";
import type { ReviewItem } from "#core/audit/review.ts";
import { findSuggestions, type Suggestion } from "#core/audit/suggest.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { AuditTrail } from "../database/audit-trail.ts";
import { latestApprovals } from "../database/latest-approvals.ts";

const ITEMS_PER_STATE = 500;

export interface SuggestionPorts {
  policyStore: Pick<PolicyStore, "in" | "all">;
  stores: { trail: Pick<AuditTrail, "database" | "reviews"> };
}

/** A suggestion patches a policy, so only these can have one. */
export const namespacesWithPolicies = ({ policyStore }: SuggestionPorts): string[] =>
  [...new Set(policyStore.all().map(({ namespace }) => namespace))].sort();

const isDenied = ({ record }: EntryWith<"approval">): boolean =>
  record.phase === "Denied" || record.decision?.verdict === "Deny";

/** It reads the latest decisions and flags, up to a fixed amount. */
export async function suggestionsIn(
  { stores: { trail }, policyStore }: SuggestionPorts,
  namespace: string,
  signal?: AbortSignal,
): Promise<Suggestion[]> {
  const policies = policyStore.in(namespace);
  if (policies.length === 0) return [];
  const approvals = await trail.database.read((transaction) => latestApprovals(transaction, namespace), signal);
  const items: ReviewItem[] = [];
  for (const state of ["flagged", "closed", "waiting", "accepted"] as const) {
    // Calls that merely ran only show what a floor would cost, and it takes a refusal to suggest one.
    if (state === "waiting" && items.length === 0 && !approvals.some(isDenied)) break;
    items.push(...(await trail.reviews.items({ namespace, state, limit: ITEMS_PER_STATE }, signal)).items);
  }
  return findSuggestions(approvals, items, policies);
}
