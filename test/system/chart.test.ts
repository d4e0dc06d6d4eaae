import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { HostedSettings } from "#cli/inspector/hosted/settings.ts";
import { Settings } from "#operator/settings.ts";
import { findTools } from "#trial/tools.ts";
import { execute, ROOT, succeeding, TOOLS_FOLDER } from "../support/programs.ts";
import { FIRST_RELEASE } from "../support/release.ts";

const { helm } = findTools(["helm"], TOOLS_FOLDER);
const CHART = join(ROOT, "charts/cb4a");
const render = (values = {}, chart = CHART, flags = []) =>
  execute([helm, "template", "cb4a", chart, "-n", "cb4a-system", "--kube-version", "1.31.0", "-f", "-", ...flags], {
    input: JSON.stringify(values),
  });

const digest = `sha256:${"a".repeat(64)}`;
const EVERYTHING = {
  image: { digest, pullSecrets: [{ name: "pull" }] },
  monitoring: { podMonitors: true, alerts: true, dashboard: true },
  redis: {
    external: {
      url: "rediss://redis.test:6380",
      secretName: "redis",
      sentinel: { masterName: "m", nodes: [{ host: "s", port: 26_379 }] },
    },
  },
  postgresql: { external: { url: "postgres://cb4a@db.test:5432/cb4a?sslmode=verify-full", secretName: "db" } },
  semantic: { provider: "openai", url: "http://model.test/v1", model: "m", secretName: "model" },
  receivers: [{ name: "team", type: "slack", secretName: "slack", people: [{ id: "U1" }] }],
  audit: { api: false },
};

test.each([{}, EVERYTHING])(
  "two renders are the same, hold no key or CA, and give settings that the operator takes: %#",
  async (values) => {
    const text = await succeeding(render(values));
    expect(await succeeding(render(values))).toBe(text);
    expect(text).not.toMatch(/^\s*caBundle:|kind: Secret/m);
    const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
    const settings = Settings.parse(
      JSON.parse(objects.find(({ metadata }) => metadata.name === "cb4a-settings").data["settings.json"]),
    );
    expect(settings.sidecar.image).toBe(values.image ? `cb4a@${digest}` : "cb4a:0.1.0");
    const kinds = objects.map(({ kind }) => kind);
    expect(["StatefulSet", "APIService", "PrometheusRule"].map((kind) => kinds.includes(kind))).toEqual(
      values.image ? [false, false, true] : [true, true, false],
    );
  },
);

test("a volume with the built-in model is mounted where the operator is told to look", async () => {
  const volume = { persistentVolumeClaim: { claimName: "models" } };
  const text = await succeeding(render({ semantic: { provider: "local", volume, folder: "minilm" } }));
  const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  const { data } = objects.find(({ metadata }) => metadata.name === "cb4a-settings");
  const pod = objects.find(({ kind }) => kind === "Deployment").spec.template.spec;
  expect(Settings.parse(JSON.parse(data["settings.json"])).semantic).toMatchObject({
    folder: "/var/run/cb4a/model/minilm",
  });
  expect(pod.volumes).toContainEqual({ name: "model", ...volume });
  expect(pod.containers[0].volumeMounts).toContainEqual({
    name: "model",
    mountPath: "/var/run/cb4a/model",
    readOnly: true,
  });
});

test("on OpenShift no pod of the chart names a user or a group", async () => {
  const oidc = { issuer: "https://login.test", clientId: "cb4a", secretName: "sso" };
  const values = { inspector: { enabled: true, url: "https://cb4a.test", oidc } };
  const ids = async (...flags) => (await succeeding(render(values, CHART, flags))).match(/(runAsUser|Group): \d+/g);
  expect(await ids()).toHaveLength(8);
  expect(await ids("--api-versions", "security.openshift.io/v1")).toBeNull();
});

test.each([
  ["1.33.5-gke.1080000", 9443, 10_250],
  ["1.33.5-gke.1080000", 7443, 7443],
  ["1.33.5-eks-113cf36", 9443, 9443],
])("on %s, the Service's port %i leads to the operator's port %i", async (version, cluster, listens) => {
  const text = await succeeding(render({ operator: { ports: { cluster } } }, CHART, ["--kube-version", version]));
  const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  const find = (kind, name) => objects.find((object) => object.kind === kind && object.metadata.name === name);
  expect(JSON.parse(find("ConfigMap", "cb4a-settings").data["settings.json"]).ports.cluster).toBe(listens);
  expect(find("Deployment", "cb4a-operator").spec.template.spec.containers[0].ports).toContainEqual({
    name: "cluster",
    containerPort: listens,
  });
  expect(find("Service", "cb4a-operator").spec.ports).toContainEqual({
    name: "cluster",
    port: cluster,
    targetPort: "cluster",
  });
});

/** What the chart renders for the bundled PostgreSQL, by kind, and what it tells the operator of it. */
async function postgresqlOf(values = {}, chart = CHART) {
  const text = await succeeding(render(values, chart));
  const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  const named = (name) => objects.filter(({ metadata }) => metadata.name === name);
  return {
    ...Object.fromEntries(named("cb4a-postgresql").map(({ kind, spec }) => [kind, spec])),
    settings: Settings.parse(JSON.parse(named("cb4a-settings")[0].data["settings.json"])).postgresql,
  };
}

const withVolume = { bundled: { persistence: { size: "20Gi", storageClassName: "fast" } } };

test("an upgrade that reuses values from before PostgreSQL gets the same one as a new installation", async () => {
  // With --reuse-values, Helm puts the old chart's defaults in place of the new one's.
  const chart = await mkdtemp(join(tmpdir(), "cb4a-chart-"));
  onTestFinished(() => rm(chart, { recursive: true }));
  await cp(CHART, chart, { recursive: true });
  const { postgresql: _, ...older } = parse(await readFile(join(CHART, "values.yaml"), "utf8"));
  await writeFile(join(chart, "values.yaml"), JSON.stringify(older));
  for (const values of [{ redis: EVERYTHING.redis }, { postgresql: withVolume }]) {
    const upgraded = await postgresqlOf(values, chart);
    expect(upgraded.StatefulSet.template.spec.containers[0].image).toBe("postgres:18");
    expect(upgraded).toEqual(await postgresqlOf(values));
  }
});

test.each([
  { name: "its own", values: { postgresql: withVolume } },
  { name: "Redis's, which held the records before", values: { redis: withVolume } },
])("PostgreSQL's volume has the size and class that are asked for: $name", async ({ values }) => {
  const { PersistentVolumeClaim, StatefulSet, settings } = await postgresqlOf(values);
  expect(PersistentVolumeClaim).toMatchObject({
    resources: { requests: { storage: "20Gi" } },
    storageClassName: "fast",
  });
  expect(StatefulSet.template.spec.volumes).toContainEqual({
    name: "data",
    persistentVolumeClaim: { claimName: "cb4a-postgresql" },
  });
  expect(settings.volumeMebibytes).toBe(20_480);
});

test.each([
  ["1.5Gi", 384],
  ["2G", 476],
  [2 ** 32, 1024],
])("with a memory limit of %s, PostgreSQL's buffers take a quarter", async (memory, megabytes) => {
  const { StatefulSet } = await postgresqlOf({ postgresql: { bundled: { resources: { limits: { memory } } } } });
  expect(StatefulSet.template.spec.containers[0].args).toContain(`--shared_buffers=${megabytes}MB`);
});

test.each([
  [{ aprovals: {} }, "aprovals"],
  [{ sidecar: { capture: "iptables" } }, "capture"],
  [{ sidecar: { capture: "NodeAgent" } }, "needs nodeAgent.enabled"],
  [{ gitops: { maxOverride: "a day" } }, "maxOverride"],
  [{ redis: { external: { url: "redis://:secret@redis.test" } } }, "url"],
  [{ postgresql: { external: { url: "postgres://cb4a:secret@db.test/cb4a" } } }, "holds a password"],
  [{ postgresql: { external: { url: "postgres://cb4a@db.test/cb4a?password=secret" } } }, "holds a password"],
  [{ postgresql: { external: { url: "db.test:5432" } } }, "url"],
  [{ postgresql: { bundled: { persistence: { size: "20GB" } } } }, "is not a size"],
])("the values %j are refused by name", async (values, name) => {
  expect(await render(values)).toMatchObject({ code: 1, stderr: expect.stringContaining(name) });
});

test("the notes warn of a maxAge, such as the one that --reuse-values keeps", async () => {
  const install = [helm, "install", "cb4a", CHART, "--dry-run=client", "--kubeconfig", "/dev/null"];
  const notes = async (...flags) => (await succeeding(execute([...install, ...flags]))).split("\nNOTES:")[1];
  expect(await notes("--set", "audit.maxAge=7d")).toMatch(/WARNING: audit.maxAge is 7d.*--reset-then-reuse-values/s);
  expect(await notes()).not.toContain("maxAge");
});

/** With --reuse-values, Helm puts the old chart's defaults in place of the new one's. */
async function onFirstReleasesValues() {
  const chart = await mkdtemp(join(tmpdir(), "cb4a-chart-"));
  onTestFinished(() => rm(chart, { recursive: true }));
  await cp(CHART, chart, { recursive: true });
  const show = ["git", "show", `${FIRST_RELEASE}:charts/cb4a/values.yaml`];
  await writeFile(
    join(chart, "values.yaml"),
    await succeeding(execute(show, { cwd: ROOT, env: { HOME: process.env.HOME } })),
  );
  return chart;
}

test("the node agent is off by default, the same on the first release's values, and may only read pods", async () => {
  const older = await onFirstReleasesValues();
  const agentOf = async (...args) =>
    parseAllDocuments(await succeeding(render(...args)))
      .flatMap((document) => document.toJS() ?? [])
      .filter(({ metadata }) => metadata.name === "cb4a-node-agent");
  expect([await agentOf(), await agentOf({}, older)]).toEqual([[], []]);
  const values = { nodeAgent: { enabled: true } };
  const objects = await agentOf(values);
  expect(await agentOf(values, older)).toEqual(objects);
  expect(objects.flatMap(({ rules }) => rules ?? [])).toEqual([
    { apiGroups: [""], resources: ["pods"], verbs: ["list", "watch"] },
  ]);
  const onOpenShift = await agentOf(values, CHART, ["--api-versions", "security.openshift.io/v1"]);
  expect(onOpenShift.find(({ kind }) => kind === "RoleBinding").roleRef.name).toBe("system:openshift:scc:privileged");
});

test("the hosted Inspector is the same on the first release's values, and names a value that it lacks", async () => {
  const chart = await onFirstReleasesValues();
  expect(await succeeding(render({}, chart))).not.toContain("cb4a-inspector");

  const oidc = { issuer: "https://login.test", clientId: "cb4a", secretName: "sso", groupsClaim: "" };
  const inspector = { enabled: true, url: "https://cb4a.test:8443/", oidc, ingress: { enabled: true } };
  const [today, upgraded] = await Promise.all(
    [CHART, chart].map(async (one) =>
      parseAllDocuments(await succeeding(render({ inspector }, one)))
        .flatMap((document) => document.toJS() ?? [])
        .filter(({ metadata }) => metadata.name === "cb4a-inspector"),
    ),
  );
  expect(upgraded).toEqual(today);
  const { ConfigMap, Ingress } = Object.fromEntries(today.map((object) => [object.kind, object]));
  expect(HostedSettings.parse(JSON.parse(ConfigMap.data["settings.json"]))).toMatchObject({
    url: "https://cb4a.test:8443",
    oidc: { groupsClaim: "" },
  });
  expect(Ingress.spec.rules[0].host).toBe("cb4a.test");
  expect((await render({ inspector: { ...inspector, oidc: {} } })).stderr).toContain("needs inspector.oidc.issuer");
});
