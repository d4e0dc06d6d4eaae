import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { isPushAdvertisement, withNoThin } from "#sidecar/protocols/git/no-thin.ts";

const line = (text: string) => (text.length + 4).toString(16).padStart(4, "0") + text;
const ID = "a".repeat(40);
const SERVICE = `${line("# service=git-receive-pack\n")}0000`;
const REST = `${line(`${ID} refs/heads/other\n`)}0000`;

/** Delivers the text in pieces of seven bytes, which split lengths and lines alike. */
async function relayed(text: string) {
  const chunks = (text.match(/.{1,7}/gs) ?? []).map((piece) => Buffer.from(piece, "latin1"));
  const given = { "content-length": String(text.length), etag: '"1"' };
  const { headers, body } = await withNoThin({ headers: given, body: Readable.from(chunks) });
  return { headers, text: (await buffer(body)).toString("latin1") };
}

test.each([
  { name: "a first ref", first: `${ID} refs/heads/main\0atomic agent=git/2` },
  { name: "an empty repository", first: `${"0".repeat(40)} capabilities^{}\0atomic`, rest: "0000" },
  { name: "a SHA-256 ref whose name is not UTF-8", first: `${"a".repeat(64)} refs/heads/\xe9\0atomic` },
  { name: "a line with no line break", first: `${ID} refs/heads/main\0atomic`, end: "" },
  { name: "version 1", first: `${ID} refs/heads/main\0atomic`, before: SERVICE + line("version 1\n") },
])("$name gains no-thin, and the lengths follow", async ({ first, before = SERVICE, end = "\n", rest = REST }) => {
  const text = before + line(`${first} no-thin\n`) + rest;
  expect(await relayed(before + line(first + end) + rest)).toEqual({
    text,
    headers: { "content-length": String(text.length) },
  });
});

test.each([
  { name: "an empty body", text: "" },
  { name: "a page", text: "<html>Sign in</html>" },
  { name: "an error", text: SERVICE + line("ERR access denied\n") },
  { name: "version 2", text: `${SERVICE}${line("version 2\n")}0000` },
  { name: "a run of flushes", text: "0000".repeat(100) },
  { name: "a line that is cut short", text: SERVICE + line(`${ID} refs/heads/main\0atomic\n`).slice(0, -3) },
  { name: "a server's own no-thin", text: SERVICE + line(`${ID} refs/heads/main\0no-thin atomic\n`) + REST },
  { name: "a full line", text: SERVICE + line(`${ID} refs/heads/main\0`.padEnd(65_510, "x")) + REST },
])("$name stays as it is", async ({ text }) => {
  expect(await relayed(text)).toEqual({ text, headers: { "content-length": String(text.length), etag: '"1"' } });
});

test("the first ref goes on before the rest has come", async () => {
  const source = new Readable({ read() {} });
  source.push(SERVICE + line(`${ID} refs/heads/main\0atomic\n`));
  const { headers, body } = await withNoThin({ headers: {}, body: source });
  expect(headers).toEqual({});
  expect(String((await body[Symbol.asyncIterator]().next()).value)).toContain("atomic no-thin\n");
});

test.each([
  { name: "the reply before a push is", expected: true },
  { name: "the reply before a fetch is not", service: "git-upload-pack" },
  { name: "a refusal is not", status: 401 },
  { name: "a dumb server's list is not", type: "text/plain" },
  { name: "the reply to HEAD is not", method: "HEAD" },
])("$name a push's advertisement", ({ method = "GET", service = "git-receive-pack", status = 200, type, expected }) => {
  const url = new URL(`https://git.example/api.git/info/refs?service=${service}`);
  const found = isPushAdvertisement({ method, url }, status, type ?? `application/x-${service}-advertisement`);
  expect(found).toBe(expected ?? false);
});
