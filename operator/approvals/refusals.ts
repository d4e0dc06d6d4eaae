import type { Refusal } from "#core/contract/link.ts";
import type { ApprovalRef } from "#core/contract/outcome.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { durationMs, type Origin } from "#crds/scalars.ts";

export const refOf = ({ metadata: { namespace = "", name } }: ToolApproval): ApprovalRef => ({ namespace, name });

export const isFrom = ({ spec: { request } }: ToolApproval, { namespace, serviceAccount, workload }: Origin): boolean =>
  request.origin.workload === workload &&
  request.origin.serviceAccount === serviceAccount &&
  request.origin.namespace === namespace;

export function refusalEnd({ spec: { request, decision } }: ToolApproval): Date {
  return new Date(Date.parse(decision?.decidedAt ?? request.expiresAt) + durationMs(request.refusalTTL));
}

export function refusalOf(approval: ToolApproval): Refusal {
  const { request, decision } = approval.spec;
  return {
    approval: refOf(approval),
    argumentDigest: request.argumentDigest,
    // Denying `cd repo && git push` refuses the push, and not the `cd`.
    fingerprints: request.effects.flatMap(({ gated, fingerprint }) => (gated ? fingerprint : [])),
    message: decision?.message,
    until: refusalEnd(approval).toISOString(),
  };
}

/** The denials that stand against an origin. */
export function refusalsOf(approvals: ToolApproval[], origin: Origin): Refusal[] {
  return approvals
    .filter(
      (one) =>
        one.spec.decision?.verdict === "Deny" &&
        !one.spec.revoked &&
        isFrom(one, origin) &&
        refusalEnd(one) > new Date(),
    )
    .map(refusalOf);
}
