import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { stringifyJson } from "#core/contract/json.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { MAX_WAIT_MS, MAX_WAITING, MemoryBudget } from "#sidecar/large/budget.ts";
import { pack, sendTexts, takeTexts, unpack } from "#sidecar/large/crossing.ts";
import { runJob } from "#sidecar/large/jobs.ts";
import { isLarge } from "#sidecar/large/parked.ts";
import { RequestBody } from "#sidecar/protocols/body.ts";
import { decompress } from "#sidecar/protocols/http/codings.ts";
import { TestClock } from "../../support/clock.ts";
import { confirmed, readReply, toolCall } from "../../support/mcp-wire.ts";
import { githubToken } from "../../support/secrets.ts";
import { bodyPorts, newThread, program, thread } from "../../support/thread.ts";
import { office } from "./office.ts";

const [TOOLS, API, MODEL] = [
  "https://tools.test/mcp",
  "https://api.test/v1/contacts",
  "https://model.test/v1/chat/completions",
];
const TOKEN = githubToken();
const ROWS = Array.from({ length: 1500 }, (_, id) => ({
  id,
  email: `ann${id}@corp.example`,
  note: "renews in May ".repeat(3),
}));
const TEXT = "A line of the report.\n".repeat(7000);
const email = (body = TEXT) => toolCall("send_email", { to: "ann@example.com", body });
const callsOf = ({ sidecar }) => sidecar.records.filter(({ call }) => call && call.tool.name !== "tools/list");

/** Runs every job on the main thread, whatever its size. */
const here = {
  run: async (job, input, { policies = undefined } = {}) => runJob(job, input, policies),
  read: async (job, input) => runJob(job, input),
  later: runJob,
};

/** The real thread, which tells when it has finished a job, before the pipeline hears of it. */
const watched = (job, after) => ({
  read: thread.read.bind(thread),
  later: thread.later.bind(thread),
  async run(name, ...rest) {
    const output = await thread.run(name, ...rest);
    if (name === job) await after();
    return output;
  },
});
const once = (act) => {
  const due = [act];
  return () => due.pop()?.();
};
const officeWith = (thread, options = {}) => office({ ...options, large: { ...bodyPorts(), thread } });

describe("on either thread, the agent, the server and the record get the same", () => {
  const limit = {
    limits: [{ name: "none", max: 1, per: "1h", sum: "args.count", when: 'tool.name == "search_tickets"' }],
  };
  const exact = JSON.stringify({ rows: ROWS, id: 0 }).replace(/0}$/, "12345678901234567891}");
  const history = (content) => ({
    model: "m",
    messages: [
      { role: "user", content: "Go." },
      { role: "tool", tool_call_id: "1", content },
    ],
  });
  const answer = (text) => ({ content: [{ type: "text", text }], structuredContent: { rows: ROWS } });
  const search = toolCall("search_tickets", { query: "late" });
  const masking = { results: { credentials: "Mask" } };

  test.each([
    { name: "rows with personal data", url: API, body: { rows: ROWS }, shows: "[redacted email]" },
    { name: "a number that a double would round", url: API, body: exact, shows: "12345678901234567891" },
    { name: "a duplicate key", url: API, body: exact.replace('"rows"', '"id"'), shows: "duplicate JSON key" },
    { name: "an upload with a credential", url: API, body: TEXT + TOKEN, shows: '"blocked"' },
    { name: "a message", body: email(), shows: '"source":"Message"' },
    { name: "a batch", body: [email(), { ...search, id: 2 }], shows: '"pending"' },
    {
      name: "arguments that fail their schema",
      body: toolCall("send_email", { to: ROWS }),
      shows: "invalid arguments",
    },
    { name: "MCP at an undeclared endpoint", url: API, body: email(), shows: "is not declared" },
    {
      name: "a call past a limit",
      spec: limit,
      body: toolCall("search_tickets", { query: TEXT, count: 2 }),
      shows: "limit none",
    },
    { name: "an audited call", spec: { mode: "Audit" }, body: email(TEXT + TOKEN), shows: '"action":"block"' },
    { name: "a history with a credential", url: MODEL, body: history(TEXT.repeat(15) + TOKEN), shows: "was masked in" },
    { name: "a result with a credential", body: search, result: answer(TOKEN), shows: "result-withheld" },
    { name: "a masked result", spec: masking, body: search, result: answer(TOKEN), shows: "[redacted credential]" },
    {
      name: "a masked event",
      spec: masking,
      body: search,
      result: answer(TOKEN),
      events: true,
      shows: "[redacted credential]",
    },
  ])("$name", async ({ url = TOOLS, body, spec, result, events, shows }) => {
    async function seenWith(thread) {
      const { agent, operator } = officeWith(thread, { spec });
      const { sidecar } = agent;
      const [{ serve }, served] = [sidecar, []];
      sidecar.serve = (to, sent) => {
        if (sent.method === "tools/list") return serve(to, sent);
        served.push(sent);
        const json = { jsonrpc: "2.0", id: sent.id, result: result ?? {}, choices: [] };
        const event = `data: ${JSON.stringify(json)}\n\n`;
        return events ? { type: "text/event-stream", chunks: event.match(/.{1,60000}/gs) } : { json };
      };
      const text = await (
        await sidecar.fetch(url, { body: typeof body === "string" ? body : JSON.stringify(body) })
      ).text();
      await nextTurn();
      const records = sidecar.records
        .filter(({ call }) => call?.tool.name !== "tools/list")
        .map(({ id, ...record }) => record);
      const asked = operator.approvals().map(({ spec }) => spec.request);
      return JSON.stringify({ text, served, records, asked }).replace(/\b[0-9a-f]{32}\b/g, "an id");
    }
    const apart = await seenWith(thread);
    expect(apart === (await seenWith(here))).toBe(true);
    expect(apart.includes(shows), apart.slice(-1500)).toBe(true);
    expect(apart.includes(TOKEN)).toBe(spec?.mode === "Audit");
  });

  test("a parked value is the true one, wherever it is looked at", async () => {
    const request = Buffer.from(`{"__proto__":${JSON.stringify(TEXT)},"all":${exact}}`);
    const { value } = await thread.read("json", { request });
    expect(isLarge(value)).toBe(true);
    // Another body takes its place in the worker.
    await thread.read("json", { result: exact });
    expect((await thread.run("stringify", { value })) === String(request)).toBe(true);
    expect(stringifyJson(value) === String(request)).toBe(true);
    value.all.rows.length = 1;
    expect(JSON.parse(await thread.run("stringify", { value })).all.rows).toEqual([ROWS[0]]);
  });
});

test("a large result with personal data counts against its conversation's next send", async () => {
  const { agent } = officeWith(thread);
  await agent.listTools();
  const result = { content: [{ type: "text", text: JSON.stringify(ROWS) + TEXT }] };
  agent.sidecar.serve = (_url, { id }) => ({ json: { jsonrpc: "2.0", id, result } });
  await agent.send(toolCall("search_tickets", { query: "all" }));
  await agent.send(email("Hello."));
  await nextTurn();
  expect(callsOf(agent)[1].call.findings.map(({ rule }) => rule)).toContain("cb4a.sequence-exfiltration");
});

test("long texts cross to the worker in batches, and a part that is shared crosses once", async () => {
  const shared = { text: `\ud800${TEXT}` };
  const value = { shared, again: shared, texts: Array.from({ length: 9 }, (_, index) => index + TEXT) };
  const luggage = { buffers: [], places: [], texts: [] };
  const packed = structuredClone(pack(value, luggage));
  const [arrived] = unpack(packed, { texts: await takeTexts(await sendTexts(luggage.texts)) });
  expect([luggage.texts.length, arrived.again === arrived.shared]).toEqual([10, true]);
  expect(JSON.stringify(arrived) === JSON.stringify(value)).toBe(true);
});

describe("an approved large call", () => {
  test("runs once, however it is repeated, and not with one letter changed", async () => {
    const { agent, twin, decide, received } = office();
    await decide((await agent.send(email())).approval.name);
    expect((await agent.send(email(`${TEXT}.`))).status).toBe("pending");
    const answers = await Promise.all([agent, agent, twin].map((pod) => pod.send(email())));
    expect(answers.filter(({ status }) => status === "ran")).toHaveLength(1);
    expect((await agent.send(email())).status).not.toBe("ran");
    expect(received.map(({ body }) => body === TEXT)).toEqual([true]);
  });

  test("can be continued, once", async () => {
    const { agent, decide, received } = office();
    const invoice = toolCall("send_invoice", { to: "ann@example.com", rows: ROWS });
    await decide((await agent.send(invoice)).approval.name);
    const { state } = await agent.send(invoice);
    const continued = { ...invoice, params: { ...invoice.params, ...confirmed(state) } };
    expect((await agent.send(continued)).status).toBe("ran");
    expect((await agent.send(continued)).status).not.toBe("ran");
    expect(received).toHaveLength(1);
  });
});

describe("while a large call is judged", () => {
  const search = toolCall("search_tickets", { query: TEXT });
  function during(act) {
    const world = officeWith(
      watched(
        "decide",
        once(() => act(world.agent)),
      ),
    );
    return world;
  }

  test("a small one runs", async () => {
    const { agent, received } = during((pod) => pod.send(toolCall("search_tickets", { query: "small" })));
    expect((await agent.send(search)).status).toBe("ran");
    expect(received.map(({ query }) => query.length)).toEqual([5, TEXT.length]);
  });

  test.each([false, true])("a freeze stops it (reads allowed: %s)", async (allowReads) => {
    const { agent, received } = during(({ sidecar }) => {
      const freeze = { uid: "one", allowReads };
      sidecar.config = { ...sidecar.config, snapshot: { ...sidecar.config.snapshot, freezes: [freeze] } };
      sidecar.stages.calls.freeze(freeze);
    });
    expect([(await agent.send(email())).reason, received]).toEqual(["frozen", []]);
    expect(callsOf(agent).map(({ outcome }) => outcome.reason)).toEqual(["frozen"]);
  });

  test("an agent that leaves is recorded with the call that it made", async () => {
    const leaving = new AbortController();
    const { agent } = officeWith(watched("present", () => leaving.abort()));
    await agent.sidecar.post(TOOLS, search, { signal: leaving.signal }).catch(() => {});
    await vi.waitFor(() => expect(callsOf(agent).map(({ call }) => call.tier)).toEqual([1]));
  });

  test("a policy that never stops changing does not stop an audited call", async () => {
    let generation = 0;
    const { agent } = officeWith(
      watched("decide", () => {
        const spec = { mode: "Audit" };
        const policies = [{ namespace: "agents", name: "new", generation: ++generation, cluster: false, spec }];
        const { snapshot } = agent.sidecar.config;
        agent.sidecar.config = { snapshot: { ...snapshot, policies }, policies: policiesAt(policies, new Date()) };
      }),
    );
    expect([(await agent.send(search)).status, generation > 3]).toEqual(["ran", true]);
  });

  test("a new policy counts", async () => {
    const spec = { deny: [{ name: "no-search", when: 'tool.name == "search_tickets"', reason: "not today" }] };
    const { agent, received } = during(({ sidecar }) => {
      const policies = [{ namespace: "agents", name: "new", generation: 1, cluster: false, spec }];
      sidecar.config = {
        snapshot: { ...sidecar.config.snapshot, policies },
        policies: policiesAt(policies, new Date()),
      };
    });
    expect([(await agent.send(search)).reason, received]).toEqual(["policy-denied", []]);
  });

  test("what its conversation does meanwhile counts", async () => {
    const spec = { clear: [{ name: "tidy", when: 'effect.class == "destroy"' }] };
    const remove = (body = "{}") => agent.sidecar.fetch(`${API}/1`, { method: "DELETE", body });
    const fourMore = () => Promise.all([1, 2, 3, 4].map(() => remove()));
    const { agent } = officeWith(watched("decide", once(fourMore)), { spec });
    agent.sidecar.serve = () => ({ json: {} });
    expect((await (await remove(JSON.stringify({ why: TEXT }))).json()).status).toBe("pending");
    expect(callsOf(agent).map(({ action }) => action)).toEqual([...Array(4).fill("review"), "gate"]);
  });
});

test.each([TOOLS, API, MODEL])("a request to %s whose body breaks off has a record, and is not sent", async (url) => {
  const { agent, received } = office();
  async function* cutShort() {
    yield Buffer.from('{"jsonrpc":"2.0",');
    throw new Error("aborted");
  }
  await agent.sidecar.fetch(url, { body: Readable.from(cutShort()) });
  await nextTurn();
  expect([callsOf(agent).length, received]).toEqual([1, []]);
});

describe.each([
  ["dies", { entry: program("process.exit(1)") }, "ended"],
  [
    "runs out of memory",
    { entry: program("for (const all = [];;) all.push({})"), heapMib: 16 },
    "ran out of its 16 MiB",
  ],
  ["takes too long", { entry: program("for (;;);"), patienceMs: 50 }, "took over 0.05 s"],
])("a worker that %s", (_, options, cause) => {
  test.each([TOOLS, API])("stops a call to %s, with a record, and no small one", async (url) => {
    const { agent, received } = officeWith(newThread(options));
    const reply = await agent.sidecar.post(url, toolCall("search_tickets", { query: TEXT }));
    expect(url === API ? reply : readReply(reply)).toMatchObject({
      reason: "judging-failed",
      executed: "no",
      message: expect.stringContaining(cause),
    });
    expect([callsOf(agent).map(({ outcome }) => outcome.reason), received]).toEqual([["judging-failed"], []]);
    expect((await agent.send(toolCall("search_tickets", { query: "small" }))).status).toBe("ran");
  });

  test("withholds a result", async () => {
    const { agent } = officeWith(newThread(options));
    await agent.listTools();
    agent.sidecar.serve = (_url, { id }) => ({ json: { jsonrpc: "2.0", id, result: { content: [{ text: TEXT }] } } });
    expect(await agent.send(toolCall("search_tickets", { query: "all" }))).toMatchObject({
      status: "withheld",
      executed: "yes",
    });
  });
});

test("a worker is started only for large input, and is ended when idle", async () => {
  const entry = program(`import { parentPort, threadId } from "node:worker_threads";
    parentPort.on("message", () => parentPort.postMessage({ output: { root: [threadId], patches: [] } }));`);
  const brief = newThread({ entry, idleMs: 0 });
  const ask = (value) => brief.run("stringify", { value });
  const [small, first, second] = await Promise.all([1, TEXT, TEXT].map(ask));
  expect([small, second]).toEqual(["1", first]);
  await new Promise((resolve) => setTimeout(resolve, 0));
  expect(await ask(TEXT)).toBeGreaterThan(first);
});

describe("the memory budget", () => {
  const { signal } = new AbortController();

  test("that is too small for one request and its result still lets them all through, in turn", async () => {
    const { agent } = office({ large: bodyPorts(1000) });
    await agent.listTools();
    let [open, most] = [0, 0];
    agent.sidecar.serve = async (_url, { id }) => {
      most = Math.max(most, ++open);
      await thread.run("stringify", { value: TEXT });
      open--;
      return { json: { jsonrpc: "2.0", id, result: { content: [{ type: "text", text: TEXT }] } } };
    };
    const answers = await Promise.all([1, 2, 3].map(() => agent.send(toolCall("search_tickets", { query: TEXT }))));
    expect([answers.map(({ status }) => status), most]).toEqual([["ran", "ran", "ran"], 1]);
  });

  const waits = async (taking) => (await Promise.race([taking, nextTurn("waits")])) === "waits";

  test("serves in order, and passes over one that has left", async () => {
    const [budget, leaving] = [new MemoryBudget(100, new TestClock()), new AbortController()];
    const first = await budget.take("request", 50, signal);
    const [gone, second, third] = [leaving.signal, signal, signal].map((own) => budget.take("request", 60, own));
    leaving.abort();
    expect(await gone).toBeUndefined();
    first.resize(30);
    expect([await waits(second), await waits(third)]).toEqual([false, true]);
  });

  test("lets smaller requests pass one that waits, but never keep it out", async () => {
    const budget = new MemoryBudget(100, new TestClock());
    const held = await budget.take("request", 40, signal);
    const [large, ...small] = [70, 15, 15, 15].map((bytes) => budget.take("request", bytes, signal));
    expect(await Promise.all([large, ...small].map(waits))).toEqual([true, false, false, true]);
    (await small[0]).release();
    expect(await waits(small[2])).toBe(false);
    held.release();
    expect(await waits(large)).toBe(false);
  });

  test.each([
    { name: "aws-chunked", coding: "aws-chunked", body: `${TEXT.length.toString(16)}\r\n${TEXT}\r\n0\r\n\r\n` },
    { name: "identity", coding: "identity", body: TEXT },
    { name: "a compression that is not known", coding: "snappy", body: TEXT },
    { name: "gzip", coding: "gzip", body: gzipSync(TEXT) },
  ])("takes no more for an upload in $name than it needs", async ({ coding, body }) => {
    const { sidecar } = office({ spec: { mode: "Audit" }, large: bodyPorts(56 * 2 ** 20) }).agent;
    const answers = [];
    sidecar.serve = () => new Promise((answer) => answers.push(answer));
    const headers = { "content-encoding": coding, "content-type": "text/plain" };
    const uploads = [1, 2, 3].map(() => sidecar.fetch(API, { method: "PUT", headers, body }));
    await vi.waitFor(() => expect(answers).toHaveLength(3), 10_000);
    for (const answer of answers) answer({ json: {} });
    await Promise.all(uploads);
  });

  test("asks for little where a small body expands to little", async () => {
    const ports = bodyPorts(56 * 2 ** 20);
    await ports.memory.take("request", 30 * 2 ** 20, signal);
    const plain = await decompress(gzipSync(TEXT), "gzip", 16 * 2 ** 20, new RequestBody({ signal }, ports));
    expect(String(plain) === TEXT).toBe(true);
  });

  test("lets a body of unknown size in beside a long call, and no second one", async () => {
    const budget = new MemoryBudget(100, new TestClock());
    await budget.take("request", 10, signal);
    const unknown = await budget.take("request", 200, signal);
    const next = budget.take("request", 200, signal);
    expect(await Promise.race([next, nextTurn("waits")])).toBe("waits");
    unknown.resize(10);
    expect(await next).toBeDefined();
  });

  test("refuses only when too many wait, or the wait is too long", async () => {
    const clock = new TestClock();
    const budget = new MemoryBudget(100, clock);
    await budget.take("request", 75, signal);
    let ended = 0;
    for (let count = 0; count <= MAX_WAITING; count++)
      budget.take("request", 1, new AbortController().signal).then((room) => room || ended++);
    await clock.advance(MAX_WAIT_MS - 1);
    expect(ended).toBe(1);
    await clock.advance(1);
    expect(ended).toBe(MAX_WAITING + 1);
  });
});
