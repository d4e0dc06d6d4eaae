import { generateKeyPairSync, randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scanResult } from "#core/decide/result.ts";
import { httpProposal } from "#core/effect/http/http.ts";
import { SplitCredentials } from "#sidecar/protocols/http/split-credentials.ts";
import { githubToken } from "../../../support/secrets.ts";
import { cuts, cutUp } from "./chunking.ts";

const proposal = httpProposal({ method: "GET", url: "https://api.example.com/events", headers: {} });
const scanner = ({ maskResults = true, disabled = new Set() } = {}) =>
  new SplitCredentials({ scan: (value) => scanResult(value, proposal, { maskResults, disabled }) });

const event = (delta) => `data: ${JSON.stringify({ id: "chatcmpl-9Xk2LmQ7Zp4Rt8Vw", choices: [{ delta }] })}\n\n`;
const inEvents = (text, size) => text.match(new RegExp(`[^]{1,${size}}`, "g")).map(event);
const push = (split, text, now = 0) => split.push(Buffer.from(text), false, now).toString();
const relayed = (chunks, split = scanner()) =>
  Buffer.concat([
    ...chunks.map((chunk) => split.push(Buffer.from(chunk), false, 0)),
    split.push(Buffer.alloc(0), true, 0),
  ]).toString();
const joined = (stream) =>
  [...stream.matchAll(/^data: (.*)/gm)].map(([, json]) => JSON.parse(json).choices[0].delta).join("");

test("a token is masked however events and chunks cut it, and the stream keeps its length", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 39 }), cuts, (size, at) => {
      const stream = inEvents(`say "é"\n${githubToken()} and go on`, size).join("");
      const output = relayed(cutUp(Buffer.from(stream), at));
      // The first letters of a prefix are no secret, and may have gone already.
      expect(joined(output)).toMatch(/^say "é"\n[ghp*]{3}\*{37} and go on$/);
      expect(output).toHaveLength(stream.length);
    }),
    { numRuns: 50 },
  );
});

const random = (length) =>
  randomBytes(2 * length)
    .toString("base64")
    .replace(/\W/g, "")
    .slice(0, length);
const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const pem = privateKey.export({ type: "pkcs8", format: "pem" });
const [password, awsKey] = [`p${random(19)}`, random(40)];

test.each([
  { name: "a private key", text: pem, secret: pem.split("\n")[1] },
  { name: "a password in a URL", text: `postgres://app:${password}@db.internal/app`, secret: password },
  { name: "a key that only its name tells", text: `aws_secret_access_key = ${awsKey}\n`, secret: awsKey },
])("no part of $name gets out", ({ text, secret }) => {
  const output = joined(relayed(inEvents(text, 5)));
  for (const part of secret.match(/.{5}/g)) expect(output).not.toContain(part);
});

test("plain data lines are joined too, across comments and other fields", () => {
  const token = githubToken();
  const lines = (first, second) => [
    `data: ${first}\r\n\r\n`,
    ": ping\n\n",
    'data: {"n":"x"}\n\n',
    `data:${second}\n\n`,
  ];
  expect(relayed(lines(token.slice(0, 10), token.slice(10)))).toBe(lines("*".repeat(10), "*".repeat(30)).join(""));
});

test("ordinary events pass at once, byte for byte", () => {
  const split = scanner();
  const words = [
    "See",
    " https://",
    "example.com",
    ":8080",
    "/a?b=1",
    " naïve ✓",
    " 3f9aC27bE1d04a6f",
    " the",
    " key",
    ":",
  ];
  for (const text of [...words.map(event), ": ping\n\n", "event: done\ndata: [DONE]\n\n"]) {
    expect(push(split, text)).toBe(text);
  }
});

test("an event waits only until the next shows that it began no credential", () => {
  const split = scanner();
  expect(push(split, event("they start with ghp_"))).toBe("");
  expect(push(split, event(" as a rule"))).toBe(event("they start with ghp_") + event(" as a rule"));
});

test("an event waits 2 s at most, and a later rest is still masked", () => {
  const [split, token] = [scanner(), githubToken()];
  expect(push(split, event(token.slice(0, 8)))).toBe("");
  expect(push(split, "", split.heldUntil)).toBe(event(token.slice(0, 8)));
  expect(push(split, event(`${token.slice(8)} `), 9000)).toBe(event(`${"*".repeat(32)} `));
});

test("a policy that withholds releases none of it, and one that disables the rule changes nothing", () => {
  const events = inEvents(githubToken(), 20);
  const withholding = scanner({ maskResults: false });
  expect(relayed(events, withholding)).toBe("");
  const [{ rule }] = withholding.withheldFor;
  expect(relayed(events, scanner({ disabled: new Set([rule]) }))).toBe(events.join(""));
});
