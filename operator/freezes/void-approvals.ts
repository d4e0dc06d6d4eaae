import { currentState } from "#core/approval/history.ts";
import { type ApprovalState, canRevoke, isLive } from "#core/approval/state.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { observeToken } from "../approvals/observe.ts";
import type { ApprovalPorts } from "../approvals/ports.ts";

type Ports = Pick<ApprovalPorts, "approvals" | "tokens" | "digestKey" | "clock">;

/** Whether it may yet let a call run or go on. A refusal is left alone, since revoking would lift it. */
function hasPowerLeft(state: ApprovalState, now: Date): boolean {
  if (state.revoked) return false;
  if (isLive(state)) return true;
  if (state.stage === "sent") return state.continuation?.state === "Awaited";
  return state.stage === "usedUp" && canRevoke(state, now);
}

/** Revokes open requests, unspent approvals and grants. False if one changed meanwhile, and needs another look. */
export async function voidApprovals(ports: Ports, candidates: ToolApproval[], by: string): Promise<boolean> {
  const now = ports.clock.now();
  const live = candidates.filter((approval) => hasPowerLeft(currentState(approval, now), now));
  const revoked = await Promise.all(
    live.map(async (approval) => {
      const written = await ports.approvals.withdraw(approval, by);
      // Every replica takes the token back too, but it must be gone before the freeze can end.
      if (written) await observeToken(ports, written);
      return written;
    }),
  );
  return revoked.every(Boolean);
}
