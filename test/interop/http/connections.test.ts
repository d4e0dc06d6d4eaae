import { once } from "node:events";
import { createServer } from "node:http";
import http2 from "node:http2";
import { createServer as createTlsServer } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pause } from "#runtime/backoff.ts";
import { listen } from "#runtime/listen.ts";
import { fetchThrough } from "../../support/agent.ts";
import { githubToken } from "../../support/secrets.ts";
import { privateTls, serve } from "../../support/servers.ts";
import { World } from "../../support/world.ts";

let world: World;
let tls;
let fetch;

beforeAll(async () => {
  tls = await privateTls(["localhost"]);
  world = await World.start({ values: { caBundle: tls.ca } });
  fetch = fetchThrough(await world.sidecar("client"));
  const on = (path) => `has(effect.http) && effect.http.path == "${path}"`;
  await world.policy("paths", {
    rules: [
      { name: "acts", type: "SOFT", tier: 2, when: on("/acts"), reason: "this GET changes something" },
      { name: "gated", type: "SOFT", tier: 3, when: on("/gated"), reason: "this GET changes much" },
    ],
    results: { credentials: "Mask" },
    clear: [{ name: "cleared", when: on("/cleared") }],
  });
});
afterAll(() => world?.stop());

const start = async (server) => listen(server.unref(), 0, "127.0.0.1");

describe("a server that closes a connection as a request arrives", () => {
  /** It answers `/warm`, which leaves the sidecar a connection, and hangs up on the first `drops` other requests. */
  async function closingServer({ drops = 1, lastWords = "", warm = true } = {}) {
    const arrived = [];
    const server = createServer(({ url, socket }, response) => {
      if (url !== "/warm" && arrived.push(url) <= drops) socket.end(lastWords);
      else response.end("fine");
    });
    const url = `http://127.0.0.1:${await start(Object.assign(server, { keepAliveTimeout: 60_000 }))}`;
    if (warm) await (await fetch(`${url}/warm`)).text();
    return { url, arrived };
  }
  const outcome = async (asked) => (await asked).headers.get("x-cb4a-outcome");

  test("gets a read again, and the agent notices nothing", async () => {
    const { url, arrived } = await closingServer();
    expect(await (await fetch(`${url}/page`)).text()).toBe("fine");
    expect(arrived).toHaveLength(2);
  });

  test("gets it again over HTTP/2", async () => {
    let arrived = 0;
    const server = http2.createSecureServer(tls).on("stream", (stream) => {
      stream.on("error", () => {});
      if (++arrived === 2) return stream.session.destroy();
      stream.respond({});
      stream.end("fine");
    });
    const url = `https://localhost:${await start(server)}`;
    for (const _ of [1, 2]) expect(await (await fetch(url)).text()).toBe("fine");
    expect(arrived).toBe(3);
  });

  test("gets it only once more", async () => {
    const { url, arrived } = await closingServer({ drops: 5 });
    expect(await outcome(fetch(`${url}/page`))).toBe("indeterminate");
    expect(arrived).toHaveLength(2);
  });

  test.each([
    { name: "a read on a new connection", path: "/page", server: { warm: false } },
    { name: "a read whose answer had begun", path: "/page", server: { lastWords: "H" } },
    { name: "a read by POST", path: "/search", method: "POST" },
    { name: "a GET that a rule calls more than a read", path: "/acts" },
    { name: "a cleared change", path: "/cleared", method: "DELETE" },
    {
      name: "a cleared GET that overrides its method",
      path: "/cleared",
      headers: { "x-http-method-override": "DELETE" },
    },
  ])("never gets $name again", async ({ path, server, method, headers }) => {
    const { url, arrived } = await closingServer(server);
    expect(await outcome(fetch(url + path, { method, headers }))).toBe("indeterminate");
    expect(arrived).toEqual([path]);
  });

  test.each(["GET", "DELETE"])("never gets an approved %s again", async (method) => {
    const { url, arrived } = await closingServer();
    await world.decide(await (await fetch(`${url}/gated`, { method })).json());
    expect(await outcome(fetch(`${url}/gated`, { method }))).toBe("indeterminate");
    expect(arrived).toEqual(["/gated"]);
  });
});

test("calls in turn share a connection, but not one on which the server has spoken unasked", async () => {
  const sockets = new Set();
  const { url } = await serve(({ socket, url: path }, response) => {
    sockets.add(socket);
    response.end(path);
  });
  for (const path of ["/a", "/b", "/c"]) expect(await (await fetch(url + path)).text()).toBe(path);
  expect(sockets.size).toBe(1);
  const [socket] = sockets;
  socket.write("HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nstale");
  await once(socket, "close");
  expect(await (await fetch(`${url}/d`)).text()).toBe("/d");
});

test("the server's connection closes when the agent leaves a quiet stream", async () => {
  let closed;
  const { url } = await serve(({ socket }, response) => {
    closed = new Promise((resolve) => socket.on("close", resolve));
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  });
  await (await fetch(url)).body.cancel();
  expect(await Promise.race([closed.then(() => "closed"), pause(10_000)])).toBe("closed");
});

describe("TLS", () => {
  const message = async (url) => (await (await fetch(url)).json()).message;

  test("an unknown issuer is blamed on caBundle", async () => {
    const { url } = await serve(() => {}, await privateTls());
    expect(await message(url)).toContain("caBundle");
  });

  test("a wrong name, no shared protocol and no TLS at all are not", async () => {
    const wrongName = `127.0.0.1:${(await serve(() => {}, tls)).port}`;
    const otherProtocol = `localhost:${await start(createTlsServer({ ...tls, ALPNProtocols: ["imap"] }))}`;
    const plain = `localhost:${(await serve(() => {})).port}`;
    for (const [host, cause] of [
      [wrongName, "does not match"],
      [otherProtocol, "no application protocol"],
      [plain, "wrong version number"],
    ]) {
      const said = await message(`https://${host}`);
      expect(said).toContain(cause);
      expect(said).not.toContain("caBundle");
    }
  });

  test("a server that negotiates no protocol gets HTTP/1.1", async () => {
    const server = createTlsServer(tls, (socket) =>
      socket.on("error", () => {}).once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\nold")),
    );
    expect(await (await fetch(`https://localhost:${await start(server)}`)).text()).toBe("old");
  });
});

describe("an event stream", () => {
  const event = (delta) => `data: ${JSON.stringify({ delta })}\n\n`;
  const stream = (play) =>
    serve((_, response) => play(response.writeHead(200, { "content-type": "text/event-stream" })));

  test("loses a credential that two events share", async () => {
    const token = githubToken();
    const { url } = await stream(async (response) => {
      response.write(event(`use ${token.slice(0, 20)}`));
      await pause(100);
      response.end(event(`${token.slice(20)} now`));
    });
    const stars = "*".repeat(20);
    expect(await (await fetch(url)).text()).toBe(event(`use ${stars}`) + event(`${stars} now`));
  });

  test("that falls silent after what looked like a credential's start still delivers it", async () => {
    const { url } = await stream((response) => response.write(event("tokens start with ghp_")));
    const reader = (await fetch(url)).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(event("tokens start with ghp_"));
    await reader.cancel();
  });
});
