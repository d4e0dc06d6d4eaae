import type { ApprovalDecision, ContinuationStatus, Coverage, ExecutionResult } from "#crds/approval.ts";

/** What an agent's own withdrawal is stamped with. */
export const THE_AGENT = "the agent";

/**
 * A token is `absent` until it is minted, and then `ready` until a sidecar has `taken` it or the operator has `retired`
 * it. It never becomes ready again. In another epoch it is `lost`: a restore or failover hides whether it was taken.
 */
export type TokenState = "absent" | "ready" | "taken" | "retired" | "lost";

export type CloseReason =
  | "WindowClosed"
  | "WorkloadGone"
  | "RefusalStands"
  | "TooFewApprovers"
  | "TokenExpired"
  | "GrantExpired"
  | "StoreReset"
  | "Withdrawn"
  | "Revoked";

export interface Execution {
  result: ExecutionResult;
  finishedAt: string;
}

/**
 * An approval only moves to the right, and from any stage but `sent` and `usedUp` it can be `closed`.
 *
 *     open ─┬─► decided ─┬─► ready ───► sent       one call
 *           │            └─► granted ─► usedUp     a grant
 *           ├─► covered                            by another request's grant
 *           └─► denied
 */
type Stage =
  | { stage: "open" }
  /** A person said yes, and the store does not hold it yet. */
  | { stage: "decided"; obstacle?: string }
  | { stage: "ready" }
  /** A sidecar has taken the token. Where the token is `lost`, it may have. */
  | { stage: "sent"; lost: boolean; execution?: Execution; continuation?: ContinuationStatus }
  | { stage: "granted" }
  | { stage: "usedUp" }
  /** It has no authority of its own: its call spends the grant. Until that has happened, it can be closed. */
  | { stage: "covered"; coverage: Coverage }
  | { stage: "denied" }
  | { stage: "closed"; reason: CloseReason; message: string; execution?: Execution };

export type ApprovalState = Stage & {
  /** The end of the time to decide, and after a yes, of the token or grant. Absent until that is fixed. */
  deadline?: string;
  decision?: ApprovalDecision;
  revoked?: { by?: string };
  /** The calls that a grant has covered. */
  uses: number;
  /** The proposals of a model that were handed to the agent. */
  releases: number;
};

export type ApprovalEvent =
  | { type: "decided"; decision: ApprovalDecision }
  /** The store's epoch and the expiry are in the status, so the token may be minted. */
  | { type: "prepared"; expiresAt: string }
  | { type: "storeFailed"; cause: string }
  | { type: "tokenSeen"; token: TokenState; releases: number }
  | { type: "usesCounted"; uses: number; releases: number }
  | { type: "covered"; coverage: Coverage }
  | { type: "continued"; continuation: ContinuationStatus }
  | { type: "reported"; execution: Execution }
  | { type: "revoked"; by?: string }
  /** Something outside the approval has ended it. */
  | { type: "closed"; reason: CloseReason; message: string }
  | { type: "timePassed" };

export const opened = (deadline: string): ApprovalState => ({ stage: "open", deadline, uses: 0, releases: 0 });

/** The whole life of an approval. An event that does not apply to the stage changes nothing. */
export function step(state: ApprovalState, event: ApprovalEvent, now: Date): ApprovalState {
  switch (event.type) {
    case "decided":
      return state.stage === "open" ? onDecision(state, event.decision) : state;
    case "prepared":
      return state.stage === "decided" ? { ...state, deadline: event.expiresAt } : state;
    case "storeFailed":
      return state.stage === "decided" ? { ...state, obstacle: event.cause } : state;
    case "tokenSeen":
      return onToken({ ...state, releases: Math.max(state.releases, event.releases) }, event.token);
    case "usesCounted":
      return onCount(state, event);
    case "covered":
      return state.stage === "open" ? enter(state, { stage: "covered", coverage: event.coverage }) : state;
    case "continued":
      return ifSent(state, (sent) => ({ ...sent, continuation: event.continuation }));
    case "reported":
      return onReport(state, event.execution);
    case "revoked":
      return onRevocation({ ...state, revoked: state.revoked ?? { by: event.by } });
    case "closed":
      return isLive(state) || awaitsGrantUse(state) ? close(state, event.reason, event.message) : state;
    case "timePassed":
      return isPastDeadline(state, now) ? onDeadline(state) : state;
  }
}

export const isGrant = ({ decision }: ApprovalState): boolean => decision?.verdict === "Grant";

/** Whether it may yet let a new call run. */
export const isLive = ({ stage }: ApprovalState): boolean => ["open", "decided", "ready", "granted"].includes(stage);

/** Whether a grant has settled it, and its call has yet to come. */
export const awaitsGrantUse = (state: ApprovalState): boolean => state.stage === "covered" && !state.coverage.usedAt;

/** Whether its token may be in the store. Only the store can then say how it ends, since a sidecar may be first. */
export const mayHoldToken = (state: ApprovalState): boolean =>
  state.stage === "ready" || (state.stage === "decided" && !isGrant(state) && state.deadline !== undefined);

export const isPastDeadline = ({ deadline }: ApprovalState, now: Date): boolean =>
  deadline !== undefined && new Date(deadline) <= now;

/** Whether what it allowed must end: a token that is still there, and any right to continue a call. */
export const hasLapsed = (state: ApprovalState, now: Date): boolean =>
  state.revoked !== undefined || isPastDeadline(state, now);

/** Whether a revocation would change anything. */
export function canRevoke(state: ApprovalState, now: Date): boolean {
  if (isLive(state) || state.stage === "denied") return true;
  if (state.stage === "closed" || state.stage === "covered") return false;
  // An edit keeps the original call refused, also after the edited one has run.
  if (state.decision?.verdict === "Edit") return true;
  const isOver = state.stage === "sent" && state.execution && state.continuation?.state !== "Awaited";
  return !isOver && !isPastDeadline(state, now);
}

function enter({ deadline, decision, revoked, uses, releases }: ApprovalState, stage: Stage): ApprovalState {
  return { deadline, decision, revoked, uses, releases, ...stage };
}

const close = (state: ApprovalState, reason: CloseReason, message: string): ApprovalState =>
  enter(state, { stage: "closed", reason, message });

function onDecision(state: ApprovalState, decision: ApprovalDecision): ApprovalState {
  const stage = decision.verdict === "Deny" ? "denied" : "decided";
  return enter({ ...state, decision, deadline: decision.expiresAt }, { stage });
}

function onToken(state: ApprovalState, token: TokenState): ApprovalState {
  if (!mayHoldToken(state)) return state;
  switch (token) {
    case "absent":
      // Once it is known to have been minted, a missing token means that the store was flushed, and not that it is due.
      return state.stage === "ready" ? enter(state, { stage: "sent", lost: true }) : state;
    case "ready":
      return enter(state, { stage: "ready" });
    case "taken":
    case "lost":
      return enter(state, { stage: "sent", lost: token === "lost" });
    case "retired":
      return state.revoked ? takeBack(state) : expireToken(state);
  }
}

function onCount(before: ApprovalState, counted: { uses: number; releases: number }): ApprovalState {
  const uses = Math.max(before.uses, counted.uses);
  const state = { ...before, uses, releases: Math.max(before.releases, counted.releases) };
  if (!isGrant(state) || !isLive(state)) return state;
  return enter(state, { stage: uses >= (state.decision?.maxUses ?? Number.POSITIVE_INFINITY) ? "usedUp" : "granted" });
}

/** Word from a sidecar about the call proves that it took the token. */
function ifSent(
  before: ApprovalState,
  change: (sent: Extract<ApprovalState, { stage: "sent" }>) => ApprovalState,
): ApprovalState {
  const state = onToken(before, "taken");
  return state.stage === "sent" ? change(state) : state;
}

function onReport(state: ApprovalState, execution: Execution): ApprovalState {
  if (state.stage === "closed") return { ...state, execution };
  return ifSent(state, (sent) => {
    // A sidecar that takes a token too late reports it as unsent.
    const wasLate =
      execution.result === "unsent" && !sent.continuation && isPastDeadline(sent, new Date(execution.finishedAt));
    return wasLate ? onReport(expireToken(sent), execution) : { ...sent, execution };
  });
}

function onRevocation(state: ApprovalState): ApprovalState {
  return state.stage === "denied" || (isLive(state) && !mayHoldToken(state)) ? takeBack(state) : state;
}

function onDeadline(state: ApprovalState): ApprovalState {
  if (state.stage === "open") return close(state, "WindowClosed", "Nobody decided in time.");
  return isGrant(state) && isLive(state) ? close(state, "GrantExpired", "The grant has run out.") : state;
}

function takeBack(state: ApprovalState): ApprovalState {
  const by = state.revoked?.by;
  return by === THE_AGENT
    ? close(state, "Withdrawn", "The agent withdrew the request.")
    : close(state, "Revoked", `Revoked${by ? ` by ${by}` : ""}.`);
}

function expireToken(state: ApprovalState): ApprovalState {
  if (state.releases > 0) return close(state, "TokenExpired", "Approved, and the approval has run out.");
  const cause =
    state.stage === "decided" ? "it ran out before it could take effect" : "the agent did not repeat the call in time";
  return close(state, "TokenExpired", `Approved, but ${cause}.`);
}
