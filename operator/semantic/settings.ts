import * as z from "zod";
import { Duration, durationMs } from "#crds/scalars.ts";
import { MODEL_HUB } from "#runtime/model-files.ts";

const Period = Duration.refine((duration) => durationMs(duration) > 0, "expected a duration above zero");
const Address = z.url({ protocol: /^https?$/ });

const LIMITS = {
  deadline: Period.default("5s").describe("How long one answer may take."),
  budget: z.int().min(1).default(120).describe("How many questions each namespace may put to the model in a minute."),
  concurrency: z.int().min(1).default(16).describe("How many questions may be open at once."),
  cacheTTL: Period.default("1h").describe("How long an answer is reused for the same question."),
};

export const LocalSettings = z.strictObject({
  provider: z.literal("local").describe("The built-in model, which runs inside the operator."),
  hub: Address.default(MODEL_HUB).describe("Where its files are downloaded from: Hugging Face, or a mirror."),
  folder: z.string().min(1).optional().describe("A folder that holds its files. Nothing is downloaded then."),
  ...LIMITS,
});
export type LocalSettings = z.infer<typeof LocalSettings>;

export const RemoteSettings = z.strictObject({
  provider: z.enum(["openai", "anthropic"]).describe("The API that the server speaks."),
  url: Address.describe("The API's base, up to and including its version: http://llama.models.svc:8080/v1."),
  model: z.string().min(1).describe("The model's name, as the server knows it."),
  ...LIMITS,
});
export type RemoteSettings = z.infer<typeof RemoteSettings>;

/** The operator's own settings. No policy can name a model or an address. */
export const SemanticSettings = z.discriminatedUnion("provider", [LocalSettings, RemoteSettings]);
export type SemanticSettings = z.infer<typeof SemanticSettings>;
