import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { SecretMask } from "#sidecar/credentials/mask.ts";
import { ReplyGuard } from "#sidecar/credentials/reply-guard.ts";
import { issued, rig, token } from "./rig.ts";

const secret = randomBytes(20).toString("hex");
const stars = "*".repeat(secret.length);
const HELD = "cb4a-placeholder-api";
const KEY = { "x-api-key": HELD };

describe.each(["Enforce", "Audit", "Off"])("under %s", (mode) => {
  const serving = (answer) =>
    rig([issued("api", token(secret), { queryParameter: "key" })], { spec: { mode }, answer });

  test.each([
    { name: "with the credential", headers: KEY },
    { name: "without it", headers: {} },
  ])("a call $name gets headers and body masked", async ({ headers }) => {
    const { send } = await serving((_, response) => response.writeHead(401, { "x-echo": secret }).end(`bad ${secret}`));
    const response = await send("/items", headers);
    expect([response.headers.get("x-echo"), await response.text()]).toEqual([stars, `bad ${stars}`]);
  });

  test.each([
    { coding: "gzip", compress: gzipSync },
    { coding: "deflate", compress: deflateSync },
    { coding: "br", compress: brotliCompressSync },
    { coding: "gzip, br", compress: (text) => brotliCompressSync(gzipSync(text)) },
  ])("$coding does not hide it, even where nobody asked for that", async ({ coding, compress }) => {
    const { send } = await serving((_, response) =>
      response.setHeader("content-encoding", coding).end(compress(`key ${secret}`)),
    );
    const response = await send("/items", KEY);
    expect([response.headers.get("content-encoding"), await response.text()]).toEqual([null, `key ${stars}`]);
  });

  test("a coding that cannot be undone is not offered, and is withheld if it comes all the same", async () => {
    const { send, last } = await serving((_, response) => response.setHeader("content-encoding", "zstd").end("bytes"));
    const response = await send("/items", { ...KEY, "accept-encoding": "zstd, gzip" });
    expect(last().headers["accept-encoding"]).toBe("gzip");
    expect(await response.json()).toMatchObject({ status: "withheld", executed: "yes" });
  });

  test("a redirect that repeats the query gets the placeholder back", async () => {
    const { send } = await serving(({ url }, response) => response.writeHead(301, { location: `/v2${url}` }).end());
    expect((await send(`/items?key=${HELD}`)).headers.get("location")).toBe(`/v2/items?key=${HELD}`);
  });
});

test("a document that held the secret is not stored again with the mask in its place", async () => {
  const answer = (_, response) => response.end(JSON.stringify({ retries: 1, hook: secret }));
  const { send, server } = await rig([issued("api", token(secret))], { answer });
  const body = (await (await send("/notes/1", KEY)).text()).replace("1", "2");
  expect(await (await send("/notes/1", KEY, { method: "PUT", body })).json()).toMatchObject({ reason: "masked-value" });
  expect(server.requests).toHaveLength(1);
});

describe("a range", () => {
  const file = `${"a".repeat(500)}${secret}${"z".repeat(500)}`;
  const masked = file.replace(secret, stars);
  function answer({ headers: { range = "" } }, response) {
    const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range) ?? [];
    if (from === undefined) return response.end(file);
    const first = from ? Number(from) : Math.max(0, file.length - Number(to));
    const last = Math.min(from && to ? Number(to) : file.length, file.length - 1);
    const head = { "content-range": `bytes ${first}-${last}/${file.length}` };
    return response.writeHead(206, head).end(file.slice(first, last + 1));
  }

  test.each([
    { range: "bytes=510-512", status: 206, holds: "bytes 510-512/1040", text: "***" },
    { range: "bytes=0-504", status: 206, holds: "bytes 0-504/1040", text: masked.slice(0, 505) },
    { range: "bytes=530-", status: 206, holds: "bytes 530-1039/1040", text: masked.slice(530) },
    { range: "bytes=-505", status: 206, holds: "bytes 535-1039/1040", text: masked.slice(535) },
    { range: "bytes=-5000", status: 206, holds: "bytes 0-1039/1040", text: masked },
    { range: "bytes=1040-", status: 416, holds: "bytes */1040", text: "" },
    { range: "bytes=500-519,520-539", status: 200, holds: null, text: masked },
  ])("$range gives its own part of the masked whole", async ({ range, status, holds, text }) => {
    const { send } = await rig([issued("api", token(secret))], { answer });
    const response = await send("/file", { ...KEY, range });
    expect([response.status, response.headers.get("content-range")]).toEqual([status, holds]);
    expect(await response.text()).toBe(text);
  });

  test("of items is left as it is", async () => {
    const { send, last } = await rig([issued("api", token(secret))]);
    await send("/items", { ...KEY, range: "items=0-9" });
    expect(last().headers.range).toBe("items=0-9");
  });
});

describe("the guard", () => {
  const guard = (carriesToken = true) =>
    new ReplyGuard({ method: "POST", headers: {} } as never, new SecretMask([secret]), [], carriesToken);
  const reply = (chunks, rest = {}) => ({ status: 200, headers: {}, body: Readable.from(chunks), ...rest });

  test("masks the status line, a header's name, trailers and a failure's message", async () => {
    const given = reply([], { reason: `No ${secret}`, headers: { [secret]: ["a", secret] }, trailers: {} });
    given.body.once("end", () => Object.assign(given.trailers, { "grpc-message": secret }));
    const { reason, headers, body, trailers } = guard().reply(given);
    await buffer(body);
    expect([reason, headers, trailers]).toEqual([`No ${stars}`, { [stars]: ["a", stars] }, { "grpc-message": stars }]);
    expect(guard().failure(new Error(`bad ${secret}`))).toMatchObject({ message: `bad ${stars}` });
  });

  test("holds half a secret for as long as the server pauses", async () => {
    async function* slowly() {
      yield Buffer.from(secret.slice(0, 20));
      await setTimeout(200);
      yield Buffer.from(secret.slice(20));
    }
    expect(String(await buffer(guard().reply(reply(slowly())).body))).toBe(stars);
  });

  test("lets a message go that only happens to end as a secret begins", async () => {
    const body = new Readable({ read() {} });
    body.push(secret.slice(0, 2));
    for await (const chunk of guard().reply(reply([], { body })).body) {
      expect(String(chunk)).toBe(secret.slice(0, 2));
      break;
    }
    await setTimeout(10);
    expect(body.destroyed).toBe(true);
  });

  test("passes on a break, so that half a body is not taken for the whole", async () => {
    const given = reply([], { body: new Readable({ read: () => given.body.destroy(new Error("reset")) }) });
    await expect(buffer(guard().reply(given).body)).rejects.toThrow("reset");
  });

  test("expands gRPC's compressed messages", async () => {
    const frame = (flag, data) => Buffer.concat([Buffer.of(flag, 0, 0, 0, data.length), Buffer.from(data)]);
    const bytes = [...Buffer.concat([frame(1, gzipSync(secret)), frame(0, ""), frame(0, secret)])];
    const chunks = bytes.map((byte) => Buffer.of(byte));
    const { headers, body } = guard().reply(reply(chunks, { headers: { "grpc-encoding": "gzip" } }));
    expect([headers, await buffer(body)]).toEqual([
      {},
      Buffer.concat([frame(0, stars), frame(0, ""), frame(0, stars)]),
    ]);
  });

  test("leaves a stored file compressed where the call carried no token", async () => {
    const stored = gzipSync("a file");
    const { body } = guard(false).reply(reply([stored], { headers: { "content-encoding": "gzip" } }));
    expect(await buffer(body)).toEqual(stored);
  });
});
