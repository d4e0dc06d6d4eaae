import * as z from "zod";
import { Quorum, Route } from "./policy.ts";
import { Preview } from "./preview.ts";
import { DataClass, Digest, Duration, EffectClass, Origin, Protocol, Tier, Timestamp } from "./scalars.ts";

/** The most that a request may take up as JSON. Arguments are cut to fit. */
export const MAX_REQUEST_BYTES = 16_384;

export const Finding = z.strictObject({
  rule: z.string().describe("The rule or detector that objected. Built-in names start with cb4a."),
  tier: Tier.describe("The tier that it asked for."),
  reason: z.string().describe("What it noticed."),
  policy: z.string().optional().describe("The policy that holds the rule, as namespace/name."),
});
export type Finding = z.infer<typeof Finding>;

export const Redaction = z.strictObject({
  path: z.string().describe("Where the value stood."),
  class: DataClass.describe("What kind of value was removed."),
});
export type Redaction = z.infer<typeof Redaction>;

export const Untaught = z.strictObject({
  kind: z.enum(["tool", "program", "route"]).describe("Which kind of policy entry would say what it does."),
  system: z.string().describe("The tool's server, the program, or the host."),
  words: z.array(z.string()).describe("The tool's name, the program's subcommand, or the request's method and path."),
});
export type Untaught = z.infer<typeof Untaught>;

export const ShownEffect = z.strictObject({
  class: EffectClass.describe("What kind of act it is."),
  tier: Tier.describe("The tier of this effect."),
  gated: z.boolean().describe("Whether this effect is one that stops the call."),
  summary: z.string().describe("What will happen, for a person."),
  host: z.string().describe("Where the call goes. Empty inside the pod."),
  target: z.string().describe("What is acted on."),
  reversible: z.boolean().describe("Whether it can be undone."),
  bytes: z.int().describe("How much data leaves the pod."),
  dataClasses: z.array(DataClass).describe("The sensitive classes among that data."),
  fingerprint: Digest.describe("A keyed hash of origin, class and target, by which a refusal stands."),
  untaught: Untaught.optional().describe("Set where the effect is gated because nothing says what it does."),
});
export type ShownEffect = z.infer<typeof ShownEffect>;

export const ToolRef = z.strictObject({
  protocol: Protocol.describe("How the call was made."),
  server: z.string().describe("The server that offers the tool."),
  name: z.string().describe("The tool's name."),
  version: z.string().describe("A hash of the tool's definition."),
});
export type ToolRef = z.infer<typeof ToolRef>;

export const PolicyRef = z.strictObject({
  namespace: z.string().describe("The policy's namespace."),
  name: z.string().describe("The policy's name."),
  generation: z.int().describe("The generation that was in force."),
});
export type PolicyRef = z.infer<typeof PolicyRef>;

/** A judged call as people may see it: redacted, and cut to size. The sidecar supplies this much of a request. */
export const ShownCall = z.strictObject({
  traceId: z.string().describe("The trace of the call."),
  tier: Tier.describe("The call's tier: the highest among its effects."),
  tool: ToolRef.describe("The tool that was called."),
  destination: z.string().describe("Where the call goes."),
  argumentDigest: Digest.describe("Binds origin, tool version, destination and arguments. A decision names it."),
  contextDigest: Digest.describe("Binds all of that but the arguments, so that edited arguments can be bound too."),
  effects: z.array(ShownEffect).describe("What the call will do."),
  cutEffects: z
    .array(z.string())
    .optional()
    .describe("For gated effects that were left out: the ends of their fingerprints, so that a denial covers them."),
  findings: z.array(Finding).describe("Why it was flagged."),
  require: z.array(Quorum).optional().describe("Who must approve it. Any one person if absent."),
  arguments: z.string().describe("The validated arguments as JSON, with defaults filled in and secrets removed."),
  argumentBytes: z.int().describe("The size of the whole arguments."),
  headers: z.string().optional().describe("The headers that the digest binds, as JSON, with secrets removed."),
  credentials: z.array(z.string()).optional().describe("The policy's credentials that the call uses, by name."),
  definition: z.string().optional().describe("The tool's definition as JSON, where it fits. Edits are checked by it."),
  redactions: z.array(Redaction).describe("What was removed because it is a secret or personal data."),
  cut: z.array(z.string()).describe("What was shortened or left out to fit the size limit."),
  goal: z.string().optional().describe("What the user asked the agent for, as the application reports it."),
  session: z.string().optional().describe("The conversation that the call belongs to."),
  policies: z.array(PolicyRef).describe("The policies that judged the call."),
});
export type ShownCall = z.infer<typeof ShownCall>;

export const ApprovalRequest = ShownCall.extend({
  // The API server takes a rule over a list only if the list has a bound.
  require: z.array(Quorum).max(100).optional().describe("Who must approve it. Any one person if absent."),
  origin: Origin,
  pod: z.string().describe("The pod that first made the call."),
  requestedAt: Timestamp.describe("When the request was made."),
  expiresAt: Timestamp.describe("When the request expires if nobody has decided."),
  tokenTTL: Duration.describe("How long the agent has to repeat the call once it is approved."),
  hold: Duration.optional().describe("Set where policy has the call wait for the decision: for how long."),
  refusalTTL: Duration.describe("How long a denial stands."),
  notify: z.array(Route).optional().describe("Who is told in chat, and when."),
  preview: Preview.optional().describe(
    "What the call will do, as it looked when the request was made. No digest binds it.",
  ),
  previous: z
    .strictObject({
      name: z.string().describe("The earlier approval."),
      result: z.enum(["succeeded", "failed", "unknown"]).describe("How its call ended."),
    })
    .optional()
    .describe("Set when the same call was already approved and sent, so that approving it again may do it twice."),
});
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;
