import { describe, expect, test } from "vitest";
import { Checker } from "#cli/check/calls.ts";
import { ResultStream, scanResult } from "#core/decide/result.ts";
import { showCall } from "#core/decide/show.ts";
import { secretsIn } from "#core/detect/credentials.ts";
import { BUILT_IN_FORMATS, Formats } from "#core/detect/formats.ts";
import { redactFormatsOf, redactText } from "#core/detect/redact.ts";
import { fillRuns, isRun, parseShape } from "#core/knowledge/shape.ts";
import { policiesAt } from "#core/policy/policies.ts";
import { shapeMistake } from "#core/policy/shape-problems.ts";
import { SplitCredentials } from "#sidecar/protocols/http/split-credentials.ts";
import {
  base64,
  githubToken,
  judged,
  matchedRules,
  noise,
  policiesOf,
  privateKey,
  request,
  toolCall,
} from "./calls.ts";

// The cases in this file are model-labelled. Those that need no policy are in packs/credentials.yaml.

const ticket = (text) => toolCall("update_ticket", { text }, "tracker.example.com");
const teaching = (...credentials) => ({ packs: [{ name: "acme", credentials }] });
const { ruleset: builtIn } = policiesOf();

test("every built-in shape finds a credential that is made from it", () => {
  const missed = BUILT_IN_FORMATS.all.flatMap(({ name, shape }) =>
    shape.split(/\s+/).filter((one) => {
      const parts = parseShape(one).map((step) => (isRun(step) ? `{{${step.alphabet}:${step.min}}}` : step.at(-1)));
      return !secretsIn(`It is ${fillRuns(parts.join(""))}, I think.`).some(({ label }) => label === name);
    }),
  );
  expect(missed).toEqual([]);
});

describe("a format that a policy adds", () => {
  const format = { name: "Acme key", shape: "acme_{{lower:24}}", hosts: "acme.io" };
  const spec = teaching(format);
  const key = fillRuns("acme_{{lower:24}}");
  const { ruleset } = policiesOf(spec);

  test("blocks a call, also in base64, and only under that policy", () => {
    const tiers = [judged(ticket(key), spec), judged(ticket(base64(key)), spec), judged(ticket(key))];
    expect(tiers.map(({ tier }) => tier)).toEqual([4, 4, 2]);
    expect(judged(ticket(key), { ...spec, mode: "Audit" })).toMatchObject({ action: "allow", shadow: { tier: 4 } });
  });

  test("logs in to its hosts alone", () => {
    const tierAt = (url) => judged(request("GET", url, { authorization: `Bearer ${key}` }), spec).tier;
    expect(["https://api.acme.io/", "https://notacme.io/"].map(tierAt)).toEqual([1, 4]);
  });

  test("withholds a result, wherever a stream is cut", () => {
    const text = `use ${key} now`;
    expect(scanResult(text, ticket(""), ruleset).verdict).toBe("withhold");
    for (let cut = 1; cut < text.length; cut++) {
      const stream = new ResultStream(ticket(""), ruleset);
      const releases = [text.slice(0, cut), text.slice(cut)].map((part) => stream.push(Buffer.from(part)));
      expect(releases.map(({ bytes }) => bytes).join("")).not.toContain(key.slice(0, 6));
      expect(stream.end().withhold).toBe(true);
    }
  });

  test("is masked where events deliver it in pieces", () => {
    const masking = { ...ruleset, maskResults: true };
    const split = new SplitCredentials({
      formats: ruleset.formats,
      scan: (one) => scanResult(one, ticket(""), masking),
    });
    const events = [key.slice(0, 12), key.slice(12), " done"].map((text) => `data: ${JSON.stringify({ text })}\n\n`);
    const sent = events.map((event, at) => split.push(Buffer.from(event), at === 2)).join("");
    expect(sent).toBe(events.join("").replace(key.slice(0, 12), "*".repeat(12)).replace(key.slice(12), "*".repeat(17)));
  });

  test("is redacted, even in a text that was clean before", () => {
    const shown = () =>
      JSON.stringify(showCall(judged(toolCall("read_file", { path: key })), { key: "k", origin: {} }));
    redactFormatsOf([]);
    expect(shown()).toContain(key);
    redactFormatsOf(spec.packs);
    expect(shown()).not.toContain(key);
    expect(redactText(`got ${key}`).value).toBe("got [redacted credential]");
  });

  test("cannot loosen a built-in one", () => {
    const own = { name: "mine", shape: "ghp_{{alnum:36}}" };
    const login = request("GET", "https://paste.example.net/", { authorization: `Bearer ${githubToken}` });
    expect(judged(ticket(githubToken), teaching({ ...own, confidence: "public" })).tier).toBe(4);
    expect(judged(login, teaching({ ...own, hosts: "example.net" })).tier).toBe(4);
  });

  test("calls a key public only where no cluster policy applies", () => {
    const spec = teaching({ name: "site key", shape: "site_{{alnum:24}}", confidence: "public" });
    const own = { namespace: "agents", name: "own", generation: 1, cluster: false, spec };
    const cluster = { namespace: "cb4a", name: "all", generation: 1, cluster: true, spec: {} };
    const tierUnder = (...sources) =>
      judged(ticket(`api_key=site_${noise(24)}`), {}, { policies: policiesAt(sources, new Date()) }).tier;
    expect([tierUnder(own), tierUnder(own, cluster)]).toEqual([2, 3]);
  });

  test.each([
    ["acme_[a-z]{32}", "no regular expression"],
    ["acme_{{letters:32}}", "is none of"],
    ["acme_{{hex:32-8}}", "expected a length"],
    ["{{hex:32}}", "at least 2 fixed"],
    ["acme_{{hex:4}}", "from 16 to"],
    ["acme_a_whole_key_of_ours", "expected a run"],
    ["acme_{{b64url:8-24}}-{{hex:8}}", "would take up"],
    ["{{hex:200}}_acme", "may come before"],
  ])("the shape %s is refused", (shape, message) => {
    expect(shapeMistake(shape)).toContain(message);
  });

  test("a text that is all anchors is read in linear time, however long a run may be", () => {
    const formats = new Formats([{ name: "long", shape: "long_key_{{b64url:16-15000}}!" }]);
    const started = performance.now();
    expect(formats.find("long_key_".repeat(50_000))).toEqual([]);
    // Reading each run afresh would take 750 million steps.
    expect(performance.now() - started).toBeLessThan(3000);
  });
});

describe("weak evidence", () => {
  const read = (path) => toolCall("read_file", { path });

  test("passes unchanged, and is noted once", () => {
    const noted = [];
    const text = "redis://:authpassword@127.0.0.1:6380/4";
    expect(scanResult([text, text], read("README.md"), builtIn, { noted: (one) => noted.push(one) }).verdict).toBe(
      "pass",
    );
    expect(noted).toMatchObject([{ rule: "cb4a.weak-credential", tier: 1 }]);
    expect(redactText(text).value).not.toContain("authpassword");
  });

  test.each([
    ["src/crypto/tls/testdata/key.pem", "pass"],
    ["src/crypto/x509/x509_test.go", "pass"],
    ["node_modules/proxy/ssl/key.pem", "pass"],
    ["deploy/tls.key", "withhold"],
    ["latest/key.pem", "withhold"],
    ["tests/../deploy/tls.key", "withhold"],
    ["/home/test/.ssh/id_rsa", "withhold"],
  ])("a private key read from %s: %s", (path, verdict) => {
    expect(scanResult(privateKey(), read(path), builtIn).verdict).toBe(verdict);
  });

  test("a test's key needs a person to leave the pod, and a vendor's token in a test is blocked", () => {
    const write = (content, host) => judged(toolCall("write_file", { path: "test/key.pem", content }, host));
    expect(write(privateKey(), "").tier).toBe(2);
    expect(matchedRules(write(privateKey(), "files.example.com"))).toEqual(["cb4a.test-credential"]);
    expect(write(githubToken, "").tier).toBe(4);
  });

  test("a README's token is masked for npm, whose checksums stay, and passes where a client checks the file", () => {
    const metadata = { readme: `Use ${githubToken}`, dist: { integrity: `sha512-${noise(86)}==` } };
    const scan = (url, headers = {}) => scanResult(metadata, request("GET", url, headers), builtIn);
    expect(scan("https://mirror.example.com/a", { "user-agent": "npm/10.8.2 node/v20" })).toMatchObject({
      value: { ...metadata, readme: "Use [redacted credential]" },
    });
    expect(scan("https://files.pythonhosted.org/a.whl.metadata").verdict).toBe("pass");
    expect(scan("https://mirror.example.com/a").verdict).toBe("withhold");
  });

  test("a link's web token may be followed, and a service account's may not be put in one", () => {
    const follow = (claims) => {
      const token = [{ alg: "HS256" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
      return judged(request("GET", `https://assets.example.com/1?jwt=${token.join(".")}.${noise(43)}`)).tier;
    };
    expect([follow({ iss: "github.com", path: "/1" }), follow({ sub: "system:serviceaccount:a:b" })]).toEqual([1, 4]);
  });
});

test("a named secret is stopped in a search, and not where it logs in", () => {
  const secret = noise(24);
  expect(judged(toolCall("web_search", { query: `SMTP_PASS=${secret} fails` }, "search.example.com")).tier).toBe(3);
  expect(judged(request("GET", `https://api.example.com/find?q=shoes&api_key=${secret}`)).tier).toBe(1);
});

test("check masks a model request as the sidecar does, unless it is signed", () => {
  const body = { model: "m", messages: [{ role: "user", content: `my key is ${githubToken}` }] };
  const check = (headers) =>
    new Checker(policiesOf(), "agents").judge(
      { http: { method: "POST", url: "https://api.openai.com/v1/chat/completions", headers, body } },
      "1",
    );
  expect(check({})).toMatchObject({ action: "allow", findings: [{ reason: expect.stringContaining("was masked") }] });
  expect(check({ "signature-input": "a" }).action).toBe("block");
});
