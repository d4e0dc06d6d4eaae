import { deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { render } from "../../../support/model-server.ts";
import { called, chat, EMAIL, HOLD, MINUTE, READ, user } from "../../pipeline/chat.ts";

const GO = [user("Go.")];
const WIPE = { name: "bash", args: { command: "git clean -fdx" } };
const events = (stream) => ({ raw: { type: "text/event-stream", chunks: [stream] } });

describe.each([
  { api: "/chat/completions", path: "/v1/chat/completions" },
  { api: "/responses", path: "/v1/responses", input: "Go." },
  { api: "/messages", path: "/v1/messages" },
  { api: "Content", path: "/v1beta/models/m:streamGenerateContent", contents: [] },
])("$path", ({ api, path, ...body }) => {
  const request = (stream) => ({ ...body, stream, path: stream && body.contents ? `${path}?alt=sse` : path });

  describe.each(["application/json", "text/event-stream"])("with a reply that is labelled %s", (type) => {
    test.each([true, false])("the other form than was asked for is judged (stream %s)", async (stream) => {
      const reply = (call) => {
        const rendered = render(api, { calls: [call] });
        return { raw: { type, chunks: stream ? ["\n", JSON.stringify(rendered.whole)] : [rendered.stream] } };
      };
      const harmless = reply(READ);
      const { ask } = chat({}, reply(WIPE), harmless);
      expect(await ask(GO, request(stream))).toMatch(/printf.*approval-required/);
      expect(await ask(GO, request(stream))).toBe(harmless.raw.chunks.join(""));
    });
  });

  test("a reply with no event in it is withheld", async () => {
    const { ask } = chat({}, { raw: { type: "text/plain", chunks: ["run git clean\n\n"] } });
    expect(await ask(GO, request(true))).toMatch(/^\{.*no event/);
  });
});

test("Ollama's reply with no event in it is withheld", async () => {
  const { ask } = chat({}, events(render("/chat/completions", { calls: [WIPE] }).stream));
  expect(await ask(GO, { path: "/api/chat" })).toMatch(/^\{.*no event/);
});

test("a chat stream that ends with no finish_reason has its calls judged", async () => {
  const unfinished = (call) => render("/chat/completions", { calls: [call] }).stream.replace('"tool_calls"}', "null}");
  const harmless = unfinished(READ);
  const { ask } = chat({}, events(harmless), events(unfinished(WIPE)));
  expect(await ask(GO, { stream: true })).toBe(harmless);
  expect(await ask(GO, { stream: true })).toMatch(/printf.*\[DONE\]\n\n$/s);
});

test("stand-ins are restored only as far as the request's budget goes", async () => {
  const { ask, heard } = chat({});
  const history = Array.from({ length: 20 }, (_, index) => {
    const packed = deflateRawSync(JSON.stringify([{ command: `${index}${" ".repeat(1e6)}` }, "stopped"]));
    return called(`call_${index}`, {
      name: "bash",
      args: { command: `x; : cb4a-${packed.toString("base64url")}; false` },
    });
  });
  await ask([...GO, ...history.flat()]);
  expect(heard[0].match(/"stopped"/g)).toHaveLength(4);
});

describe("a client that times out", () => {
  test("during the model's second answer gets that one, and the model's next request has both", async () => {
    const other = { name: "send_email", args: { to: "bob@example.com" } };
    const { ask, asked, decide, clock, heard } = chat(HOLD, { calls: [EMAIL] }, { calls: [other] });
    const timeout = new AbortController();
    const first = ask(GO, { signal: timeout.signal });
    await decide(await asked(), "Deny", { message: "Ann has left" });
    const second = await asked(2);
    await clock.advance(MINUTE);
    timeout.abort();
    await first;
    await clock.advance(1000);
    const retry = ask(GO);
    await clock.advance(MINUTE);
    expect(heard).toHaveLength(2);
    await decide(second, "Deny", { message: "So has Bob" });
    expect([await retry, heard[2]]).toEqual([
      expect.stringContaining("Done."),
      expect.stringMatching(/Ann has left.*So has Bob/),
    ]);
  });

  test("is given a harmless call of the held answer only once", async () => {
    const { ask, asked, decide, clock } = chat(HOLD, events(render("/messages", { calls: [READ, EMAIL] }).stream));
    const [timeout, request] = [new AbortController(), { path: "/v1/messages", stream: true }];
    const first = ask(GO, { ...request, signal: timeout.signal });
    const name = await asked();
    await clock.advance(MINUTE);
    timeout.abort();
    expect(await first).not.toContain("read_file");
    await clock.advance(1000);
    const retry = ask(GO, request);
    await clock.advance(1000);
    await decide(name);
    expect(await retry).toMatch(/read_file.*send_email/s);
  });
});

describe("a model request that is itself held", () => {
  const request = { path: "/v1/responses", stream: true, input: "Go.", prompt: { id: "pmpt_1" } };

  test("is kept alive until it is approved", async () => {
    const { ask, asked, decide, clock } = chat(HOLD, events(render("/responses", {}).stream));
    const held = ask(undefined, request);
    const name = await asked();
    await clock.advance(MINUTE);
    await decide(name);
    expect(await held).toMatch(/^: waiting.*response\.completed/s);
  });

  test("is cut when it is denied, and its retry reads the reason", async () => {
    const { ask, asked, decide, clock } = chat(HOLD);
    const held = ask(undefined, request);
    const name = await asked();
    await clock.advance(MINUTE);
    await decide(name, "Deny", { message: "Not that prompt" });
    expect(await held).toMatch(/<cut>$/);
    expect(await ask(undefined, request)).toContain("Not that prompt");
  });
});
