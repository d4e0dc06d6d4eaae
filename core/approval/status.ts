import { count } from "#core/contract/text.ts";
import type { ApprovalStatus, ExecutionResult, Phase, ToolApproval } from "#crds/approval.ts";
import { type ConditionState, updateConditions } from "#crds/conditions.ts";
import { countedApprovals, describeCount } from "./quorum.ts";
import { type ApprovalState, type CloseReason, hasLapsed, isGrant } from "./state.ts";
import { needsAgent } from "./waiting.ts";

/** The state as the resource shows it. */
export function approvalStatus(
  approval: ToolApproval,
  state: ApprovalState,
  agentWaiting: boolean,
  now: Date,
): ApprovalStatus {
  const { obstacle: _obstacle, agentWaiting: _agentWaiting, ...status } = approval.status ?? {};
  const conditions = {
    Notified: notifiedCondition(approval),
    Approved: approvedCondition(approval, state),
    Executed: executedCondition(approval, state, now),
  };
  return {
    ...status,
    phase: phase(state),
    ...(needsAgent(state) && { agentWaiting }),
    ...(isGrant(state) && status.token && { uses: state.uses }),
    ...(state.stage === "covered" && { coveredBy: state.coverage }),
    ...(state.releases > 0 && { releases: state.releases }),
    ...(state.stage === "decided" && state.obstacle && { obstacle: state.obstacle }),
    conditions: updateConditions(conditions, status.conditions, now),
  };
}

const STAGE_PHASES = {
  open: "Pending",
  decided: "Pending",
  ready: "Approved",
  granted: "Approved",
  sent: "Consumed",
  usedUp: "Consumed",
  denied: "Denied",
} as const;

const CLOSED_PHASES: Record<CloseReason, Phase> = {
  WindowClosed: "Expired",
  WorkloadGone: "Expired",
  TokenExpired: "Expired",
  GrantExpired: "Expired",
  StoreReset: "Expired",
  RefusalStands: "Denied",
  TooFewApprovers: "Revoked",
  Withdrawn: "Revoked",
  Revoked: "Revoked",
};

export function phase(state: ApprovalState): Phase {
  if (state.stage === "covered") return state.coverage.usedAt ? "Consumed" : "Approved";
  return state.stage === "closed" ? CLOSED_PHASES[state.reason] : STAGE_PHASES[state.stage];
}

export function approvedCondition(approval: ToolApproval, state: ApprovalState): ConditionState {
  const { decidedBy, decidedAt, via, verdict, expiresAt, validFor, scope } = state.decision ?? {};
  const lasting = validFor ? `, valid for ${validFor}` : "";
  const earlier = countedApprovals(approval.spec).slice(0, -1);
  const by = [...earlier, { decidedBy, via }].map((one) => `by ${one.decidedBy} via ${one.via}`).join(" and ");
  switch (state.stage) {
    case "open": {
      const sentences = [`Waiting for a decision until ${state.deadline}.`, describeCount(approval.spec)];
      return ["Unknown", "AwaitingDecision", sentences.filter(Boolean).join(" ")];
    }
    case "decided":
      return state.obstacle
        ? ["Unknown", "StoreUnavailable", `Approved ${by}, but ${notInEffect(state.obstacle)}.`]
        : ["Unknown", "AwaitingOperator", `Approved ${by}, and the operator has yet to put it into effect.`];
    case "covered":
      return [
        "True",
        "CoveredByGrant",
        `Covered by the grant ${state.coverage.grants.join(" and ")}, so it needs no decision.`,
      ];
    case "denied":
      return [
        "False",
        "Denied",
        `Denied by ${decidedBy}. The refusal stands for ${approval.spec.request.refusalTTL} from ${decidedAt}.`,
      ];
    case "closed":
      return ["False", state.reason, state.message];
    default:
      if (verdict === "Grant")
        return ["True", "Granted", `Granted ${by}, until ${expiresAt}${scope?.where ? `, where ${scope.where}` : ""}.`];
      return verdict === "Edit"
        ? ["True", "Edited", `Approved with new arguments ${by}${lasting}.`]
        : ["True", "Approved", `Approved ${by}${lasting}.`];
  }
}

/** The words in which the approver and the agent both learn that an approval waits for the store. */
export const notInEffect = (obstacle: string): string =>
  `it cannot take effect yet, as Redis cannot be used (${obstacle.replace(/\.$/, "")})`;

const RESULTS: Record<ExecutionResult, ConditionState> = {
  succeeded: ["True", "Succeeded", "The call ran."],
  failed: ["True", "Failed", "The call ran, and the server reported a failure."],
  unknown: ["Unknown", "MayHaveRun", "The call was sent and no answer came. It may have run, and it is not retried."],
  unsent: ["False", "NotSent", "The call was never sent."],
};

const HANDED_OVER: ConditionState = [
  "True",
  "Succeeded",
  "The call was handed to the agent, which runs it itself. CB4A cannot see whether it ran.",
];

/** Whether it is a model's proposal of a tool in the agent's own pod. */
export const isRunByAgent = ({ spec }: ToolApproval): boolean => spec.request.tool.protocol === "model";

export function executedCondition(approval: ToolApproval, state: ApprovalState, now: Date): ConditionState {
  if (state.stage === "sent") return isRunByAgent(approval) ? handOverCondition(state, now) : sentCondition(state, now);
  if (state.stage === "covered" && state.coverage.usedAt)
    return ["True", "Used", `The call was let through under the grant at ${state.coverage.usedAt}.`];
  if (state.uses > 0) return ["True", "Used", `Calls that it has covered: ${state.uses}.`];
  if (state.releases > 0) {
    const handed = isGrant(state)
      ? `The agent was handed ${count(state.releases, "proposal")}`
      : "The proposal was handed to the agent";
    const came = state.stage === "closed" ? "came" : "has come";
    return ["Unknown", "Released", `${handed}, and no call ${came} on the wire. A tool inside the pod may have run.`];
  }
  if (state.stage === "closed" && state.execution) return RESULTS[state.execution.result];
  return ["False", "NotRun", "The call has not run."];
}

/** A proposal's continuation is its own traffic, such as a push, which the sidecar may never see. */
function handOverCondition(state: Extract<ApprovalState, { stage: "sent" }>, now: Date): ConditionState {
  const { continuation, execution } = state;
  const result = execution?.result ?? (continuation?.state === "Awaited" ? "succeeded" : undefined);
  if (result === "succeeded" && continuation?.state !== "Sent") return HANDED_OVER;
  return sentCondition({ ...state, continuation: undefined }, now);
}

function sentCondition(state: Extract<ApprovalState, { stage: "sent" }>, now: Date): ConditionState {
  const { execution, continuation, lost } = state;
  // After a continuation, `unsent` speaks of that alone.
  const continuationUnsent = continuation?.state === "Sent" && execution?.result === "unsent";
  if (continuation?.state === "Awaited" || continuationUnsent) {
    const asked = `The call was sent, and the server asked for more input${execution && !continuationUnsent ? " for a part of it" : ""}.`;
    return continuationUnsent || hasLapsed(state, now)
      ? ["Unknown", "NotContinued", `${asked} It was not continued under this approval.`]
      : ["Unknown", "InputRequired", `${asked} The agent may continue it until ${state.deadline}.`];
  }
  if (execution) return RESULTS[execution.result];
  return lost
    ? [
        "Unknown",
        "MayHaveRun",
        "Redis was restarted, restored or failed over while the token was out. The call may have run.",
      ]
    : ["Unknown", "Taken", "The call is under way. If this stays so, its sidecar died, and it may have run."];
}

function notifiedCondition({ spec, status }: ToolApproval): ConditionState {
  const { notifications = [] } = status ?? {};
  const failure = notifications.find(({ error }) => error);
  if (failure) return ["False", "DeliveryFailed", `${failure.receiver}: ${failure.error}`];
  if (notifications.length > 0)
    return ["True", "Sent", `Told ${[...new Set(notifications.map(({ receiver }) => receiver))].join(", ")}.`];
  return spec.request.notify?.length
    ? ["Unknown", "NotYetSent", "Nobody has been told yet."]
    : ["False", "NoReceiver", "No receiver is set: decide with kubectl."];
}
