import { type ClosedAnswer, whyNotContinuable } from "#core/approval/answer.ts";
import { currentState } from "#core/approval/history.ts";
import { isEnoughFor } from "#core/approval/quorum.ts";
import { isGrant } from "#core/approval/state.ts";
import { isRunByAgent } from "#core/approval/status.ts";
import type { Answer, Continuation, GatedCall } from "#core/contract/link.ts";
import type { ContinuationStatus, ToolApproval } from "#crds/approval.ts";
import type { Origin, Tier } from "#crds/scalars.ts";
import { HttpError } from "../api/http.ts";
import { findToken, liveState } from "./observe.ts";
import type { ApprovalPorts, ContinuationRight } from "./ports.ts";

type Ports = Omit<ApprovalPorts, "grants" | "isFirst" | "waiting">;

/** No grant covers T4. */
const HIGHEST_GRANTED_TIER = 3;

/** Opens the right to continue a call that ran under `parent`. */
export async function openContinuation(
  ports: Ports,
  parent: ToolApproval,
  { id, digest, tier }: Continuation,
): Promise<void> {
  const { metadata, spec, status } = parent;
  const state = await liveState(ports, parent);
  if (!status?.token || !(state.stage === "sent" || isGrant(state)))
    throw new HttpError(409, "nothing-to-continue", `no call has run under ${metadata.name}`);

  // In the parent's epoch, a message that is sent again after a restore opens nothing. Only an unlimited grant outlives it.
  const isUnlimited = isGrant(state) && spec.decision?.maxUses === undefined;
  const isUnused = await ports.continuations.open(spec.request.origin, digest, {
    id,
    parent: { name: metadata.name, uid: metadata.uid ?? "" },
    tier: Math.min(tier, findToken(ports, parent)?.tier ?? HIGHEST_GRANTED_TIER) as Tier,
    openedAt: ports.clock.now().toISOString(),
    expiresAt: new Date(status.token.expiresAt).toISOString(),
    epoch: isUnlimited ? await ports.tokens.writableEpoch() : status.token.epoch,
  });
  if (isUnused) await recordContinuation(ports, parent, "Awaited");
}

/** Spends a right on the call, or says why the call may not run. Absent where it is an ordinary request. */
export async function useContinuation(
  ports: Ports,
  origin: Origin,
  { continues, tier, require }: GatedCall,
): Promise<Answer | undefined> {
  if (!continues) return undefined;
  const rights = await ports.continuations.list(origin, continues.digest);
  const newestFirst = rights.toSorted((a, b) => b.openedAt.localeCompare(a.openedAt));
  // Where none can be used, the newest says why.
  const candidates = newestFirst.filter(({ used }, index) => !used || index === 0);

  let refusal: Answer | undefined;
  for (const right of candidates) {
    const approval = { namespace: origin.namespace, name: right.parent.name };
    const parent = await fetchLiveParent(ports, origin, right);
    if (typeof parent === "string") {
      refusal ??= { state: "closed", approval, reason: parent };
      continue;
    }
    if (!continues.covered || tier > right.tier || !isEnoughFor(parent.spec, { require })) return undefined;

    const { scope } = parent.spec.decision ?? {};
    // A grant has many calls, and its trace is that of only one.
    const about = { approval, traceId: scope ? undefined : parent.spec.request.traceId };
    // Written first, so that no crash can leave the status saying that a continuation never came.
    await recordContinuation(ports, parent, "Sent");
    const taking = await ports.continuations.take(origin, continues.digest, right.id);
    if (taking === "taken") {
      const terms = scope ? { review: scope.review } : { review: false, uid: right.parent.uid };
      return { state: "granted", ...about, as: "continuation", ...terms };
    }
    refusal ??= taking === "lost" ? { state: "uncertain", ...about } : { state: "closed", ...about, reason: "spent" };
  }
  return refusal;
}

/** The parent as it is this moment, since a revocation must hold at once, or else why the right has ended. */
async function fetchLiveParent(
  { approvals, clock }: Ports,
  origin: Origin,
  { parent, used, expiresAt }: ContinuationRight,
): Promise<ToolApproval | ClosedAnswer["reason"]> {
  if (used) return "spent";
  const current = await approvals.fetch(origin.namespace, parent.name);
  const now = clock.now();
  if (current?.metadata.uid !== parent.uid) return new Date(expiresAt) <= now ? "token-expired" : "revoked";
  return whyNotContinuable(currentState(current, now), now) ?? current;
}

/** A grant has many calls, and its status follows none of them. */
async function recordContinuation(
  { approvals, clock }: Ports,
  parent: ToolApproval,
  state: ContinuationStatus["state"],
): Promise<void> {
  if (parent.spec.decision?.verdict === "Grant") return;
  const continuation = { state, since: clock.now().toISOString() };
  // The report on a proposal said only that it was handed over. Now its call is under way, and will report for itself.
  const supersedes = state === "Sent" && isRunByAgent(parent) && parent.status?.continuation?.state !== "Sent";
  await approvals.patchStatus(parent, { continuation, ...(supersedes && { execution: null }) });
}
