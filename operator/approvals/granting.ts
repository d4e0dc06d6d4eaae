import { unique } from "#core/contract/group.ts";
import type { Answer } from "#core/contract/link.ts";
import { covers, whyUngrantable } from "#core/decide/grant.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import { approvals } from "#kube/resources.ts";
import type { Dependencies } from "./dependencies.ts";
import { approvalRef } from "./refusals.ts";

const isLiveGrant = ({ spec: { decision, revoked }, status }: ToolApproval): boolean =>
  decision?.verdict === "Grant" &&
  !revoked &&
  status?.phase === "Approved" &&
  new Date(decision.expiresAt ?? 0) > new Date();

/** Counts one use of the grants that cover every gated effect of the call, if there are such. */
export async function useGrants(
  { kube, informers, stores }: Pick<Dependencies, "kube" | "informers" | "stores">,
  origin: Origin,
  call: ShownCall,
): Promise<Answer | undefined> {
  const gated = call.effects.filter((effect) => effect.gated);
  if (gated.length === 0 || whyUngrantable(call)) return undefined;

  for (let candidates = informers.approvals.in(origin.namespace).filter(isLiveGrant); ; ) {
    const chosen = gated.map((effect) =>
      candidates.find(({ spec }) => spec.decision?.scope && covers(spec.decision.scope, origin, call, effect)),
    );
    const [first, ...others] = unique(chosen.filter((grant) => grant !== undefined));
    if (!first || chosen.includes(undefined)) return undefined;
    const grants = [first, ...others];

    // The watch may be behind, and a revocation must hold at once.
    const current = await Promise.all(
      grants.map(({ metadata }) => kube.find(approvals(origin.namespace), metadata.name)),
    );
    const ended = grants.find(
      ({ metadata }, index) =>
        current[index]?.metadata.uid !== metadata.uid || !isLiveGrant(current[index] as ToolApproval),
    );
    const unusable = ended ?? (await stores.grants.use(grants));
    if (!unusable)
      return {
        state: "granted",
        approval: approvalRef(first),
        review: grants.some(({ spec }) => spec.decision?.scope?.review),
      };
    candidates = candidates.filter((grant) => grant !== unusable);
  }
}
