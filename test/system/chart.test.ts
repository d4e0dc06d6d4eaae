import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { Settings } from "#operator/settings.ts";
import { findTools } from "#trial/tools.ts";
import { execute, ROOT, succeeding, TOOLS_FOLDER } from "../support/programs.ts";

const { helm } = findTools(["helm"], TOOLS_FOLDER);
const render = (values = {}) =>
  execute(
    [helm, "template", "cb4a", join(ROOT, "charts/cb4a"), "-n", "cb4a-system", "--kube-version", "1.31.0", "-f", "-"],
    { input: JSON.stringify(values) },
  );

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

test.each([
  [{ aprovals: {} }, "aprovals"],
  [{ sidecar: { capture: "iptables" } }, "capture"],
  [{ gitops: { maxOverride: "a day" } }, "maxOverride"],
  [{ redis: { external: { url: "redis://:secret@redis.test" } } }, "url"],
])("the values %j are refused by name", async (values, name) => {
  expect(await render(values)).toMatchObject({ code: 1, stderr: expect.stringContaining(name) });
});
