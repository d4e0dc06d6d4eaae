import { once } from "node:events";
import { createServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "#runtime/listen.ts";
import { OperatorClient } from "#sidecar/link/operator-client.ts";
import { PinnedClient } from "#sidecar/link/pinned-client.ts";
import { privateTls, serve } from "../support/servers.ts";

const tls = await privateTls();
const get = (client, options = {}) =>
  client.request({ method: "GET", path: "/", headers: {}, patienceMs: 5000, ...options });

test("a server under another CA is sent nothing", async () => {
  const { url, requests } = await serve((_request, response) => response.end(), await privateTls());
  await expect(get(new PinnedClient(url, tls.ca))).rejects.toThrow(/certificate/);
  expect(requests).toEqual([]);
});

test("requests that follow each other share a connection", async () => {
  const { url } = await serve(({ socket }, response) => response.end(String(socket.remotePort)), tls);
  const client = new PinnedClient(url, tls.ca);
  expect(await text(await get(client))).toBe(await text(await get(client)));
});

test.each([
  { name: "before its response", answer: () => {} },
  { name: "within its response", answer: (_request, response) => response.write("a beginning") },
])("a server that falls silent $name is given up", async ({ answer }) => {
  const client = new PinnedClient((await serve(answer, tls)).url, tls.ca);
  await expect(get(client, { patienceMs: 200 }).then(text)).rejects.toThrow("silent for 0.2 s");
});

test("a body may stream while the response does", async () => {
  const echo = createServer(tls, (request, response) => request.pipe(response)).unref();
  const client = new PinnedClient(`https://localhost:${await listen(echo, 0, "127.0.0.1")}`, tls.ca);
  const body = new PassThrough();
  body.write("one");
  const response = await get(client, { body });
  expect(String(await once(response, "data"))).toBe("one");
  body.write("two");
  expect(String(await once(response, "data"))).toBe("two");
  response.destroy();
});

test("a server that is slow to shake hands gets the request's patience, and no more", async () => {
  const secure = createServer(tls, (_request, response) => response.end("late"));
  const busy = createTcpServer((socket) => setTimeout(() => secure.emit("connection", socket), 3300)).unref();
  const client = new PinnedClient(`https://localhost:${await listen(busy, 0, "127.0.0.1")}`, tls.ca);
  const patient = get(client).then(text);
  await expect(get(client, { patienceMs: 200 })).rejects.toThrow("silent for 0.2 s");
  expect(await patient).toBe("late");
});

test("a burst of requests for approval shares a few connections", async () => {
  const ports = new Set();
  const { url } = await serve(({ socket }, response) => {
    ports.add(socket.remotePort);
    response.end('{"state":"preview-wanted"}');
  }, tls);
  const operator = new OperatorClient(url, "/dev/null", tls.ca);
  await Promise.all(Array.from({ length: 200 }, () => operator.request({})));
  expect(ports.size).toBeLessThanOrEqual(32);
});
