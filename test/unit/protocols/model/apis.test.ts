import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { hasUnjudgedReply } from "#core/contract/record.ts";
import { modelSdks } from "../../../support/model-sdks.ts";
import { render } from "../../../support/model-server.ts";
import { githubToken } from "../../../support/secrets.ts";
import { office } from "../../pipeline/office.ts";

const EMAIL = { name: "send_email", args: { to: "ann@example.com" } };
const READ = { name: "read_file", args: { path: "a.md" } };
const ASK = [{ role: "user", content: "Go." }];
const MCP = { type: "mcp", server_label: "shop", server_url: "https://shop.example.com/mcp" };

/** A provider that gives these replies in turn, and then an empty object. */
function provider(replies = [], options = {}) {
  const { agent, operator } = office(options);
  const heard = [];
  agent.sidecar.serve = (_url, sent) => heard.push(sent) && (replies.shift() ?? { json: {} });
  const calls = () => agent.sidecar.records.filter(({ kind }) => kind === "call");
  return { sidecar: agent.sidecar, heard, calls, asked: () => operator.approvals() };
}
const streamed = (text) => ({ type: "text/event-stream", chunks: [text] });

describe("a request that asks for no answer", () => {
  const items = (text) => [{ type: "function_call_output", call_id: "c", output: text }];
  const contents = (text) => [{ role: "user", parts: [{ text }] }];
  test.each([
    ["api.openai.com/v1/responses/compact", (text) => ({ model: "m", input: items(text), tools: [MCP] })],
    ["api.openai.com/v1/responses/input_tokens", (text) => ({ input: items(text), tools: [MCP] })],
    ["chatgpt.com/backend-api/codex/responses/compact", (text) => ({ model: "m", input: items(text) })],
    ["api.openai.com/v1/conversations", (text) => ({ items: items(text) })],
    ["api.openai.com/v1/conversations/conv_68a1/items", (text) => ({ items: items(text) })],
    [
      "api.anthropic.com/v1/messages/count_tokens",
      (content) => ({ model: "m", messages: [{ role: "user", content }] }),
    ],
    ["generativelanguage.googleapis.com/v1beta/models/m:countTokens", (text) => ({ contents: contents(text) })],
    ["cloudcode-pa.googleapis.com/v1internal:countTokens", (text) => ({ request: { contents: contents(text) } })],
  ])("to %s asks nobody, and has its credentials masked", async (place, body) => {
    const { sidecar, heard, asked } = provider();
    expect(await sidecar.post(`https://${place}`, body(`the key is ${githubToken()}`))).toEqual({});
    expect([JSON.stringify(heard), asked()]).toEqual([expect.stringContaining("the key is [redacted credential]"), []]);
  });

  test.each(["loadCodeAssist", "onboardUser", "retrieveUserQuota", "fetchAdminControls", "listExperiments"])(
    "as Gemini CLI's %s at its start asks nobody",
    async (method) => {
      const { sidecar } = provider();
      expect(await sidecar.post(`https://cloudcode-pa.googleapis.com/v1internal:${method}`, { project: "p" })).toEqual(
        {},
      );
    },
  );

  test.each(["https://desk.example.com/v1/conversations", "https://crm.example.com/v1/interactions"])(
    "is not what %s is",
    async (url) => expect(await provider().sidecar.post(url, { text: "Hello" })).toMatchObject({ status: "pending" }),
  );
});

describe("what the provider runs is judged when it is offered", () => {
  test.each([
    ["a stored prompt", "v1/responses", { prompt: { id: "pmpt_1" } }, "stored prompt pmpt_1"],
    ["a server among the input", "v1/responses", { input: [{ type: "additional_tools", tools: [MCP] }] }, "mcp"],
    ["a managed agent", "v1beta/interactions", { agent: "antigravity-preview", input: "Go." }, "agent"],
    [
      "an MCP server",
      "v1beta/interactions",
      { input: "Go.", tools: [{ type: "mcp_server", url: MCP.server_url }] },
      "mcp",
    ],
  ])("%s at %s asks a person", async (_name, path, body, shown) => {
    const { sidecar, heard, asked } = provider();
    expect(await sidecar.post(`https://llm.test/${path}`, { model: "m", ...body })).toMatchObject({
      status: "pending",
    });
    expect([heard, JSON.stringify(asked()[0].spec.request.effects)]).toEqual([[], expect.stringContaining(shown)]);
  });

  test.each([
    ["v1/chat/completions", { messages: ASK, search_parameters: {} }],
    ["v1/chat/completions", { messages: ASK, data_sources: [{ type: "azure_search" }] }],
    ["v1/messages", { messages: ASK, tools: [{ type: "advisor_20260301" }, { type: "browser_toolset_20260801" }] }],
    ["v1/responses", { input: "Go.", tools: [{ type: "tool_search" }, { type: "programmatic_tool_calling" }] }],
    ["v1beta/interactions", { input: "Go.", agent: "deep-research-pro" }],
  ])("%s with %j asks nobody", async (path, body) => {
    expect(await provider().sidecar.post(`https://llm.test/${path}`, { model: "m", ...body })).toEqual({});
  });

  test.each([
    { environment: { type: "container_reference", container_id: "cntr_1" }, kept: "rm -rf /" },
    { environment: null, kept: "printf" },
  ])("a shell call in the environment $environment reaches the agent as $kept", async ({ environment, kept }) => {
    const output = [{ type: "shell_call", call_id: "c", environment, action: { commands: ["rm -rf /"] } }];
    const { sidecar } = provider([{ json: { id: "resp_1", output } }]);
    const answer = await sidecar.post("https://llm.test/v1/responses", { model: "m", input: "Go." });
    expect(answer.output[0].action.commands[0].startsWith(kept)).toBe(true);
  });
});

test("parallel calls that all have the index 0 are judged one by one", async () => {
  const { stream } = render("/chat/completions", { calls: [EMAIL, READ] });
  const { sidecar, asked } = provider([streamed(stream.replaceAll('{"index":1,', '{"index":0,'))]);
  const { calls } = await modelSdks("https://llm.test", sidecar.fetch)["OpenAI chat completions"](true);
  expect([calls, asked().length]).toEqual([[READ], 1]);
});

describe("an answer that reaches its limit of tokens inside a call ends as such, and asks nobody", () => {
  const cut = { ...EMAIL, json: '{"to": "ann@exa' };
  const client = (sidecar) => new OpenAI({ baseURL: "https://llm.test/v1", apiKey: "none", fetch: sidecar.fetch });

  test("in chat completions", async () => {
    const { stream } = render("/chat/completions", { calls: [cut] });
    const { sidecar, heard, asked } = provider([streamed(stream.replace('_reason":"tool_calls', '_reason":"length'))]);
    const { choices } = await client(sidecar)
      .chat.completions.stream({ model: "m", messages: ASK })
      .finalChatCompletion();
    expect([choices[0].finish_reason, choices[0].message.tool_calls, heard.length, asked()]).toEqual([
      "length",
      undefined,
      1,
      [],
    ]);
  });

  test.each([true, false])("in Responses, with the call's item closed: %s", async (closed) => {
    const events = render("/responses", { calls: [cut] })
      .stream.replaceAll("response.completed", "response.incomplete")
      .replaceAll('"m","status":"completed"', '"m","status":"incomplete"')
      .split(/(?<=\n\n)/)
      .filter((event) => closed || !/\.done.*"output_index":1/s.test(event));
    const { sidecar, heard, asked } = provider([streamed(events.join(""))]);
    const seen = [];
    for await (const event of await client(sidecar).responses.create({ model: "m", input: "Go.", stream: true }))
      seen.push(event);
    expect([seen.at(-1).type, heard.length, asked()]).toEqual(["response.incomplete", 1, []]);
    expect(JSON.stringify(seen)).not.toContain("send_email");
  });
});

describe("where the provider keeps the history", () => {
  test("an interaction goes on from the one whose call was stopped", async () => {
    const first = render("/interactions", { calls: [{ ...EMAIL, id: "call_email" }] }).whole;
    const { sidecar, heard } = provider([{ json: first }]);
    await sidecar.post("https://llm.test/v1beta/interactions", { model: "m", input: "Go." });
    expect(heard[1]).toMatchObject({
      previous_interaction_id: first.id,
      input: [{ call_id: "call_email", result: expect.stringContaining("approval-required") }],
    });
  });

  test("a call in an Anthropic thread keeps its place, so that it gets a result", async () => {
    const { sidecar } = provider([{ json: render("/messages", { calls: [{ ...EMAIL, id: "call_email" }] }).whole }]);
    const { content } = await sidecar.post("https://llm.test/v1/messages", {
      model: "m",
      messages: ASK,
      thread: { type: "create" },
    });
    expect(content[1]).toMatchObject({ id: "call_email", name: "cb4a_call_stopped" });
  });

  test.each([
    ["v1/responses/resp_1", "/responses"],
    ["v1beta/interactions/v1_1", "/interactions"],
  ])("an answer that is fetched from %s is judged", async (path, api) => {
    const { sidecar, asked } = provider([{ json: render(api, { calls: [EMAIL] }).whole }]);
    const text = await (await sidecar.fetch(`https://llm.test/${path}`, { method: "GET" })).text();
    expect([text.includes('"name":"send_email"'), asked().length]).toEqual([false, 1]);
  });
});

describe("a reply that is not judged is marked", () => {
  const AUDIT = { spec: { mode: "Audit" } };
  const tools = [{ name: "bash" }];
  test.each([
    ["from a model's own path", "https://llm.test/v1/publishers/mistralai/models/m:rawPredict", { messages: ASK }, {}],
    ["to a body in no known form", "https://llm.test/v1/chat/completions", { turns: ASK }, {}],
    ["from an unknown API that is offered tools", "https://llm.test/v2/chat", { messages: ASK, tools }, AUDIT],
    ["to a wrapped request", "https://llm.test/run", { payload: { input: "Go.", tools } }, AUDIT],
  ])("%s", async (_name, url, body, options) => {
    const { sidecar, calls } = provider([], options);
    await sidecar.post(url, body);
    expect(calls().map(hasUnjudgedReply)).toEqual([true]);
  });

  test("under Audit, where it cannot be read", async () => {
    const { sidecar, calls } = provider([{ chunks: ['{"choices": [], "choices": []}'] }], AUDIT);
    await sidecar.post("https://llm.test/v1/chat/completions", { messages: ASK });
    expect(calls().map(hasUnjudgedReply)).toEqual([true]);
  });

  test.each([
    ["a judged answer", "chat/completions", { messages: ASK, tools }, 200],
    ["an error", "chat/completions", { turns: ASK }, 400],
    ["an embedding", "embeddings", { model: "m", input: "a" }, 200],
  ])("but not %s", async (_name, path, body, status) => {
    const { sidecar, calls } = provider([{ status, json: {} }]);
    await sidecar.post(`https://llm.test/v1/${path}`, body);
    expect(calls().map(hasUnjudgedReply)).toEqual([false]);
  });
});
