import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { maskFor, SecretMask } from "#sidecar/credentials/mask.ts";

const random = () => randomBytes(9).toString("hex");
const secret = `${random()}/+="<\\%25 é${random()}`;
const mask = new SecretMask([secret]);
const stars = (text: string) => "*".repeat(Buffer.byteLength(text));
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

test.each([
  { name: "as it is", form: secret },
  { name: "in a URL", form: encodeURIComponent(secret) },
  { name: "in a URL, in lower case", form: encodeURIComponent(secret).toLowerCase() },
  { name: "in a URL inside a URL", form: encodeURIComponent(encodeURIComponent(secret)) },
  { name: "in a form", form: new URLSearchParams({ a: secret }).toString().slice(2) },
  { name: "in JSON", form: inJson(secret) },
  { name: "in JSON inside JSON", form: inJson(inJson(secret)) },
  { name: "in JSON that escapes more", form: inJson(secret).replace("/", "\\/").replace("+", "\\u002B") },
  { name: "in HTML", form: secret.replace('"', "&quot;").replace("<", "&lt;").replace("/", "&#x2F;") },
  { name: "in hexadecimal", form: Buffer.from(secret).toString("hex") },
])("a secret $name is masked, and its length stays", ({ form }) => {
  expect(mask.text(`bad key ${form}.`)).toBe(`bad key ${stars(form)}.`);
});

test.each(["base64", "base64url"] as const)("%s is masked at every alignment", (encoding) => {
  for (const user of ["", "a:", "ab:", "abc:"]) {
    const encoded = Buffer.from(`${user}${secret}`).toString(encoding);
    expect(mask.text(encoded)).toMatch(/^[\w+/-]{0,6}\*{60,}[\w+/-]?=*$/);
  }
});

test("UTF-16 is masked", () => {
  const token = random();
  const masked = new SecretMask([token]).bytes(Buffer.from(`(${token})`, "utf16le"));
  expect(masked.toString().replaceAll("\0", "")).toMatch(/^\(\*+\)$/);
});

test("bytes with no secret are not copied, and those with one are not changed", () => {
  const [clean, echo] = [randomBytes(4096), Buffer.from(secret)];
  expect(mask.bytes(clean)).toBe(clean);
  expect(mask.bytes(echo)).not.toEqual(echo);
  expect(echo.toString()).toBe(secret);
});

test("however a stream is cut, it is masked as the whole would be", () => {
  const whole = Buffer.from(`a ${secret}${secret} ${secret.slice(0, 9)} ${btoa(inJson(random()))} ${inJson(secret)}`);
  fc.assert(
    fc.property(fc.array(fc.nat(whole.length), { maxLength: 40 }), (cuts) => {
      const borders = [0, ...cuts.sort((a, b) => a - b), whole.length];
      const pieces = mask.pieces();
      const sent = borders.slice(1).map((end, index) => pieces.push(whole.subarray(borders[index], end)));
      expect(Buffer.concat([...sent, pieces.release()])).toEqual(mask.bytes(whole));
    }),
  );
});

test("the rest of a secret is masked after its beginning had to be let go", () => {
  const pieces = mask.pieces();
  expect(pieces.push(Buffer.from(`key ${secret.slice(0, 3)}`)).toString()).toBe("key ");
  expect(pieces.release().toString()).toBe(secret.slice(0, 3));
  expect(pieces.push(Buffer.from(`${secret.slice(3)}\n`)).toString()).toBe(`${stars(secret.slice(3))}\n`);
});

test("a host's mask has its own secrets, and other hosts have none", () => {
  const [token, password] = [random(), random()];
  const issued = [
    { name: "api", policy: "a/b", hosts: ["*.example.com"], value: { kind: "token" as const, token } },
    { name: "db", policy: "a/b", hosts: ["db.internal"], value: { kind: "postgres" as const, password } },
  ];
  expect(maskFor(issued, "api.example.com").text(`${token} ${password}`)).toBe(`${stars(token)} ${password}`);
  expect(maskFor(issued, "example.org")).toBeUndefined();
});
