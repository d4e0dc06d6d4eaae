import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect as connectHttp2, createSecureServer } from "node:http2";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { fetch, WebSocket } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { records } from "#kube/audit.ts";
import { listen } from "#runtime/listen.ts";
import { createOutbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import { Transport } from "#sidecar/transport/transport.ts";
import { freePorts } from "#trial/ports.ts";
import { fetchThrough } from "../support/agent.ts";
import { ROOT } from "../support/programs.ts";
import { privateTls, serve } from "../support/servers.ts";
import { startSquid } from "../support/squid.ts";
import { eventually, World } from "../support/world.ts";

// Only Squid can resolve the names under `outside.test`, so whatever reaches them went through it.

const OUTSIDE = ["api", "chat", "otlp", "db", "filtered"].map((name) => `${name}.outside.test`);
const logins = { first: `${randomUUID()}:@/`, second: randomUUID() };
const wrongPassword = randomUUID();
const hello = (_request, response) => response.setHeader("connection", "close").end("hello");

let world: World;
let squid;
let sidecar;
let through;
let tls;
let plain;
let secure;
let ports;

const logged = (line) => eventually(() => squid.log().includes(line), 10_000);
const plainUrl = (name, path) => `http://${name}:${plain.port}${path}`;

/** A tunnel from the agent to its sidecar. */
async function tunnel(path) {
  const [, socket, head] = await once(request(sidecar.proxyUrl, { method: "CONNECT", path }).end(), "connect");
  socket.unshift(head);
  return socket;
}

function changeSecret(username, password) {
  for (const [key, value] of Object.entries({ username, password })) {
    writeFileSync(join(world.site.folder, "operator-0/secrets/proxy", key), value);
  }
}

beforeAll(async () => {
  tls = await privateTls([...OUTSIDE, "127.0.0.1"]);
  [plain, secure] = await Promise.all([serve(hello), serve(hello, tls)]);
  new WebSocketServer({ server: secure.server }).on("connection", (socket) => socket.send("welcome"));
  const http2 = createSecureServer(tls, (request, response) => response.end(request.httpVersion));
  const greeter = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on("error", () => {}).write("220 ready\n");
    socket.once("data", (bytes) => socket.end(`got ${bytes}`));
  });
  ports = {
    ...(await freePorts("closed")),
    http2: await listen(http2.unref(), 0, "127.0.0.1"),
    greeter: await listen(greeter.unref(), 0, "127.0.0.1"),
  };
  squid = await startSquid({
    ...{ logins, tls, names: [...OUTSIDE, "wiki.inside.test"] },
    tunnelPorts: [secure.port, ...Object.values(ports)],
    rules: ["acl filtered dstdomain -n filtered.outside.test", "http_reply_access deny filtered"],
  });
  const url = `http://127.0.0.1:${squid.ports.plain}`;
  const hook = { name: "hook", type: "webhook", url: `https://chat.outside.test:${secure.port}/hook` };
  world = await World.start({
    secrets: { "proxy/username": "first", "proxy/password": logins.first, "receivers/hook/token": randomUUID() },
    values: {
      upstreamProxy: { url, secretName: "proxy", noProxy: "10.0.0.0/8, .inside.test", ca: tls.ca },
      otlpEndpoint: plainUrl("otlp.outside.test", ""),
      receivers: [{ ...hook, secretName: "chat", people: [{ id: "ann", user: "ann" }] }],
    },
  });
  const env = { NODE_OPTIONS: `--require ${join(ROOT, "test/support/no-outside-dns.cjs")}` };
  sidecar = await world.sidecar("coder", { env });
  through = fetchThrough(sidecar);
  await world.policy("coders", { passthrough: [{ host: "db.outside.test" }] });
});
afterAll(async () => {
  await squid?.stop();
  await world?.stop();
});

describe("an agent's traffic", () => {
  test("HTTPS goes by CONNECT, and the server sees no login", async () => {
    expect(await (await through(`https://api.outside.test:${secure.port}/page`)).text()).toBe("hello");
    await logged(`first CONNECT api.outside.test:${secure.port} 200`);
    expect(secure.requests.at(-1).headers).not.toHaveProperty("proxy-authorization");
  });

  test("plain HTTP goes in absolute form, to a port that gets no tunnel", async () => {
    expect(await (await through(plainUrl("api.outside.test", "/page"))).text()).toBe("hello");
    await logged(`first GET ${plainUrl("api.outside.test", "/page")} 200`);
  });

  test("the no-proxy list, loopback, the link and Redis go direct", async () => {
    for (const name of ["wiki.inside.test", "127.0.0.1"]) {
      expect(await (await through(plainUrl(name, "/direct"))).text()).toBe("hello");
    }
    await (await through(plainUrl("api.outside.test", "/after"))).text();
    await logged("/after 200");
    expect(squid.log()).not.toMatch(/inside\.test|127\.0\.0\.1/);
  });

  test("HTTP/2 goes through", async () => {
    const [servername, ca] = ["api.outside.test", readFileSync(sidecar.caFile)];
    const socket = await tunnel(`${servername}:${ports.http2}`);
    const session = connectHttp2(`https://${servername}:${ports.http2}`, {
      createConnection: () => connectTls({ socket, servername, ca, ALPNProtocols: ["h2"] }),
    });
    expect(await text(session.request({ ":path": "/page" }))).toBe("2.0");
    session.close();
  });

  test("passthrough goes by name, and the server may speak first", async () => {
    const socket = await tunnel(`db.outside.test:${ports.greeter}`);
    socket.write("query");
    expect(await text(socket)).toBe("220 ready\ngot query");
    await logged(`first CONNECT db.outside.test:${ports.greeter} 200`);
  });

  test("passthrough that Squid refuses is recorded with the cause", async () => {
    expect(await text(await tunnel(`db.outside.test:${plain.port}`))).toBe("");
    await eventually(() => /answered a tunnel to db\.outside\.test:\d+ with 403/.test(sidecar.child.log));
  });

  test("a gated call runs once, after the operator has notified through Squid", async () => {
    const remove = () => through(`https://api.outside.test:${secure.port}/users/7`, { method: "DELETE" });
    const pending = await (await remove()).json();
    await logged(`first CONNECT chat.outside.test:${secure.port} 200`);
    await world.decide(pending);
    await Promise.all([remove(), remove()]);
    expect(secure.requests.filter(({ method }) => method === "DELETE")).toHaveLength(1);
  });

  test.each([
    { name: "a forbidden tunnel", url: () => `https://api.outside.test:${plain.port}`, says: "403", executed: "no" },
    { name: "a tunnel to nothing", url: () => `https://api.outside.test:${ports.closed}`, says: "503", executed: "no" },
    { name: "a request to nothing", url: () => `http://api.outside.test:${ports.closed}`, says: "503", executed: "no" },
    { name: "a filtered reply", url: () => plainUrl("filtered.outside.test", "/"), says: "403", executed: "unknown" },
  ])("$name names the proxy and its $says, with executed: $executed", async ({ url, says, executed }) => {
    const outcome = await (await through(url())).json();
    expect(outcome).toMatchObject({ reason: "upstream-proxy", executed });
    expect(outcome.message).toMatch(new RegExp(`the proxy http://127.0.0.1:${squid.ports.plain} .* with ${says}`));
  });
});

describe("over TLS to Squid", () => {
  function outbound(changes = {}) {
    const access = { url: `https://127.0.0.1:${squid.ports.secure}`, noProxy: [], ca: tls.ca };
    const client = createOutbound(undefined, []);
    client.setProxy({ ...access, login: { username: "second", password: logins.second }, ...changes });
    return client;
  }

  test("the operator's client fetches HTTP and HTTPS, and opens a WebSocket", async () => {
    const dispatcher = new RoutedDispatcher(outbound());
    for (const url of [plainUrl("api.outside.test", "/model"), `https://api.outside.test:${secure.port}/model`]) {
      expect(await (await fetch(url, { dispatcher })).text()).toBe("hello");
    }
    const socket = new WebSocket(`wss://chat.outside.test:${secure.port}`, { dispatcher });
    expect((await once(socket, "message"))[0].data).toBe("welcome");
    socket.close();
    await logged(`second GET ${plainUrl("api.outside.test", "/model")} 200`);
    await logged(`second CONNECT chat.outside.test:${secure.port} 200`);
  });

  test("the sidecar's transport switches protocols", async () => {
    const url = new URL(`https://db.outside.test:${secure.port}`);
    const key = Buffer.alloc(16).toString("base64");
    const headers = { host: url.host, upgrade: "websocket", "sec-websocket-version": "13", "sec-websocket-key": key };
    const upgrade = { via: "upgrade", method: "GET", url, path: "/", headers, signal: new AbortController().signal };
    const { status, socket } = await new Transport(outbound()).send(upgrade, false);
    expect(status).toBe(101);
    socket.destroy();
    await logged(`second CONNECT ${url.host} 200`);
  });

  test("without its CA, Squid is not told the login", async () => {
    const opening = outbound({ ca: undefined }).connect({ host: "db.outside.test", port: ports.greeter });
    await expect(opening).rejects.toThrow(/the proxy https:.* cannot be reached \(.*certificate/);
  });

  test("the operator's client names a missing login", async () => {
    const dispatcher = new RoutedDispatcher(outbound({ login: undefined }));
    const { cause } = await fetch(plainUrl("api.outside.test", "/"), { dispatcher }).catch((error) => error);
    expect(cause.message).toMatch(/407 .* it wants a login/);
  });
});

test("the operator and the sidecar export OTLP through Squid", async () => {
  for (const signal of ["logs", "traces"])
    await logged(`first POST ${plainUrl("otlp.outside.test", `/v1/${signal}`)} 200`);
});

test("a changed Secret needs no restart, and doctor reports a wrong one", async () => {
  const doctor = async () => (await world.cb4a(["doctor"])).stdout;
  const page = async (path) => (await through(plainUrl("api.outside.test", path))).text();
  expect(await doctor()).toMatch(/ok +Upstream proxy: http:.* takes connections/);

  changeSecret("first", wrongPassword);
  const refused = await eventually(async () => JSON.parse(await page("/refused")));
  expect(refused).toMatchObject({ status: "unavailable", reason: "upstream-proxy", executed: "no" });
  expect(refused.message).toMatch(/407 .* does not accept the login/);
  await eventually(async () => /FAIL +Upstream proxy: .*407/.test(await doctor()));

  changeSecret("second", logins.second);
  await eventually(async () => (await page("/renewed")) === "hello");
  await logged(`second GET ${plainUrl("api.outside.test", "/renewed")} 200`);
});

test("no password is in the pod, the settings, a log, a record, a span or a request to a server", async () => {
  const kept = await world.kube.list(records("agents"));
  const received = [...plain.requests, ...secure.requests].map(({ headers, body }) => [headers, String(body)]);
  const logs = [sidecar.child.log, world.replicas[0].child.log];
  const everything = JSON.stringify([sidecar.pod, world.settings, kept, received, logs]);
  expect(everything).toContain("does not accept the login");
  for (const [user, password] of [...Object.entries(logins), ["first", wrongPassword]]) {
    expect(everything).not.toContain(password);
    expect(everything).not.toContain(btoa(`${user}:${password}`));
  }
});
