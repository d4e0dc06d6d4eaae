import { isStraggler } from "#core/approval/answer.ts";
import { isFinished } from "#core/approval/history.ts";
import { approvalRef, isFrom } from "#core/approval/refusals.ts";
import type { Answer, GatedCall } from "#core/contract/link.ts";
import { quorumMark } from "#core/contract/token.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { Origin } from "#crds/scalars.ts";
import { findToken, liveState } from "./observe.ts";
import type { ApprovalPorts } from "./ports.ts";

type Ports = Pick<ApprovalPorts, "approvals" | "tokens" | "digestKey" | "clock">;

/** Answers a call for which a token is ready, whether it was approved as it is or came out of an edit. */
export async function offerToken(
  ports: Ports,
  origin: Origin,
  call: GatedCall,
  candidates: ToolApproval[],
): Promise<Answer | undefined> {
  let spent: Answer | undefined;
  for (const approval of candidates) {
    const token = !isFinished(approval) && isFrom(approval, origin) && findToken(ports, approval);
    if (!token || token.argumentDigest !== call.argumentDigest || token.tier !== call.tier) continue;
    if (quorumMark(token.require) !== quorumMark(call.require)) continue;
    // The copy may be behind. A token is guarded by its retirement, and a release only by this.
    const current = call.proposed ? await ports.approvals.fetch(origin.namespace, token.approval.name) : approval;
    if (current?.metadata.uid !== token.approval.uid || (await liveState(ports, current)).stage !== "ready") continue;
    const about = { approval: approvalRef(approval), traceId: token.traceId };
    if (!call.proposed) return { state: "approved", ...about };

    const { state, releasedAt } = await ports.tokens.release(token, ports.clock.now());
    if (state === "ready" && !releasedAt)
      return { state: "granted", ...about, review: false, as: "release", uid: approval.metadata.uid };
    if (!releasedAt || isStraggler(releasedAt, ports.clock.now()))
      spent = { state: "closed", ...about, reason: "spent" };
  }
  return spent;
}
