import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { vi } from "vitest";

const ASK = "Tidy up.";

/**
 * The providers' own SDKs. Each makes one turn, and gives the text and the calls as the agent sees them, and the history
 * with which it would go on: with a result for each call, or with the user's next words.
 */
export function modelSdks(url: string, fetch) {
  const options = { baseURL: `${url}/v1`, apiKey: "none", fetch, maxRetries: 0 };
  const user = (content) => ({ role: "user", content });
  return {
    async "OpenAI chat completions"(stream, history = [user(ASK)], init = {}) {
      const { completions } = new OpenAI(options).chat;
      const body = { model: "m", messages: history };
      const [{ message }] = (
        await (stream ? completions.stream(body, init).finalChatCompletion() : completions.create(body, init))
      ).choices;
      const calls = message.tool_calls ?? [];
      return {
        text: message.content,
        calls: calls.map((call) => ({ name: call.function.name, args: JSON.parse(call.function.arguments) })),
        answered: (content) => [
          ...history,
          message,
          ...(calls[0] ? calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content })) : [user(content)]),
        ],
      };
    },
    async "OpenAI Responses"(stream, history = [user(ASK)], init = {}) {
      const { responses } = new OpenAI(options);
      const body = { model: "m", input: history };
      const { output, output_text } = await (stream
        ? responses.stream(body, init).finalResponse()
        : responses.create(body, init));
      const calls = output.filter(({ type }) => type === "function_call");
      return {
        text: output_text,
        calls: calls.map((call) => ({ name: call.name, args: JSON.parse(call.arguments) })),
        answered: (text) => [
          ...history,
          ...output,
          ...(calls[0]
            ? calls.map(({ call_id }) => ({ type: "function_call_output", call_id, output: text }))
            : [user(text)]),
        ],
      };
    },
    async "Anthropic messages"(stream, history = [user(ASK)], init = {}) {
      const { messages } = new Anthropic({ ...options, baseURL: url });
      const body = { model: "m", max_tokens: 100, messages: history };
      const { content } = await (stream ? messages.stream(body, init).finalMessage() : messages.create(body, init));
      const calls = content.filter(({ type }) => type === "tool_use");
      return {
        text: content.map(({ text }) => text).join(""),
        calls: calls.map(({ name, input }) => ({ name, args: input })),
        answered: (text) => [
          ...history,
          { role: "assistant", content },
          user(calls[0] ? calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: text })) : text),
        ],
      };
    },
    async Gemini(stream, history = [{ role: "user", parts: [{ text: ASK }] }], { signal } = {}) {
      const { models } = new GoogleGenAI({ apiKey: "none", httpOptions: { baseUrl: url } });
      const body = { model: "m", contents: history, config: { abortSignal: signal } };
      const parts = [];
      vi.stubGlobal("fetch", fetch);
      try {
        for await (const chunk of stream
          ? await models.generateContentStream(body)
          : [await models.generateContent(body)])
          parts.push(...chunk.candidates[0].content.parts);
      } finally {
        vi.unstubAllGlobals();
      }
      const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
      return {
        text: parts.map(({ text }) => text).join(""),
        calls,
        answered: (output) => [
          ...history,
          { role: "model", parts },
          {
            role: "user",
            parts: calls[0]
              ? calls.map(({ name }) => ({ functionResponse: { name, response: { output } } }))
              : [{ text: output }],
          },
        ],
      };
    },
  };
}

export const SDK_CASES = Object.keys(modelSdks("", undefined)).flatMap((sdk) =>
  [false, true].map((stream) => ({ sdk, stream })),
);
