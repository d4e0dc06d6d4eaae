import {
  countedApprovals,
  describeMissing,
  quorumsFor,
  seconding,
  shortfall,
  standingProposal,
} from "#core/approval/quorum.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { visible } from "#core/contract/text.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { Draft } from "./decide.ts";

/** The same edit or grant that an earlier approver has proposed. */
export function agreement({ spec }: ToolApproval, { reason, validFor }: { reason?: string; validFor?: string }): Draft {
  const proposal = standingProposal(spec);
  if (!proposal) throw new InvalidInput("nobody has proposed an edit or a grant, so leave out --agree");
  return { ...seconding(proposal), message: reason, validFor: validFor ?? proposal.validFor };
}

/** What an approval will do to the count, from a dry run of it. */
export function countNotice({ spec: before }: ToolApproval, { spec: after }: ToolApproval): string {
  const counted = countedApprovals(after);
  const dropped = counted.length === 1 ? countedApprovals(before).map(({ decidedBy }) => decidedBy) : [];
  const missing = shortfall(quorumsFor(after, counted.at(-1)), counted);
  const sentences = [
    dropped.length > 0 && `This is not what ${dropped.join(", ")} approved, so the count starts again.`,
    missing.length > 0 && `After yours, it needs ${describeMissing(missing)}.`,
  ];
  return visible(sentences.filter(Boolean).join(" "));
}
