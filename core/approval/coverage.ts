import { unique } from "#core/contract/group.ts";
import { covers, whyUngrantable } from "#core/decide/grant.ts";
import type { ToolApproval } from "#crds/approval.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import { currentState } from "./history.ts";
import { isEnoughFor } from "./quorum.ts";
import { isAgentWaiting } from "./waiting.ts";

/** Which calls a grant covers, and which of the requests that wait it settles. */

export const isInForce = (approval: ToolApproval, now: Date): boolean =>
  approval.spec.decision?.verdict === "Grant" && currentState(approval, now).stage === "granted";

/** A grant for every gated effect, or none at all. Each must come from as many people as the call needs. */
export function chooseGrants(candidates: ToolApproval[], origin: Origin, call: ShownCall): ToolApproval[] {
  if (whyUngrantable(call)) return [];
  const enough = candidates.filter(({ spec }) => isEnoughFor(spec, call));
  const chosen = call.effects
    .filter(({ gated }) => gated)
    .map((effect) =>
      enough.find(({ spec }) => spec.decision?.scope && covers(spec.decision.scope, origin, call, effect)),
    );
  return chosen.every((grant) => grant !== undefined) ? unique(chosen) : [];
}

/**
 * The open requests that these grants settle, each with its grants. A grant settles no more than it has uses for, and
 * the rest stay with people. Agents that wait come first, and then the oldest requests.
 */
export function settledBy(grants: ToolApproval[], known: ToolApproval[], now: Date): Map<ToolApproval, ToolApproval[]> {
  const settled = new Map<ToolApproval, ToolApproval[]>();
  if (grants.length === 0) return settled;
  const spare = new Map(grants.map((grant) => [grant, spareUses(grant, known, now)]));
  for (const approval of known.filter((one) => currentState(one, now).stage === "open").sort(byUrgency)) {
    const { request } = approval.spec;
    const withSpare = grants.filter((grant) => (spare.get(grant) ?? 0) > 0);
    const chosen = chooseGrants(withSpare, request.origin, request);
    for (const grant of chosen) spare.set(grant, (spare.get(grant) ?? 0) - 1);
    if (chosen.length > 0) settled.set(approval, chosen);
  }
  return settled;
}

const byUrgency = (one: ToolApproval, other: ToolApproval): number =>
  Number(isAgentWaiting(other)) - Number(isAgentWaiting(one)) ||
  one.spec.request.requestedAt.localeCompare(other.spec.request.requestedAt) ||
  one.metadata.name.localeCompare(other.metadata.name);

/** One use is meant for the call that the grant was made on, and one for each request that it has settled. */
function spareUses({ metadata, spec, status }: ToolApproval, known: ToolApproval[], now: Date): number {
  const coverages = known
    .map((one) => currentState(one, now))
    .flatMap((state) =>
      state.stage === "covered" && state.coverage.grants.includes(metadata.name) ? state.coverage : [],
    );
  const used = coverages.filter(({ usedAt }) => usedAt).length;
  const gone = Math.max(status?.uses ?? 0, 1 + used);
  return (spec.decision?.maxUses ?? Number.POSITIVE_INFINITY) - gone - (coverages.length - used);
}
