import { currentState } from "#core/approval/history.ts";
import { type ApprovalEvent, type ApprovalState, hasLapsed, mayHoldToken } from "#core/approval/state.ts";
import { notInEffect } from "#core/approval/status.ts";
import { approvalToken } from "#core/approval/token.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { Token } from "#core/contract/token.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { HttpError } from "../api/http.ts";
import type { ApprovalPorts, StoredToken } from "./ports.ts";

type Ports = Pick<ApprovalPorts, "tokens" | "digestKey" | "clock">;

export const findToken = ({ digestKey }: Pick<Ports, "digestKey">, approval: ToolApproval): Token | undefined =>
  approvalToken(approval, digestKey(approval.spec.request.origin.namespace));

export const storeFailed = (error: unknown): ApprovalEvent => ({ type: "storeFailed", cause: errorMessage(error) });

const tokenSeen = ({ state, releasedAt }: StoredToken): ApprovalEvent => ({
  type: "tokenSeen",
  token: state,
  releases: releasedAt ? 1 : 0,
});

/** Asks the store what became of an approval's token, and takes back one that has lapsed. Any replica may do that. */
export async function observeToken(
  ports: Ports,
  approval: ToolApproval,
  { mint = false } = {},
): Promise<ApprovalEvent[]> {
  const { tokens, clock } = ports;
  const token = mayHoldToken(currentState(approval, clock.now())) && findToken(ports, approval);
  if (!token) return [];
  try {
    const seen = tokenSeen(await tokens.look(token));
    const state = currentState(approval, clock.now(), [seen]);
    if (!mayHoldToken(state)) return [seen];
    if (hasLapsed(state, clock.now())) return [seen, tokenSeen(await tokens.retire(token))];
    return [mint && state.stage === "decided" ? tokenSeen(await tokens.mint(token)) : seen];
  } catch (error) {
    return [storeFailed(error)];
  }
}

/** The state to answer an agent from, which needs no leader. Throws `HttpError` where the store is in the way. */
export async function liveState(ports: Ports, approval: ToolApproval): Promise<ApprovalState> {
  const observed = await observeToken(ports, approval);
  const state = currentState(approval, ports.clock.now(), observed);
  if (state.stage === "decided" && state.obstacle && !state.revoked)
    throw new HttpError(503, "approval-not-in-effect", `it is approved, but ${notInEffect(state.obstacle)}`);
  if (observed.some(({ type }) => type === "storeFailed"))
    throw new HttpError(503, "token-store-down", "the store of approvals cannot be reached");
  return state;
}
