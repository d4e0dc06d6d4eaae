import { Readable } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import { UNJUDGED_MODEL_REPLY } from "#core/contract/record.ts";
import { endpointProtocol, modelCall } from "#core/effect/http/endpoint.ts";
import { converse, eventStream, frame, namedFrames, REGION, reply } from "../../support/bedrock-ollama.ts";
import { arn, bedrockClient, bedrockSdks, ollamaSdk } from "../../support/bedrock-ollama-sdks.ts";
import { githubToken } from "../../support/secrets.ts";
import { office } from "./office.ts";

const MINUTE = 60_000;
const HOLD = { spec: { approval: { hold: "30m" } } };
const EMAIL = { name: "send_email", args: { to: "ann@example.com" } };
const READ = { name: "read_file", args: { path: "a.md" } };
const WIPE = { name: "bash", args: { command: "rm -rf /" } };
const BEDROCK = `https://bedrock-runtime.${REGION}.amazonaws.com`;

const streamedOrNot = (clients) => clients.flatMap((client) => [false, true].map((stream) => ({ ...client, stream })));
const bedrock = (signed) => Object.keys(bedrockSdks(undefined)).map((sdk) => ({ sdk, signed }));
const SIGNED = streamedOrNot(bedrock(true));
const UNSIGNED = streamedOrNot([...bedrock(false), { sdk: "Ollama", signed: false }]);

/** A model that gives these answers in turn, seven bytes at a time. `heard` has each request as text. */
function talk({ sdk, signed, stream }, options, ...script) {
  const world = office(options);
  const { sidecar } = world.agent;
  const heard = [];
  sidecar.serve = (url, sent) => {
    heard.push(JSON.stringify(sent));
    const answer = script.shift() ?? { text: "Done." };
    const { type, body } = answer.body ? answer : reply(url.pathname, sent, answer);
    return {
      type,
      chunks: Array.from({ length: Math.ceil(body.length / 7) }, (_, at) => body.subarray(at * 7, at * 7 + 7)),
    };
  };
  const requestHandler = {
    async handle({ hostname, path, headers, body }) {
      const response = await sidecar.fetch(`https://${hostname}${path}`, { headers, body });
      return {
        response: {
          statusCode: response.status,
          headers: Object.fromEntries(response.headers),
          body: Readable.fromWeb(response.body),
        },
      };
    },
  };
  const sdks = {
    ...bedrockSdks(bedrockClient(signed, { requestHandler })),
    Ollama: ollamaSdk("http://ollama.test:11434", sidecar.fetch),
  };
  const asked = async () => {
    await vi.waitFor(() => expect(world.operator.approvals()).toHaveLength(1), 5000);
    return world.operator.approvals()[0].metadata.name;
  };
  return { ...world, sidecar, heard, asked, turn: (history = undefined) => sdks[sdk](stream, history) };
}

describe.each([...SIGNED, ...UNSIGNED])("$sdk, signed $signed, stream $stream", (client) => {
  test("a catastrophic command is replaced by one that prints the outcome", async () => {
    const { calls } = await talk(client, {}, { calls: [READ, WIPE] }).turn();
    expect(calls).toEqual([
      READ,
      { name: "bash", args: { command: expect.stringMatching(/^printf .*"blocked".*; false$/) } },
    ]);
  });

  test("held for 15 minutes, a call is released as it was, and only once", async () => {
    const { turn, clock, decide, asked, heard } = talk(client, HOLD, { calls: [READ, EMAIL] }, { calls: [EMAIL] });
    const held = turn();
    const name = await asked();
    await clock.advance(15 * MINUTE);
    await decide(name);
    const first = await held;
    expect([first.text, first.calls, heard.length]).toEqual(["Working.", [READ, EMAIL], 1]);
    expect((await turn(first.answered("Sent."))).calls).toEqual([]);
  });
});

describe.each(SIGNED)("$sdk, signed, stream $stream", (client) => {
  test("denied, the turn ends with the reason, and the model is not asked again", async () => {
    const { turn, decide, asked, heard } = talk(client, HOLD, { calls: [EMAIL] });
    const held = turn();
    await decide(await asked(), "Deny", { message: "Ann has left" });
    expect(await held).toMatchObject({ calls: [], text: expect.stringMatching(/user-declined.*Ann has left/) });
    expect(heard).toHaveLength(1);
  });

  test("beside a harmless call, a text tells of the stopped one, which is released when it is repeated", async () => {
    const { turn, decide, asked } = talk(client, {}, { calls: [READ, EMAIL] }, { calls: [EMAIL] });
    const first = await turn();
    expect(first).toMatchObject({
      calls: [READ],
      text: expect.stringMatching(/^Working.*approval-required.*ann@example.com/s),
    });
    await decide(await asked());
    expect((await turn(first.answered("The file."))).calls).toEqual([EMAIL]);
  });
});

describe.each(UNSIGNED)("$sdk, not signed, stream $stream", (client) => {
  test("denied, the model reads the reason, and the agent meets no call", async () => {
    const { turn, decide, asked, heard } = talk(client, HOLD, { calls: [EMAIL] }, { text: "I may not." });
    const held = turn();
    await decide(await asked(), "Deny", { message: "Ann has left" });
    expect(await held).toMatchObject({ calls: [], text: expect.stringContaining("I may not.") });
    expect(heard[1]).toMatch(/Working.*send_email.*ann@example.com.*user-declined.*Ann has left/);
  });

  test("beside a harmless call, a stopped one is taken out, and the model is told with the other's result", async () => {
    const { turn, heard } = talk(client, {}, { calls: [EMAIL, READ] });
    const first = await turn();
    expect(first.calls).toEqual([READ]);
    await turn(first.answered("The file."));
    expect(heard[1]).toMatch(/The file.*approval-required.*send_email/);
  });

  test("the model sees its own command again, and no credential", async () => {
    const { turn, heard } = talk(client, {}, { calls: [READ, WIPE] });
    await turn((await turn()).answered(`the key is ${githubToken()}`));
    expect(heard[1]).toMatch(/rm -rf \/.*the key is \[redacted credential\].*blocked/);
    expect(heard[1]).not.toContain("printf");
  });
});

describe("a Bedrock stream", () => {
  const client = { sdk: "Converse", signed: true, stream: true };
  const frames = namedFrames(converse({ calls: [READ] }).events);
  const post = (sidecar, path, body) => sidecar.fetch(`${BEDROCK}/model/${path}`, { body: JSON.stringify(body) });

  test("with only harmless calls keeps its bytes", async () => {
    const { sidecar } = talk(client, {}, eventStream(frames));
    const response = await post(sidecar, "m/converse-stream", { messages: [] });
    expect(Buffer.from(await response.arrayBuffer())).toEqual(Buffer.concat(frames));
  });

  test.each(["open", "closed"])("that reaches the limit of tokens in a call, left %s, ends without it", async (cut) => {
    const { turn, heard } = talk(client, {}, { calls: [WIPE], cut });
    expect([await turn(), heard.length]).toMatchObject([{ text: "Working.", calls: [], stopReason: "max_tokens" }, 1]);
  });

  test("gives the agent the provider's exception", async () => {
    const throttled = frame("throttlingException", { message: "Slow down" }, "exception");
    await expect(talk(client, {}, eventStream([frames[0], throttled])).turn()).rejects.toThrow("Slow down");
  });

  test.each([
    { name: "a wrong checksum", sent: [frames[0], Buffer.from(frames[1]).fill(0, frames[1].length - 4)] },
    { name: "a length of 4 GB", sent: [frames[0], Buffer.alloc(20, 255)] },
    { name: "a length of nothing", sent: [frames[0], Buffer.alloc(20)] },
    { name: "its end inside a call", sent: frames.slice(0, 5) },
    { name: "more input for a call that was judged", sent: [...frames.slice(0, 7), ...frames.slice(5)] },
  ])("with $name is cut", async ({ sent }) => {
    await expect(talk(client, {}, eventStream(sent)).turn()).rejects.toThrow("the response was cut");
  });

  test("of another model family is relayed as plain HTTP, and marked as not judged", async () => {
    const { sidecar } = talk(client, {}, { type: "application/json", body: Buffer.from('{"generation":"Hi"}') });
    expect(await (await post(sidecar, "meta.llama/invoke", { prompt: "Hello" })).json()).toEqual({ generation: "Hi" });
    await vi.waitFor(() => expect(JSON.stringify(sidecar.records)).toContain(UNJUDGED_MODEL_REPLY));
  });
});

describe("Ollama", () => {
  const client = { sdk: "Ollama", stream: true };

  test("streams unless told not to, and reads JSON that is sent as a form", async () => {
    const { sidecar } = talk(client, {}, { calls: [WIPE] });
    const response = await sidecar.fetch("http://ollama.test:11434/api/chat", {
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: JSON.stringify({ model: "m", messages: [] }),
    });
    const events = (await response.text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events[1].message.tool_calls[0].function.arguments.command).toMatch(/^printf /);
  });

  test("one approval releases one of two equal calls", async () => {
    const { turn, decide, asked } = talk(client, {}, { calls: [EMAIL] }, {}, { calls: [EMAIL, EMAIL] });
    const first = await turn();
    await decide(await asked());
    expect((await turn(first.answered("Go on."))).calls).toEqual([EMAIL]);
  });

  test("an answer that reached the limit of tokens ends there", async () => {
    const { turn, heard } = talk(client, {}, { calls: [EMAIL], cut: true });
    expect([await turn(), heard.length]).toMatchObject([{ calls: [], stopReason: "length" }, 1]);
  });

  test("shows the outcome of a request that is stopped", async () => {
    const { sidecar } = talk(client, {});
    const garbled = (url, init) => sidecar.fetch(url, { ...init, body: "{" });
    await expect(ollamaSdk("http://ollama.test:11434", garbled)(true)).rejects.toThrow(/CB4A.*invalid-call/s);
  });
});

describe("an endpoint", () => {
  const head = (url) => ({ method: "POST", url: new URL(url), headers: {} });
  const model = `/model/${encodeURIComponent(arn("anthropic.claude"))}`;

  test.each([
    [`${BEDROCK}${model}/converse`, "Bedrock"],
    [`https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com${model}/invoke`, "Bedrock"],
    [`https://vpce-0a1-b2.bedrock-runtime.us-east-1.vpce.amazonaws.com${model}/invoke-with-response-stream`, "Bedrock"],
    [`https://bedrock-runtime.s3.amazonaws.com${model}/invoke`, undefined],
    [`https://bedrock-runtime.s3-us-west-2.amazonaws.com${model}/invoke`, undefined],
    [`https://shop.test${model}/invoke`, undefined],
    [`https://gateway.test/bedrock${model}/converse-stream`, "Bedrock"],
    ["https://gateway.test/team/7/api/chat", "Ollama"],
    ["https://shop.test/team/7/api/chat", undefined],
  ])("at %s speaks %s", (url, protocol) => {
    const declared = ["Bedrock", "Ollama"].map((one) => ({ host: "gateway.test", protocol: one }));
    expect(endpointProtocol(head(url), declared)).toBe(protocol);
  });

  test.each([
    `${model}/count-tokens`,
    "/model/amazon.titan-embed-text-v2%3A0/invoke",
    "/model/us.cohere.embed-v4%3A0/invoke",
  ])("at %s is a model's, and proposes nothing", (path) =>
    expect(modelCall(head(BEDROCK + path), [])).toMatchObject({ proposes: false }),
  );
});
