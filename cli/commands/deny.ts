import { currentState } from "#core/approval/history.ts";
import { type ApprovalState, canRevoke } from "#core/approval/state.ts";
import { describeState, headline } from "#core/audit/describe.ts";
import { writeDecision, writeRevocation } from "../decide.ts";
import { printData } from "../output.ts";
import { approvalNamed, type Session } from "../session.ts";

export async function deny(session: Session, name: string, { reason }: { reason?: string }): Promise<void> {
  const denied = await writeDecision(session.kube, await approvalNamed(session, name), {
    verdict: "Deny",
    message: reason,
  });
  if (session.output) return printData(session.output, denied);
  const {
    metadata,
    spec: { request },
  } = denied;
  console.log(`${metadata.name} denied: ${headline(request)}`);
  console.log(
    `The refusal stands for ${request.refusalTTL}. To lift it: kubectl cb4a revoke ${metadata.name} -n ${metadata.namespace}`,
  );
}

const AFTER_REVOKING: Partial<Record<ApprovalState["stage"], string>> = {
  denied: ": the refusal is lifted, and the agent may ask again",
  sent: ": its call was already sent, and can no longer be continued",
  usedUp: ": its calls were already sent, and can no longer be continued",
};

export async function revoke(session: Session, name: string): Promise<void> {
  const approval = await approvalNamed(session, name);
  const now = new Date();
  const state = currentState(approval, now);
  if (!state.revoked && !canRevoke(state, now))
    throw new Error(`there is nothing left to revoke. ${describeState(approval)}`);
  const revoked = await writeRevocation(session.kube, approval);
  if (session.output) return printData(session.output, revoked);
  console.log(`${approval.metadata.name} revoked${AFTER_REVOKING[state.stage] ?? ""}`);
}
