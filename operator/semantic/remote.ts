import { request } from "undici";
import * as z from "zod";
import type { Outbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import { type Model, NoAnswerError } from "./model.ts";
import { type Prompt, promptFor } from "./prompts.ts";
import { PROVIDERS } from "./providers.ts";
import type { RemoteSettings } from "./settings.ts";

const MAX_REPLY_BYTES = 256 * 1024;

interface Reply {
  status: number;
  text: string;
}

/** A chat model behind an API. */
export function connectModel(settings: RemoteSettings, apiKey: string | undefined, outbound: Outbound): Model {
  const provider = PROVIDERS[settings.provider];
  const dispatcher = new RoutedDispatcher(outbound, { maxResponseSize: MAX_REPLY_BYTES });
  const authorization = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const headers = { "content-type": "application/json", ...authorization, ...provider.headers };
  const url = new URL(settings.url);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${provider.path}`;
  let sendsTemperature = provider.takesTemperature(settings.model);

  async function post(fields: object, signal: AbortSignal): Promise<Reply> {
    const body = JSON.stringify(fields);
    const response = await request(url, { method: "POST", headers, body, dispatcher, signal });
    return { status: response.statusCode, text: await response.body.text() };
  }

  /** A name does not always tell which models refuse a temperature, so a refusal is remembered. */
  async function complete(prompt: Prompt, signal: AbortSignal): Promise<Reply> {
    const fields = provider.body(settings.model, prompt);
    if (!sendsTemperature) return post(fields, signal);
    const reply = await post({ ...fields, temperature: 0 }, signal);
    if (reply.status !== 400 || !/temperature/i.test(reply.text)) return reply;
    const second = await post(fields, signal);
    // The error may only have quoted an agent's text. It was the temperature if leaving it out helped.
    if (second.status === 200) sendsTemperature = false;
    return second;
  }

  return {
    name: settings.model,
    topics: ["content", "intent", "unknown"],
    async ask(question, signal) {
      const prompt = promptFor(question);
      // An error's body may quote the prompt or the key, so only its status is kept.
      const reply = await complete(prompt, signal);
      if (reply.status === 400) throw new NoAnswerError("the server answered HTTP 400");
      if (reply.status !== 200) throw new Error(`the server answered HTTP ${reply.status}`);
      const text = provider.text.safeParse(extractJson(reply.text));
      if (!text.success) throw new Error(`the reply is not in the form of the ${settings.provider} API`);
      const answer = z.object({ answer: z.enum(prompt.answers) }).safeParse(extractJson(text.data ?? ""));
      if (!answer.success) throw new NoAnswerError(`the model's answer is none of ${prompt.answers.join(", ")}`);
      return answer.data.answer;
    },
  };
}

function extractJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
