import * as z from "zod";
import { Conditions, ObjectMeta, validations, writtenOnce } from "./meta.ts";
import { API_VERSION, APPROVALS } from "./names.ts";
import { ApprovalRequest, Finding, ShownEffect } from "./request.ts";
import { Digest, Duration, EffectClass, Origin, PersonalClass, Tier, Timestamp } from "./scalars.ts";

export const Verdict = z.enum(["Approve", "Deny", "Edit", "Grant"]);
export type Verdict = z.infer<typeof Verdict>;

export const GrantScope = z.strictObject({
  tool: z
    .strictObject({
      server: z.string().describe("The server that offers the tool."),
      name: z.string().describe("The tool's name."),
      version: z.string().describe("The hash of its definition. A changed definition voids the grant."),
    })
    .describe("The one tool that is covered."),
  origin: Origin,
  hosts: z.array(z.string()).min(1).max(20).describe("The hosts that effects may go to."),
  targets: z.array(z.string()).min(1).max(20).describe("What may be acted on. * matches any run of characters."),
  classes: z.array(EffectClass).min(1).max(7).describe("The effect classes that are covered: the most it may do."),
  dataClasses: z.array(PersonalClass).max(5).describe("The classes of personal data that may leave."),
  rules: z.array(z.string()).max(50).describe("The findings that the approver saw. Any other one asks again."),
  credentials: z.array(z.string()).max(50).optional().describe("The credentials that a call may use. None if absent."),
  where: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .describe("A CEL condition on args. A call is not covered where it is false, fails, or reads what is not shown."),
  review: z.boolean().describe("Whether each use joins the review queue."),
});
export type GrantScope = z.infer<typeof GrantScope>;

export const EditedCall = z.strictObject({
  tier: Tier.describe("Its tier."),
  effects: z.array(ShownEffect.omit({ fingerprint: true })).describe("What it will do."),
  findings: z.array(Finding).describe("Why it is flagged."),
  require: ApprovalRequest.shape.require,
});
export type EditedCall = z.infer<typeof EditedCall>;

export const ApprovalDecision = z.strictObject({
  verdict: Verdict.describe("Approve this call once, Deny it, Edit its arguments, or Grant calls like it for a time."),
  argumentDigest: Digest.describe("The digest that the approver saw. It must equal spec.request.argumentDigest."),
  message: z.string().max(1000).optional().describe("The reason. The agent sees a denial's. Required to unblock T4."),
  arguments: z.string().max(16_384).optional().describe("For Edit: the new arguments, as a JSON object."),
  validFor: Duration.optional().describe(
    "For Approve and Edit: how long the agent has to make the call, in place of spec.request.tokenTTL.",
  ),
  scope: GrantScope.optional().describe("For Grant: which calls are covered. The narrowest useful scope if absent."),
  expiresAt: Timestamp.optional().describe("For Grant: when it ends."),
  maxUses: z.int().min(1).max(1_000_000).optional().describe("For Grant: how many calls it covers. Any if absent."),
  joint: z
    .boolean()
    .optional()
    .describe("If more people must approve, admission moves this to spec.approvals. Without it, that is an error."),
  edited: EditedCall.optional().describe("For Edit: the new arguments, judged afresh. Stamped on admission."),
  decidedBy: z.string().max(512).optional().describe("Who decided. Stamped on admission."),
  groups: z.array(z.string()).optional().describe("Which of the required groups they are in. Stamped on admission."),
  decidedAt: Timestamp.optional().describe("When. Stamped on admission."),
  via: z.string().max(100).optional().describe("The channel of the decision. Stamped on admission."),
});
export type ApprovalDecision = z.infer<typeof ApprovalDecision>;

export const Phase = z.enum(["Pending", "Approved", "Denied", "Expired", "Consumed", "Revoked"]);
export type Phase = z.infer<typeof Phase>;

export const ExecutionResult = z.enum(["succeeded", "failed", "unknown", "unsent"]);
export type ExecutionResult = z.infer<typeof ExecutionResult>;

export const Notification = z.strictObject({
  receiver: z.string().describe("The receiver, as the operator's settings name it."),
  person: z.string().describe("Who was told, as the chat service names them."),
  ref: z.string().optional().describe("The message, as the service names it. Absent for one of a burst."),
  shows: z.string().optional().describe("The state that the message shows."),
  error: z.string().optional().describe("Why the last delivery failed."),
});
export type Notification = z.infer<typeof Notification>;

export const ContinuationStatus = z.strictObject({
  state: z.enum(["Awaited", "Sent"]).describe("Whether the agent has yet to continue the call, or has done so."),
  since: Timestamp.describe("When that began."),
});
export type ContinuationStatus = z.infer<typeof ContinuationStatus>;

export const Coverage = z.strictObject({
  grants: z.array(z.string()).describe("The grants, by name."),
  usedAt: Timestamp.optional().describe("When the call was let through under them."),
});
export type Coverage = z.infer<typeof Coverage>;

export const ApprovalStatus = z
  .strictObject({
    phase: Phase.optional().describe("Sums up the conditions."),
    conditions: Conditions.optional().describe("Notified, Approved and Executed."),
    agentWaiting: z.boolean().optional().describe("Until the call is made: whether its agent is waiting to make it."),
    token: z
      .strictObject({
        epoch: z.string().max(200).describe("The incarnation of the token store in which the token may exist."),
        expiresAt: Timestamp.describe("When the token runs out."),
      })
      .optional()
      .describe("Written once, before the token is minted, so that no restore or failover can mint it again."),
    notifications: z.array(Notification).optional().describe("The messages that were sent to chat."),
    uses: z.int().optional().describe("For a grant: how many calls it has covered."),
    coveredBy: Coverage.optional().describe("Set where a grant has settled the request, so that nobody decides it."),
    releases: z.int().optional().describe("How many of a model's proposals it has handed to the agent."),
    obstacle: z.string().optional().describe("Why Redis cannot be used, while a decision waits for it."),
    continuation: ContinuationStatus.optional().describe("Set once the server has asked for more input."),
    execution: z
      .strictObject({
        result: ExecutionResult.describe("How the call ended. An unknown result is never retried."),
        pod: z.string().describe("The pod that made it."),
        finishedAt: Timestamp.describe("When it ended."),
      })
      .optional()
      .describe("What the sidecar reported after it forwarded the call."),
  })
  .meta(validations({ "the token is written once": writtenOnce("token") }));
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

/** The chart's ValidatingAdmissionPolicy has this number too. */
export const MAX_APPROVALS = 20;

/** CEL has no slices, and no loop with an index. */
const POSITIONS = JSON.stringify([...Array(MAX_APPROVALS).keys()]);

export const ApprovalSpec = z
  .strictObject({
    request: ApprovalRequest.describe("The call that waits. Written by the operator, redacted, and immutable."),
    decision: ApprovalDecision.optional().describe("A person's answer. It can be written once."),
    approvals: z
      .array(ApprovalDecision)
      .min(1)
      .max(MAX_APPROVALS)
      .optional()
      .describe("Where several people must approve: those who did before the decision. It is only appended to."),
    revoked: z
      .boolean()
      .optional()
      .describe(
        "Takes back an approval or a grant, with any right to continue its call, or lifts a denial. It cannot be unset.",
      ),
  })
  .meta(
    validations({
      "the request cannot be changed": "self.request == oldSelf.request",
      "a decision is written once": writtenOnce("decision"),
      "an approval cannot be changed or removed": `!has(oldSelf.approvals) || (has(self.approvals) && size(self.approvals) >= size(oldSelf.approvals) && ${POSITIONS}.all(i, i >= size(oldSelf.approvals) || self.approvals[i] == oldSelf.approvals[i]))`,
      "no approval can be added after the decision":
        "!has(oldSelf.decision) || !has(self.approvals) || (has(oldSelf.approvals) && size(self.approvals) == size(oldSelf.approvals))",
      "each of approvals must approve request.argumentDigest; a denial is a decision":
        '!has(self.approvals) || self.approvals.all(one, one.verdict != "Deny" && one.argumentDigest == self.request.argumentDigest)',
      "request.require asks for more people than have approved":
        '!has(self.decision) || self.decision.verdict == "Deny" || !has(self.request.require) || self.request.require.all(quorum, quorum.approvers <= 1 + (has(self.approvals) ? size(self.approvals) : 0))',
      "a revocation cannot be taken back":
        "!has(oldSelf.revoked) || !oldSelf.revoked || (has(self.revoked) && self.revoked)",
      "decision.argumentDigest must equal request.argumentDigest":
        "!has(self.decision) || self.decision.argumentDigest == self.request.argumentDigest",
    }),
  );
export type ApprovalSpec = z.infer<typeof ApprovalSpec>;

export const ToolApproval = z
  .strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal(APPROVALS.kind),
    metadata: ObjectMeta,
    spec: ApprovalSpec.describe("The request, and the decision on it."),
    status: ApprovalStatus.optional().describe("What became of it."),
  })
  .meta(validations({ "the status cannot be removed": "!has(oldSelf.status) || has(self.status)" }))
  .describe("A ToolApproval is one gated tool call and a person's decision on it.");
export type ToolApproval = z.infer<typeof ToolApproval>;
