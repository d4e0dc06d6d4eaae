import { hash, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { signAgain } from "#sidecar/credentials/aws-signer.ts";
import { awsKey, verifyAws } from "#test/support/aws-verifier.ts";
import { githubToken } from "#test/support/secrets.ts";
import { sendJson } from "#test/support/servers.ts";
import { issued, rig } from "./rig.ts";

const key = { kind: "aws" as const, ...awsKey() };
const ZEROS = "0".repeat(64);
const SCOPE = "cb4a-placeholder-aws/20300101/eu-west-1";
const signature = (service: string, signed = "host;x-amz-date", algorithm = "AWS4-HMAC-SHA256") => ({
  authorization: `${algorithm} Credential=${SCOPE}/${service}/aws4_request, SignedHeaders=${signed}, Signature=${ZEROS}`,
  "x-amz-date": "20300101T000000Z",
});

async function signedAndVerified(path, given, sent, withKey = key) {
  const url = new URL(path, "https://aws.example.com");
  const request = { method: "PUT", url, path, headers: { host: url.host, ...given }, body: sent };
  const { headers, body } = await signAgain(request as never, withKey, new Date());
  const bytes = Buffer.isBuffer(body) ? body : await buffer(body);
  return { ...verifyAws({ method: "PUT", url: path, headers }, bytes, withKey), bytes };
}

const data = randomBytes(70_000);
const inPieces = (bytes: Buffer) =>
  Readable.from(Array.from({ length: bytes.length / 999 + 1 }, (_, n) => bytes.subarray(n * 999, n * 999 + 999)));

test.each([
  { name: "a path and a query that need escapes", service: "lambda", path: "/f/a%3Ab?b=2&a=%2F+x&a=1&empty" },
  {
    name: "an S3 key with two slashes",
    service: "s3",
    path: "/bucket/a//b%20c?uploads",
    payload: hash("sha256", data),
  },
  { name: "an unsigned payload", service: "s3", payload: "UNSIGNED-PAYLOAD", streams: true },
  { name: "a stream with its hash", service: "s3", payload: hash("sha256", data), streams: true },
  { name: "a stream with no hash", service: "lambda", streams: true },
  { name: "a body that was rewritten", service: "bedrock", payload: ZEROS },
])("$name is signed in the agent's scope", async ({ service, path = "/a", payload, streams }) => {
  const headers = { ...signature(service), ...(payload && { "x-amz-content-sha256": payload }) };
  const verified = await signedAndVerified(path, headers, streams ? inPieces(data) : data);
  expect([verified.region, verified.service, verified.data.equals(data)]).toEqual(["eu-west-1", service, true]);
});

test("a key with no session token drops the agent's", async () => {
  const headers = { ...signature("sts", "host;x-amz-security-token"), "x-amz-security-token": "unused" };
  const { service } = await signedAndVerified("/", headers, data, { ...key, sessionToken: undefined });
  expect(service).toBe("sts");
});

test.each([
  { name: "with no trailer", suffix: "", trailer: "" },
  { name: "with a trailer", suffix: "-TRAILER", trailer: "x-amz-checksum-crc32:AAAAAA==\r\n" },
  { name: "with MinIO's trailer", suffix: "-TRAILER", trailer: "x-amz-checksum-crc32:AAAAAA==\n\r\n" },
])("signed chunks $name are signed anew, and keep their length", async ({ suffix, trailer }) => {
  const chunk = (part: Buffer) => [`${part.length.toString(16)};chunk-signature=${ZEROS}\r\n`, part, "\r\n"];
  const ending = `0;chunk-signature=${ZEROS}\r\n${trailer && `${trailer}x-amz-trailer-signature:${ZEROS}\r\n`}\r\n`;
  const parts = [...chunk(data.subarray(0, 65_536)), ...chunk(data.subarray(65_536)), ending];
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const headers = { ...signature("s3"), "x-amz-content-sha256": `STREAMING-AWS4-HMAC-SHA256-PAYLOAD${suffix}` };
  for (const sent of [body, inPieces(body)]) {
    const verified = await signedAndVerified("/bucket/a", headers, sent);
    expect([verified.data.equals(data), verified.bytes.length]).toEqual([true, body.length]);
  }
});

test.each([
  { name: "a presigned URL", path: `/a?X-Amz-Credential=${encodeURIComponent(SCOPE)}`, says: "presigned" },
  { name: "Signature 4A", headers: signature("s3", "host", "AWS4-ECDSA-P256-SHA256"), says: "Signature 4A" },
  { name: "a bearer token", headers: { authorization: "Bearer cb4a-placeholder-aws" }, says: "an AWS key" },
  { name: "a broken signature", headers: { authorization: `AWS4-HMAC-SHA256 Credential=${SCOPE}` }, says: "formed" },
  {
    name: "a stream of signed events",
    headers: { ...signature("transcribe"), "x-amz-content-sha256": "STREAMING-AWS4-HMAC-SHA256-EVENTS" },
    says: "EVENTS",
  },
])("$name is refused in plain words", async ({ path = "/a", headers, says }) => {
  const { send, server } = await rig([issued("aws", key)], { spec: { mode: "Audit" } });
  expect(await (await send(path, headers)).text()).toMatch(new RegExp(`cannot use the credential aws, .*${says}`));
  expect(server.requests).toEqual([]);
});

test("a Bedrock request is rewritten like any model's, and then signed", async () => {
  const output = { message: { role: "assistant", content: [{ text: "Done." }] } };
  const { send, last } = await rig([issued("aws", key)], {
    spec: { endpoints: [{ host: "127.0.0.1", protocol: "Bedrock" }] },
    answer: (_, response) => sendJson(response, { output, stopReason: "end_turn" }) ?? true,
  });
  const found = githubToken();
  const body = JSON.stringify({
    messages: [
      { role: "user", content: [{ text: "Read it." }] },
      { role: "assistant", content: [{ toolUse: { toolUseId: "1", name: "read_file", input: { path: "a" } } }] },
      { role: "user", content: [{ toolResult: { toolUseId: "1", content: [{ text: `token: ${found}` }] } }] },
    ],
  });
  const headers = { ...signature("bedrock", "content-length;host"), "content-length": body.length };
  expect(await (await send("/model/a%3A0/converse", headers, { method: "POST", body })).json()).toMatchObject({
    output,
  });
  const sent = verifyAws(last(), last().body, key).data.toString();
  expect([sent.includes("[redacted credential]"), sent.includes(found)]).toEqual([true, false]);
});
