import { inTrace } from "#core/approval/answer.ts";
import { chooseGrants, isInForce } from "#core/approval/coverage.ts";
import { currentState } from "#core/approval/history.ts";
import { approvalRef, isFrom } from "#core/approval/refusals.ts";
import { isOpen } from "#core/audit/describe.ts";
import type { Answer, GatedCall } from "#core/contract/link.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { Origin } from "#crds/scalars.ts";
import type { ApprovalPorts } from "./ports.ts";
import { noteUse, settleBeforeUse } from "./settling.ts";

/** Past the end of a request or a grant, for attempts that are still on their way. */
const REMEMBER_USE_MS = 60_000;

type Ports = Pick<ApprovalPorts, "approvals" | "grants" | "isFirst" | "clock">;

/**
 * Counts one use, or for a proposal one release, of the grants that cover the call, if there are such. `latest` is the
 * last request for this very call.
 */
export async function useGrants(
  ports: Ports,
  origin: Origin,
  call: GatedCall,
  latest: ToolApproval | undefined,
): Promise<Answer | undefined> {
  const known = ports.approvals.list(origin.namespace);
  let candidates = known.filter((one) => isInForce(one, ports.clock.now()));
  if (latest && isOpen(latest, ports.clock.now())) candidates = await withUsesLeft(ports, candidates);
  const asked = latest && (await settleBeforeUse(ports, latest, chooseGrants(candidates, origin, call)));
  if (asked === "decided") return undefined;

  // Several attempts at one call may have waited, as when a client timed out and tried again. Only one of them runs.
  const awaited = [asked, ...known].find((one) => one && wasWokenBy(one, origin, call, ports.clock.now()));
  if (awaited && !(await isFirstUse(ports, awaited, call)))
    return inTrace(awaited, { state: "closed", approval: approvalRef(awaited), reason: "spent" });

  for (;;) {
    const grants = chooseGrants(candidates, origin, call);
    if (!grants[0]) return undefined;
    const unusable =
      (await findEnded(ports, origin, grants)) ??
      (await ports.grants.spend(grants, call.proposed ? "releases" : "uses"));
    if (!unusable) {
      if (asked) await noteUse(ports, asked, grants, call);
      const review = grants.some(({ spec }) => spec.decision?.scope?.review);
      const traceId = awaited?.spec.request.traceId ?? (await findAskingTrace(ports, [asked, ...grants], call));
      const about = { approval: approvalRef(grants[0]), traceId };
      return { state: "granted", ...about, review, ...(call.proposed && { as: "release" }) };
    }
    candidates = candidates.filter((grant) => grant !== unusable);
  }
}

/** A status is a moment behind the store, and a grant that is spent must not take a request away from people. */
async function withUsesLeft(ports: Ports, grants: ToolApproval[]): Promise<ToolApproval[]> {
  const left = await Promise.all(
    grants.map(async (grant) => {
      const { maxUses } = grant.spec.decision ?? {};
      return maxUses === undefined || ((await ports.grants.counts(grant))?.uses ?? maxUses) < maxUses;
    }),
  );
  return grants.filter((_grant, index) => left[index]);
}

/** Whether it asked for this very call, and became a grant or was settled by one. */
const isAnsweredByGrant = (approval: ToolApproval, call: GatedCall, now: Date): boolean =>
  approval.spec.request.argumentDigest === call.argumentDigest &&
  ["granted", "usedUp", "covered"].includes(currentState(approval, now).stage);

const wasWokenBy = (approval: ToolApproval, origin: Origin, call: GatedCall, now: Date): boolean =>
  approval.metadata.name === call.waitedFor && isFrom(approval, origin) && isAnsweredByGrant(approval, call, now);

/** True for one of the calls that a request stood for. The same call after that is a new action. */
function isFirstUse({ isFirst, clock }: Ports, { metadata, spec }: ToolApproval, call: GatedCall): Promise<boolean> {
  const left = Date.parse(spec.decision?.expiresAt ?? spec.request.expiresAt) - clock.now().getTime();
  return isFirst(`${call.proposed ? "released" : "used"}:${metadata.uid}`, Math.max(left, 0) + REMEMBER_USE_MS);
}

/** The call that was asked for joins its own request's trace, once. */
async function findAskingTrace(
  ports: Ports,
  requests: (ToolApproval | undefined)[],
  call: GatedCall,
): Promise<string | undefined> {
  const asking = requests.find((one) => one && isAnsweredByGrant(one, call, ports.clock.now()));
  // The use is already counted, so a failure here must not cost the call.
  const isFirst = asking && (await isFirstUse(ports, asking, call).catch(() => false));
  return isFirst ? asking.spec.request.traceId : undefined;
}

/** The copy may be behind, and a revocation must hold at once. */
async function findEnded(
  { approvals, clock }: Ports,
  origin: Origin,
  grants: ToolApproval[],
): Promise<ToolApproval | undefined> {
  const fetched = await Promise.all(grants.map(({ metadata }) => approvals.fetch(origin.namespace, metadata.name)));
  return grants.find(({ metadata }, index) => {
    const current = fetched[index];
    return !current || current.metadata.uid !== metadata.uid || !isInForce(current, clock.now());
  });
}
