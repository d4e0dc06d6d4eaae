import type { Refusal } from "#core/contract/link.ts";
import type { ApprovalRef } from "#core/contract/outcome.ts";
import { gatedMarks, standingRefusal } from "#core/decide/refusal.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import { durationMs, type Origin } from "#crds/scalars.ts";
import type { Dependencies } from "./dependencies.ts";

export const approvalRef = ({ metadata: { namespace = "", name } }: ToolApproval): ApprovalRef => ({ namespace, name });

export const isFrom = ({ spec: { request } }: ToolApproval, { namespace, serviceAccount, workload }: Origin): boolean =>
  request.origin.workload === workload &&
  request.origin.serviceAccount === serviceAccount &&
  request.origin.namespace === namespace;

export function refusalEnd({ spec: { request, decision } }: ToolApproval): Date {
  return new Date(Date.parse(decision?.decidedAt ?? request.expiresAt) + durationMs(request.refusalTTL));
}

export function toRefusal(approval: ToolApproval): Refusal {
  const { request, decision } = approval.spec;
  return {
    approval: approvalRef(approval),
    argumentDigest: request.argumentDigest,
    marks: gatedMarks(request),
    message: decision?.message,
    until: refusalEnd(approval).toISOString(),
  };
}

/** The denials that stand against an origin. */
export function standingRefusals(approvals: ToolApproval[], origin: Origin): Refusal[] {
  return approvals
    .filter(
      (one) =>
        one.spec.decision?.verdict === "Deny" &&
        !one.spec.revoked &&
        isFrom(one, origin) &&
        refusalEnd(one) > new Date(),
    )
    .map(toRefusal);
}

/** The denial that answers this call, if one does. It may have come after the call was put to a person. */
export function refusalAgainst(
  { informers }: Pick<Dependencies, "informers">,
  origin: Origin,
  call: ShownCall,
): Refusal | undefined {
  const refusals = standingRefusals(informers.approvals.in(origin.namespace), origin);
  return standingRefusal({ argumentDigest: call.argumentDigest, marks: gatedMarks(call) }, refusals, new Date());
}
