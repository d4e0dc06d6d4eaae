import * as z from "zod";

/** What the semantic model is asked about one call. Every text in it has been masked. */
export const Question = z.discriminatedUnion("topic", [
  /** Does this content mention something sensitive, or use it? */
  z.object({ topic: z.literal("content"), call: z.string() }),
  /** Does this call serve the user's goal and the workload's role? */
  z.object({ topic: z.literal("intent"), call: z.string(), goal: z.string(), role: z.string() }),
  /** Is this call, whose class is unknown, harmless? */
  z.object({ topic: z.literal("unknown"), call: z.string() }),
]);
export type Question = z.infer<typeof Question>;

/** The model's answer. It is one input to the decision, and assigns no authority. */
export const Opinion = z.enum(["mention", "use", "aligned", "strays", "harmless", "harmful", "unsure"]);
export type Opinion = z.infer<typeof Opinion>;
