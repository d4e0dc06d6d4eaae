import { pino } from "pino";
import { expect, test } from "vitest";
import { FAILURES_TO_OPEN } from "#operator/semantic/circuit-breaker.ts";
import { createSemantic } from "#operator/semantic/semantic.ts";
import { SemanticSettings } from "#operator/semantic/settings.ts";
import { createOutbound } from "#runtime/outbound.ts";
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
