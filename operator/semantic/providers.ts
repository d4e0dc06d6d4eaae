import * as z from "zod";
import type { Opinion } from "#core/contract/opinion.ts";
import type { Prompt } from "./prompts.ts";
import type { RemoteSettings } from "./settings.ts";

/** An answer takes about eight. The rest is for a model that thinks first. */
const MAX_TOKENS = 512;
/** OpenAI's o series, and GPT-5 and later, also behind a gateway's prefix. They answer 400 to a temperature of 0. */
const REASONING_MODEL = /(?:^|\/)(?:o\d|gpt-[5-9])/;

/** How one API takes a prompt, and where its reply holds the model's text. */
export interface Provider {
  path: string;
  headers?: Record<string, string>;
  /** Where it is left out, a server may pick its answer at random. */
  takesTemperature(model: string): boolean;
  body(model: string, prompt: Prompt): object;
  text: z.ZodType<string | undefined>;
}

const answerSchema = (answers: Opinion[]): object => ({
  type: "object",
  properties: { answer: { type: "string", enum: answers } },
  required: ["answer"],
  additionalProperties: false,
});

export const PROVIDERS: Record<RemoteSettings["provider"], Provider> = {
  openai: {
    path: "chat/completions",
    takesTemperature: (model) => !REASONING_MODEL.test(model),
    body: (model, { system, messages, answers }) => ({
      model,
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
    takesTemperature: () => false,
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
