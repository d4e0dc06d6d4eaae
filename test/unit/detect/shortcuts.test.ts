import { getCountries, getExampleNumber, isValidPhoneNumber } from "libphonenumber-js/min";
import examples from "libphonenumber-js/mobile/examples";
import { describe, expect, test } from "vitest";
import { perDefinition } from "#core/contract/definition.ts";
import { ExactNumber, startOfJson, stringifyJson, textFields } from "#core/contract/json.ts";
import { recently } from "#core/contract/memo.ts";
import { fitToSize } from "#core/decide/fit.ts";
import { Mask } from "#core/decide/mask.ts";
import { showCall } from "#core/decide/show.ts";
import { findPersonalData } from "#core/detect/personal.ts";
import { isPhone } from "#core/detect/phones.ts";
import { redactFormatsOf, redactJson, redactText } from "#core/detect/redact.ts";
import { SHORT } from "#core/detect/signs.ts";
import { bodyOf } from "../../bench/shapes.ts";
import { base64, githubToken, judged, matchedRules, noise, request, toolCall } from "./calls.ts";

const CARD = "4539 1488 0343 6467";
const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const show = (decision) => showCall(decision, { key: "k", origin, traceId: "t" });
const post = (body) => judged(request("POST", "https://crm.example/import", {}, JSON.stringify(body)));

describe("the signs of a short value", () => {
  test.each([
    "a@b.cc",
    "a%40b.cc",
    "a&#64;b.cc",
    "a\\u0040b.cc",
    base64("ann@corp.com"),
    Buffer.from("an@co.cc").toString("hex"),
    "+298 211234",
    "078-05-1120",
    "pwd=abcd",
    "pwd:abcd",
    "--token abc",
    "mysql -pabc",
    "<password>abc",
    "define('PWD','a')",
    "token is a1b",
    "masterauth abc",
    `sk-${noise(48)}`,
    `é${githubToken}`,
  ])("%s is redacted alone as it is in a long text", (text) => {
    const padding = "\n".repeat(SHORT);
    const { value } = redactText(text);
    expect(value).toContain("[redacted ");
    expect(redactText(text + padding).value).toBe(value + padding);
  });

  test("a script is found in a short field, plain or encoded", () => {
    for (const url of ["javascript:go()", "javascript%3Ago()", base64("javascript:go()")])
      expect(matchedRules(post({ url }))).toContain("cb4a.script-injection");
  });

  test("a name makes a value of forty characters a credential", () => {
    expect(post({ aws_secret_access_key: noise(40) }).tier).toBe(4);
    expect(post({ etag: noise(40) }).tier).toBe(3);
  });
});

test("a phone number is valid where the library says so, in every country", () => {
  const real = getCountries().map((country) => getExampleNumber(country, examples).number.slice(1));
  const altered = real.flatMap((number) =>
    [1, 2, 3, 4, 5].flatMap((kept) =>
      [-1, 0, 1].map((more) => number.slice(0, kept) + noise(number.length - kept + more, "0123456789", number + kept)),
    ),
  );
  const isValid = (digits) => isValidPhoneNumber(`+${digits}`);
  const byArea = (digits) => /^1\d{3}[2-9]\d{6}$/.test(digits) && isValid(`${digits.slice(0, 4)}2345678`);
  const numbers = [...real, ...altered, "80012345678", "4402079460958", "99912345678"];
  expect(numbers.filter((digits) => isPhone(digits) !== (isValid(digits) || byArea(digits)))).toEqual([]);
});

test("a finding among escapes is placed at its source", () => {
  const text = "%C3%A9\\n &#65; %61nn%40corp.co%6D \\t bob\\u0040corp.com";
  expect(redactText(text).value).toBe("%C3%A9\\n &#65; [redacted email] \\t [redacted email]");
});

describe("a long list", () => {
  const rows = JSON.parse(bodyOf("JSON rows of contacts", 150_000).text).map(({ card, ...row }) => row);

  test("is judged to its last row", () => {
    expect(post(rows).effects[0].dataClasses).not.toContain("card");
    const { tier, effects } = post([...rows, { note: CARD, more: githubToken }]);
    expect([tier, effects[0].dataClasses]).toEqual([4, expect.arrayContaining(["card", "credential"])]);
  });

  test.each([
    ["rows", { rows, after: CARD }],
    ["addresses", { to: Array.from({ length: 3000 }, (_, index) => `a${index}@b.cc`), after: [1, CARD] }],
    ["values that redaction shortens", { keys: Array(700).fill(`password=${noise(200)}`) }],
    ["numbers behind rows", { rows: rows.slice(0, 200), numbers: Array(9000).fill(1) }],
  ])("of %s is shown as if all of it had been redacted", (_, args) => {
    const decision = judged(toolCall("create_page", args, "wiki.example"));
    const whole = redactJson(args).value;
    const shown = show(decision);
    const cut = shown.cut.filter((field) => field !== "arguments");
    expect(shown.arguments).toBe(fitToSize({ ...shown, cut, arguments: stringifyJson(whole) }, whole).arguments);
    expect(shown.argumentBytes).toBe(JSON.stringify(args).length);
    expect(new Mask(decision).arguments.value).toEqual(whole);
  });

  test("is read to its end for a record while little has been found", () => {
    const decision = judged(toolCall("create_page", { lines: [...Array(5000).fill("nothing here"), "pwd=Xk29vLq"] }));
    expect(show(decision).redactions).toEqual([{ path: "lines[5000]", class: "credential" }]);
    expect(new Mask(decision).text("bad login Xk29vLq")).toBe("bad login [redacted credential]");
  });
});

describe("what is remembered", () => {
  test("of a long text holds only under the same name", () => {
    const text = `4539148803436467${" ".repeat(SHORT)}`;
    expect(["note", "order_id", "note"].map((name) => findPersonalData(text, name).length)).toEqual([1, 0, 1]);
  });

  test("of a large text outlasts small ones, and is not taken for another's of its length", () => {
    let runs = 0;
    const last = recently((text) => ++runs && text.at(-1));
    const large = "a".repeat(600_000);
    expect([`${large}x`, "b", `${large}y`, `${large}x`].map(last)).toEqual(["x", "b", "y", "x"]);
    expect(runs).toBe(3);
  });

  test("of a tool goes when any part of its definition changes", () => {
    const describeTool = perDefinition((tool) => JSON.stringify(tool));
    const tool = { server: "a", name: "get", description: "Gets." };
    const changes = [{ server: "b" }, { name: "b" }, { description: "b" }, { annotations: {} }, { inputSchema: {} }];
    for (const one of changes.flatMap((change) => [tool, { ...tool, ...change }]))
      expect(describeTool(one)).toBe(JSON.stringify(one));
  });

  test("of a call's arguments goes when a policy teaches a format", () => {
    const body = noise(32);
    const decision = judged(toolCall("create_page", { note: `acme_${body}` }));
    const echo = `acme_${body}`.toUpperCase();
    expect(new Mask(decision).text(echo)).toBe(echo);
    redactFormatsOf([{ name: "acme", credentials: [{ name: "Acme key", shape: "acme_{{alnum:32}}" }] }]);
    const masked = new Mask(decision).text(echo);
    redactFormatsOf([]);
    expect(masked).toBe("[redacted credential]");
  });
});

test("the start of a value's JSON is the same wherever it is cut", () => {
  const value = { a: ['x"\n😀y', 1, [], {}], b: { c: new ExactNumber("9007199254740993"), d: null } };
  const whole = stringifyJson(value);
  expect(whole).toBe('{"a":["x\\"\\n😀y",1,[],{}],"b":{"c":9007199254740993,"d":null}}');
  for (let length = 0; length <= whole.length + 1; length++)
    expect(startOfJson(value, length)).toBe(whole.slice(0, length));
});

test("a huge key is not repeated for each value under it, and still names them", () => {
  const key = `${"k".repeat(100_000)}_password`;
  const [{ path }] = textFields({ [key]: ["abc"] });
  expect([path.length < 512, path.slice(-12)]).toEqual([true, "_password[0]"]);
  expect(redactJson({ [key]: ["abc"] }).value).toEqual({ [key]: ["[redacted credential]"] });
});

test("a member called __proto__ is redacted like any other", () => {
  const { value } = redactJson(JSON.parse(`{"__proto__":"${CARD}"}`));
  expect(stringifyJson(value)).toBe('{"__proto__":"[redacted card]"}');
});
