import { countedApprovals, describeMissing, describeQuorums, quorumsFor, shortfall } from "#core/approval/quorum.ts";
import type { ApprovalDecision, ToolApproval } from "#crds/approval.ts";
import { type Fact, fact } from "./describe.ts";

const APPROVED: Partial<Record<ApprovalDecision["verdict"], string>> = { Edit: " an edit", Grant: " a grant" };

/** For a request that needs more than any one person: whom it needs, and who has approved so far. */
export function approverFacts({ spec }: ToolApproval): Fact[] {
  const counted = countedApprovals(spec);
  const quorums = quorumsFor(spec, counted.at(-1));
  const { decision, approvals = [] } = spec;
  if (quorums.length === 0 && approvals.length === 0) return [];
  const missing = decision || counted.length === 0 ? [] : shortfall(quorums, counted);
  const uncounted = approvals.filter((one) => !counted.includes(one));
  return [
    ...fact("Needs", [describeQuorums(quorums), missing.length > 0 && `still to come: ${describeMissing(missing)}`]),
    ...fact("Approvers", counted.length > 0 || decision ? counted.map(approvalLine) : ["nobody yet"]),
    ...fact("Not counted", uncounted.map(approvalLine)),
  ];
}

function approvalLine({ verdict, decidedBy, via, message }: ApprovalDecision): string {
  return `${decidedBy} approved${APPROVED[verdict] ?? ""}${via ? ` via ${via}` : ""}${message ? `: ${message}` : ""}`;
}

/** For a list: `1/2 ann`. Absent where any one person will do. */
export function approverTally({ spec }: ToolApproval): string | undefined {
  const counted = countedApprovals(spec);
  const quorums = quorumsFor(spec, counted.at(-1));
  if (quorums.length === 0) return undefined;
  const atLeast = counted.length + Math.max(0, ...shortfall(quorums, counted).map(({ approvers }) => approvers));
  return `${counted.length}/${atLeast} ${counted.map(({ decidedBy }) => decidedBy).join(",")}`.trim();
}

export const agreeCommand = ({ metadata: { namespace, name } }: ToolApproval): string =>
  `kubectl cb4a approve ${name} -n ${namespace} --agree`;
