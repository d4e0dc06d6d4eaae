import { createHash } from "node:crypto";
import { groupBy } from "#core/contract/group.ts";
import type { ReviewItem } from "./entry.ts";

/** What one agent did in one conversation. */
export interface ReviewGroup {
  id: string;
  namespace: string;
  workload?: string;
  session?: string;
  goal?: string;
  /** Escalated items form groups of their own, so that nobody accepts one along with a day's file writes. */
  escalated: boolean;
  items: ReviewItem[];
}

/** The escalated ones first. */
export function reviewGroups(items: ReviewItem[]): ReviewGroup[] {
  const groups = groupBy(items, ({ entry, escalation }) =>
    JSON.stringify([entry.namespace, entry.workload, entry.record.call.session, escalation !== undefined]),
  );
  return [...groups]
    .map(([key, members]): ReviewGroup => {
      const [
        {
          entry: {
            namespace,
            workload,
            record: { call },
          },
          escalation,
        },
      ] = members;
      const id = `g-${createHash("sha256").update(key).digest("hex").slice(0, 6)}`;
      return {
        id,
        namespace,
        workload,
        session: call.session,
        goal: call.goal,
        escalated: escalation !== undefined,
        items: members,
      };
    })
    .sort((a, b) => Number(b.escalated) - Number(a.escalated));
}
