import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Agent, fetch, ProxyAgent } from "undici";
import { execute, succeeding } from "../../support/programs.ts";

// A client takes requests and a route, `{caFile, folder, proxyUrl?}`, and tells what it saw of each.

const inTurn = (attempt) => async (requests, route) => {
  const seen = [];
  for (const request of requests) seen.push(await attempt(request, route).catch((error) => ({ error: String(error) })));
  return seen;
};

const upload = ({ bodyFile }) => bodyFile && readFileSync(bodyFile);
const pairs = (fields) => Object.entries(fields).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
const fieldLines = (block = "") => [...block.matchAll(/^([\w-]+): (.*)$/gm)].map(([, name, value]) => [name, value]);

export const curl = (...flags) =>
  inTurn(async ({ method, url, headers, bodyFile }, { caFile, proxyUrl = "", folder }) => {
    const headFile = join(folder, "head");
    const { code, stdout, stderr } = await execute([
      ...["curl", "-sS", "--compressed", "-m", "20", "--cacert", caFile, "--proxy", proxyUrl, "-D", headFile, ...flags],
      ...(method === "HEAD" ? ["--head", "-o", "/dev/null"] : ["-X", method]),
      ...Object.entries(headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]),
      ...(bodyFile ? ["--data-binary", `@${bodyFile}`] : []),
      url,
    ]);
    if (code !== 0) throw new Error(stderr);
    const heads = readFileSync(headFile, "latin1").split(/^HTTP\/\S+ /m);
    const [head, trailers] = heads.at(-1).split("\r\n\r\n");
    const [status, reason] = [Number(head.slice(0, 3)), head.split("\r\n")[0].slice(4)];
    return { status, reason, headers: fieldLines(head), trailers: fieldLines(trailers), body: Buffer.from(stdout) };
  });

export const nodeHttp = inTurn(async (request, { caFile, proxyUrl }) => {
  const { method, url } = request;
  const body = upload(request);
  const headers = { ...request.headers, ...(body && { "content-length": body.length }) };
  const options = {
    method,
    headers,
    signal: AbortSignal.timeout(20_000),
    ca: readFileSync(caFile),
    agent: proxyUrl && new HttpsProxyAgent(proxyUrl),
  };
  const outgoing = (url.startsWith("https") ? https : http).request(url, options).on("error", () => {});
  const [response] = await once(outgoing.end(body), "response");
  const { statusCode: status, statusMessage: reason } = response;
  const bytes = await buffer(response);
  return { status, reason, headers: pairs(response.headers), trailers: pairs(response.trailers), body: bytes };
});

export const nodeFetch = inTurn(async (request, { caFile, proxyUrl }) => {
  const tls = { ca: readFileSync(caFile) };
  const dispatcher = proxyUrl ? new ProxyAgent({ uri: proxyUrl, requestTls: tls }) : new Agent({ connect: tls });
  try {
    const response = await fetch(request.url, { ...request, body: upload(request), dispatcher });
    const { status, statusText: reason, headers } = response;
    return { status, reason, headers: [...headers], body: Buffer.from(await response.arrayBuffer()) };
  } finally {
    await dispatcher.destroy();
  }
});

/** Offers nothing but HTTP/2, so that it speaks that to the sidecar too. */
export const nodeHttp2 = inTurn(async (request, { caFile, proxyUrl }) => {
  const { origin, protocol, hostname, host, port, pathname } = new URL(request.url);
  const socket = connect(Number(proxyUrl ? new URL(proxyUrl).port : port), "127.0.0.1");
  if (proxyUrl) {
    socket.write(`CONNECT ${host} HTTP/1.1\r\nhost: ${host}\r\n\r\n`);
    await once(socket, "data");
  }
  const tls = { socket, servername: hostname, ca: readFileSync(caFile), ALPNProtocols: ["h2"] };
  const session = http2.connect(origin, { createConnection: () => (protocol === "https:" ? connectTls(tls) : socket) });
  session.on("error", () => {});
  try {
    const head = { ...request.headers, ":method": request.method, ":path": pathname };
    const stream = session.request(head, { endStream: false }).end(upload(request));
    let trailers = [];
    stream.on("trailers", (fields) => {
      trailers = pairs(fields);
    });
    const [fields] = await once(stream, "response", { signal: AbortSignal.timeout(20_000) });
    const body = await buffer(stream);
    if (stream.rstCode) throw new Error("the stream was reset");
    return { status: fields[":status"], headers: pairs(fields), trailers, body };
  } finally {
    session.destroy();
  }
});

const program =
  (command) =>
  async (requests, { caFile, proxyUrl = "" }) => {
    const trust = { REQUESTS_CA_BUNDLE: caFile, SSL_CERT_FILE: caFile };
    const env = { HOME: process.env.HOME, http_proxy: proxyUrl, https_proxy: proxyUrl, ...trust };
    const printed = await succeeding(execute(command, { input: JSON.stringify(requests), env, timeout: 170_000 }));
    return JSON.parse(printed).map((seen) => ({ ...seen, body: Buffer.from(seen.body ?? "", "base64") }));
  };

export const python = program(["python3", join(import.meta.dirname, "client.py")]);
export const go = program(["go", "run", join(import.meta.dirname, "client.go")]);
