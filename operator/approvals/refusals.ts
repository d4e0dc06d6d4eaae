import * as refusals from "#core/approval/refusals.ts";
import type { Refusal } from "#core/contract/link.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";

/** The denials that stand now, for the parts of the operator that keep no clock. */
export const standingRefusals = (approvals: ToolApproval[], origin: Origin): Refusal[] =>
  refusals.standingRefusals(approvals, origin, new Date());

export function refusalAgainst(
  { informers }: { informers: { approvals: { in(namespace: string): ToolApproval[] } } },
  origin: Origin,
  call: ShownCall,
): Refusal | undefined {
  return refusals.findRefusal(informers.approvals.in(origin.namespace), origin, call, new Date());
}
