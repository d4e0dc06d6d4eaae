import { chooseGrants, isInForce, settledBy } from "#core/approval/coverage.ts";
import { currentState } from "#core/approval/history.ts";
import { type ApprovalEvent, awaitsGrantUse } from "#core/approval/state.ts";
import type { GatedCall } from "#core/contract/link.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ApprovalPorts } from "./ports.ts";

/** A grant settles the requests that it covers, so that nobody approves a call that runs, or has run, without them. */

type Ports = Pick<ApprovalPorts, "approvals" | "clock">;

const names = (grants: ToolApproval[]): string[] => grants.map(({ metadata }) => metadata.name);

/** For the leader: whether a grant settles this open request, or the one that settled it has ended first. */
export function observeCoverage({ approvals, clock }: Ports, approval: ToolApproval): ApprovalEvent[] {
  const { request } = approval.spec;
  const now = clock.now();
  const others = approvals
    .list(request.origin.namespace)
    .filter(({ metadata }) => metadata.uid !== approval.metadata.uid);
  const grants = others.filter((one) => isInForce(one, now));
  const coverage = approval.status?.coveredBy;
  const covering = chooseGrants(grants, request.origin, request);
  if (coverage && covering.length === 0) {
    const message = `The grant ${coverage.grants.join(" and ")} covered this call, but ended or was used up first. A repeat asks anew.`;
    return [{ type: "closed", reason: "GrantExpired", message }];
  }
  if (coverage || covering.length === 0) return [];
  const settling = settledBy(grants, [approval, ...others], now).get(approval);
  return settling ? [{ type: "covered", coverage: { grants: names(settling) } }] : [];
}

/**
 * A call does not wait for the leader: its open request is settled before it runs under a grant. That write and a
 * person's decision both check the resource's version, so only one of them happens. Gives the request as it then is.
 */
export async function settleBeforeUse(
  ports: Ports,
  approval: ToolApproval,
  grants: ToolApproval[],
): Promise<ToolApproval | "decided" | undefined> {
  const { approvals, clock } = ports;
  if (grants.length === 0 || currentState(approval, clock.now()).stage !== "open") return approval;
  try {
    return await approvals.replaceStatus(approval, { ...approval.status, coveredBy: { grants: names(grants) } });
  } catch (error) {
    const { name, uid, resourceVersion } = approval.metadata;
    const current = await approvals.fetch(approval.spec.request.origin.namespace, name);
    if (!current || current.metadata.uid !== uid) return undefined;
    if (current.metadata.resourceVersion === resourceVersion) throw error;
    const verdict = current.spec.decision?.verdict;
    return verdict && verdict !== "Grant" ? "decided" : settleBeforeUse(ports, current, grants);
  }
}

/** The use is already counted, so a failure to write it down must not cost the call. */
export async function noteUse(
  { approvals, clock }: Ports,
  approval: ToolApproval,
  grants: ToolApproval[],
  { proposed }: GatedCall,
): Promise<void> {
  if (!awaitsGrantUse(currentState(approval, clock.now()))) return;
  const coveredBy = { grants: names(grants), usedAt: clock.now().toISOString() };
  await approvals.patchStatus(approval, proposed ? { releases: 1 } : { coveredBy }).catch(() => undefined);
}
