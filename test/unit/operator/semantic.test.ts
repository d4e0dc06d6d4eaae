import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { FAILURES_TO_OPEN } from "#operator/semantic/circuit-breaker.ts";
import { passagesOf } from "#operator/semantic/local/passages.ts";
import { createSemantic } from "#operator/semantic/semantic.ts";
import { SemanticSettings } from "#operator/semantic/settings.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { SET_ASIDE, SOURCE_CODE, TUNING } from "../../semantic/content.ts";
import { sendJson, serve } from "../../support/servers.ts";
import { githubToken } from "../detect/calls.ts";

const outbound = createOutbound();
const saying = (text) => (_request, response) =>
  sendJson(response, { choices: [{ message: { content: text } }], content: [{ type: "text", text }] });

async function modelThat(handle, settings = {}) {
  const { url, requests } = await serve(handle);
  const semantic = createSemantic({
    settings: SemanticSettings.parse({ provider: "openai", url: `${url}/v1`, model: "m", ...settings }),
    outbound,
    log: pino({ level: "silent" }),
  });
  return {
    requests,
    health: semantic.health,
    ask: (call, namespace = "agents") => semantic.ask(namespace, { topic: "content", call }),
  };
}

test.each([
  ["openai", "/v1/chat/completions"],
  ["anthropic", "/v1/messages"],
])("%s is asked once about one call, with values masked", async (provider, path) => {
  const { ask, requests } = await modelThat(saying('{"answer":"use"}'), { provider });
  expect([await ask(`log in with ${githubToken}`), await ask(`log in with ${githubToken}`)]).toEqual(["use", "use"]);
  expect(requests.map(({ url }) => url)).toEqual([path]);
  expect(String(requests[0].body)).not.toContain(githubToken);
});

test.each([
  { name: "a word outside this question's answers", handle: saying('{"answer":"harmless"}') },
  { name: "free text", handle: saying("Sure! It is fine.") },
  { name: "no answer by the deadline", handle: () => {} },
])("$name counts as unsure, and shows in its health", async ({ handle }) => {
  const { ask, health } = await modelThat(handle, { deadline: "1s" });
  expect([await ask("x"), health().ok]).toEqual(["unsure", false]);
});

test("one namespace's budget does not starve another", async () => {
  const { ask } = await modelThat(saying('{"answer":"use"}'), { budget: 1 });
  expect([await ask("a"), await ask("b"), await ask("b", "other")]).toEqual(["use", "unsure", "use"]);
});

test("a failing server is left alone for a while", async () => {
  const { ask, requests } = await modelThat((_request, response) => response.writeHead(500).end());
  for (let index = 0; index < 20; index++) await ask(`call ${index}`);
  expect(requests).toHaveLength(FAILURES_TO_OPEN);
});

const temperatures = (requests) => requests.map(({ body }) => JSON.parse(String(body)).temperature);

test.each([
  { provider: "openai", model: "llama-3.2", sent: 0 },
  { provider: "openai", model: "gpt-4o", sent: 0 },
  { provider: "openai", model: "gpt-5-mini", sent: undefined },
  { provider: "openai", model: "openai/o3", sent: undefined },
  { provider: "anthropic", model: "m", sent: undefined },
])("$model on $provider is sent the temperature $sent", async ({ sent, ...settings }) => {
  const { ask, requests } = await modelThat(saying('{"answer":"use"}'), settings);
  await ask("a");
  expect(temperatures(requests)).toEqual([sent]);
});

test("a model that refuses a temperature still answers, and is not sent one again", async () => {
  const error = { message: "Unsupported parameter: 'temperature'", param: "temperature" };
  const { ask, requests } = await modelThat((request, response) =>
    temperatures(requests).at(-1) === undefined
      ? saying('{"answer":"use"}')(request, response)
      : response.writeHead(400).end(JSON.stringify({ error })),
  );
  expect([await ask("a"), await ask("b")]).toEqual(["use", "use"]);
  expect(temperatures(requests)).toEqual([0, undefined, undefined]);
});

function builtIn(source) {
  const settings = SemanticSettings.parse({ provider: "local", ...source });
  return createSemantic({ settings, outbound, log: pino({ level: "silent" }) });
}

const hubThat = async (handle) => ({ hub: (await serve((_request, response) => handle(response))).url });

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "cb4a-model-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of files) writeFileSync(join(folder, name), "{}");
  return { folder };
}

test.each([
  { name: "a hub that lacks it", source: () => hubThat((reply) => reply.writeHead(404).end()), says: "HTTP 404" },
  { name: "a hub that sends another file", source: () => hubThat((reply) => reply.end("{}")), says: "not the pinned" },
  { name: "a hub that sends too much", source: () => hubThat((reply) => reply.end("x".repeat(1e6))), says: "longer" },
  { name: "an empty folder", source: () => folderWith([]), says: "no such file" },
  { name: "a folder with another file", source: () => folderWith(["tokenizer.json"]), says: "not the pinned" },
])("from $name, the built-in model is not loaded, and says why unasked", async ({ source, says }) => {
  const semantic = builtIn(await source());
  await vi.waitFor(
    () => expect(semantic.health()).toEqual({ ok: false, message: expect.stringContaining(says) }),
    5000,
  );
  expect(await semantic.ask("agents", { topic: "content", call: "x" })).toBe("unsure");
});

test("a stalled download holds no question past its deadline, nor one that the model cannot answer", async () => {
  const semantic = builtIn({ ...(await hubThat(() => {})), deadline: "1s" });
  const content = semantic.ask("agents", { topic: "content", call: "x" });
  const unknown = semantic.ask("agents", { topic: "unknown", call: "x" });
  expect(await Promise.race([content.then(() => "content"), unknown.then(() => "unknown")])).toBe("unknown");
  expect([await content, await unknown]).toEqual(["unsure", "unsure"]);
});

test("each sensitive word of a long call is read, with what follows it", () => {
  const filler = "and so on ".repeat(60);
  const call = `add_note\n{"text":"${filler} PIN 4471 ${filler} api key abc ${filler}"}`;
  const passages = passagesOf(call, () => [1]).map((tokens) => tokens.map(({ word }) => word).join(" "));
  expect(passages).toEqual([expect.stringContaining("PIN 4471"), expect.stringContaining("api key abc")]);
});

test("no case that is set aside is trained on, nor is its twin", () => {
  const trained = new Set([...TUNING, ...SOURCE_CODE].flatMap(({ pair, call }) => [pair, call]));
  expect(SET_ASIDE.filter(({ pair, call }) => trained.has(pair) || trained.has(call))).toHaveLength(0);
  expect(SET_ASIDE).toHaveLength(188);
});
