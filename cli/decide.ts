import { settledBy } from "#core/approval/coverage.ts";
import { currentState } from "#core/approval/history.ts";
import { closedByDenying, deniedIn } from "#core/approval/refusals.ts";
import { type ApprovalState, canRevoke } from "#core/approval/state.ts";
import { isAgentWaiting, needsAgent } from "#core/approval/waiting.ts";
import { describeState } from "#core/audit/describe.ts";
import { groupBy } from "#core/contract/group.ts";
import type { ApprovalDecision, ToolApproval } from "#crds/approval.ts";
import { ApiError, isStatus, type Kube } from "#kube/client.ts";
import { approvals } from "#kube/resources.ts";
import { systemClock } from "#runtime/clock.ts";

/** Longer than the operator waits for a Redis that does not answer. */
const EFFECT_WAIT_MS = 5000;
const POLL_MS = 50;

export type Draft = Omit<ApprovalDecision, "argumentDigest">;

/** All that names the request which a person has seen. */
export interface Seen {
  metadata: Pick<ToolApproval["metadata"], "namespace" | "name" | "uid">;
  spec: { request: Pick<ToolApproval["spec"]["request"], "argumentDigest"> };
}

/** What this person has just written: the decision, or where more people must approve, the latest approval. */
export const latestWord = ({ spec }: ToolApproval): ApprovalDecision | undefined =>
  spec.decision ?? spec.approvals?.at(-1);

/** A dry run gives the decision as admission would complete it: with an edit judged, or a grant's scope. */
export async function writeDecision(
  kube: Kube,
  seen: Seen,
  draft: Draft,
  { dryRun = false } = {},
): Promise<ToolApproval> {
  // The decision is replaced whole. Merged into an earlier one, it could pass as no change, and look as if it had won.
  const decision = { ...draft, joint: true, argumentDigest: seen.spec.request.argumentDigest };
  const written = await patchSeen(kube, seen, "/spec/decision", decision, dryRun);
  // An API server drops the fields that its CRD lacks, and the grant would then cover far more than was meant.
  if (dryRun && draft.scope?.where && written.spec.decision?.scope && !written.spec.decision.scope.where)
    throw new Error("this cluster's CB4A is too old for a grant with a condition: upgrade its chart");
  return written;
}

/** The other requests that a grant would settle, from a dry run of it. */
export async function alsoSettled(kube: Kube, grant: ToolApproval): Promise<ToolApproval[]> {
  const { items } = await kube.list(approvals(grant.metadata.namespace)).catch(ignoreForbidden);
  const others = items.filter(({ metadata }) => metadata.uid !== grant.metadata.uid);
  return [...settledBy([grant], others, systemClock.now()).keys()];
}

/** The other requests that these denials close. The operator may have closed some already. */
export async function alsoClosed(kube: Kube, denials: ToolApproval[]): Promise<ToolApproval[]> {
  const closed: ToolApproval[] = [];
  for (const [namespace, own] of groupBy(denials, ({ metadata }) => metadata.namespace ?? "")) {
    const { items } = await kube.list(approvals(namespace)).catch(ignoreForbidden);
    const now = systemClock.now();
    const causes = new Set(own.map(({ metadata }) => deniedIn(metadata.name)));
    const done = items.filter((other) => {
      const state = currentState(other, now);
      return state.stage === "closed" && causes.has(state.message);
    });
    closed.push(...done, ...closedByDenying(own, items, now));
  }
  return closed;
}

/** The right to decide does not need the right to list. */
function ignoreForbidden(error: unknown): { items: ToolApproval[] } {
  if (!isStatus(error, 403)) throw error;
  return { items: [] };
}

/** The approval once the operator has put its decision into effect or said why it cannot, or after a few seconds. */
export const awaitEffect = (kube: Kube, decided: ToolApproval): Promise<ToolApproval> =>
  follow(kube, decided, (_approval, state) => state.stage === "decided" && !state.obstacle);

/** The approval once an agent that was waiting has made its call and that has ended, or after a few seconds. */
export const awaitCall = (kube: Kube, approved: ToolApproval): Promise<ToolApproval> =>
  follow(kube, approved, (approval, state) =>
    state.stage === "sent"
      ? !state.execution && !state.lost && state.continuation?.state !== "Awaited"
      : state.stage === "ready" && needsAgent(state) && isAgentWaiting(approval),
  );

async function follow(
  kube: Kube,
  first: ToolApproval,
  isUnsettled: (approval: ToolApproval, state: ApprovalState) => boolean,
): Promise<ToolApproval> {
  const { namespace, name, uid } = first.metadata;
  const deadline = systemClock.now().getTime() + EFFECT_WAIT_MS;
  for (let approval = first; ; ) {
    const now = systemClock.now();
    if (!isUnsettled(approval, currentState(approval, now)) || now.getTime() >= deadline) return approval;
    await systemClock.sleep(POLL_MS);
    // The decision is written, so a failure to read it back is no failure of the command.
    const current = await kube.find(approvals(namespace), name).catch(() => undefined);
    if (current && current.metadata.uid === uid) approval = current;
  }
}

/** Refuses where it would change nothing, since that would look like success. */
export async function writeRevocation(kube: Kube, seen: Seen): Promise<ToolApproval> {
  const current = await kube.get(approvals(seen.metadata.namespace), seen.metadata.name);
  const obstacle = whyNotRevocable(current, systemClock.now());
  if (obstacle) throw new ApiError(409, obstacle);
  return patchSeen(kube, seen, "/spec/revoked", true, false);
}

function whyNotRevocable(approval: ToolApproval, now: Date): string | undefined {
  const state = currentState(approval, now);
  if (state.stage === "closed" && state.reason === "RefusalStands")
    return `this request has no denial of its own to lift. ${state.message} Lift that one`;
  if (state.revoked || canRevoke(state, now)) return undefined;
  return `there is nothing left to revoke. ${describeState(approval, now)}`;
}

async function patchSeen(
  kube: Kube,
  { metadata: { namespace, name, uid } }: Seen,
  path: string,
  value: unknown,
  dryRun: boolean,
): Promise<ToolApproval> {
  const patch = [
    { op: "test", path: "/metadata/uid", value: uid },
    { op: "add", path, value },
  ];
  return kube.patch(approvals(namespace), name, patch, { dryRun: dryRun ? "All" : undefined }).catch(rethrowPlainly);
}

/** Leaves out how the API server came by a refusal, and keeps the refusal. */
export function rethrowPlainly(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  if (error.message.includes("failed calling webhook"))
    throw new ApiError(
      error.status,
      `the operator cannot be reached, so nothing was changed: run kubectl cb4a doctor (${error.message})`,
    );
  throw new ApiError(error.status, error.message.replace(/^.*? denied (the )?request: /, ""));
}
