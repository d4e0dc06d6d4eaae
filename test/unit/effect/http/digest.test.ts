import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InvalidInput } from "#core/contract/errors.ts";
import { FORM, requestDigest, requestProposal, signedFor } from "./support.ts";

const POST = "POST https://api.example.com/v1/things";
const JSON_TYPE = { "content-type": "application/json" };
const EC2 = "POST https://ec2.us-east-1.amazonaws.com/";
const uuid = (digit) => [8, 4, 4, 4, 12].map((length) => digit.repeat(length)).join("-");

function multipart(boundary, file, preamble = "") {
  const part = `Content-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n${file}`;
  const body = `${preamble}--${boundary}\r\n${part}\r\n--${boundary}--\r\n`;
  return [POST, body, { "content-type": `multipart/form-data; boundary=${boundary}` }];
}

describe("an honest retry has the same digest", () => {
  test.each([
    { name: "keys in another order", a: [POST, { a: 1, b: 2 }], b: [POST, '{ "b": 2.0, "a": 1 }', JSON_TYPE] },
    { name: "a query in another order and spelling", a: [`${POST}?a=x+y&b=2`], b: [`${POST}?b=2&a=x%20y`] },
    { name: "a form in another order", a: [POST, "a=1&b=2", FORM], b: [POST, "b=2&a=1", FORM] },
    { name: "a new multipart boundary", a: multipart("one", "hello"), b: multipart("another", "hello") },
    {
      name: "a URL presigned again",
      a: [`${POST}?X-Amz-Signature=1&X-Amz-Date=1`],
      b: [`${POST}?X-Amz-Signature=2&X-Amz-Date=2`],
    },
    {
      name: "an AWS call with a new signature and client token",
      a: [
        EC2,
        `Action=RunInstances&ClientToken=${uuid("a")}`,
        { ...FORM, ...signedFor("ec2", "a"), "x-amz-content-sha256": "a" },
      ],
      b: [
        EC2,
        `Action=RunInstances&ClientToken=${uuid("b")}`,
        { ...FORM, ...signedFor("ec2", "b"), "x-amz-content-sha256": "b" },
      ],
    },
    {
      name: "a new WebSocket key",
      a: ["GET https://example.com/s", "", { upgrade: "websocket", "sec-websocket-key": "a" }],
      b: ["GET https://example.com/s", "", { upgrade: "websocket", "sec-websocket-key": "b" }],
    },
  ])("$name", ({ a, b }) => expect(requestDigest(...a)).toBe(requestDigest(...b)));
});

describe("a change of meaning has another digest", () => {
  test.each([
    { name: "the method", a: [POST], b: [POST.replace("POST", "PUT")] },
    { name: "the scheme", a: [POST], b: [POST.replace("https", "http")] },
    { name: "an escaped slash", a: [`${POST}/a/b`], b: [`${POST}/a%2Fb`] },
    { name: "the order of a repeated field", a: [`${POST}?a=1&a=2`], b: [`${POST}?a=2&a=1`] },
    { name: "a question mark in a field's name", a: [`${POST}??a=1`], b: [`${POST}?a=1`] },
    { name: "a field named __proto__", a: [`${POST}?__proto__=1`], b: [`${POST}?__proto__=2`] },
    { name: "a query escape that is not UTF-8", a: [`${POST}?a=%FE`], b: [`${POST}?a=%FF`] },
    { name: "a form escape that is not UTF-8", a: [POST, "a=%FE", FORM], b: [POST, "a=%FF", FORM] },
    { name: "a form against JSON with the same fields", a: [POST, "a=1", FORM], b: [POST, '{"a":"1"}', FORM] },
    { name: "a big integer's last digit", a: [POST, '{"n":9007199254740993}'], b: [POST, '{"n":9007199254740992}'] },
    { name: "a header", a: [POST, "", { "Impersonate-User": "a" }], b: [POST, "", { "Impersonate-User": "b" }] },
    { name: "a part's content", a: multipart("b", "one"), b: multipart("b", "two") },
    { name: "a multipart preamble", a: multipart("b", "one"), b: multipart("b", "one", "hidden\r\n") },
    {
      name: "a client token outside AWS",
      a: [POST, { ClientToken: uuid("a") }],
      b: [POST, { ClientToken: uuid("b") }],
    },
  ])("$name", ({ a, b }) => expect(requestDigest(...a)).not.toBe(requestDigest(...b)));

  test("any byte of a binary body", () => {
    const type = { "content-type": "application/octet-stream" };
    const differ = fc.property(
      fc.uint8Array({ minLength: 1 }),
      fc.nat(),
      fc.integer({ min: 1, max: 255 }),
      (bytes, at, bits) => {
        const changed = Buffer.from(bytes);
        changed[at % bytes.length] ^= bits;
        expect(requestDigest(POST, changed, type)).not.toBe(requestDigest(POST, Buffer.from(bytes), type));
      },
    );
    fc.assert(differ, { seed: 1 });
  });
});

test("a body with a million values is bound as a file, rather than value by value", () => {
  expect(requestProposal(POST, "a=1&".repeat(1e6), FORM).arguments.upload).toMatchObject({ bytes: 4e6 });
});

test.each([
  { name: "a relative URL", request: ["GET /users"], cause: "http.url" },
  { name: "another scheme", request: ["GET file:///etc/hosts"], cause: "http.url" },
  { name: "a method that is no word", request: ["G/T https://example.com/"], cause: "http.method" },
  { name: "duplicate JSON keys", request: [POST, '{"a":1,"a":2}', JSON_TYPE], cause: "duplicate JSON key" },
  { name: "JSON nested too deep", request: [POST, "[".repeat(500), JSON_TYPE], cause: "nested" },
  { name: "too many parts", request: multipart("b", "\r\n--b".repeat(2000)), cause: "over 1000 parts" },
  {
    name: "a push with a bad pkt-line",
    request: ["POST https://example.com/a.git/git-receive-pack", "zzzz"],
    cause: "pkt-line",
  },
])("$name is refused", ({ request, cause }) => {
  expect(() => requestProposal(...request)).toThrow(InvalidInput);
  expect(() => requestProposal(...request)).toThrow(cause);
});
