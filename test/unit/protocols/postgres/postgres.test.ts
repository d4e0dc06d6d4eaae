import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import pg from "pg";
import { serialize } from "pg-protocol";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { policyProblems } from "#core/policy/validate.ts";
import { listen } from "#runtime/listen.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { Connections } from "#sidecar/capture/connections.ts";
import { declaredDatabases } from "#sidecar/capture/databases.ts";
import { handle } from "#sidecar/pipeline/handle.ts";
import { CallFailure } from "#sidecar/pipeline/outcomes.ts";
import { frame, int32 } from "#sidecar/protocols/postgres/messages.ts";
import { PasswordMask } from "#sidecar/protocols/postgres/password.ts";
import { Peer } from "#sidecar/protocols/postgres/peer.ts";
import { PostgresProtocol } from "#sidecar/protocols/postgres/protocol.ts";
import { asStatements, parseStartup, readPacket } from "#sidecar/protocols/postgres/startup.ts";
import { TestClock } from "../../../support/clock.ts";
import { MemoryOperator } from "../../../support/memory/operator.ts";
import { MemorySidecar } from "../../../support/memory/sidecar.ts";

const password = randomBytes(12).toString("hex");
const READY = frame("Z", "I");

async function serve(accept) {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    onTestFinished(() => void socket.destroy());
    accept(socket.on("error", () => {}));
  });
  onTestFinished(() => void server.close());
  return listen(server, 0, "127.0.0.1");
}

/** A server with no TLS that asks for a cleartext password, behind a sidecar that knows only its address. */
async function rig({
  credential = {},
  spec = {},
  limits = undefined,
  answer = async (agent: Peer) => agent.write(READY),
} = {}) {
  const received: string[] = [];
  const converse = async (peer: Peer) => {
    while ((await readPacket(peer)).kind !== "startup") peer.write(Buffer.from("N"));
    peer.write(frame("R", int32(3)));
    for (;;) {
      const { type, bytes } = await peer.next();
      received.push(bytes.toString());
      const settings = [frame("S", "client_encoding\0UTF8\0"), frame("S", "standard_conforming_strings\0on\0")];
      if (type === "p") peer.write(Buffer.concat([frame("R", int32(0)), ...settings, READY]));
      if (type === "Q") await answer(peer);
      if (type === "S") peer.write(Buffer.concat([frame("1"), READY]));
    }
  };
  const port = await serve((socket) => converse(new Peer(socket)).catch(() => socket.destroy()));
  const clock = new TestClock();
  const endpoints = [{ host: "localhost", port, protocol: "PostgreSQL" }];
  const sidecar = new MemorySidecar(new MemoryOperator(clock), clock, { spec: { endpoints, ...spec } });
  const issued = { name: "db", hosts: ["localhost"], plaintext: true, value: { kind: "postgres", password } };
  let credentials = [{ ...issued, ...credential }];
  const outbound = createOutbound(undefined, []);
  const postgres = new PostgresProtocol(
    {
      outbound,
      submit: (codec) => handle(codec, sidecar.stages),
      credentials: () => credentials,
      enforcing: () => true,
    },
    limits,
  );
  const connections = new Connections({
    outbound,
    policies: () => sidecar.config.policies,
    databases: { declared: () => declaredDatabases(sidecar.config), accept: postgres.accept.bind(postgres) },
    record: (connection) => sidecar.records.push(connection),
  });
  const captured = await serve((socket) => connections.accept(socket, { host: "127.0.0.1", port, named: false }));
  const login = { host: "127.0.0.1", port: captured, user: "app", password: "cb4a-placeholder-db" };
  const newClient = (options = {}) => new pg.Client({ ...login, ...options }).on("error", () => {});
  function issue(...changes) {
    credentials = changes.map((change) => ({ ...issued, ...change }));
    postgres.policyChanged();
  }
  return { received, sidecar, port, client: newClient(), newClient, issue };
}

test("a connection that is known only by its address is judged under the endpoint's name", async () => {
  const { client, received, sidecar, port } = await rig();
  await client.connect();
  await client.query("select 1");
  expect(received[0]).toContain(password);
  const { call } = sidecar.records.find((record) => record.call.tool.name === "query");
  expect(call).toMatchObject({ destination: `postgresql://localhost:${port}/app`, tier: 1, credentials: ["db"] });
  expect(JSON.stringify(sidecar.records)).not.toContain(password);
});

test.each([
  { name: "the server has no TLS", credential: { plaintext: false }, said: /no TLS/ },
  { name: "the entry has another name", credential: { name: "other" }, said: /no postgres credential/ },
  {
    name: "its Secret is missing",
    credential: { value: { kind: "unavailable", problem: "no Secret" } },
    said: /no Secret/,
  },
  { name: "a rule denies the login", spec: { deny: [{ name: "no", when: 'tool.name == "login"' }] }, said: /forbids/ },
])("no password is sent where $name", async ({ said, ...options }) => {
  const { client, received } = await rig(options);
  await expect(client.connect()).rejects.toThrow(said);
  expect(received).toEqual([]);
});

test("a client that does not read holds back the server", async () => {
  const row = frame("D", Buffer.of(0, 1), int32(60_000), "some words".repeat(6000));
  let written = 0;
  const answer = async (peer: Peer) => {
    for (; peer.socket.writable && written < 2 ** 28; written += row.length) {
      peer.write(row);
      await peer.drained();
    }
  };
  const { client } = await rig({ answer });
  await client.connect();
  client.query("select body from pages").catch(() => {});
  client.connection.stream.pause();
  await vi.waitUntil(() => written > 0);
  for (let before = 0; before !== written; await setTimeout(200)) before = written;
  // The kernel's buffers on two connections account for this much.
  expect(written).toBeLessThan(2 ** 25);
});

test("a pipeline waits for answers once a few megabytes have none", async () => {
  const { client, received } = await rig();
  await client.connect();
  const call = [serialize.bind({ values: ["some words ".repeat(50_000)] }), serialize.execute()];
  const pipeline = [serialize.parse({ text: "select length($1)" }), ...Array(12).fill(call).flat()];
  client.connection.stream.write(Buffer.concat([...pipeline, serialize.flush()]));
  await vi.waitUntil(() => received.at(-1).startsWith("H"), 10_000);
  expect(received.join("").length).toBeLessThan(5 * 2 ** 20);
});

test("a pod's sessions share one budget for statements, and one that ends gives back its part", async () => {
  const { newClient } = await rig({ limits: { heldBytes: 100_000, unansweredBytes: 100_000 } });
  const prepare = (client, name) => {
    const parse = serialize.parse({ name, text: `select '${"some words ".repeat(5000)}'` });
    client.connection.stream.write(Buffer.concat([parse, serialize.sync()]));
    const said = ["readyForQuery", "errorMessage"].map((event) => once(client.connection, event));
    return Promise.race(said).then(([{ code }]) => code ?? "prepared");
  };
  const clients = [newClient(), newClient(), newClient()];
  for (const client of clients) await client.connect();
  expect([await prepare(clients[0], "a"), await prepare(clients[1], "a")]).toEqual(["prepared", "08P01"]);
  await clients[0].end();
  expect(await prepare(clients[2], "a")).toBe("prepared");
});

describe("as credentials change", () => {
  const rotated = { value: { kind: "postgres", password: randomBytes(12).toString("hex") } };

  test.each(["cb4a-placeholder-db", "its own"])(
    "every password of the host is masked for a login with %s",
    async (given) => {
      const said = `${password} ${rotated.value.password}`;
      const answer = async (peer: Peer) => peer.write(Buffer.concat([frame("E", `SERROR\0M${said}\0\0`), READY]));
      const { newClient, issue } = await rig({ answer });
      const client = newClient({ password: given });
      await client.connect();
      issue(rotated);
      await expect(client.query("select 1")).rejects.toThrow(/^\*{24} \*{24}$/);
    },
  );

  test.each([
    { name: "its entry is removed", issued: [] },
    { name: "its Secret is deleted", issued: [{ value: { kind: "unavailable", problem: "no Secret" } }] },
    { name: "its entry no longer lists the host", issued: [{ hosts: ["db.example"] }] },
    { name: "its entry no longer allows plaintext", issued: [{ plaintext: false }] },
  ])("a session ends when $name, and one with its own password goes on", async ({ issued }) => {
    const { client, newClient, issue } = await rig();
    const own = newClient({ password: "its own" });
    await Promise.all([client.connect(), own.connect()]);
    const ended = once(client, "error");
    issue(...issued);
    expect((await ended)[0]).toMatchObject({ code: "57P01", message: expect.stringContaining("credential db") });
    await own.query("select 1");
  });

  test("a session goes on while an operator that has just started fetches the value", async () => {
    const { client, issue, received } = await rig();
    await client.connect();
    issue({ value: { kind: "unavailable", problem: "not yet", fetching: true } });
    await client.query("select 1");
    expect(received.at(-1)).toContain("select 1");
  });
});

test("when the pipeline ends its calls, a statement that is under way may have run", async () => {
  const { client, received, sidecar } = await rig({ answer: async () => {} });
  await client.connect();
  const running = client.query("insert into t values (1)");
  await vi.waitUntil(() => received.length === 2);
  sidecar.stages.calls.endAll(new CallFailure("sidecar-stopping", "it is stopping"));
  await expect(running).rejects.toMatchObject({ severity: "FATAL", code: "08007" });
  expect(sidecar.records.at(-1).execution.result).toBe("unknown");
});

test.each([false, true])("a freeze closes an idle session, with allowReads %s", async (allowReads) => {
  const { client, sidecar } = await rig();
  await client.connect();
  const closed = new Promise((resolve) => client.once("error", resolve));
  sidecar.stages.calls.freeze({ uid: "a", allowReads });
  expect(await closed).toMatchObject({ severity: "FATAL", message: expect.stringContaining("frozen") });
});

test("a frozen pod's login sends no password", async () => {
  const { client, received, sidecar } = await rig();
  sidecar.config.snapshot.freezes = [{ uid: "a", allowReads: false }];
  await expect(client.connect()).rejects.toThrow("frozen");
  expect(received).toEqual([]);
});

test("the password is masked where it is split between two pieces of a row", async () => {
  async function* pieces() {
    yield* [`a ${password.slice(0, 14)}`, `${password.slice(14)} b`].map((text) => Buffer.from(text));
  }
  let shown = "";
  for await (const piece of new PasswordMask([password.slice(0, 12), password]).coverPieces(pieces())) shown += piece;
  expect(shown).toBe(`a ${"*".repeat(password.length)} b`);
});

describe("the startup packet", () => {
  const parsed = (...words: string[]) =>
    parseStartup({ kind: "startup", bytes: Buffer.from(`12345678user\0app\0${words.join("\0")}\0\0`) });

  test.each([
    { given: ["options", "-c role=admin"], sql: `SET "role" = 'admin'` },
    {
      given: ["options", "-cRole=admin --search-path=a,\\ b"],
      sql: `SET "role" = 'admin'; SET "search_path" = 'a, b'`,
    },
    { given: ['a"b', "it's"], sql: `SET "a""b" = 'it''s'` },
    { given: ["client_encoding", "'utf-8'"], sql: undefined },
  ])("$given is judged as $sql", ({ given, sql }) => {
    expect(asStatements(parsed(...given))).toBe(sql);
  });

  test.each([
    ["options", "-e"],
    ["options", "-c"],
    ["user", "other"],
    ["replication", "true"],
  ])("%s=%s cannot be read", (...given) => {
    expect(parsed(...given).unreadable).toBeDefined();
  });
});

test.each([
  { endpoint: { localPort: 6432 }, problems: 0 },
  { endpoint: { path: "/shop" }, problems: 1 },
  { endpoint: { localPort: 15_442 }, problems: 1 },
  { endpoint: { localPort: 6432, host: "*.svc" }, problems: 1 },
  { endpoint: { localPort: 6432, protocol: "MCP" }, problems: 1 },
])("an endpoint with $endpoint has $problems problems", ({ endpoint, problems }) => {
  const endpoints = [{ host: "db.svc", protocol: "PostgreSQL", ...endpoint }];
  expect(policyProblems({ podSelector: {}, endpoints }, { cluster: false })).toHaveLength(problems);
});
