import {
  agreeing,
  belongsTo,
  describeMissing,
  describeQuorums,
  narrowestLimits,
  quorumsFor,
  shortfall,
} from "#core/approval/quorum.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { type ApprovalDecision, type ApprovalSpec, MAX_APPROVALS, type ToolApproval } from "#crds/approval.ts";

/**
 * The spec with one more person's word in it: as the decision if that settles the request, and otherwise beside it.
 * `given` is stamped, and its `groups` are all of that person's. Throws `InvalidInput` where it cannot count.
 */
export function countDecision({ metadata, spec }: ToolApproval, { joint, ...given }: ApprovalDecision): ApprovalSpec {
  const quorums = given.verdict === "Deny" ? [] : quorumsFor(spec, given);
  const named = given.groups?.filter((group) => quorums.some(({ groups }) => groups?.includes(group))) ?? [];
  const stamped = { ...given, groups: named.length > 0 ? named : undefined };
  if (quorums.length === 0) return { ...spec, decision: stamped };

  const earlier = agreeing(spec, stamped);
  const wanted = shortfall(quorums, earlier);
  const repeated = earlier.find(({ decidedBy }) => decidedBy === stamped.decidedBy);
  if (repeated) {
    throw new InvalidInput(
      `${repeated.decidedBy} has already approved this via ${repeated.via}, and one person counts once. ` +
        `It needs ${describeMissing(wanted) || "another person's decision"}`,
    );
  }
  if (wanted.length > 0 && !wanted.some((quorum) => belongsTo(quorum, stamped)))
    throw new InvalidInput(`this needs ${describeMissing(wanted)}, and ${stamped.decidedBy} is in no such group`);

  const counted = [...earlier, stamped];
  const approval = { ...stamped, ...narrowestLimits(spec, counted) };
  if (shortfall(quorums, counted).length === 0) return { ...spec, decision: approval };

  const { approvals = [] } = spec;
  // Whoever writes a plain decision takes it as final, and would report a call as approved that is not.
  if (!joint) {
    throw new InvalidInput(
      `this needs the approval of ${describeQuorums(quorums)}, so yours cannot be the decision yet, and it was not recorded. ` +
        `Run "kubectl cb4a approve ${metadata.name}" with a current plugin, or set spec.decision.joint to true`,
    );
  }
  if (approvals.length >= MAX_APPROVALS)
    throw new InvalidInput(`the request already holds ${MAX_APPROVALS} approvals that did not agree: deny it`);
  return { ...spec, approvals: [...approvals, approval] };
}
