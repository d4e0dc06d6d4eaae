import { randomBytes } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROUTES } from "#core/contract/link.ts";
import { Kube } from "#kube/client.ts";
import { loadKubeConfig } from "#kube/config.ts";
import { pods, policies, secrets } from "#kube/resources.ts";
import { GrantStore } from "#operator/credentials/grant-store.ts";
import { apply } from "#trial/installation.ts";
import { agentEnvironment } from "#trial/workload.ts";
import { openLink } from "../support/link.ts";
import { startOAuthServer } from "../support/oauth-server.ts";
import { execute } from "../support/programs.ts";
import { privateTls, serve } from "../support/servers.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

let world: World;
let provider: Awaited<ReturnType<typeof startOAuthServer>>;
beforeAll(async () => {
  const tls = await privateTls();
  provider = await startOAuthServer(tls, 6);
  const { url } = await serve((_request, response) => response.end());
  const receivers = [{ name: "team", type: "webhook", url, people: [{ id: "ann" }], secretName: "chat-token" }];
  world = await World.start({ replicas: 2, values: { caBundle: tls.ca, receivers } });
}, 120_000);
afterAll(() => world.stop());

const madeUp = () => randomBytes(18).toString("hex");
const hosts = ["localhost"];
const tokenIn = (secretName, rest = {}) => ({ name: "api", hosts, token: { secretName, key: "token" }, ...rest });
const policyOf = (name, spec) => ({ apiVersion: "cb4a.io/v1alpha1", kind: "Cb4aPolicy", metadata: { name }, spec });
const as = (user) => new Kube(loadKubeConfig({ kubeconfig: world.site.plane.kubeconfig }), "test", { user });
const only = (app) => ({ matchLabels: { app } });

/** A new pod, and the snapshots that its sidecar would get. */
async function follow(app, { namespace = "agents", query = `?start=${madeUp()}`, port = undefined } = {}) {
  const { pod, open } = await openLink(world, app, namespace, port);
  const snapshots = [];
  createInterface({ input: await open("GET", ROUTES.snapshots + query) })
    .on("line", (line) => line.includes('"snapshot"') && snapshots.push(JSON.parse(line)))
    .on("error", () => {});
  await eventually(() => snapshots.length > 0);
  const credential = (name) => snapshots.at(-1).credentials?.find((one) => one.name === name);
  const when = (name, holds) =>
    eventually(() => [credential(name)?.value].find((value) => value && holds(value)), 10_000);
  return { pod, snapshots, credential, when };
}

test.concurrent("each kind of value comes with its policy, follows its Secret, and reaches no other pod", async () => {
  const [token, next, id, key] = [madeUp(), madeUp(), madeUp(), madeUp()];
  const password = `pä ss ${madeUp()}`;
  const [selected, other, old] = await Promise.all([follow("kinds"), follow("other"), follow("kinds", { query: "" })]);
  await world.secret("kinds", { token: `${token}\n`, password, AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key });
  const credentials = [
    { name: "api", hosts, env: "API_KEY", token: { secretName: "kinds", key: "token" } },
    { name: "db", hosts, postgres: { secretName: "kinds", key: "password" } },
    { name: "cloud", hosts, aws: { secretName: "kinds" } },
  ];
  await world.policy("kinds", { podSelector: only("kinds"), mode: "Audit", credentials }, { sidecars: 0 });
  await selected.when("api", ({ kind }) => kind === "token");
  expect(selected.snapshots.at(-1).credentials).toEqual([
    { name: "api", hosts, policy: "agents/kinds", value: { kind: "token", token } },
    { name: "db", hosts, policy: "agents/kinds", value: { kind: "postgres", password } },
    { name: "cloud", hosts, policy: "agents/kinds", value: { kind: "aws", accessKeyId: id, secretAccessKey: key } },
  ]);

  await world.secret("kinds", { token: next });
  await selected.when("api", (value) => value.token === next);
  await world.kube.delete(secrets("agents"), { name: "kinds" });
  await selected.when("api", ({ kind }) => kind === "unavailable");
  expect(old.snapshots.at(-1).policies).toHaveLength(1);
  expect([...other.snapshots, ...old.snapshots].filter((snapshot) => snapshot.credentials)).toEqual([]);
});

async function reasonBecomes(name, reason, namespace = "agents") {
  const isSo = (policy) => conditionOf(policy, "CredentialsReady")?.reason === reason;
  return conditionOf(await world.policyWhen(name, isSo, namespace), "CredentialsReady").message;
}

async function allow(name, subject, rules, namespace = "agents") {
  const [apiVersion, metadata] = ["rbac.authorization.k8s.io/v1", { name, namespace }];
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name };
  await apply(world.site, [
    { apiVersion, kind: "Role", metadata, rules },
    { apiVersion, kind: "RoleBinding", metadata, roleRef, subjects: [subject] },
  ]);
}
const mayGet = (...resourceNames) => ({ apiGroups: [""], resources: ["secrets"], resourceNames, verbs: ["get"] });

test.concurrent("a Secret that is unreadable, and then missing, shows in the snapshot, the policy and doctor", async () => {
  const namespace = "ungranted";
  const { when } = await follow("late", { namespace });
  await world.policy("late", { credentials: [tokenIn("late")] }, { namespace, sidecars: 0 });
  const { problem } = await when("api", (value) => value.problem?.includes("may not read"));
  expect(problem).toContain("add ungranted to the chart's credentials.namespaces");
  expect(await reasonBecomes("late", "CredentialUnavailable", namespace)).toContain("api: the operator may not read");
  expect(await world.cb4a(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("FAIL  Credentials of ungranted/late: api: the operator may not read"),
  });

  await allow(
    "one",
    { kind: "ServiceAccount", name: "cb4a-operator", namespace: "cb4a-system" },
    [mayGet("late")],
    namespace,
  );
  await when("api", (value) => value.problem === "the Secret ungranted/late does not exist");
  await world.secret("late", { token: madeUp() }, namespace);
  await when("api", ({ kind }) => kind === "token");
  expect(await reasonBecomes("late", "Available", namespace)).toBe("1 credential available.");
});

test.concurrent("a namespace cannot take over a cluster policy's credential, and nobody can name CB4A's own Secrets", async () => {
  const [token, podSelector, home] = [madeUp(), only("shadow"), "cb4a-system"];
  await Promise.all([world.secret("shared", { token }, home), world.secret("mine", { token: madeUp() })]);
  await world.policy("zz", { podSelector, credentials: [tokenIn("shared")] }, { namespace: home, sidecars: 0 });
  await world.policy("aa", { podSelector, credentials: [tokenIn("mine", { hosts: ["127.0.0.1"] })] }, { sidecars: 0 });
  const { snapshots } = await follow("shadow");
  expect(await reasonBecomes("aa", "CredentialShadowed")).toContain("from cb4a-system/zz");
  expect(snapshots.at(-1).credentials).toEqual([
    { name: "api", hosts, policy: "cb4a-system/zz", value: { kind: "token", token } },
  ]);
  for (const name of ["cb4a-keys", "chat-token"]) {
    const policy = policyOf("own", { credentials: [tokenIn(name)] });
    await expect(world.kube.create(policies(home), policy)).rejects.toThrow("is CB4A's own");
  }
});

test.concurrent("a pod gets its placeholders, and doctor says where it could reach the Secret anyway", async () => {
  await world.secret("held", { token: madeUp(), AWS_ACCESS_KEY_ID: madeUp(), AWS_SECRET_ACCESS_KEY: madeUp() });
  const credentials = [tokenIn("held", { env: "API_KEY" }), { name: "cloud", hosts, aws: { secretName: "held" } }];
  const early = await follow("held");
  await world.policy("held", { podSelector: only("held"), credentials }, { sidecars: 0 });
  await allow("held", { kind: "ServiceAccount", name: "held", namespace: "agents" }, [mayGet("held")]);
  const fromSecret = { valueFrom: { secretKeyRef: { name: "held", key: "token" } } };
  const env = [
    { name: "FIRST", value: "1" },
    { name: "API_KEY", ...fromSecret },
    { name: "COPY", ...fromSecret },
  ];
  const { spec } = await world.kube.create(pods("agents"), {
    metadata: { name: "holder", labels: { app: "held" } },
    spec: { serviceAccountName: "held", containers: [{ name: "agent", image: "agent", env }] },
  });
  expect(spec.containers[0].env.slice(-3)).toEqual([
    env[0],
    { name: "API_KEY", value: "cb4a-placeholder-api" },
    env[2],
  ]);
  for (const name of ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]) {
    expect(spec.containers[0].env).toContainEqual({ name, value: "cb4a-placeholder-cloud" });
  }
  const warnings = (await world.cb4a(["doctor"])).stdout.split("\n").filter((line) => /^warn.*held/.test(line));
  expect(warnings).toEqual([
    "warn  Exposed credential: the pod agents/holder has the Secret held in a volume or a variable",
    "warn  Exposed credential: the service account agents/held can reach the Secret agents/held by itself: it may get secrets",
    `warn  Placeholders: the pod agents/${early.pod.metadata.name} has no placeholder in API_KEY, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY`,
  ]);
});

test.concurrent.each(["Body", "Basic"])(
  "client credentials, sent as %s, give a token that the provider knows",
  async (way) => {
    const name = `client-${way.toLowerCase()}`;
    await world.secret(name, provider.client);
    const oauth2 = { tokenUrl: provider.tokenUrl, secretName: name, scopes: ["crm"], clientAuthentication: way };
    await world.policy(
      name,
      { podSelector: only(name), credentials: [{ name: "crm", hosts, oauth2 }] },
      { sidecars: 0 },
    );
    const { token, expiresAt } = await (await follow(name)).when("crm", ({ kind }) => kind === "token");
    expect(await provider.find(token)).toMatchObject({ clientId: "agent", scope: "crm" });
    expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(500_000);
  },
);

test.concurrent("under Audit, curl with a placeholder reaches a server that checks the access token", async () => {
  const api = await serve(async ({ headers }, response) => {
    const token = await provider.find(headers.authorization.replace("Bearer ", ""));
    response.writeHead(token ? 200 : 401).end(token?.clientId);
  });
  await world.secret("audited", provider.client);
  const oauth2 = { tokenUrl: provider.tokenUrl, secretName: "audited" };
  const credentials = [{ name: "crm", hosts: ["127.0.0.1"], plaintext: true, env: "CRM_TOKEN", oauth2 }];
  await world.policy("audited", { podSelector: only("audited"), mode: "Audit", credentials }, { sidecars: 0 });
  await reasonBecomes("audited", "Available");
  const env = { ...agentEnvironment(await world.sidecar("audited")), NO_PROXY: "", no_proxy: "" };
  const command = `curl --silent --header "Authorization: Bearer $CRM_TOKEN" ${api.url}/contacts`;
  expect(env.CRM_TOKEN).toBe("cb4a-placeholder-crm");
  await eventually(async () => (await execute(["sh", "-c", command], { env })).stdout === "agent", 5000);
});

/** What an author may do who can read only the Secret `hers`. `refusal` is how the others are refused. */
async function expectAuthorIsLimited(name, refusal) {
  const [ann, all] = [as("ann"), policies("agents")];
  const podSelector = only("nobody");
  const [hers, theirs] = [tokenIn("hers", { name: "hers" }), tokenIn("theirs")];
  await world.kube.create(all, policyOf(name, { podSelector, mode: "Off", credentials: [theirs] }));
  const edit = (spec) => ann.patch(all, name, { spec }, { dryRun: "All" });
  const create = (credentials) => ann.create(all, policyOf("new", { credentials }), { dryRun: "All" });

  const many = Array.from({ length: 19 }, (_, index) => ({ ...hers, name: `hers-${index}` }));
  for (const spec of [{ defaultTier: 4 }, { credentials: null }, { credentials: [hers, theirs] }]) await edit(spec);
  await create([...many, hers]);
  await expect(create([...many, theirs])).rejects.toThrow(refusal);
  await expect(create([{ name: "db", hosts, postgres: theirs.token }])).rejects.toThrow(refusal);
  for (const spec of [
    { credentials: [{ ...theirs, hosts: ["127.0.0.1"] }] },
    { credentials: [{ ...theirs, plaintext: true }] },
    { podSelector: null },
    { mode: "Audit" },
  ]) {
    await expect(edit(spec)).rejects.toThrow(refusal);
  }
}

test.concurrent("an author who cannot read a Secret cannot choose where it goes", async () => {
  const writes = {
    apiGroups: ["cb4a.io"],
    resources: ["cb4apolicies", "cb4apolicies/status"],
    verbs: ["create", "patch"],
  };
  await allow("ann", { kind: "User", name: "ann" }, [writes, mayGet("hers")]);
  await expectAuthorIsLimited("guarded", "ann may not get the Secret agents/theirs");
  const inForce = { generation: 9, spec: JSON.stringify({ credentials: [tokenIn("theirs")] }) };
  await expect(as("ann").patchStatus(policies("agents"), { name: "guarded" }, { inForce })).rejects.toThrow(
    "only the operator writes",
  );
});

test("a rotating refresh token is used once by two replicas for two pods, and outlives the operator and Redis", async () => {
  const first = await provider.refreshToken();
  await world.secret("crm", { ...provider.client, refresh_token: first });
  const oauth2 = { tokenUrl: provider.tokenUrl, secretName: "crm", refreshTokenKey: "refresh_token" };
  const podOfEachReplica = () =>
    Promise.all(world.replicas.map(({ ports }) => follow("crm", { port: ports.sidecars })));
  async function expectSharedToken(agents, old = undefined) {
    const isShared = ({ token }) => token && token !== old && agents[1].credential("crm")?.value.token === token;
    const { token } = await agents[0].when("crm", isShared);
    expect(await provider.find(token)).toMatchObject({ accountId: "ann" });
    return token;
  }
  const agents = await podOfEachReplica();
  await world.policy(
    "crm",
    { podSelector: only("crm"), credentials: [{ name: "crm", hosts, oauth2 }] },
    { sidecars: 0 },
  );
  const renewed = await expectSharedToken(agents, await expectSharedToken(agents));
  const inRedis = await Promise.all(
    (await world.redis.client.keys("*")).map((key) => world.redis.client.dumpBuffer(key)),
  );

  await Promise.all([world.stopOperator(0), world.stopOperator(1)]);
  await world.redis.client.flushall();
  // With no webhook to ask, the API server holds the line by itself.
  await expectAuthorIsLimited("unguarded", "needs the verb get on the Secret theirs");
  await Promise.all([world.startOperator(0), world.startOperator(1)]);
  await expectSharedToken(await podOfEachReplica(), renewed);

  expect(provider.refusals).toEqual([]);
  expect(provider.presented.length).toBeGreaterThanOrEqual(3);
  expect(provider.presented).toEqual([...new Set([first, ...provider.presented])]);
  const logs = (await readdir(world.site.folder)).filter(
    (name) => name.startsWith("operator") && name.endsWith(".log"),
  );
  const seen = [
    Buffer.concat(inRedis.filter(Boolean)).toString("latin1"),
    (await world.kubectl(["get", "cb4apolicies,events,configmaps,pods", "-A", "-o", "json"])).stdout,
    ...(await Promise.all(logs.map((name) => readFile(join(world.site.folder, name), "utf8")))),
  ].join();
  expect(seen).toContain("listening");
  expect([first, provider.client.client_secret, ...provider.issued].filter((one) => seen.includes(one))).toEqual([]);
  const sent = JSON.stringify(agents.map(({ snapshots }) => snapshots));
  expect([provider.client.client_secret, ...provider.presented].filter((one) => sent.includes(one))).toEqual([]);

  const store = new GrantStore({
    kube: as("system:serviceaccount:cb4a-system:cb4a-operator"),
    settings: world.settings,
  });
  const stored = async () => (await world.kube.list(secrets("cb4a-system"))).items.map(({ metadata }) => metadata.name);
  await Promise.all([world.stopOperator(0), world.stopOperator(1)]);
  await store.sweep(Date.now() + 29 * 86_400_000);
  expect(await stored()).toContainEqual(expect.stringMatching(/^cb4a-oauth-/));
  await store.sweep(Date.now() + 31 * 86_400_000);
  expect(await stored()).toEqual(["cb4a-keys", "shared"]);
});
