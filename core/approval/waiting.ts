import type { ToolApproval } from "#crds/approval.ts";
import type { ApprovalState } from "./state.ts";

/** Until the operator has looked, a call that policy holds counts as waiting. */
export const isAgentWaiting = ({ spec, status }: ToolApproval): boolean =>
  status?.agentWaiting ?? spec.request.hold !== undefined;

/** Whether the call has yet to be sent or handed over, so that it matters whether its agent is there. */
export const needsAgent = ({ stage, decision, releases, revoked }: ApprovalState): boolean =>
  ["open", "decided", "ready"].includes(stage) && decision?.verdict !== "Grant" && releases === 0 && !revoked;
