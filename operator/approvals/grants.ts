import { currentState } from "#core/approval/history.ts";
import { isEnoughFor } from "#core/approval/quorum.ts";
import { approvalRef } from "#core/approval/refusals.ts";
import { unique } from "#core/contract/group.ts";
import type { Answer, GatedCall } from "#core/contract/link.ts";
import { covers, whyUngrantable } from "#core/decide/grant.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import type { ApprovalPorts } from "./ports.ts";

type Ports = Pick<ApprovalPorts, "approvals" | "grants" | "isFirst" | "clock">;

/** Counts one use, or for a proposal one release, of the grants that cover the call, if there are such. */
export async function useGrants(ports: Ports, origin: Origin, call: GatedCall): Promise<Answer | undefined> {
  if (whyUngrantable(call)) return undefined;
  let candidates = ports.approvals
    .list(origin.namespace)
    .filter((one) => isInForce(one, ports.clock.now()) && isEnoughFor(one.spec, call));
  for (;;) {
    const grants = chooseGrants(candidates, origin, call);
    if (!grants[0]) return undefined;
    const unusable =
      (await findEnded(ports, origin, grants)) ??
      (await ports.grants.spend(grants, call.proposed ? "releases" : "uses"));
    if (!unusable) {
      const review = grants.some(({ spec }) => spec.decision?.scope?.review);
      const about = { approval: approvalRef(grants[0]), traceId: await findAskingTrace(ports, grants, call) };
      return { state: "granted", ...about, review, ...(call.proposed && { as: "release" }) };
    }
    candidates = candidates.filter((grant) => grant !== unusable);
  }
}

/** The call that a grant was made on joins its own request's trace, once. The same call after that is a new action. */
async function findAskingTrace(ports: Ports, grants: ToolApproval[], call: GatedCall): Promise<string | undefined> {
  const grant = grants.find(({ spec }) => spec.request.argumentDigest === call.argumentDigest);
  if (!grant) return undefined;
  const key = `${call.proposed ? "released" : "used"}:${grant.metadata.uid}`;
  const keepMs = Math.max(1, Date.parse(grant.spec.decision?.expiresAt ?? "") - ports.clock.now().getTime());
  // The use is already counted, so a failure here must not cost the call.
  return (await ports.isFirst(key, keepMs).catch(() => false)) ? grant.spec.request.traceId : undefined;
}

const isInForce = (approval: ToolApproval, now: Date): boolean =>
  approval.spec.decision?.verdict === "Grant" && currentState(approval, now).stage === "granted";

/** A grant for every gated effect, or none at all. */
function chooseGrants(candidates: ToolApproval[], origin: Origin, call: ShownCall): ToolApproval[] {
  const chosen = call.effects
    .filter(({ gated }) => gated)
    .map((effect) =>
      candidates.find(({ spec }) => spec.decision?.scope && covers(spec.decision.scope, origin, call, effect)),
    );
  return chosen.every((grant) => grant !== undefined) ? unique(chosen) : [];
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
