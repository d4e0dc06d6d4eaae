import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { describeProblem } from "#core/contract/errors.ts";
import { credentialsOf } from "#core/policy/credentials.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { secretsHeldBy } from "#kube/pod.ts";
import { Secret, SecretReader } from "#operator/credentials/secret.ts";
import { fixedValue } from "#operator/credentials/values.ts";

const source = { secretName: "keys", key: "key" };
const entry = { name: "api", hosts: ["api.test"], token: source };
const oauth2 = (tokenUrl, rest = {}) => ({ token: undefined, oauth2: { tokenUrl, secretName: "keys", ...rest } });
const problemsOf = (...credentials) => policyProblems({ credentials }, { cluster: false }).map(describeProblem);

test.each([
  [{ token: undefined }, "[0]: a credential has exactly one"],
  [{ postgres: source }, "[0]: a credential has exactly one"],
  [{ hosts: ["api.test", "*"] }, "hosts[1]: a credential must name its hosts"],
  [{ hosts: ["0.0.0.0/0"] }, "must name its hosts"],
  [{ hosts: ["*.com"] }, "top-level domain"],
  [{ hosts: ["192.0.2.1:5432"] }, "has no port"],
  [{ hosts: ["192.0.2.0/33"] }, "expected a CIDR range"],
  [{ token: undefined, postgres: source, queryParameter: "key" }, "queryParameter: only"],
  [oauth2("http://id.test/token"), "tokenUrl: http would send"],
  [oauth2("id.test/token"), "expected an https URL"],
  [oauth2("https://ann:pw@id.test/token"), "no user"],
  [oauth2("https://id.test/token", { scopes: ["read write"] }), "scopes[0]: a scope is one word"],
])("the entry %j is refused", (change, message) => {
  expect(problemsOf({ ...entry, ...change })).toEqual([expect.stringContaining(message)]);
});

test("names and variables are unique in a policy", () => {
  expect(problemsOf({ ...entry, env: "KEY" }, { ...entry, env: "KEY" })).toEqual([
    "spec.credentials[1].name: another credential of this policy has the name api",
    "spec.credentials[1].env: another credential of this policy has the env KEY",
  ]);
});

test("sound entries, and the example, have no problem", () => {
  const example = parse(readFileSync(new URL("../../../examples/credentials.yaml", import.meta.url), "utf8"));
  const local = {
    ...entry,
    ...oauth2("http://id.test/token"),
    plaintext: true,
    hosts: ["*.a.test", "::1", "192.0.2.0/24"],
  };
  expect(problemsOf(local, ...example.spec.credentials)).toEqual([]);
});

test.each([
  { name: "Audit gives it", mode: "Audit", given: 1 },
  { name: "Off does not", mode: "Off", given: 0 },
  { name: "an override to Off does not take it away", mode: "Enforce", override: "Off", given: 1 },
  { name: "an override from Off does not give it", mode: "Off", override: "Enforce", given: 0 },
])("a credential and its policy's mode: $name", ({ mode, override, given }) => {
  const policy = { namespace: "agents", name: "keys", cluster: false, spec: { mode, credentials: [entry] } };
  const changed = { policyName: "keys", mode: override, expiresAt: "2999-01-01T00:00:00Z" };
  expect(credentialsOf([policy, { ...policy, name: "now", spec: { override: changed } }])).toHaveLength(given);
});

const secretWith = (data) =>
  new Secret(
    "agents/keys",
    Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value).toString("base64")])),
  );

test.each(["abc", "abc\n", "abc\r\n"])("the token %j is abc", (key) => {
  expect(fixedValue(entry, secretWith({ key }))).toEqual({ kind: "token", token: "abc" });
});

test.each([
  ["\n", "is empty"],
  ["a\nb", "has more than one line, and so cannot go in a header"],
  ["\ufeffabc", "has a character that is not printable ASCII, and so cannot go in a header"],
  ["abc \n", "starts or ends with a space, and so cannot go in a header"],
  [[0xff, 0xfe], "is not text"],
  ["a".repeat(16_385), "is longer than 16384 bytes"],
])("an unfit token is refused with its cause: %#", (key, cause) => {
  expect(() => fixedValue(entry, secretWith({ key }))).toThrow(`the key key of the Secret agents/keys ${cause}`);
});

test("an AWS session token is taken if it is there, and needed if it is named", () => {
  const pair = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "key" };
  expect(fixedValue({ aws: {} }, secretWith({ ...pair, AWS_SESSION_TOKEN: "s" })).sessionToken).toBe("s");
  expect(() => fixedValue({ aws: { sessionTokenKey: "session" } }, secretWith(pair))).toThrow("has no key session");
});

test("CB4A's own Secrets are not read, also for a policy that admission never saw", async () => {
  const kube = { get: async () => ({ data: { key: "YQ==" } }) };
  const reader = new SecretReader({ kube, settings: { namespace: "home", ownSecrets: ["redis"] } });
  for (const name of ["cb4a-keys", "cb4a-oauth-1", "redis"])
    await expect(reader.read("home", name)).rejects.toThrow("CB4A's own");
  expect((await reader.read("agents", "redis")).text("key")).toBe("a");
});

test("a pod holds the Secrets that its own containers mount or take variables from", () => {
  const volumes = [
    { name: "plain", secret: { secretName: "a" } },
    { name: "mixed", projected: { sources: [{ configMap: {} }, { secret: { name: "b" } }] } },
    { name: "unmounted", secret: { secretName: "d" } },
  ];
  const containers = [{ name: "agent", volumeMounts: [{ name: "plain" }, { name: "mixed" }] }];
  const initContainers = [{ name: "setup", envFrom: [{ secretRef: { name: "c" } }] }];
  expect(secretsHeldBy({ spec: { volumes, containers, initContainers } })).toEqual(["a", "b", "c"]);
});
