import type { Refusal } from "#core/contract/link.ts";
import type { ApprovalStatus, Phase, ToolApproval } from "#crds/approval.ts";
import { REVOKER_ANNOTATION } from "#crds/names.ts";
import { type ConditionState, findCondition, updateConditions } from "../controllers/conditions.ts";
import type { TokenState } from "../store/tokens.ts";
import { refusalEnd } from "./refusals.ts";

/** What an agent's own withdrawal is stamped with. */
export const THE_AGENT = "the agent";

/** What the cluster and Redis show of an approval that is not finished. */
export interface Observed {
  token?: TokenState;
  uses?: number;
  workloadGone?: boolean;
  /** The denial of another request, which covers this one too. */
  refusal?: Refusal;
  /** Why Redis could not be asked. */
  storeFailure?: string;
}

type Standing = [Phase, ConditionState];

/** `Pending` may become any phase, and `Approved` any but `Denied`. After those two, only a denial can change: it can be lifted. */
export const isFinished = ({ status }: ToolApproval): boolean =>
  !["Pending", "Approved", undefined].includes(status?.phase);

export function approvalStatus(approval: ToolApproval, observed: Observed, now: Date): ApprovalStatus {
  const { status } = approval;
  const [phase, approved] = inForce(approval, observed, now);
  const claims = { Notified: notified(approval), Approved: approved, Executed: executed(approval, phase, observed) };
  const uses = observed.uses ?? status?.uses;
  return {
    ...status,
    phase,
    ...(uses !== undefined && { uses }),
    conditions: updateConditions(claims, status?.conditions, now),
  };
}

function inForce(approval: ToolApproval, observed: Observed, now: Date): Standing {
  const {
    spec: { request, decision, revoked },
    status,
  } = approval;
  if (decision?.verdict === "Deny") {
    const until = refusalEnd(approval).toISOString();
    return revoked
      ? takenBack(approval)
      : ["Denied", ["False", "Denied", `Denied by ${decision.decidedBy}. The refusal stands until ${until}.`]];
  }
  const kept = findCondition(status?.conditions, "Approved");
  // A sidecar that takes a token too late reports it as unsent.
  const takenLate =
    status?.execution?.result === "unsent" &&
    Date.parse(status.execution.finishedAt) >= Date.parse(status.token?.expiresAt ?? "");
  if (takenLate) return TOKEN_EXPIRED;
  if (status?.phase && kept && isFinished(approval)) return [status.phase, [kept.status, kept.reason, kept.message]];

  if (decision && observed.storeFailure) {
    const waiting: ConditionState = [
      "Unknown",
      "StoreUnavailable",
      `Decided by ${decision.decidedBy}, but Redis cannot be used: ${observed.storeFailure}.`,
    ];
    return status?.phase === "Approved" ? ["Approved", given(approval)] : ["Pending", waiting];
  }
  if (decision)
    return decision.verdict === "Grant" ? grantStanding(approval, observed, now) : tokenStanding(approval, observed);
  if (revoked) return takenBack(approval);
  if (new Date(request.expiresAt) <= now) return ["Expired", ["False", "WindowClosed", "Nobody decided in time."]];
  if (observed.refusal)
    return ["Denied", ["False", "RefusalStands", `The same effect was denied in ${observed.refusal.approval.name}.`]];
  if (observed.workloadGone)
    return ["Expired", ["False", "WorkloadGone", `${request.origin.workload} no longer exists.`]];
  return ["Pending", ["Unknown", "AwaitingDecision", `Waiting for a decision until ${request.expiresAt}.`]];
}

const TOKEN_EXPIRED: Standing = [
  "Expired",
  ["False", "TokenExpired", "Approved, but the agent did not repeat the call in time."],
];

function tokenStanding(approval: ToolApproval, { token }: Observed): Standing {
  if (token === "ready") return ["Approved", given(approval)];
  if (token === "retired") return approval.spec.revoked ? takenBack(approval) : TOKEN_EXPIRED;
  return ["Consumed", given(approval)];
}

function grantStanding(approval: ToolApproval, { token, uses = 0 }: Observed, now: Date): Standing {
  const { decision, revoked } = approval.spec;
  if (revoked) return takenBack(approval);
  if (uses >= (decision?.maxUses ?? Number.POSITIVE_INFINITY)) return ["Consumed", given(approval)];
  if (new Date(decision?.expiresAt ?? 0) <= now)
    return ["Expired", ["False", "GrantExpired", "The grant has run out."]];
  if (token === "lost")
    return ["Expired", ["False", "StoreReset", "Redis lost the count of uses, so the grant is void."]];
  return ["Approved", given(approval)];
}

function given({ spec: { decision } }: ToolApproval): ConditionState {
  const by = `by ${decision?.decidedBy} via ${decision?.via}`;
  if (decision?.verdict === "Grant") return ["True", "Granted", `Granted ${by}, until ${decision.expiresAt}.`];
  return decision?.verdict === "Edit"
    ? ["True", "Edited", `Approved with new arguments ${by}.`]
    : ["True", "Approved", `Approved ${by}.`];
}

function takenBack({ metadata }: ToolApproval): Standing {
  const by = metadata.annotations?.[REVOKER_ANNOTATION];
  return [
    "Revoked",
    by === THE_AGENT
      ? ["False", "Withdrawn", "The agent withdrew the request."]
      : ["False", "Revoked", `Revoked${by ? ` by ${by}` : ""}.`],
  ];
}

const RESULTS: Record<NonNullable<ApprovalStatus["execution"]>["result"], ConditionState> = {
  succeeded: ["True", "Succeeded", "The call ran."],
  failed: ["True", "Failed", "The call ran, and the server reported a failure."],
  unknown: ["Unknown", "MayHaveRun", "The call was sent and no answer came. It may have run, and it is not retried."],
  unsent: ["False", "NotSent", "The call was never sent."],
};

function executed(
  { spec, status }: ToolApproval,
  phase: Phase,
  { token, uses = status?.uses }: Observed,
): ConditionState {
  if (status?.execution) return RESULTS[status.execution.result];
  if (spec.decision?.verdict === "Grant" && uses) return ["True", "Used", `Calls that it has covered: ${uses}.`];
  if (phase !== "Consumed") return ["False", "NotRun", "The call has not run."];
  const kept = findCondition(status?.conditions, "Executed");
  if (kept?.status === "Unknown") return [kept.status, kept.reason, kept.message];
  return token === "taken"
    ? ["Unknown", "Taken", "The call is under way. If this stays so, its sidecar died, and it may have run."]
    : [
        "Unknown",
        "MayHaveRun",
        "Redis was restarted, restored or failed over while the token was out. The call may have run.",
      ];
}

function notified({ spec, status }: ToolApproval): ConditionState {
  const { notifications = [] } = status ?? {};
  const failure = notifications.find(({ error }) => error);
  if (failure) return ["False", "DeliveryFailed", `${failure.receiver}: ${failure.error}`];
  if (notifications.length > 0)
    return ["True", "Sent", `Told ${[...new Set(notifications.map(({ receiver }) => receiver))].join(", ")}.`];
  return spec.request.notify?.length
    ? ["Unknown", "NotYetSent", "Nobody has been told yet."]
    : ["False", "NoReceiver", "No receiver is set: decide with kubectl."];
}
