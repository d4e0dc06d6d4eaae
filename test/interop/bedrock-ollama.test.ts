import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { CountTokensCommand, InvokeModelCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttp2Handler } from "@smithy/node-http-handler";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen } from "#runtime/listen.ts";
import { fetchThrough } from "../support/agent.ts";
import { approveLatest } from "../support/agent-tools.ts";
import { hasValidSignature, reply } from "../support/bedrock-ollama.ts";
import { arn, bedrockClient, bedrockSdks, ollamaSdk } from "../support/bedrock-ollama-sdks.ts";
import { githubToken } from "../support/secrets.ts";
import { privateTls, sendJson } from "../support/servers.ts";
import { World } from "../support/world.ts";

const READ = { name: "read_file", args: { path: "a.md" } };
const WIPE = { name: "bash", args: { command: "rm -rf /" } };

let world: World;
let clients;
let ollama;
let answer;
const heard = [];

/** Like Bedrock, it refuses a request whose signature does not hold. */
async function provider(request, response) {
  const body = await buffer(request);
  const { url, headers } = request;
  if (headers.authorization?.startsWith("AWS4-") && !(await hasValidSignature(request, body)))
    return sendJson(response, { message: "The signature does not match" }, 403);
  heard.push({ headers, text: body.toString() });
  if (url.endsWith("/count-tokens")) return sendJson(response, { inputTokens: 3 });
  if (url.includes("embed")) return sendJson(response, { embedding: [1] });
  const { type, body: bytes } = reply(url, JSON.parse(body.toString()), answer);
  response.writeHead(200, { "content-type": type }).end(bytes);
}

/** The SDK's HTTP/2 handler knows no proxy, so this port leads its connections into the sidecar. */
function tunnel({ proxyUrl }, host) {
  const server = createServer(async (client) => {
    const proxy = connect(Number(new URL(proxyUrl).port), "127.0.0.1").on("error", () => client.destroy());
    client.on("error", () => proxy.destroy());
    proxy.write(`CONNECT ${host} HTTP/1.1\r\nhost: ${host}\r\n\r\n`);
    await once(proxy, "data");
    client.pipe(proxy).pipe(client);
  });
  return listen(server.unref(), 0, "127.0.0.1");
}

beforeAll(async () => {
  const tls = await privateTls();
  const host = `localhost:${await listen(createSecureServer({ ...tls, allowHTTP1: true }, provider).unref(), 0, "127.0.0.1")}`;
  world = await World.start({ values: { caBundle: tls.ca } });
  const sidecar = await world.sidecar("sdk");
  await world.policy("models", {
    endpoints: ["Bedrock", "Ollama"].map((protocol) => ({ host: "localhost", protocol })),
  });
  const way = { host: "127.0.0.1", port: await tunnel(sidecar, host), servername: "localhost", ALPNProtocols: ["h2"] };
  const nodeHttp2ConnectOptions = { createConnection: () => connectTls({ ...way, ca: readFileSync(sidecar.caFile) }) };
  const client = (signed) =>
    bedrockClient(signed, {
      endpoint: `https://${host}`,
      requestHandler: new NodeHttp2Handler({ nodeHttp2ConnectOptions }),
    });
  clients = { "a signature": client(true), "an API key": client(false) };
  ollama = ollamaSdk(`https://${host}`, fetchThrough(sidecar));
});
afterAll(() => {
  for (const client of Object.values(clients ?? {})) client.destroy();
  return world?.stop();
});

const CASES = [
  ...Object.keys(bedrockSdks(undefined)).flatMap((sdk) =>
    ["a signature", "an API key"].map((login) => ({ sdk, login })),
  ),
  { sdk: "Ollama", login: "no login" },
].flatMap((one) => [false, true].map((stream) => ({ ...one, stream })));

test.each(CASES.map((one, index) => ({ ...one, index })))(
  "$sdk with $login, stream $stream: a harmless call passes, a catastrophic one does not, and an approved one does once",
  async ({ sdk, login, stream, index }) => {
    const turn = (calls, history = undefined) => {
      answer = { calls };
      return (sdk === "Ollama" ? ollama : bedrockSdks(clients[login])[sdk])(stream, history);
    };
    const gated = { name: "send_email", args: { to: `sdk${index}@example.com` } };
    const first = await turn([READ, WIPE]);
    expect(first.calls).toEqual([
      READ,
      { name: "bash", args: { command: expect.stringMatching(/^printf .*blocked/) } },
    ]);

    const second = await turn([gated], first.answered("Done."));
    expect(second).toMatchObject({ calls: [], text: expect.stringContaining("CB4A stopped send_email") });
    await approveLatest(world, "sdk");
    const third = await turn([gated], second.answered("It is approved."));
    expect(third.calls).toEqual([gated]);
    expect((await turn([gated], third.answered("Sent."))).calls).toEqual([]);
  },
);

test("a signed request keeps its signature over HTTP/2's :authority", async () => {
  answer = {};
  await bedrockSdks(clients["a signature"]).Converse(false);
  expect(heard.at(-1).headers.authorization).toContain("SignedHeaders=:authority;");
});

test("a credential stops a signed request with an error that the SDK shows, and is masked in any other", async () => {
  const messages = [{ role: "user", content: [{ text: `The key is ${githubToken()}` }] }];
  const before = heard.length;
  answer = {};
  await expect(bedrockSdks(clients["a signature"]).Converse(true, messages)).rejects.toMatchObject({
    name: "CB4ABlocked",
    message: expect.stringContaining("credential"),
  });
  await bedrockSdks(clients["an API key"]).Converse(true, messages);
  expect(heard.slice(before).map(({ text }) => text)).toEqual([expect.stringContaining("[redacted credential]")]);
});

test("embeddings and counts of tokens need no approval", async () => {
  const client = clients["a signature"];
  const count = new CountTokensCommand({ modelId: arn("anthropic.claude"), input: { converse: { messages: [] } } });
  const embed = new InvokeModelCommand({ modelId: "amazon.titan-embed-text-v2:0", body: '{"inputText":"Hello"}' });
  expect((await client.send(count)).inputTokens).toBe(3);
  expect((await client.send(embed)).body.transformToString()).toBe('{"embedding":[1]}');
});
