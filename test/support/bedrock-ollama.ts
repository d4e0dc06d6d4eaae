import { createHash, createHmac, randomBytes } from "node:crypto";
import { EventStreamCodec } from "@smithy/core/event-streams";
import { SignatureV4 } from "@smithy/signature-v4";
import { render } from "./model-server.ts";

/** Scripted stand-ins for Bedrock and Ollama. An answer is `{text, calls: [{name, args}], cut}`, in each API's own form. */

export const CREDENTIALS = { accessKeyId: "TESTKEY", secretAccessKey: randomBytes(20).toString("hex") };
export const REGION = "eu-west-1";

class Sha256 {
  #hash;
  constructor(key = undefined) {
    this.#hash = key ? createHmac("sha256", key) : createHash("sha256");
  }
  update = (data) => this.#hash.update(data);
  digest = async () => this.#hash.digest();
}

/** Signs what arrived once more, with the official signer and the body's real hash. */
export async function hasValidSignature({ method, url, headers }, body) {
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(";");
  const signed = Object.fromEntries(names.map((name) => [name, headers[name] ?? ""]));
  if (names.includes("x-amz-content-sha256"))
    signed["x-amz-content-sha256"] = createHash("sha256").update(body).digest("hex");
  const signer = new SignatureV4({
    credentials: CREDENTIALS,
    region: REGION,
    service: "bedrock",
    sha256: Sha256,
    applyChecksum: false,
  });
  const signingDate = new Date(headers["x-amz-date"].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  const again = await signer.sign({ method, path: url, headers: signed, body }, { signingDate });
  return again.headers.authorization === headers.authorization;
}

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

export function frame(type, payload, kind = "event") {
  const fields = { [`:${kind}-type`]: type, ":message-type": kind, ":content-type": "application/json" };
  const headers = Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { type: "string", value }]));
  return Buffer.from(codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) }));
}

const chunk = (event) => frame("chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") });

/** With `cut`, the limit of tokens falls in the middle of the last call's arguments. */
export function converse({ text = "Working.", calls = [], cut = false }) {
  const stopReason = cut ? "max_tokens" : calls[0] ? "tool_use" : "end_turn";
  const cost = { usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 }, metrics: { latencyMs: 1 } };
  const uses = calls.map(({ name, args }) => ({
    toolUseId: `tooluse_${randomBytes(4).toString("hex")}`,
    name,
    input: args,
  }));
  const content = [{ text }, ...uses.map((toolUse) => ({ toolUse }))];
  const events = [
    { messageStart: { role: "assistant" } },
    { contentBlockDelta: { contentBlockIndex: 0, delta: { text } } },
    { contentBlockStop: { contentBlockIndex: 0 } },
    ...uses.flatMap(({ input, ...toolUse }, index) => {
      const [json, contentBlockIndex] = [JSON.stringify(input), index + 1];
      const pieces = [json.slice(0, 9), json.slice(9)].slice(0, cut && index === uses.length - 1 ? 1 : 2);
      return [
        { contentBlockStart: { contentBlockIndex, start: { toolUse } } },
        ...pieces.map((piece) => ({ contentBlockDelta: { contentBlockIndex, delta: { toolUse: { input: piece } } } })),
        ...(cut === "open" ? [] : [{ contentBlockStop: { contentBlockIndex } }]),
      ];
    }),
    { messageStop: { stopReason } },
    { metadata: cost },
  ];
  return { whole: { output: { message: { role: "assistant", content } }, stopReason, ...cost }, events };
}

function family(modelId, answer) {
  if (modelId.includes("nova")) return converse(answer);
  const { whole, stream } = render(modelId.includes("anthropic") ? "/messages" : "/chat/completions", {
    text: "Working.",
    ...answer,
  });
  return { whole, events: [...stream.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json)) };
}

function ollama({ text = "Working.", calls = [], cut = false }, streams) {
  const said = (message, done) => ({
    model: "m",
    created_at: "2030-01-01T00:00:00Z",
    message: { role: "assistant", content: "", ...message },
    done,
    ...(done && { done_reason: cut ? "length" : "stop" }),
  });
  const tool_calls = calls.map(({ name, args }, index) => ({ function: { index, name, arguments: args } }));
  if (!streams) return json(said({ content: text, ...(calls[0] && { tool_calls }) }, true));
  const events = [
    said({ content: text }, false),
    ...tool_calls.map((call) => said({ tool_calls: [call] }, false)),
    said({}, true),
  ];
  return {
    type: "application/x-ndjson",
    body: Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join("")),
  };
}

const json = (value) => ({ type: "application/json", body: Buffer.from(JSON.stringify(value)) });
export const eventStream = (frames) => ({ type: "application/vnd.amazon.eventstream", body: Buffer.concat(frames) });
export const namedFrames = (events) => events.map((event) => frame(...Object.entries(event)[0]));

/** The type and the bytes of the reply at a path. */
export function reply(path, sent, answer) {
  if (path === "/api/chat") return ollama(answer, sent.stream !== false);
  const { whole, events } = /\/converse[a-z-]*$/.test(path) ? converse(answer) : family(path, answer);
  if (!path.endsWith("-stream")) return json(whole);
  return eventStream(path.endsWith("/converse-stream") ? namedFrames(events) : events.map(chunk));
}
