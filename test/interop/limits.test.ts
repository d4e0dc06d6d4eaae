import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { approvals } from "#kube/resources.ts";
import { freePorts } from "#trial/ports.ts";
import { startRedis } from "#trial/redis.ts";
import { privateTls, serve } from "../support/servers.ts";
import { World } from "../support/world.ts";

let world: World;
let agent;
let api;

// This world also has the harder kind of Redis: over TLS, and with one provided user for all sidecars.
beforeAll(async () => {
  const tls = await privateTls();
  async function values({ site, redis }) {
    const [{ port, secure }, pem] = [await freePorts("port", "secure"), join(site.folder, "redis.pem")];
    writeFileSync(pem, tls.cert + tls.key);
    const lines = [
      `tls-port ${secure}`,
      `tls-cert-file ${pem}`,
      `tls-key-file ${pem}`,
      "tls-auth-clients no",
      `user sidecars on nopass ~cb4a:token:* +multi +exec +getdel +info +ping +hello +select`,
    ];
    await startRedis(
      site.tools["redis-server"],
      join(site.folder, "tls-redis"),
      { port, password: redis.password },
      lines,
    );
    return {
      caBundle: tls.ca,
      redis: { external: { url: `rediss://localhost:${secure}`, sidecarUsername: "sidecars" } },
    };
  }
  world = await World.start({ values, secrets: { "redis/sidecar-password": "any" } });
  [agent, api] = [await world.agent("coder"), await serve((_request, response) => response.end("{}"))];
});
afterAll(() => world?.stop());

const MIB = 2 ** 20;
const post = async (url, body, headers = {}) =>
  (
    await agent.fetch(url, { method: "POST", body, headers: { "content-type": "application/json", ...headers } })
  ).text();
const peakMegabytes = ({ child }) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024;

test("oversized, nested, compressed and slow input is stopped within a memory cap, while other calls go on", async () => {
  const slow = Array.from({ length: 200 }, () =>
    connect(Number(new URL(agent.sidecar.proxyUrl).port), "127.0.0.1").on("error", () => {}),
  );
  for (const socket of slow) socket.write(`POST ${api.url}/slow HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n{`);
  const bomb = gzipSync(Buffer.alloc(256 * MIB, " "));
  const huge = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "search_tickets", arguments: { query: "x".repeat(17 * MIB) } },
  });

  expect(await post(world.server.url, huge, { "mcp-protocol-version": "2025-06-18" })).toContain(
    "over the limit of 16 MiB",
  );
  const dense = `{"model":"m","messages":[${"{},".repeat(4 * MIB)}{}]}`;
  expect(await post(`${api.url}/v1/chat/completions`, dense)).toContain("over 1000000 values");
  expect(await post(world.server.url, dense, { "mcp-protocol-version": "2025-06-18" })).toContain(
    "over 1000000 values",
  );
  expect(await post(`${api.url}/search`, "[".repeat(MIB))).toContain("nested over 128");
  expect(await post(`${api.url}/v1/chat/completions`, bomb, { "content-encoding": "gzip" })).toContain(
    "cannot be expanded within the limit",
  );
  expect(JSON.parse(await post(`${api.url}/search`, bomb, { "content-encoding": "gzip" })).status).toBe("pending");
  expect((await agent.call("search_tickets", { query: "meanwhile" })).status).toBe("ran");
  expect(api.requests).toEqual([]);
  expect(peakMegabytes(agent.sidecar)).toBeLessThan(320);
  for (const socket of slow) socket.destroy();
});

test("many small bodies that expand wait their turn as large ones do", async () => {
  const { sidecar, fetch } = await world.agent("expander");
  const body = gzipSync(JSON.stringify({ model: "m", messages: [] }).padEnd(15 * MIB));
  const request = { method: "POST", body, headers: { "content-type": "application/json", "content-encoding": "gzip" } };
  const send = async () => (await fetch(`${api.url}/v1/chat/completions`, request)).text();

  const answers = await Promise.all(Array.from({ length: 32 }, send));
  expect(new Set(answers)).toEqual(new Set(["{}"]));
  expect(peakMegabytes(sidecar)).toBeLessThan(384);
  expect(await send()).toBe("{}");
});

test("numbers that must stay exact cost no more for standing deep", async () => {
  const { sidecar, fetch } = await world.agent("exact");
  const body = `{"model":"m","messages":${"[".repeat(120)}${"1e999,".repeat(990_000)}1${"]".repeat(120)}}`;
  const headers = { "content-type": "application/json" };
  expect((await fetch(`${api.url}/v1/chat/completions`, { method: "POST", body, headers })).status).toBe(200);
  expect(peakMegabytes(sidecar)).toBeLessThan(512);
});

test("a large request that is refused is still answered by its id", async () => {
  const params = `{"name":"search_tickets","name":"send_email","arguments":{"query":"${"x".repeat(4 * MIB)}"}}`;
  const answer = await post(world.server.url, `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":${params}}`);
  expect(JSON.parse(answer)).toMatchObject({ id: 7, result: { isError: true } });
});

test("a runaway agent meets the caps, causes one alert, and does not starve another namespace", async () => {
  const [runaway, other] = [
    await world.agent("runaway", { namespace: "loud" }),
    await world.agent("coder", { namespace: "quiet" }),
  ];
  const flood = Promise.all(Array.from({ length: 1000 }, (_, index) => runaway.email(`${index}@example.com`)));
  await world.decide(await other.email("calm@example.com"));
  expect((await other.email("calm@example.com")).status).toBe("ran");
  // On a busy machine the answer to a request that was opened can come too late.
  expect((await flood).filter(({ status }) => status !== "unavailable").length).toBeLessThanOrEqual(20);
  expect((await world.kube.list(approvals("loud"))).items).toHaveLength(20);
  expect(await world.events("RequestsCapped", "loud")).toHaveLength(1);
});
