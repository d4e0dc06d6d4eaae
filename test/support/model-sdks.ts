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
      const answer = await usingFetch(fetch, () => models[stream ? "generateContentStream" : "generateContent"](body));
      return geminiTurn(history, stream ? await collect(answer) : [answer]);
    },
    /** Its only client is inside Gemini CLI, so this reads the stream as that does. */
    async "Gemini with a Google login"(stream, history = [{ role: "user", parts: [{ text: ASK }] }], init = {}) {
      const reply = await fetch(`${url}/v1internal:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`, {
        ...init,
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ model: "m", project: "p", request: { contents: history } }),
      });
      const text = await reply.text();
      const events = stream ? [...text.matchAll(/^data: (.*)/gm)].map(([, data]) => data) : [text];
      return geminiTurn(
        history,
        events.map((data) => JSON.parse(data).response),
      );
    },
    async "Gemini interactions"(stream, history = [userStep(ASK)], { signal } = {}) {
      const body = { model: "m", input: history, store: false, stream };
      const answer = await usingFetch(fetch, () =>
        new GoogleGenAI({ apiKey: "none", httpOptions: { baseUrl: url } }).interactions.create(body, {
          signal,
          maxRetries: 0,
        }),
      );
      const steps = stream ? assembleSteps(await collect(answer)) : answer.steps;
      const calls = steps.filter(({ type }) => type === "function_call");
      return {
        text: steps.flatMap(({ content = [] }) => content.map(({ text }) => text)).join(""),
        calls: calls.map(({ name, arguments: args }) => ({ name, args })),
        answered: (result) => [
          ...history,
          ...steps,
          ...(calls[0]
            ? calls.map(({ id }) => ({ type: "function_result", call_id: id, result }))
            : [userStep(result)]),
        ],
      };
    },
  };
}

const userStep = (text) => ({ type: "user_input", content: [{ type: "text", text }] });

async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** Google's SDK takes no `fetch` of its own. */
function usingFetch(fetch, call) {
  vi.stubGlobal("fetch", async (input, init) =>
    input instanceof Request
      ? fetch(input.url, {
          method: input.method,
          headers: input.headers,
          signal: input.signal,
          body: await input.text(),
        })
      : fetch(input, init),
  );
  return call().finally(() => vi.unstubAllGlobals());
}

function geminiTurn(history, answers) {
  const parts = answers.flatMap(({ candidates }) => candidates[0].content.parts);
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
}

/** The SDK leaves this to its caller. A hole in the indexes, or a second ending, throws. */
function assembleSteps(events) {
  if (events.filter(({ event_type }) => event_type === "interaction.completed").length !== 1)
    throw new Error("no one ending");
  return events
    .flatMap(({ step }) => step ?? [])
    .map((step, at) => {
      const deltas = events.flatMap(({ index, delta }) => (index === at && delta) || []);
      return step.type === "function_call"
        ? { ...step, arguments: JSON.parse(deltas.map((delta) => delta.arguments).join("")) }
        : { ...step, content: deltas };
    });
}

export const SDK_CASES = Object.keys(modelSdks("", undefined)).flatMap((sdk) =>
  [false, true].map((stream) => ({ sdk, stream })),
);
