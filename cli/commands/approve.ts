import { currentState } from "#core/approval/history.ts";
import { notInEffect } from "#core/approval/status.ts";
import { describeState, isOpen } from "#core/audit/describe.ts";
import { errorMessage, InvalidInput, parseInput } from "#core/contract/errors.ts";
import { visible } from "#core/contract/text.ts";
import { narrowestScope } from "#core/decide/grant.ts";
import { GrantScope, type ToolApproval } from "#crds/approval.ts";
import { awaitEffect, type Draft, writeDecision } from "../decide.ts";
import { editedArguments } from "../edit-arguments.ts";
import { printData } from "../output.ts";
import { Prompt } from "../prompt.ts";
import { approvalNamed, type Session, timeFrom } from "../session.ts";
import { approvalsIn } from "./list.ts";
import { decisionText, requestText } from "./show.ts";

interface Flags {
  yes?: boolean;
  reason?: string;
  edit?: boolean;
  set?: string[];
  for?: string;
  uses?: number;
  target?: string[];
  host?: string[];
  class?: string[];
  data?: string[];
  review: boolean;
}

const DONE = {
  Approve: "approved: it runs once, when the agent repeats the call",
  Edit: "approved with new arguments: the agent is told to call again with them",
  Grant: "granted",
  Deny: "denied",
};

export async function approve(session: Session, name: string | undefined, flags: Flags): Promise<void> {
  const edits = flags.edit || flags.set;
  if (edits && flags.for) throw new InvalidInput("an edit is approved once, so it cannot be combined with --for");
  if (!flags.for && (flags.uses || flags.target || flags.host || flags.class || flags.data || !flags.review))
    throw new InvalidInput("the grant options need --for");
  if (name === undefined) {
    if (flags.yes || edits || flags.for)
      throw new InvalidInput("--yes, --edit, --set and --for need the name of a request");
    return Prompt.with((prompt) => offerPending(session, prompt, flags.reason));
  }

  // With -o, standard output is for the result alone.
  const tell = session.output ? console.error : console.log;
  const approval = await approvalNamed(session, name);
  if (!isOpen(approval, new Date())) throw new Error(`${name} is no longer open. ${describeState(approval)}`);
  tell(requestText(approval));
  if (approval.spec.request.tier === 4 && !flags.for && !flags.reason?.trim())
    throw new InvalidInput("letting a T4 call through needs --reason");

  const draft = await draftDecision(session, approval, flags);
  const preview = await writeDecision(session.kube, approval, draft, { dryRun: true });
  const details = decisionText(preview.spec.decision);
  if (details) tell(`\n${details}`);
  const question = draft.verdict === "Grant" ? "\nGrant this?" : "\nApprove this one call?";
  if (!flags.yes && !(await Prompt.with((prompt) => prompt.confirm(question))))
    throw new Error("not approved: the request is still open");

  const decided = await writeDecision(session.kube, approval, draft);
  const result = await describeResult(session, decided, draft.verdict);
  if (session.output) await printData(session.output, decided);
  tell(result);
}

/** Says that a call will run only once that is so. */
async function describeResult({ kube }: Session, decided: ToolApproval, verdict: Draft["verdict"]): Promise<string> {
  const approval = await awaitEffect(kube, decided);
  const { name } = approval.metadata;
  const state = currentState(approval, new Date());
  if (state.stage === "closed") return `${name}: ${describeState(approval)}`;
  if (state.stage !== "decided") return `${name} ${DONE[verdict]}`;
  const cause = state.obstacle ? notInEffect(state.obstacle) : "the operator has not put it into effect yet";
  return `${name} approved, but ${visible(cause)}. The decision stands, and takes effect once that is mended: run kubectl cb4a doctor`;
}

async function draftDecision({ editor }: Session, { spec: { request } }: ToolApproval, flags: Flags): Promise<Draft> {
  const { reason: message } = flags;
  if (flags.edit || flags.set)
    return {
      verdict: "Edit",
      message,
      arguments: await editedArguments(request.arguments, flags.set ?? [], flags.edit ? editor : undefined),
    };
  if (!flags.for) return { verdict: "Approve", message };
  const narrowest = narrowestScope(request, request.origin);
  const {
    target: targets = narrowest.targets,
    host: hosts = narrowest.hosts,
    class: classes = narrowest.classes,
    data: dataClasses = narrowest.dataClasses,
    review,
  } = flags;
  const scope = parseInput(GrantScope, { ...narrowest, targets, hosts, classes, dataClasses, review });
  return { verdict: "Grant", message, scope, expiresAt: timeFrom("--for", flags.for, 1), maxUses: flags.uses };
}

async function offerPending(session: Session, prompt: Prompt, reason?: string): Promise<void> {
  // A T4 call is not what somebody who came to say yes should meet first.
  const open = (await approvalsIn(session))
    .filter((one) => isOpen(one, new Date()))
    .sort((one, other) => one.spec.request.tier - other.spec.request.tier);
  if (open.length === 0)
    console.log(
      `Nothing waits for a decision in ${session.scope ? `the namespace ${session.scope}` : "any namespace"}.`,
    );
  for (const [index, approval] of open.entries()) {
    console.log(`\n(${index + 1} of ${open.length}) ${requestText(approval)}`);
    const answer = (await prompt.ask("\nApprove this one call? [y]es, [d]eny, [N]ext, [q]uit:"))?.toLowerCase();
    if (answer === undefined || /^q(uit)?$/.test(answer)) return;
    const verdict = /^y(es)?$/.test(answer) ? "Approve" : /^d(eny)?$/.test(answer) ? "Deny" : undefined;
    if (!verdict) continue;
    const asksWhy = verdict === "Deny" || approval.spec.request.tier === 4;
    const message = reason ?? (asksWhy ? await prompt.ask("Reason:") : undefined);
    await writeDecision(session.kube, approval, { verdict, message: message || undefined }).then(
      async (decided) => console.log(await describeResult(session, decided, verdict)),
      (error) => {
        console.error(`error: ${visible(errorMessage(error))}`);
        process.exitCode = 1;
      },
    );
  }
}
