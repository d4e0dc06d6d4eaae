import type { ToolApproval } from "#crds/approval.ts";
import { findCondition } from "#crds/conditions.ts";
import { REVOKER_ANNOTATION } from "#crds/names.ts";
import { whyUnsupported } from "./quorum.ts";
import { type ApprovalEvent, type ApprovalState, type CloseReason, opened, step } from "./state.ts";

/** Where an approval stands: what its resource records, then what was observed elsewhere, then the time. */
export function currentState(approval: ToolApproval, now: Date, observed: ApprovalEvent[] = []): ApprovalState {
  const events: ApprovalEvent[] = [...recordedEvents(approval), ...observed, { type: "timePassed" }];
  return events.reduce((state, event) => step(state, event, now), opened(approval.spec.request.expiresAt));
}

/** Whether the status already says that it will let no new call run. */
export const isFinished = ({ status }: ToolApproval): boolean =>
  !["Pending", "Approved", undefined].includes(status?.phase);

function* recordedEvents(approval: ToolApproval): Generator<ApprovalEvent> {
  const { metadata, spec, status = {} } = approval;
  // First, since a decision can be written over it while the webhook is absent.
  if (status.coveredBy) yield { type: "covered", coverage: status.coveredBy };
  if (spec.decision) yield { type: "decided", decision: spec.decision };
  const unsupported = whyUnsupported(spec);
  if (unsupported) yield { type: "closed", reason: "TooFewApprovers", message: unsupported };
  if (status.token) yield { type: "prepared", expiresAt: status.token.expiresAt };
  yield* recordedProgress(approval);
  if (status.continuation) yield { type: "continued", continuation: status.continuation };
  if (status.execution) yield { type: "reported", execution: status.execution };
  if (spec.revoked) yield { type: "revoked", by: metadata.annotations?.[REVOKER_ANNOTATION] };
}

/** What the controller had observed when it last wrote the status. */
function* recordedProgress({ spec, status = {} }: ToolApproval): Generator<ApprovalEvent> {
  const { phase = "Pending", conditions, uses = 0, releases = 0, obstacle } = status;
  if (phase === "Pending") {
    if (obstacle) yield { type: "storeFailed", cause: obstacle };
    return;
  }
  if (phase !== "Approved" && phase !== "Consumed") {
    const { reason = "Revoked", message = "" } = findCondition(conditions, "Approved") ?? {};
    yield { type: "closed", reason: reason as CloseReason, message };
  }
  if (spec.decision?.verdict === "Grant") return yield { type: "usesCounted", uses, releases };
  const wasLost = findCondition(conditions, "Executed")?.reason === "MayHaveRun";
  yield { type: "tokenSeen", token: phase === "Approved" ? "ready" : wasLost ? "lost" : "taken", releases };
}
