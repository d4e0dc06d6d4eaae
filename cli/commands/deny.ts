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

export async function revoke(session: Session, name: string): Promise<void> {
  const approval = await approvalNamed(session, name);
  const { metadata, spec, status } = approval;
  // An edit keeps the original call refused, also after the edited one has run.
  const isOver = (status?.phase === "Consumed" && spec.decision?.verdict !== "Edit") || status?.phase === "Expired";
  if (isOver) throw new Error(`there is nothing left to revoke. ${describeState(approval)}`);
  const revoked = await writeRevocation(session.kube, approval);
  if (session.output) return printData(session.output, revoked);
  console.log(
    `${metadata.name} revoked${spec.decision?.verdict === "Deny" ? ": the refusal is lifted, and the agent may ask again" : ""}`,
  );
}
