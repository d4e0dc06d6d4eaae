import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { argumentDigest, contextDigest } from "#core/contract/digest.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { stringifyJson, writeCanonicalJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { shellQuote, visible } from "#core/contract/text.ts";
import { shellEffects } from "#core/effect/shell/shell.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";
import { toolCall } from "../detect/calls.ts";

const SEEDED = { seed: 1, numRuns: 2000 };
const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const argumentsDigest = (text, headers = {}) =>
  argumentDigest(
    "key",
    contextDigest("key", origin, { ...toolCall("pay", {}, "bank.test"), headers }),
    parseJson(text),
  );

/** Small, so that two draws are often equal. */
const { value: smallJson } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, 0, 1, "1", "", "a"),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("a", "b"), tie("value"), { noNullPrototype: true }),
  ),
}));
const reversed = (value) =>
  JSON.stringify(
    value,
    (_key, item) => (item?.constructor === Object ? Object.fromEntries(Object.entries(item).reverse()) : item),
    2,
  );

test("two calls have one digest if and only if they mean the same", () => {
  fc.assert(
    fc.property(
      smallJson,
      smallJson,
      (a, b) =>
        (argumentsDigest(JSON.stringify({ a })) === argumentsDigest(reversed({ a: b }))) === isDeepStrictEqual(a, b),
    ),
    { seed: 1, numRuns: 5000 },
  );
  fc.assert(
    fc.property(fc.jsonValue(), (a) => argumentsDigest(JSON.stringify({ a })) === argumentsDigest(reversed({ a }))),
    SEEDED,
  );
  fc.assert(
    fc.property(
      fc.bigInt(),
      (a) =>
        argumentsDigest(`{"a":${a}}`) !== argumentsDigest(`{"a":${a + 1n}}`) &&
        argumentsDigest(`{"a":${a}}`) === argumentsDigest(`{"a":${a}.0e0}`),
    ),
    SEEDED,
  );
});

test("a header counts unless it is known to be volatile", () => {
  expect(argumentsDigest("{}", { traceparent: "1", date: "now", "x-amz-date": "now" })).toBe(argumentsDigest("{}"));
  for (const name of ["impersonate-user", "x-tenant"])
    expect(argumentsDigest("{}", { [name]: "root" })).not.toBe(argumentsDigest("{}"));
});

test("any text is read as the native parser reads it, or refused as invalid", () => {
  const mangled = fc
    .tuple(fc.json(), fc.nat(), fc.constantFrom("", '"', "\\", "{", "]", ",", "1e", "-"))
    .map(([text, at, piece]) => text.slice(0, at % text.length) + piece + text.slice((at % text.length) + 1));
  const property = fc.property(fc.oneof(fc.json(), mangled), (text) => {
    try {
      return JSON.stringify(JSON.parse(stringifyJson(parseJson(text)))) === JSON.stringify(JSON.parse(text));
    } catch (error) {
      return error instanceof InvalidInput;
    }
  });
  fc.assert(property, SEEDED);
});

test.each(['{"a":1,"a":1}', '{"a":1,"\\u0061":2}', '[{"x":{"a":"\\\\","a":2}}]'])("%s has a duplicate key", (text) => {
  expect(() => parseJson(text)).toThrow("duplicate JSON key");
});

test("an agent's text has no control character once it is shown, and is one inert word once it is quoted", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom("'", '"', "$(rm -rf /)", "\n", ";", "`", "\\") }),
  );
  fc.assert(
    fc.property(text, (given) => !/[\p{Cc}\p{Cf}]/u.test(visible(given))),
    SEEDED,
  );
  fc.assert(
    fc.property(text, (given) =>
      shellEffects(`echo ${shellQuote(given)}`, BUILT_IN_KNOWLEDGE).every((effect) => effect.class === "read"),
    ),
    SEEDED,
  );
});

test("JSON holds a million values and no more, and commas in its text are not values", () => {
  const zeros = (count) => JSON.stringify(Array(count).fill(0));
  expect(parseJson(zeros(1_000_000))).toHaveLength(1_000_000);
  expect(() => parseJson(zeros(1_000_001))).toThrow("over 1000000 values");
  expect(parseJson(JSON.stringify(zeros(1_000_001)))).toBe(zeros(1_000_001));
});

test("a number that a double would round stays exact wherever it stands", () => {
  const big = "12345678901234567891";
  for (const text of [big, `[1,${big},[${big}]]`, `{"a":[{},{"b":${big},"__proto__":{"c":${big}}}],"d":${big}}`])
    expect(stringifyJson(parseJson(text))).toBe(text);
});

test("canonical JSON that is handed over in parts is the same text, and tells the size of the plain JSON", () => {
  const rows = Array.from({ length: 2000 }, (_, id) =>
    id % 7 ? { é: "😀\n", id } : { id, 2: { b: 1, a: [] }, 10: {} },
  );
  const value = parseJson(`{"rows":${JSON.stringify(rows)},"big":12345678901234567891000}`);
  const parts = [];
  const bytes = writeCanonicalJson(value, (part) => parts.push(Buffer.from(part)));
  const written = rows.map(({ id }) =>
    id % 7 ? `{"id":${id},"é":"😀\\n"}` : `{"10":{},"2":{"a":[],"b":1},"id":${id}}`,
  );
  expect(parts.length).toBeGreaterThan(1);
  expect(String(Buffer.concat(parts))).toBe(`{"big":12345678901234567891e3,"rows":[${written}]}`);
  expect(bytes).toBe(Buffer.byteLength(stringifyJson(value)));
});
