import fc from "fast-check";
import { expect, test } from "vitest";
import { redactJson, redactText } from "#core/detect/redact.ts";
import { extractFeatures } from "#core/detect/sketch.ts";
import { cardNumber } from "../../support/secrets.ts";
import { githubToken, noise } from "./calls.ts";

const secret = noise(20);

test.each([
  "password=SECRET",
  "DB_PASS = 'SECRET'",
  '{"apiKey": "SECRET"}',
  '{\\"token\\":\\"SECRET\\"}',
  "secret => SECRET",
  "secret := SECRET",
  "login --client-secret SECRET",
  "https://files.example.com/a?sig=SECRET",
  "curl -u ann:SECRET",
  "curl --user ann:SECRET",
  "mysql -h db -pSECRET",
  "redis-cli -h cache -a SECRET",
  "redis-cli --pass SECRET",
  "sshpass -p SECRET",
  "CREATE USER ann IDENTIFIED BY 'SECRET'",
  "ALTER ROLE ann PASSWORD 'SECRET'",
  "Bearer SECRET",
])("the value in %s is redacted", (form) => {
  expect(redactText(form.replace("SECRET", secret)).value).toBe(form.replace("SECRET", "[redacted credential]"));
});

test("a token and a card are found wherever they stand among other words and numbers", () => {
  const filler = fc
    .array(fc.constantFrom("a", "order", "100200300", "src/components/navigation.tsx", "\n", "Grüße"), {
      maxLength: 60,
    })
    .map((words) => words.join("; "));
  const property = fc.property(filler, filler, filler, (before, between, after) => {
    const around = (token, card) => `${before}; ${token}; ${between}; ${card}; ${after}`;
    expect(redactText(around(githubToken, cardNumber())).value).toBe(
      around("[redacted credential]", "[redacted card]"),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("two keys that are redacted alike both stay, and the value given is not changed", () => {
  const given = { "ann@example.com": 1, "bob@example.com": 2, kept: [{ note: "plain" }] };
  const before = structuredClone(given);
  expect(Object.values(redactJson(given).value)).toEqual([1, 2, [{ note: "plain" }]]);
  expect(given).toEqual(before);
});

test("a text's sketch survives a change of format, and not of words", () => {
  const sketch = extractFeatures('{"name": "Zoë Lindqvist", "mail": "zoe@example.com", "account": "AB-20417"}');
  expect(extractFeatures("name,zoë lindqvist,mail,zoe@example.com,account,AB-20417.")).toEqual(sketch);
  expect(extractFeatures("name,zoe lindqvist,mail,zoe@example.com,account,AB-20417.")).not.toEqual(sketch);
});

test("an IBAN is masked, and an id that only has its shape is not", () => {
  const id = "ab12cdef0123456789abcdef01234567";
  expect(redactText(`pay GB82 WEST 1234 5698 7654 32 for ${id}`).value).toMatch(
    new RegExp(`^pay \\[[^\\d]+\\] for ${id}$`),
  );
});
