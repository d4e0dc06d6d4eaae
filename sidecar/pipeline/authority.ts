import type { ApprovalRef } from "#core/contract/outcome.ts";

/** The approval or grant, one use of which the store has given to a call. */
export interface Authority {
  kind: "token" | "grant";
  approval: ApprovalRef;
  /** Set where the approval waits to hear how its call ended. */
  uid?: string;
  /** Whether the call joins the review queue. */
  review: boolean;
}
