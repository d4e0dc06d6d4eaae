import { currentState } from "#core/approval/history.ts";
import type { ApprovalState } from "#core/approval/state.ts";
import { headline } from "#core/audit/describe.ts";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { count, visible } from "#core/contract/text.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { approvals, objectKey } from "#kube/resources.ts";
import { alsoClosed, writeDecision, writeRevocation } from "../decide.ts";
import { printData, tableText } from "../output.ts";
import { decideSelection, isSelection, type Selectors, select } from "../selection.ts";
import { approvalNamed, type Session } from "../session.ts";

interface Flags extends Selectors {
  reason?: string;
  yes?: boolean;
}

export async function deny(session: Session, names: string[], flags: Flags): Promise<void> {
  if (isSelection(names, flags)) return denySelection(session, names, flags);
  const [name] = names;
  if (name === undefined) throw new InvalidInput("missing required argument 'name', or --all, --workload or --tool");
  const denied = await writeDecision(session.kube, await approvalNamed(session, name), {
    verdict: "Deny",
    message: flags.reason,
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
  await tellAlsoClosed(session, [denied]);
}

/** The denials are written, so a failure to read the others is no failure of the command. */
async function tellAlsoClosed({ kube }: Session, denials: ToolApproval[], selected = denials): Promise<void> {
  try {
    const named = new Set(selected.map(objectKey));
    const rows = (await alsoClosed(kube, denials))
      .filter((other) => !named.has(objectKey(other)))
      .map(({ metadata, spec }) => [`  ${metadata.name}`, headline(spec.request)]);
    if (rows.length > 0)
      console.log(`This also closes ${count(rows.length, "waiting request")} for the same effect:\n${tableText(rows)}`);
  } catch (error) {
    console.error(`warning: it is not known which other requests this closes: ${visible(errorMessage(error))}`);
  }
}

async function denySelection(session: Session, names: string[], flags: Flags): Promise<void> {
  const selection = await select(session, names, flags);
  const denials: ToolApproval[] = [];
  await decideSelection(session, selection, {
    yes: flags.yes,
    question: (calls) => `Deny ${calls}?`,
    async decide(approval) {
      const { name } = approval.metadata;
      const { request } = approval.spec;
      try {
        const decided = await writeDecision(session.kube, approval, { verdict: "Deny", message: flags.reason });
        denials.push(decided);
        return { decided, result: `${name} denied, for ${request.refusalTTL}: ${headline(request)}` };
      } catch (error) {
        // The denial of an earlier one closes those for the same effect, which is what the person asked for.
        const current = await session.kube.find(approvals(approval.metadata.namespace), name);
        if (!current || current.metadata.uid !== approval.metadata.uid) throw error;
        const state = currentState(current, new Date());
        if (state.stage !== "closed" || state.reason !== "RefusalStands") throw error;
        return { decided: current, result: `${name} denied: ${visible(state.message)}` };
      }
    },
  }).finally(() => session.output || tellAlsoClosed(session, denials, selection.requests));
}

const AFTER_REVOKING: Partial<Record<ApprovalState["stage"], string>> = {
  denied: ": the refusal is lifted, and the agent may ask again",
  sent: ": its call was already sent, and can no longer be continued",
  usedUp: ": its calls were already sent, and can no longer be continued",
};

export async function revoke(session: Session, name: string): Promise<void> {
  const approval = await approvalNamed(session, name);
  const state = currentState(approval, new Date());
  const revoked = await writeRevocation(session.kube, approval);
  if (session.output) return printData(session.output, revoked);
  console.log(`${approval.metadata.name} revoked${AFTER_REVOKING[state.stage] ?? ""}`);
}
