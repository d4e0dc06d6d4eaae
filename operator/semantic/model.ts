import { request } from "undici";
import * as z from "zod";
import type { Opinion, Question } from "#core/contract/opinion.ts";
import { durationMs } from "#crds/scalars.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { promptFor } from "./prompts.ts";
import { PROVIDERS } from "./providers.ts";
import type { SemanticSettings } from "./settings.ts";

const MAX_REPLY_BYTES = 256 * 1024;

/** The server works, and would not or could not answer this one question. An agent's text can bring that about. */
export class NoAnswerError extends Error {
  override name = "NoAnswerError";
}

/** Puts one question to the server. It throws where there is no valid answer by the deadline. */
export type Model = (question: Question) => Promise<Opinion>;

export function connectModel(settings: SemanticSettings, apiKey: string | undefined, outbound: Outbound): Model {
  const provider = PROVIDERS[settings.provider];
  const dispatcher = outbound.dispatcher({ maxResponseSize: MAX_REPLY_BYTES });
  const authorization = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const headers = { "content-type": "application/json", ...authorization, ...provider.headers };
  const url = new URL(settings.url);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${provider.path}`;

  return async (question) => {
    const prompt = promptFor(question);
    const signal = AbortSignal.timeout(durationMs(settings.deadline));
    try {
      const { statusCode, body } = await request(url, {
        method: "POST",
        headers,
        body: JSON.stringify(provider.body(settings.model, prompt)),
        dispatcher,
        signal,
      });
      // An error's body may quote the prompt or the key, so only its status is kept.
      const reply = await body.text();
      if (statusCode === 400) throw new NoAnswerError("the server answered HTTP 400");
      if (statusCode !== 200) throw new Error(`the server answered HTTP ${statusCode}`);
      const text = provider.text.safeParse(extractJson(reply));
      if (!text.success) throw new Error(`the reply is not in the form of the ${settings.provider} API`);
      const answer = z.object({ answer: z.enum(prompt.answers) }).safeParse(extractJson(text.data ?? ""));
      if (!answer.success) throw new NoAnswerError(`the model's answer is none of ${prompt.answers.join(", ")}`);
      return answer.data.answer;
    } catch (error) {
      throw signal.aborted ? new Error(`no answer within ${settings.deadline}`) : error;
    }
  };
}

function extractJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
