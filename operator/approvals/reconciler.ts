import { isDeepStrictEqual } from "node:util";
import { currentState, isFinished } from "#core/approval/history.ts";
import { refusalEnd } from "#core/approval/refusal-end.ts";
import { deniedIn, findRefusal } from "#core/approval/refusals.ts";
import { type ApprovalEvent, type ApprovalState, awaitsGrantUse, isLive } from "#core/approval/state.ts";
import { approvalStatus } from "#core/approval/status.ts";
import { tokenExpiry } from "#core/approval/token.ts";
import type { Phase, ToolApproval } from "#crds/approval.ts";
import type { ApprovalRequest } from "#crds/request.ts";
import { observeToken, storeFailed } from "./observe.ts";
import type { ApprovalPorts } from "./ports.ts";
import { observeCoverage } from "./settling.ts";

/** How often to ask what no watch tells: whether a token was taken, and whether a workload is gone. */
const POLL_MS = { store: 1000, workload: 5000 };

export interface ReconcilerPorts extends Omit<ApprovalPorts, "continuations" | "isFirst" | "waiting"> {
  /** How long a finished approval is kept. */
  retentionMs: number;
  maxValidMs: number;
  isAgentWaiting(approval: ToolApproval): boolean;
  isWorkloadGone(request: ApprovalRequest): Promise<boolean>;
  onPhaseChange(approval: ToolApproval, from: Phase | undefined): void;
  /** Sends its present phase to the audit trail, once. */
  record(approval: ToolApproval): Promise<void>;
}

/** Turns a decision into a token, keeps the status true, records it, and deletes the approval in the end. */
export async function reconcileApproval(ports: ReconcilerPorts, given: ToolApproval): Promise<number | undefined> {
  const { approval: prepared, failure } = await prepare(ports, given);
  const observed = failure ? [failure] : await observe(ports, prepared);
  const storeIsDown = observed.some(({ type }) => type === "storeFailed");
  const now = ports.clock.now();
  // Without the store, nobody can say what an approval in force was used for.
  if (storeIsDown && prepared.status?.phase === "Approved") return now.getTime() + POLL_MS.store;

  const state = currentState(prepared, now, observed);
  const approval = await writeStatus(ports, prepared, state);
  if (storeIsDown) return now.getTime() + POLL_MS.store;
  await ports.record(approval);
  if (awaitsGrantUse(state)) return now.getTime() + POLL_MS.workload;
  if (!isLive(state)) return collect(ports, approval, state);
  const nextPoll = now.getTime() + (state.stage === "open" ? POLL_MS.workload : POLL_MS.store);
  return state.deadline ? Math.min(Date.parse(state.deadline), nextPoll) : nextPoll;
}

/** At most once depends on this write coming before the mint, and on its failing if anyone wrote in between. */
async function prepare(
  { approvals, tokens, clock, maxValidMs }: ReconcilerPorts,
  approval: ToolApproval,
): Promise<{ approval: ToolApproval; failure?: ApprovalEvent }> {
  if (approval.status?.token || currentState(approval, clock.now()).stage !== "decided") return { approval };
  const epoch = await tokens.writableEpoch().catch(storeFailed);
  if (typeof epoch !== "string") return { approval, failure: epoch };
  const token = { epoch, expiresAt: tokenExpiry(approval, maxValidMs, clock.now()) };
  return { approval: await approvals.replaceStatus(approval, { ...approval.status, token }) };
}

async function observe(ports: ReconcilerPorts, approval: ToolApproval): Promise<ApprovalEvent[]> {
  const { decision, request } = approval.spec;
  if (isFinished(approval)) return [];
  const state = currentState(approval, ports.clock.now());
  if (state.stage === "open" || awaitsGrantUse(state)) {
    const ended = await observeRequest(ports, request);
    return ended.length > 0 ? ended : observeCoverage(ports, approval);
  }
  if (!decision) return [];
  if (decision.verdict !== "Grant") return observeToken(ports, approval, { mint: true });
  return approval.status?.token ? [await observeGrant(ports, approval).catch(storeFailed)] : [];
}

async function observeRequest(ports: ReconcilerPorts, request: ApprovalRequest): Promise<ApprovalEvent[]> {
  const { origin } = request;
  const refusal = findRefusal(ports.approvals.list(origin.namespace), origin, request, ports.clock.now());
  if (refusal) return [{ type: "closed", reason: "RefusalStands", message: deniedIn(refusal.approval.name) }];
  if (await ports.isWorkloadGone(request))
    return [{ type: "closed", reason: "WorkloadGone", message: `${origin.workload} no longer exists.` }];
  return [];
}

async function observeGrant({ grants }: ReconcilerPorts, grant: ToolApproval): Promise<ApprovalEvent> {
  const counts = await grants.counts(grant);
  return counts
    ? { type: "usesCounted", ...counts }
    : { type: "closed", reason: "StoreReset", message: "Redis lost the count of uses, so the grant is void." };
}

async function writeStatus(
  ports: ReconcilerPorts,
  approval: ToolApproval,
  state: ApprovalState,
): Promise<ToolApproval> {
  const status = approvalStatus(approval, state, ports.isAgentWaiting(approval), ports.clock.now());
  if (isDeepStrictEqual(status, approval.status)) return approval;
  const written = await ports.approvals.replaceStatus(approval, status);
  if (status.phase !== approval.status?.phase) ports.onPhaseChange(written, approval.status?.phase);
  return written;
}

/** A finished approval stays for as long as its call can be continued or its refusal stands, and for the retention. */
async function collect(
  ports: ReconcilerPorts,
  approval: ToolApproval,
  state: ApprovalState,
): Promise<number | undefined> {
  const now = ports.clock.now().getTime();
  const deadline = Date.parse(state.deadline ?? "");
  const mayBeContinued = state.stage === "usedUp" || (state.stage === "sent" && state.continuation);
  if (mayBeContinued && !state.revoked && deadline > now) return deadline;

  const changes = (approval.status?.conditions ?? []).map(({ lastTransitionTime }) => Date.parse(lastTransitionTime));
  const refuses = !state.revoked && (state.stage === "denied" || state.decision?.verdict === "Edit");
  const due = Math.max(Math.max(...changes) + ports.retentionMs, refuses ? refusalEnd(approval).getTime() : 0);
  if (due > now) return due;
  await ports.approvals.delete(approval);
  return undefined;
}
