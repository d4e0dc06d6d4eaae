import * as z from "zod";

export const ApprovalRef = z.object({ namespace: z.string(), name: z.string() });
export type ApprovalRef = z.infer<typeof ApprovalRef>;

/** What the agent gets in place of a result. A public contract: each protocol carries it in its own error form. */
export const Outcome = z.object({
  status: z.enum(["pending", "denied", "edited", "expired", "blocked", "withheld", "unavailable", "indeterminate"]),
  /** An open set of kebab-case words. A person's refusal is `user-declined`. */
  reason: z.string(),
  /** A sentence that a model can act on. */
  message: z.string(),
  executed: z.enum(["no", "yes", "unknown"]),
  traceId: z.string(),
  approval: ApprovalRef.optional(),
  retryAfterSeconds: z.int().optional(),
  arguments: z.record(z.string(), z.unknown()).optional(),
});
export type Outcome = z.infer<typeof Outcome>;
