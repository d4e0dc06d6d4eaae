import { once } from "node:events";
import { createServer, request } from "node:http";
import { gzipSync } from "node:zlib";
import { pause } from "#runtime/backoff.ts";
import type { World } from "../support/world.ts";
import { megabytes, percentile, prose, report, timed } from "./measure.ts";

const THINKING_MS = 1000;
const ROUNDS = 2;
const NAMES = ["Ann Lee", "Bob Okafor", "Zoë Novak", "Wei Chen", "Priya Patel", "Omar Haddad", "Inès Dubois"];

const contact = (id: number) => ({
  id,
  name: NAMES[id % NAMES.length],
  email: `customer.${id}@mail.example`,
  phone: `+1 415 ${200 + (id % 800)} ${1000 + (id % 9000)}`,
  address: `${id % 900} Market Street, Portland`,
  // A curly quote makes V8 keep the whole text at two bytes a character, as real data does.
  note: `’${prose(60)}`,
});
const contacts = (size: number, from = 0) =>
  Array.from({ length: Math.floor(size / 222) }, (_, id) => contact(from + id));

/** Each turn reads 40 kB of contacts, and no turn is like another. */
const history = (size: number) => ({
  model: "m",
  messages: [
    { role: "user", content: "Tidy the contacts." },
    ...Array.from({ length: Math.floor(size / 45_000) }, (_, turn) => [
      {
        role: "assistant",
        tool_calls: [{ id: `c${turn}`, type: "function", function: { name: "list", arguments: "{}" } }],
      },
      { role: "tool", tool_call_id: `c${turn}`, content: JSON.stringify(contacts(40_000, turn * 1000)) },
    ]).flat(),
  ],
});

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const rpc = (rest: object) => json({ jsonrpc: "2.0", id: 1, ...rest });
const toolCall = (name: string, args: object) => rpc({ method: "tools/call", params: { name, arguments: args } });
const result = (size: number) =>
  rpc({
    result: {
      content: [{ type: "text", text: JSON.stringify(contacts(size * 0.47)) }],
      structuredContent: { rows: contacts(size * 0.47) },
    },
  });
const TOOLS = ["update_contacts", "list_contacts"].map((name) => ({ name, inputSchema: { type: "object" } }));
const LIST = toolCall("list_contacts", {});

/** What the agent sends, and what the server answers with, for a body of about this size. */
const KINDS = {
  "an HTTP request": (size) => ({ path: "/search", body: json({ rows: contacts(size) }) }),
  "a gzipped HTTP request": (size) => ({
    path: "/search",
    body: gzipSync(json({ rows: contacts(size) })),
    headers: { "content-encoding": "gzip" },
  }),
  "an MCP call": (size) => ({ path: "/mcp", body: toolCall("update_contacts", { rows: contacts(size) }) }),
  "a model request": (size) => ({
    path: "/v1/chat/completions",
    body: json(history(size)),
    answer: json({ choices: [] }),
    thinks: true,
  }),
  "an HTTP result": (size) => ({ path: "/contacts", answer: json({ rows: contacts(size) }) }),
  "an MCP result": (size) => ({ path: "/mcp", body: LIST, answer: result(size) }),
  "an MCP result in an event": (size) => ({
    path: "/mcp",
    body: LIST,
    answer: Buffer.from(`data: ${result(size)}\n\n`),
    type: "text/event-stream",
  }),
};

/** It keeps and parses nothing large, and nor does `send`, so that the waits that are measured are the sidecar's. */
async function startServer({ answer = rpc({ result: { content: [] } }), type = "application/json", thinks = false }) {
  const server = createServer(async (asked, response) => {
    let first = "";
    await once(
      asked.on("data", (chunk) => (first ||= chunk.toString("latin1", 0, 200))),
      "end",
    );
    const id = /"id":("[^"]*"|\d+)/.exec(first)?.[1];
    const small = first.includes("tools/list")
      ? rpc({ id: JSON.parse(id), result: { tools: TOOLS } })
      : asked.url === "/small" && "{}";
    if (thinks && !small) await pause(THINKING_MS);
    response.writeHead(200, { "content-type": small ? "application/json" : type }).end(small || answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** Gives the outcome's status, or `ran`. */
async function send(proxy: string, url: string, { body = undefined, headers = {} } = {}) {
  const options = {
    path: url,
    method: body ? "POST" : "GET",
    headers: { ...headers, host: new URL(url).host, "content-type": "application/json" },
  };
  const [reply] = await once(request(proxy, options).end(body), "response");
  let first = "";
  await once(
    reply.on("data", (chunk) => (first ||= chunk.toString("latin1", 0, 2000))),
    "end",
  );
  return /reason\\?":\\?"([\w-]+)/.exec(first)?.[1] ?? "ran";
}

const tally = (outcomes: string[]) =>
  [...new Set(outcomes)].map((one) => `${outcomes.filter((other) => other === one).length} ${one}`).join(", ");

let agents = 0;

/** Each load gets a new sidecar. */
async function withLoad(world: World, loads, measure) {
  const { sidecar } = await world.agent(`bodies-${++agents}`);
  const servers = await Promise.all(loads.map(startServer));
  const senders = loads.map((load, index) => () => send(sidecar.proxyUrl, servers[index].url + load.path, load));
  await measure(
    senders,
    () => send(sidecar.proxyUrl, `${servers[0].url}/small`),
    () => megabytes(sidecar.child.pid, "VmHWM"),
  );
  for (const server of servers) server.close();
  await sidecar.child.stop();
}

/** A small read's worst wait while a body of 8 MB is judged. The first round includes the start of the worker. */
export async function stalls(world: World) {
  for (const [kind, make] of Object.entries(KINDS)) {
    await withLoad(world, [make(8e6)], async ([large], small, peak) => {
      for (let warm = 0; warm < 200; warm++) await small();
      const [waits, outcomes] = [[], []];
      const all = timed(async () => {
        for (let round = 0; round < ROUNDS; round++) outcomes.push(await large());
      });
      while (!(await Promise.race([all, pause(5)]))) waits.push(await timed(small));
      const [worst, p99, each] = [Math.max(...waits), percentile(waits, 0.99), (await all) / ROUNDS].map(Math.round);
      report(
        `a small read beside ${kind} of 8 MB`,
        `worst ${worst} ms, p99 ${p99} ms; the large call takes ${each} ms (${tally(outcomes)}); peak ${peak()} MB`,
      );
    });
  }
}

/** The sidecar's peak memory while many large bodies come at once. */
export async function peaks(world: World) {
  const all = Object.keys(KINDS);
  for (const [name, kinds, count, size] of [
    ["64 model requests of 2 MB", ["a model request"], 64, 2e6],
    ["8 model requests of 15 MB", ["a model request"], 8, 15e6],
    ["8 MCP results of 15 MB", ["an MCP result"], 8, 15e6],
    ["one of each kind of 15 MB", all, 1, 15e6],
  ] as const) {
    const loads = kinds.map((kind) => KINDS[kind](size));
    await withLoad(world, loads, async (senders, _small, peak) => {
      const outcomes = [];
      const took = await timed(async () =>
        outcomes.push(
          ...(await Promise.all(
            Array(count)
              .fill(senders)
              .flat()
              .map((one) => one()),
          )),
        ),
      );
      report(`sidecar memory, ${name} at once`, `${peak()} MB; ${tally(outcomes)}, in ${Math.round(took / 1000)} s`);
    });
  }
}
