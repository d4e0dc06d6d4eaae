import { isDeepStrictEqual } from "node:util";
import { InvalidInput } from "#core/contract/errors.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { REVOKER_ANNOTATION } from "#crds/names.ts";
import { systemClock } from "#runtime/clock.ts";
import type { Dependencies } from "../approvals/adapters.ts";
import { completeDecision, type DecisionContext, parseDecision } from "../approvals/decisions.ts";
import { operatorUser } from "../settings.ts";
import { type Admission, type Admitted, annotate, type PatchStep } from "./review.ts";
import { assertMayDecide, verbsFor } from "./rights.ts";

type DecisionDependencies = Pick<Dependencies, "kube" | "informers" | "settings" | "policyStore" | "keys">;

/** Admits a person's decision or revocation, and stamps who made it and when. */
export async function admitDecision(
  dependencies: DecisionDependencies,
  { object, oldObject, userInfo }: Admission<ToolApproval>,
): Promise<Admitted> {
  if (!oldObject) return {};
  // The operator writes for people in chat, whose rights it has checked, and for an agent that withdraws.
  const isOperator = userInfo.username === operatorUser(dependencies.settings);
  const now = systemClock.now();
  const patch: PatchStep[] = [];

  if (!isDeepStrictEqual(object.spec.decision, oldObject.spec.decision)) {
    const given = parseDecision(oldObject, object.spec.decision, now);
    if (!isOperator)
      await assertMayDecide(dependencies, userInfo, oldObject, verbsFor(oldObject, { verdict: given.verdict }));
    const additions = completeDecision(oldObject, given, decisionContext(dependencies, oldObject, now));
    const decision = { ...given, ...additions, decidedAt: now.toISOString() };
    if (!isOperator && decision.edited?.tier === 4)
      await assertMayDecide(dependencies, userInfo, oldObject, ["unblock"]);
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
    await assertMayDecide(dependencies, userInfo, oldObject, ["approve"]);
    patch.push(annotate(object, REVOKER_ANNOTATION, userInfo.username));
  }
  return { patch };
}

function decisionContext(
  { informers, policyStore, keys, settings }: DecisionDependencies,
  { spec: { request } }: ToolApproval,
  now: Date,
): DecisionContext {
  const { namespace } = request.origin;
  return {
    known: informers.approvals.in(namespace),
    policies: () => policyStore.compile(policyStore.named(request.policies)),
    key: keys.derive("digest", namespace),
    maxGrantMs: settings.approvals.maxGrant,
    maxValidMs: settings.approvals.maxValidFor,
    now,
  };
}
