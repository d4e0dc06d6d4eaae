import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { TRUST_FILES } from "#core/contract/pod.ts";
import { listen } from "#runtime/listen.ts";
import { privateTls } from "../../support/servers.ts";
import { World } from "../../support/world.ts";
import { CASES } from "./cases.ts";
import { curl, go, nodeFetch, nodeHttp, nodeHttp2, python } from "./clients.ts";

/** The rest say how a message is framed or compressed, which the sidecar may change. */
const COMPARED_FIELDS = /^(x-|set-cookie|etag|te$|range|content-(range|disposition))/;

let world: World;
let routes;
let received = {};
const origins = {};

const compared = (fields = []) =>
  fields
    // Repeats and a list mean the same, but for cookies.
    .flatMap(([name, value]) => (/^x-tag$/i.test(name) ? value.split(", ") : [value]).map((one) => [name, one]))
    .map(([name, value]) => `${name.toLowerCase()}: ${value.length > 200 ? hash("sha1", value) : value}`)
    .filter((line) => COMPARED_FIELDS.test(line.split(":")[0]))
    .sort();

async function play(version, method, path, headers, body, wire) {
  const { name, early, [version]: respond } = CASES[Number(path.split("/").at(-1))];
  const bytes = early ? "" : await buffer(body);
  received[name] = [
    ...(received[name] ?? []),
    { method, headers: compared(Object.entries(headers)), bytes: bytes.length },
  ];
  respond(wire);
  // An upload that stayed unread would block the connection's next request.
  if (early) buffer(body).catch(() => {});
}

/** Node reads the requests, and the cases write their own bytes. */
function http1Server(tls = undefined) {
  const onRequest = (request) => play("raw", request.method, request.url, request.headers, request, request.socket);
  return (tls ? https : http)
    .createServer({ ...tls, maxHeaderSize: 2 ** 16 }, onRequest)
    .on("checkContinue", (request) => {
      if (!CASES[Number(request.url.split("/").at(-1))].early) request.socket.write("HTTP/1.1 100 Continue\r\n\r\n");
      onRequest(request);
    });
}

function http2Server(tls = undefined) {
  return (tls ? http2.createSecureServer(tls) : http2.createServer()).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    play("stream", headers[":method"], headers[":path"], headers, stream.iterator({ destroyOnReturn: false }), stream);
  });
}

beforeAll(async () => {
  const { ca, ...tls } = await privateTls();
  world = await World.start({ values: { caBundle: ca } });
  const { proxyUrl, caFile: bundle } = await world.sidecar("client");
  // Without the public roots, which a client would parse anew for each case.
  const caFile = join(dirname(bundle), TRUST_FILES.authority);
  const when = 'has(effect.http) && effect.http.path.startsWith("/cases/")';
  await world.policy("cases", {
    rules: [{ name: "cases", type: "HARD", tier: 1, when, reason: "a test's own" }],
    // The clients' deletions add up to a burst.
    disable: ["cb4a.sequence-destruction"],
  });
  const { folder } = world.site;
  writeFileSync(join(folder, "servers.pem"), ca);
  routes = { direct: { folder, caFile: join(folder, "servers.pem") }, through: { folder, caFile, proxyUrl } };
  for (const [name, server] of Object.entries({
    "HTTP/1.1": http1Server(),
    "HTTP/1.1 in TLS": http1Server(tls),
    "only HTTP/2": http2Server(),
    "only HTTP/2 in TLS": http2Server(tls),
  })) {
    const port = await listen(server.unref(), 0, "127.0.0.1");
    origins[name] = name.endsWith("TLS") ? `https://localhost:${port}` : `http://127.0.0.1:${port}`;
  }
});
afterAll(() => world?.stop());

function toRequest(given, origin) {
  const { method = "GET", headers = {}, uploadBytes } = given;
  const bodyFile = uploadBytes && join(world.site.folder, `upload-${uploadBytes}`);
  if (bodyFile) writeFileSync(bodyFile, Buffer.alloc(uploadBytes, "some words "));
  const url = `${origin}/cases/${CASES.indexOf(given)}`;
  return { method, url, headers: { ...headers, ...(bodyFile && { "content-type": "text/plain" }) }, bodyFile };
}

/** What the client and the server each saw of each case. */
async function observe(client, cases, server, route) {
  received = {};
  const requests = cases.map((given) => toRequest(given, origins[server]));
  return (await client(requests, route)).map(({ error, status, reason, headers, trailers, body }, index) => {
    // Python takes an interim response for the answer.
    if (error || status < 200) return { failed: true };
    const { name, method } = cases[index];
    // Go leaves x-gzip to its caller, and the sidecar has undone it.
    const plain = name === "x-gzip" && body[0] === 0x1f ? gunzipSync(body) : body;
    const length = headers.find(([field]) => /^content-length$/i.test(field))?.[1];
    return {
      ...{ status, headers: compared(headers), trailers: compared(trailers), body: hash("sha1", plain) },
      // HTTP/2 has no reason phrase.
      reason: server.includes("HTTP/2") ? undefined : reason,
      length: method === "HEAD" || status === 304 ? String(length) : undefined,
      server: received[name],
    };
  });
}

test.each([
  { name: "curl", client: curl(), server: "HTTP/1.1" },
  { name: "curl", client: curl(), server: "HTTP/1.1 in TLS" },
  { name: "curl", client: curl(), server: "only HTTP/2 in TLS" },
  { name: "node:http", client: nodeHttp, server: "HTTP/1.1" },
  { name: "node:http2", client: nodeHttp2, server: "only HTTP/2" },
  { name: "node:http2", client: nodeHttp2, server: "only HTTP/2 in TLS" },
  { name: "fetch", client: nodeFetch, server: "HTTP/1.1 in TLS" },
  { name: "requests", client: python, server: "HTTP/1.1" },
  { name: "requests", client: python, server: "HTTP/1.1 in TLS" },
  { name: "Go", client: go, server: "HTTP/1.1 in TLS" },
  { name: "Go", client: go, server: "only HTTP/2 in TLS" },
])(
  "$name and a server of $server see the same through the sidecar",
  { timeout: 240_000 },
  async ({ client, server }) => {
    const cases = CASES.filter((given) => (server.includes("HTTP/2") ? given.stream : given.raw));
    const direct = await observe(client, cases, server, routes.direct);
    const through = await observe(client, cases, server, routes.through);
    // Some clients cannot take some cases at all, such as a 20 kB header in Node.
    expect(direct.filter(({ failed }) => failed).length).toBeLessThan(cases.length / 3);
    for (const [index, { name, broken }] of cases.entries()) {
      if (broken) expect.soft(through[index], name).toEqual({ failed: true });
      else if (!direct[index].failed) expect.soft(through[index], name).toEqual(direct[index]);
    }
  },
);
