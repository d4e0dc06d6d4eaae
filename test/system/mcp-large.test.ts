import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { records } from "#kube/audit.ts";
import { fetchThrough, outcomeOf } from "../support/agent.ts";
import { CLIENTS } from "../support/mcp-clients.ts";
import { postJson, toolCall } from "../support/mcp-wire.ts";
import { githubToken } from "../support/secrets.ts";
import { serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

const LARGE = "A line of the report.\n".repeat(2 ** 20 * 0.75);
const TOKEN = githubToken();
const TEXTS = {
  small: "done",
  large: LARGE,
  early: `${TOKEN} ${LARGE}`,
  late: `${LARGE}${"More of it.\n".repeat(100_000)}${TOKEN} end`,
};
const FORMS = ["application/json", "text/event-stream"];

let world: World;
const through = {};

beforeAll(async () => {
  world = await World.start();
  world.server.answer = async ({ query }) => ({ content: [{ type: "text", text: TEXTS[query] }] });
  for (const namespace of ["agents", "audited", "masked"])
    through[namespace] = fetchThrough(await world.sidecar("reader", { namespace }));
  await world.policy("audit", { mode: "Audit" }, { namespace: "audited" });
  await world.policy("mask", { results: { credentials: "Mask" } }, { namespace: "masked" });
});
afterAll(() => world?.stop());

let calls = 0;

/** Answers as the official servers do, with the id last. */
async function call(result, { type, namespace = "agents", coding = undefined, encode = (body) => body }) {
  const { url } = await serve((_request, response, body) => {
    const { id, method } = JSON.parse(body);
    const json = JSON.stringify({ result: method === "tools/call" ? result : { tools: [] }, jsonrpc: "2.0", id });
    response.writeHead(200, { "content-type": type, ...(coding && { "content-encoding": coding }) });
    response.end(encode(type === "application/json" ? json : `event: message\r\ndata: ${json}\r\n\r\n`));
  });
  const mark = `call-${++calls}-`;
  const response = await postJson(through[namespace], `${url}/mcp`, toolCall("get_report", { mark }));
  const text = await response.text().catch(() => undefined);
  const traced = async () => (await world.kube.list(records(namespace))).items.map(({ entry }) => entry.record);
  const record = await eventually(async () => (await traced()).find(({ call }) => call?.arguments.includes(mark)));
  return { text, record, result: text && JSON.parse(text.match(/\{.*/g).at(-1)).result };
}

const saying = (text, rest = {}) => ({ content: [{ type: "text", text }], ...rest });

describe.each(FORMS)("a result as %s", (type) => {
  test("over 16 MiB arrives whole, and its trace says how it ended", async () => {
    const { result, record } = await call(saying(LARGE, { isError: true }), { type });
    expect(result.content[0].text === LARGE).toBe(true);
    expect(record.execution.result).toBe("failed");
  });

  test("of over a million values arrives whole", async () => {
    const { result, record } = await call({ content: [], rows: Array(1_000_001).fill(0) }, { type });
    expect([result.rows.length, record.execution.result]).toEqual([1_000_001, "succeeded"]);
  });

  test("over 16 MiB that begins with a credential is withheld", async () => {
    const { text, result } = await call(saying(TEXTS.early), { type });
    expect([text.includes(TOKEN), outcomeOf(result).status]).toEqual([false, "withheld"]);
  });

  test("with a credential past 16 MiB is cut or replaced, and traced as withheld", async () => {
    const { text, result, record } = await call(saying(TEXTS.late), { type });
    if (type === "application/json") expect(text).toBeUndefined();
    else expect([text.includes(TOKEN), outcomeOf(result).status]).toEqual([false, "withheld"]);
    expect(JSON.stringify(record)).toContain("result-withheld");
    expect(record.execution.result).toBe("succeeded");
  });

  test.each([
    ["masked", `${"*".repeat(TOKEN.length)} end`],
    ["audited", `${TOKEN} end`],
  ])("with a credential past 16 MiB arrives where results are %s", async (namespace, ending) => {
    const { result } = await call(saying(TEXTS.late), { type, namespace });
    expect(result.content[0].text.slice(-ending.length)).toBe(ending);
  });

  test("that is compressed unasked is scanned", async () => {
    const gzip = { type, coding: "gzip", encode: gzipSync };
    expect((await call(saying(LARGE), gzip)).result.content[0].text === LARGE).toBe(true);
    expect(outcomeOf((await call(saying(TOKEN), gzip)).result).status).toBe("withheld");
  });

  test("in an unknown coding is withheld, and passes under Audit", async () => {
    expect(outcomeOf((await call(saying("done"), { type, coding: "odd" })).result).status).toBe("withheld");
    expect(outcomeOf((await call(saying("done"), { type, coding: "odd", namespace: "audited" })).result).text).toBe(
      "done",
    );
  });
});

test.each(CLIENTS.slice(0, 3))("$name reads a large result, and goes on after one is withheld", async ({ create }) => {
  const [client, transport] = create(through.agents, world.server);
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  await client.connect(transport);
  const search = async (query) => outcomeOf(await client.callTool({ name: "search_tickets", arguments: { query } }));
  const [large, small] = await Promise.all([search("large"), search("small")]);
  expect([large.text === LARGE, small.text]).toEqual([true, "done"]);
  expect((await search("late")).status).toBe("withheld");
  expect([(await search("small")).text, errors]).toEqual(["done", []]);
  await client.close();
});

test("a masked file is not written back, and nobody is asked", async () => {
  const [client, transport] = CLIENTS[0].create(through.masked, world.server);
  await client.connect(transport);
  TEXTS.env = `PORT=80\nGITHUB_TOKEN=${TOKEN}\n`;
  const use = async (name, args) => outcomeOf(await client.callTool({ name, arguments: args }));
  const { text } = await use("search_tickets", { query: "env" });
  const outcome = await use("write_file", { path: "app/settings", content: text.replace("80", "81") });
  expect(outcome).toMatchObject({
    status: "denied",
    reason: "masked-value",
    message: expect.stringContaining("Leave that line out"),
  });
  expect([outcome.approval, world.received("app/settings")]).toEqual([undefined, []]);
  await client.close();
});
