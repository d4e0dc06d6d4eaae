import { isDeepStrictEqual } from "node:util";
import { describeState, isOpen } from "#core/audit/describe.ts";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { judgeEdit } from "#core/decide/edit.ts";
import { narrowestScope, whyUngrantable } from "#core/decide/grant.ts";
import { refusedAlready } from "#core/decide/refusal.ts";
import { redactText } from "#core/detect/redact.ts";
import { ApprovalDecision, type ToolApproval } from "#crds/approval.ts";
import { REVOKER_ANNOTATION } from "#crds/names.ts";
import { formatDuration } from "#crds/scalars.ts";
import type { Dependencies } from "../approvals/dependencies.ts";
import { refusalAgainst, standingRefusals } from "../approvals/refusals.ts";
import { operatorUser } from "../settings.ts";
import { type Admission, type Admitted, annotate, type PatchStep } from "./review.ts";
import { assertMayDecide, verbsFor } from "./rights.ts";

type Needs = Pick<Dependencies, "kube" | "informers" | "settings" | "policyStore" | "keys">;

const VERDICT_FIELDS = { arguments: "Edit", scope: "Grant", expiresAt: "Grant", maxUses: "Grant" } as const;

/** Admits a person's decision or revocation, and stamps who made it and when. */
export async function admitDecision(
  services: Needs,
  { object, oldObject, userInfo }: Admission<ToolApproval>,
): Promise<Admitted> {
  if (!oldObject) return {};
  // The operator writes for people in chat, whose rights it has checked, and for an agent that withdraws.
  const isOperator = userInfo.username === operatorUser(services.settings);
  const patch: PatchStep[] = [];

  if (!isDeepStrictEqual(object.spec.decision, oldObject.spec.decision)) {
    const given = checked(oldObject, object.spec.decision);
    if (!isOperator)
      await assertMayDecide(services, userInfo, oldObject, verbsFor(oldObject, { verdict: given.verdict }));
    const decision = { ...given, ...particulars(services, oldObject, given), decidedAt: new Date().toISOString() };
    if (!isOperator && decision.edited?.tier === 4) await assertMayDecide(services, userInfo, oldObject, ["unblock"]);
    if (verbsFor(oldObject, decision).includes("unblock") && !decision.message?.trim()) {
      throw new InvalidInput("spec.decision.message: letting a T4 call through needs a reason");
    }
    const stamp = !isOperator && {
      decidedBy: userInfo.username,
      via: given.via === "inspector" ? "inspector" : "kubectl",
    };
    patch.push({ op: "add", path: "/spec/decision", value: { ...decision, ...stamp } });
  }
  if (object.spec.revoked && !oldObject.spec.revoked && !isOperator) {
    await assertMayDecide(services, userInfo, oldObject, ["approve"]);
    patch.push(annotate(object, REVOKER_ANNOTATION, userInfo.username));
  }
  return { patch };
}

function checked(approval: ToolApproval, written: unknown): ApprovalDecision {
  const { request, decision: earlier } = approval.spec;
  if (earlier)
    throw new InvalidInput(
      `${earlier.decidedBy} has already decided (${earlier.verdict}), and a decision is written once`,
    );
  if (!isOpen(approval, new Date())) {
    throw new InvalidInput(
      `the request is no longer open. ${approval.status?.phase === "Pending" ? "Its window has closed." : describeState(approval)}`,
    );
  }
  const { edited: _stampedHere, ...decision } = parseInput(ApprovalDecision, written);
  if (decision.argumentDigest !== request.argumentDigest) {
    throw new InvalidInput(
      "spec.decision.argumentDigest: this is not the digest of the request, so you have seen another call",
    );
  }
  for (const [field, verdict] of Object.entries(VERDICT_FIELDS)) {
    if (field in decision && decision.verdict !== verdict)
      throw new InvalidInput(`spec.decision.${field}: only the verdict ${verdict} has this field`);
  }
  // A person may name whom to write to instead, and may paste a secret by mistake.
  const { message } = decision;
  return {
    ...decision,
    message: message && redactText(message, message.match(/[\w.+-]+@[\w.-]+\w/g) ?? []).value.slice(0, 1000),
  };
}

function particulars(
  services: Needs,
  { spec: { request } }: ToolApproval,
  decision: ApprovalDecision,
): Partial<ApprovalDecision> {
  const { policyStore, settings, keys, informers } = services;
  const { origin } = request;
  if (decision.verdict === "Edit") {
    if (decision.arguments === undefined)
      throw new InvalidInput("spec.decision.arguments: an Edit needs the new arguments");
    const { arguments: resolved, ...edited } = judgeEdit(request, decision.arguments, {
      policies: policyStore.compile(policyStore.named(request.policies)),
      key: keys.derive("digest", origin.namespace),
      refusals: standingRefusals(informers.approvals.in(origin.namespace), origin),
    });
    return { arguments: resolved, edited };
  }
  const refusal = decision.verdict === "Deny" ? undefined : refusalAgainst(services, origin, request);
  if (refusal) throw refusedAlready(refusal);
  if (decision.verdict !== "Grant") return {};
  const obstacle = whyUngrantable(request);
  if (obstacle) throw new InvalidInput(`this call cannot be granted: ${obstacle}`);
  const length = Date.parse(decision.expiresAt ?? "") - Date.now();
  if (!(length > 0 && length <= settings.approvals.maxGrant)) {
    throw new InvalidInput(
      `spec.decision.expiresAt: a grant must end, within ${formatDuration(settings.approvals.maxGrant)} from now`,
    );
  }
  if (decision.scope && decision.scope.origin.namespace !== origin.namespace) {
    throw new InvalidInput("spec.decision.scope.origin: a grant covers only its own namespace");
  }
  return { scope: decision.scope ?? narrowestScope(request, origin) };
}
