import type { Refusal } from "#core/contract/link.ts";
import type { ApprovalRef } from "#core/contract/outcome.ts";
import { gatedMarks, standingRefusal } from "#core/decide/refusal.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import { currentState } from "./history.ts";
import { refusalEnd } from "./refusal-end.ts";

export const approvalRef = ({ metadata: { namespace = "", name } }: ToolApproval): ApprovalRef => ({ namespace, name });

export const isFrom = ({ spec: { request } }: ToolApproval, { namespace, serviceAccount, workload }: Origin): boolean =>
  request.origin.workload === workload &&
  request.origin.serviceAccount === serviceAccount &&
  request.origin.namespace === namespace;

export function toRefusal(approval: ToolApproval): Refusal {
  const { request, decision } = approval.spec;
  return {
    approval: approvalRef(approval),
    argumentDigest: request.argumentDigest,
    traceId: request.traceId,
    marks: gatedMarks(request),
    message: decision?.message,
    until: refusalEnd(approval).toISOString(),
  };
}

/** The denials that stand against an origin. */
export function standingRefusals(approvals: ToolApproval[], origin: Origin, now: Date): Refusal[] {
  return approvals
    .filter(({ spec }) => spec.decision?.verdict === "Deny" && !spec.revoked)
    .filter((denial) => isFrom(denial, origin) && refusalEnd(denial) > now)
    .map(toRefusal);
}

/** The denial that answers this call, if one does. It may have come after the call was put to a person. */
export function findRefusal(
  approvals: ToolApproval[],
  origin: Origin,
  call: ShownCall,
  now: Date,
): Refusal | undefined {
  const refusals = standingRefusals(approvals, origin, now);
  return standingRefusal({ argumentDigest: call.argumentDigest, marks: gatedMarks(call) }, refusals, now);
}

/** Why a request was closed without a decision of its own. */
export const deniedIn = (denial: string): string => `The same effect was denied in ${denial}.`;

/** The other open requests that would be closed if these were denied. */
export function closedByDenying(denied: ToolApproval[], known: ToolApproval[], now: Date): ToolApproval[] {
  const uids = new Set(denied.map(({ metadata }) => metadata.uid));
  const denials = denied.map(({ spec: { request } }) => ({ request, marks: new Set(gatedMarks(request)) }));
  return known.filter((other) => {
    if (uids.has(other.metadata.uid) || currentState(other, now).stage !== "open") return false;
    const { argumentDigest } = other.spec.request;
    const own = gatedMarks(other.spec.request);
    return denials.some(
      ({ request, marks }) =>
        isFrom(other, request.origin) &&
        (request.argumentDigest === argumentDigest || own.some((one) => marks.has(one))),
    );
  });
}
