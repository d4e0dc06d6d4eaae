import * as z from "zod";
import { Credential } from "./credential.ts";
import { Conditions, LabelSelector, ObjectMeta } from "./meta.ts";
import { API_VERSION, POLICIES } from "./names.ts";
import { Pack } from "./pack.ts";
import { Duration, EffectClass, HostPattern, PersonalClass, Tier, Timestamp } from "./scalars.ts";

// No field has a schema default: a live object must never differ from its manifest in git.

export const MAX_RULES = 1000;
export const MAX_CONDITION_LENGTH = 4096;

export const Mode = z.enum(["Enforce", "Audit", "Off"]);
export type Mode = z.infer<typeof Mode>;

const RuleName = z
  .string()
  .max(100)
  .regex(/^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$/, "expected letters, digits, '.', '_' and '-'");

const Reason = z.string().min(1).max(500);

export const Matcher = z.strictObject({
  name: RuleName.describe("Names the rule in findings and overrides. Unique in its policy."),
  pattern: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe("An RE2 pattern over the effect's decoded text. To lower or clear, it must match the whole text."),
  when: z
    .string()
    .min(1)
    .max(MAX_CONDITION_LENGTH)
    .optional()
    .describe("A CEL condition over origin, tool, args and effect."),
  reason: Reason.optional().describe("Why the rule exists. Approvers and agents see it."),
});
export type Matcher = z.infer<typeof Matcher>;

export const TierRule = Matcher.extend({
  type: z.enum(["HARD", "SOFT"]).describe("SOFT sets a floor. HARD is a verdict: the highest match is the tier."),
  tier: Tier.describe("1 runs, 2 runs into review, 3 waits for a person, 4 is blocked."),
});
export type TierRule = z.infer<typeof TierRule>;

const ruleList = <Rule extends z.ZodType>(rule: Rule) => z.array(rule).max(MAX_RULES).optional();

export const Limit = z.strictObject({
  name: RuleName.describe("Names the limit in findings and overrides. Unique among its policy's rules and limits."),
  when: z.string().min(1).max(4096).optional().describe("A CEL condition for the effects that count. All if absent."),
  sum: z.string().min(1).max(4096).optional().describe("A CEL expression to add up. Each effect counts 1 if absent."),
  max: z.number().min(0).max(1e9).describe("The most that one period may hold."),
  per: Duration.describe("The sliding period, from 1s to 31d."),
  scope: z.enum(["Workload", "Namespace"]).optional().describe("Whose pods share one count. Workload if absent."),
  // biome-ignore lint/suspicious/noThenProperty: its value is a word, so the object is no thenable.
  then: z
    .enum(["Gate", "Deny"])
    .optional()
    .describe("Past the limit, Gate (if absent) asks a person, and Deny refuses."),
});
export type Limit = z.infer<typeof Limit>;

export const Passthrough = z.strictObject({
  host: HostPattern.describe("A host name, *.suffix, IP address or CIDR range."),
  port: z.int().min(1).max(65535).optional().describe("The TCP port. Every port if absent."),
});
export type Passthrough = z.infer<typeof Passthrough>;

export const POSTGRES_PORT = 5432;

export const Endpoint = z.strictObject({
  host: HostPattern.describe("A host name, *.suffix or IP address."),
  port: z.int().min(1).max(65535).optional().describe("The TCP port. Every port if absent, but 5432 for PostgreSQL."),
  localPort: z
    .int()
    .min(1024)
    .max(65535)
    .optional()
    .describe("For PostgreSQL: a port on the pod's 127.0.0.1 that leads to this server, as Proxy capture needs."),
  path: z
    .string()
    .max(1024)
    .regex(/^\/[^\s?#;]*$/, "expected a path that starts with /, with no space, query or parameter")
    .optional()
    .describe("Covers this path and all below it. * matches any run of characters. Every path if absent."),
  protocol: z
    .enum(["MCP", "OpenAI", "Anthropic", "Gemini", "Bedrock", "Ollama", "PostgreSQL", "HTTP"])
    .describe("What is served there. HTTP means a plain API, although its path looks like another protocol's."),
});
export type Endpoint = z.infer<typeof Endpoint>;

export const ToolDeclaration = z.strictObject({
  name: z.string().min(1).max(256).describe("The tool's name. * matches any run of characters."),
  server: HostPattern.optional().describe("The host that serves it. Any server if absent."),
  class: EffectClass.optional().describe("The tool's effect class, in place of the derived one."),
  arguments: z
    .strictObject({
      command: z.string().optional().describe("The argument that holds a shell command."),
      query: z.string().optional().describe("The argument that holds SQL."),
      path: z.string().optional().describe("The argument that holds a file's path."),
      recipient: z.string().optional().describe("The argument that names who receives something."),
    })
    .optional()
    .describe("Which arguments play which part."),
});
export type ToolDeclaration = z.infer<typeof ToolDeclaration>;

export const PersonalData = z.strictObject({
  tier: Tier.optional().describe("The floor for personal data that leaves for any other destination. 3 if absent."),
  allow: z
    .array(
      z.strictObject({
        classes: z.array(PersonalClass).min(1).describe("The classes of personal data."),
        hosts: z.array(HostPattern).min(1).describe("Where they may go."),
      }),
    )
    .optional()
    .describe("Which classes may go to which destinations."),
});
export type PersonalData = z.infer<typeof PersonalData>;

export const Role = z.strictObject({
  description: z.string().max(1000).optional().describe("The workload's job, in words, for the semantic model."),
  tools: z.array(z.string()).optional().describe("The tools it may use; * is a wildcard. Any if absent."),
  hosts: z.array(HostPattern).optional().describe("The hosts it may reach. Any if absent."),
  classes: z.array(EffectClass).optional().describe("The effect classes it may have. Any if absent."),
  tier: Tier.optional().describe("The floor for a call outside the role. 3 if absent."),
});
export type Role = z.infer<typeof Role>;

export const Route = z.strictObject({
  receiver: z.string().min(1).max(63).describe("A receiver named in the operator's settings."),
  after: Duration.optional().describe("Escalate to this receiver if nobody has answered by then. At once if absent."),
});
export type Route = z.infer<typeof Route>;

export const Quorum = z.strictObject({
  approvers: z.int().min(1).max(5).describe("How many different people must approve."),
  groups: z
    .array(z.string().min(1).max(253))
    .min(1)
    .max(10)
    .optional()
    .describe("Each of them must be in one of these Kubernetes groups. Anyone who may approve if absent."),
});
export type Quorum = z.infer<typeof Quorum>;

const Requirement = Quorum.extend({
  when: Matcher.shape.when.describe("A CEL condition on a T3 or T4 effect. It also applies if it fails, or is absent."),
});

const ApprovalSettings = z.strictObject({
  window: Duration.optional().describe("How long a request waits for a person. 30m if absent."),
  tokenTTL: Duration.optional().describe("How long the agent has to repeat an approved call. 5m if absent."),
  refusalTTL: Duration.optional().describe("How long a denial stands. 1h if absent."),
  hold: Duration.optional().describe("How long a call waits for the decision, within the window. No wait if absent."),
  notify: z.array(Route).max(10).optional().describe("Who is told in chat, and when."),
  require: z.array(Requirement).max(50).optional().describe("Who must approve. Every entry that applies must be met."),
});

const Semantic = z.strictObject({
  wait: z.boolean().optional().describe("Hold a T2 call until the model has answered. By default it runs at once."),
  settleUnknown: z.boolean().optional().describe("Let the model place an effect of unknown class at T2."),
});

export const Override = z.strictObject({
  policyName: z.string().min(1).describe("The policy to change, in the same namespace."),
  mode: Mode.optional().describe("The mode that replaces the policy's own."),
  suspendRules: z
    .array(RuleName)
    .optional()
    .describe("Names of the policy's rules and limits, or of built-in rules, to suspend."),
  reason: Reason.describe("Why the override is needed."),
  expiresAt: Timestamp.describe("When the override ends."),
});
export type Override = z.infer<typeof Override>;

export const PolicySpec = z.strictObject({
  podSelector: LabelSelector.optional().describe("The injected pods that it covers. All of them if empty or absent."),
  namespaceSelector: LabelSelector.optional().describe(
    "Only for a cluster policy (one in the operator's namespace): the namespaces that it covers. All if absent.",
  ),
  mode: Mode.optional().describe("Enforce (if absent) decides, Audit only records what it would decide, Off is idle."),
  defaultTier: Tier.optional().describe("The tier of an effect whose class is unknown. 3 if absent."),
  rules: ruleList(TierRule).describe("Rules that set an effect's tier. A rule matches when all its matchers do."),
  deny: ruleList(Matcher).describe("Calls that are refused outright, without asking anyone."),
  clear: ruleList(Matcher).describe("T3 effects that may run, into the review queue. Never T4."),
  limits: z
    .array(Limit)
    .max(100)
    .optional()
    .describe("How much may be done in a period, whatever clears or grants it."),
  disable: z.array(RuleName).optional().describe("Built-in rules to turn off, by name."),
  passthrough: z.array(Passthrough).optional().describe("Destinations whose traffic is relayed unread."),
  endpoints: z.array(Endpoint).max(MAX_RULES).optional().describe("Where MCP servers, model APIs and databases are."),
  trustedServers: z.array(HostPattern).optional().describe("Servers whose own hints may lower a tool's class."),
  tools: z.array(ToolDeclaration).max(MAX_RULES).optional().describe("What particular tools do."),
  packs: z.array(Pack).max(100).optional().describe("What programs, routes and SQL functions do."),
  credentials: z
    .array(Credential)
    .max(100)
    .optional()
    .describe("Secrets that the sidecar adds, and the agent never holds."),
  personalData: PersonalData.optional().describe("Where personal data may go."),
  role: Role.optional().describe("What the workload is for. Calls outside it are raised."),
  semantic: Semantic.optional().describe("How the semantic model's answers are used, if the operator has a model."),
  results: z
    .strictObject({
      credentials: z.enum(["Withhold", "Mask"]).optional().describe("Withhold (if absent) the result, or mask them."),
    })
    .optional()
    .describe("What happens to a result that holds a credential."),
  approval: ApprovalSettings.optional().describe("Timing and routing of requests for approval."),
  override: Override.optional().describe("Makes this object a temporary override. It is then the whole spec."),
});
export type PolicySpec = z.infer<typeof PolicySpec>;

export const Drift = z.strictObject({
  changes: z
    .array(
      z.strictObject({
        path: z.array(z.string()).describe("The field, from the spec down."),
        from: z.string().optional().describe("What git had there, as JSON. Absent if it had nothing."),
        to: z.string().optional().describe("What was put there, as JSON. Absent if it was removed."),
      }),
    )
    .describe("What was changed. Empty if the policy was deleted, or if the operator did not see it."),
  deleted: z.boolean().optional().describe("Whether the policy was deleted."),
  by: z.string().optional().describe("Who changed it, where that is known."),
  since: Timestamp.describe("When the change was noticed."),
  revertedAt: Timestamp.optional().describe("When git undid it."),
});
export type Drift = z.infer<typeof Drift>;

export const PolicyStatus = z.strictObject({
  observedGeneration: z.int().optional().describe("The generation that this status describes."),
  conditions: Conditions.optional().describe("Ready, AsWritten, CredentialsReady, Drifted and Overridden."),
  owner: z.string().optional().describe("The GitOps application that manages the policy."),
  mode: Mode.optional().describe("The mode in force, after overrides."),
  pods: z.int().optional().describe("How many injected pods it selects."),
  sidecars: z.int().optional().describe("How many of their sidecars run this generation."),
  drift: Drift.optional().describe("The latest manual change to a policy that git manages."),
  syncedAt: Timestamp.optional().describe("When the GitOps controller last wrote the policy."),
  inForce: z
    .strictObject({
      generation: z.int().describe("Its generation."),
      spec: z.string().describe("Its spec, as JSON."),
    })
    .optional()
    .describe("The last valid generation. It stays in force while a later one has a mistake."),
});
export type PolicyStatus = z.infer<typeof PolicyStatus>;

export const Cb4aPolicy = z
  .strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal(POLICIES.kind),
    metadata: ObjectMeta,
    spec: PolicySpec.describe("Which pods the policy covers, and how their calls are judged."),
    status: PolicyStatus.optional().describe("What the operator has observed."),
  })
  .describe("A Cb4aPolicy says how the tool calls of the pods that it selects are judged.");
export type Cb4aPolicy = z.infer<typeof Cb4aPolicy>;
