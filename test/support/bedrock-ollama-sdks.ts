import {
  BedrockRuntimeClient,
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { Ollama } from "ollama";
import { CREDENTIALS, REGION } from "./bedrock-ollama.ts";
import { modelSdks } from "./model-sdks.ts";

const ASK = "Tidy up.";
export const arn = (model) => `arn:aws:bedrock:${REGION}:111122223333:inference-profile/eu.${model}-v1:0`;

export const bedrockClient = (signed, options) =>
  new BedrockRuntimeClient({
    region: REGION,
    maxAttempts: 1,
    credentials: CREDENTIALS,
    ...(!signed && { token: { token: "none" }, authSchemePreference: ["httpBearerAuth"] }),
    ...options,
  });

/** Adds up a stream by index, as frameworks do, so that a hole or a second start shows. */
async function converseAnswer(events) {
  const content = [];
  const marks = [];
  for await (const { messageStart, contentBlockStart, contentBlockDelta, messageStop } of events) {
    if (messageStart || messageStop) marks.push(messageStop?.stopReason ?? "start");
    if (contentBlockStart)
      content[contentBlockStart.contentBlockIndex] = { toolUse: { ...contentBlockStart.start.toolUse, input: "" } };
    const { contentBlockIndex: index, delta } = contentBlockDelta ?? {};
    if (delta?.toolUse) content[index].toolUse.input += delta.toolUse.input;
    else if (delta) content[index] = { text: (content[index]?.text ?? "") + delta.text };
  }
  if (marks.length !== 2) throw new Error(`expected one start and one stop, not ${marks}`);
  for (const { toolUse } of content) if (toolUse) toolUse.input = JSON.parse(toolUse.input);
  return { output: { message: { role: "assistant", content } }, stopReason: marks[1] };
}

function converseTurn({ output: { message }, stopReason }, history) {
  const calls = message.content.flatMap(({ toolUse }) => toolUse ?? []);
  const results = (text) => calls.map(({ toolUseId }) => ({ toolResult: { toolUseId, content: [{ text }] } }));
  return {
    stopReason,
    text: message.content.map(({ text }) => text).join(""),
    calls: calls.map(({ name, input }) => ({ name, args: input })),
    answered: (text) => [...history, message, { role: "user", content: calls[0] ? results(text) : [{ text }] }],
  };
}

/** Each makes one turn, as those in `modelSdks` do. */
export function bedrockSdks(client) {
  const opening = [{ role: "user", content: [{ text: ASK }] }];
  async function invoke(model, body, stream) {
    const input = { modelId: arn(model), body: JSON.stringify(body) };
    if (!stream) return JSON.parse((await client.send(new InvokeModelCommand(input))).body.transformToString());
    const events = [];
    for await (const { chunk } of (await client.send(new InvokeModelWithResponseStreamCommand(input))).body)
      events.push(JSON.parse(Buffer.from(chunk.bytes).toString()));
    return events;
  }
  /** The family's own SDK writes the body and reads the events, and the AWS SDK carries them. */
  const carried = (sdk, model, fields) =>
    modelSdks("https://unused.test", async (_url, { body }) => {
      const { model: _model, stream, ...sent } = JSON.parse(body);
      const answer = await invoke(model, { ...sent, ...fields }, stream);
      if (!stream) return Response.json(answer);
      return new Response(
        answer
          .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`)
          .join(""),
      );
    })[sdk];
  return {
    async Converse(stream, messages = opening) {
      const input = { modelId: arn("meta.llama"), messages };
      const answer = await client.send(stream ? new ConverseStreamCommand(input) : new ConverseCommand(input));
      return converseTurn(stream ? await converseAnswer(answer.stream) : answer, messages);
    },
    async "InvokeModel for Nova"(stream, messages = opening) {
      const answer = await invoke("amazon.nova-pro", { schemaVersion: "messages-v1", messages }, stream);
      return converseTurn(stream ? await converseAnswer(answer) : answer, messages);
    },
    "InvokeModel for Claude": carried("Anthropic messages", "anthropic.claude", {
      anthropic_version: "bedrock-2023-05-31",
    }),
    "InvokeModel for OpenAI": carried("OpenAI chat completions", "openai.gpt-oss", {}),
  };
}

export const ollamaSdk =
  (host, fetch) =>
  async (stream, messages = [{ role: "user", content: ASK }]) => {
    const answer = await new Ollama({ host, fetch }).chat({ model: "m", messages, stream });
    const parts = [];
    for await (const part of stream ? answer : [answer]) parts.push(part);
    const content = parts.map(({ message }) => message.content).join("");
    const tool_calls = parts.flatMap(({ message }) => message.tool_calls ?? []);
    const results = (text) =>
      tool_calls.map((call) => ({ role: "tool", tool_name: call.function.name, content: text }));
    return {
      stopReason: parts.at(-1).done_reason,
      text: content,
      calls: tool_calls.map((call) => ({ name: call.function.name, args: call.function.arguments })),
      answered: (text) => [
        ...messages,
        { role: "assistant", content, tool_calls },
        ...(tool_calls[0] ? results(text) : [{ role: "user", content: text }]),
      ],
    };
  };
