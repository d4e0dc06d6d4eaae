import * as z from "zod";
import type { Opinion } from "#core/contract/opinion.ts";
import type { Prompt } from "./prompts.ts";
import type { SemanticSettings } from "./settings.ts";

/** An answer takes about eight. The rest is for a model that thinks first. */
const MAX_TOKENS = 512;

/** How one API takes a prompt, and where its reply holds the model's text. */
export interface Provider {
  path: string;
  headers?: Record<string, string>;
  body(model: string, prompt: Prompt): object;
  text: z.ZodType<string | undefined>;
}

const answerSchema = (answers: Opinion[]): object => ({
  type: "object",
  properties: { answer: { type: "string", enum: answers } },
  required: ["answer"],
  additionalProperties: false,
});

export const PROVIDERS: Record<SemanticSettings["provider"], Provider> = {
  openai: {
    path: "chat/completions",
    body: (model, { system, messages, answers }) => ({
      model,
      temperature: 0,
      max_completion_tokens: MAX_TOKENS,
      messages: [{ role: "system", content: system }, ...messages],
      response_format: {
        type: "json_schema",
        json_schema: { name: "label", strict: true, schema: answerSchema(answers) },
      },
    }),
    text: z
      .object({ choices: z.array(z.object({ message: z.object({ content: z.string().nullish() }) })) })
      .transform(({ choices }) => choices[0]?.message.content ?? undefined),
  },
  anthropic: {
    path: "messages",
    headers: { "anthropic-version": "2026-10-21" },
    body: (model, { system, messages, answers }) => ({
      model,
      max_tokens: MAX_TOKENS,
      system,
      messages,
      output_config: { format: { type: "json_schema", schema: answerSchema(answers) } },
    }),
    text: z
      .object({ content: z.array(z.object({ type: z.string(), text: z.string().optional() })) })
      .transform(({ content }) => content.find(({ type }) => type === "text")?.text),
  },
};
