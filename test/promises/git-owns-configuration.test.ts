import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { policies } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { succeeding } from "../support/programs.ts";
import { conditionOf, eventually, World } from "../support/world.ts";

const ARGO = "system:serviceaccount:argocd:argocd-application-controller";
const MODES = [
  { style: "client-side", name: "csa", flags: [] },
  { style: "server-side", name: "ssa", flags: ["--server-side", "--force-conflicts"] },
];

let world: World;
let agent;

beforeAll(async () => {
  world = await World.start();
  agent = await world.agent("coder");
  await world.bind(ARGO, "cb4a-policy-author");
  await world.bind("pat", "cb4a-policy-author");
  await world.bind("olga", "cb4a-overrider");
});
afterAll(() => world?.stop());

const IN_GIT = {
  podSelector: { matchLabels: { app: "coder" } },
  mode: "Enforce",
  deny: [{ name: "no-searching", when: 'args.query == "payroll"' }],
};

function manifestOf(
  name,
  spec = IN_GIT,
  metadata = { annotations: { "argocd.argoproj.io/tracking-id": `platform:cb4a.io/Cb4aPolicy:agents/${name}` } },
) {
  return {
    apiVersion: "cb4a.io/v1alpha1",
    kind: "Cb4aPolicy",
    metadata: { name, namespace: "agents", ...metadata },
    spec,
  };
}

/** What Argo CD does on a sync or a self-heal: kubectl's own apply, under its identity, after a dry run. */
async function sync(manifest, flags = []) {
  for (const dryRun of [["--dry-run=server"], []]) {
    await succeeding(
      world.kubectl(
        [
          "apply",
          ...flags,
          ...dryRun,
          "--validate=false",
          "--as",
          ARGO,
          "--field-manager",
          "argocd-controller",
          "-f",
          "-",
        ],
        { input: JSON.stringify(manifest) },
      ),
    );
  }
}

const settled = (name) =>
  world.policyWhen(name, ({ metadata, status }) => status?.observedGeneration === metadata.generation);
const patch = (name, spec, ...flags) =>
  world.kubectl([
    "patch",
    "cb4apolicy",
    name,
    "--as",
    "pat",
    "--type",
    "merge",
    "-p",
    JSON.stringify({ spec }),
    ...flags,
  ]);
const remove = (name) => world.kubectl(["delete", "cb4apolicy", name, "--as", ARGO]);
const eventAbout = (reason, text) =>
  eventually(async () => (await world.events(reason)).find((event) => JSON.stringify(event).includes(text)));

const payroll = async () => (await agent.call("search_tickets", { query: "payroll" })).status;

describe.each(MODES)("git owns configuration, under $style apply", ({ name, flags }) => {
  afterAll(() => remove(name));

  test("the status shows owner, pods and sidecars, and the live object is the manifest", async () => {
    await sync(manifestOf(name), flags);
    const live = await world.policyWhen(name, ({ status }) => status?.sidecars === 1);
    expect(live.spec).toEqual(IN_GIT);
    expect(live.status).toMatchObject({ owner: "Argo CD application platform", pods: 1, observedGeneration: 1 });
    expect(conditionOf(live, "Ready").status).toBe("True");
    expect((await world.kubectl(["get", "cb4apolicy", name])).stdout).toMatch(
      /Enforce +True +1 +1 +Argo CD application platform/,
    );
    const diff = await world.kubectl(
      ["diff", ...flags, "--as", ARGO, "--field-manager", "argocd-controller", "-f", "-"],
      { input: JSON.stringify(manifestOf(name)) },
    );
    expect(diff).toMatchObject({ code: 0, stdout: "" });
  });

  test("a manual patch, apply or delete is refused, whatever its field manager, with the override to use", async () => {
    const patched = await patch(name, { mode: "Audit" }, "--field-manager", "argocd-controller");
    expect(patched.stderr).toContain("is managed by Argo CD application platform, so this edit would be reverted");
    expect(patched.stderr).toContain(`kubectl cb4a override ${name} -n agents --mode Audit --for 30m`);
    const applied = await world.kubectl(["apply", "--as", "pat", "-f", "-"], {
      input: JSON.stringify(manifestOf(name, { ...IN_GIT, deny: [] }, {})),
    });
    expect(applied.stderr).toContain("--suspend-rule no-searching");
    expect((await world.kubectl(["delete", "cb4apolicy", name, "--as", "pat"])).stderr).toContain(
      "this deletion would be reverted",
    );
  });

  test("an override reaches the sidecar, survives syncs, records its author, and can be ended", async () => {
    expect(await payroll()).toBe("denied");
    const args = ["override", name, "--suspend-rule", "no-searching", "--for", "30m", "--reason", "incident"];
    expect((await world.cb4a([...args, "--as", "pat"])).stderr).toContain("needs the verb override");
    await succeeding(world.cb4a([...args, "--as", "olga"]));
    await eventually(async () => (await payroll()) === "ran", 2000);
    await sync(manifestOf(name), flags);
    expect(await payroll()).toBe("ran");
    expect((await eventAbout("OverrideStarted", `${name}-override`)).message).toContain(
      "by olga (no-searching suspended: incident)",
    );
    const override = (await world.kube.list(policies("agents"))).items.find(({ spec }) => spec.override);
    expect(override.metadata.annotations).toEqual({ "cb4a.io/author": "olga" });
    expect(override.metadata.labels).toBeUndefined();

    await succeeding(world.cb4a(["override", name, "--end", "--as", "olga"]));
    await eventually(async () => (await payroll()) === "denied", 2000);
    expect((await eventAbout("OverrideEnded", `${name}-override`)).message).toContain("ended early");
  });

  test("a bad rule from git passes, shows its exact error, and leaves the last good generation in force", async () => {
    await sync(manifestOf(name, { ...IN_GIT, deny: [{ name: "broken", pattern: "(" }] }), flags);
    expect(conditionOf(await settled(name), "Ready")).toMatchObject({
      status: "False",
      message: expect.stringMatching(
        /^spec\.deny\[0\]\.pattern: bad RE2 pattern: missing closing \).*Generation 1 stays in force/,
      ),
    });
    await world.stopOperator();
    await world.startOperator();
    await agent.sidecar.restart();
    expect(await eventually(payroll)).toBe("denied");
    await sync(manifestOf(name), flags);
    expect(conditionOf(await settled(name), "Drifted").reason).toBe("InSync");
  });

  test("an edit that gets through while the operator is down shows as drift, and its revert is announced", async () => {
    await world.stopOperator();
    await sync(manifestOf(name), flags);
    expect((await patch(name, { mode: "Off" })).code).toBe(0);
    await world.startOperator();
    expect(conditionOf(await settled(name), "Drifted")).toMatchObject({
      status: "True",
      message: expect.stringContaining('Someone changed spec.mode from "Enforce" to "Off"'),
    });

    await sync(manifestOf(name), flags);
    expect(conditionOf(await settled(name), "Drifted")).toMatchObject({ status: "False", reason: "DriftReverted" });
    expect((await eventAbout("DriftReverted", `"name":"${name}"`)).message).toMatch(
      /spec\.mode from "Enforce" to "Off".*Argo CD application platform undid that at 20/,
    );
    expect(await world.metrics()).toContain('cb4a_operator_policy_drifts_total{state="reverted"} 1');
  });
});

describe("ownership", () => {
  test.each([
    { name: "by-label", labels: { "app.kubernetes.io/instance": "platform" }, owner: "Argo CD application platform" },
    {
      name: "by-flux",
      labels: { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" },
      owner: "Flux Kustomization flux-system/apps",
    },
    {
      name: "by-helm",
      labels: { "app.kubernetes.io/instance": "release" },
      annotations: { "meta.helm.sh/release-name": "release" },
    },
    { name: "copied", annotations: { "argocd.argoproj.io/tracking-id": "platform:cb4a.io/Cb4aPolicy:agents/another" } },
  ])("$name has the owner $owner", async ({ name, labels, annotations, owner }) => {
    await sync(manifestOf(name, { podSelector: { matchLabels: { app: "none" } } }, { labels, annotations }));
    expect((await settled(name)).status.owner).toBe(owner);
    expect((await patch(name, { mode: "Audit" })).code).toBe(owner ? 1 : 0);
  });

  test.each([
    {
      spec: { rules: [{ name: "x", type: "SOFT", tier: 3, when: "effect.hots == 1" }] },
      error: "spec.rules[0].when: bad CEL expression: unknown name 'hots'",
    },
    { spec: { moed: "Audit" }, error: 'unknown field "spec.moed"' },
    { spec: { disable: ["cb4a.nothing"] }, error: "no built-in rule is named cb4a.nothing" },
  ])("a person's mistake is refused: $error", async ({ spec, error }) => {
    expect(
      (await world.kubectl(["apply", "-f", "-"], { input: JSON.stringify(manifestOf("wrong", spec, {})) })).stderr,
    ).toContain(error);
  });
});

describe("an override", () => {
  beforeAll(async () => {
    await sync(manifestOf("main"));
    await world.policyWhen("main", ({ status }) => status?.sidecars === 1);
  });
  const override = (...flags) => world.cb4a(["override", "main", "--mode", "Audit", "--reason", "incident", ...flags]);

  test("has a maximum length, does not chain, and its verb reaches no lasting policy", async () => {
    expect((await override("--for", "25h")).stderr).toContain("must end within 1d");
    expect(
      (await world.cb4a(["override", "main", "--suspend-rule", "typo", "--for", "1m", "--reason", "x"])).stderr,
    ).toContain("main has no rule named typo");
    expect((await world.kubectl(["delete", "cb4apolicy", "copied", "--as", "olga"])).stderr).toContain(
      "allows only overrides",
    );
  });

  test("says which pods another policy still enforces, and prints a patch that makes it last", async () => {
    await world.policy("fleet", {}, { namespace: "cb4a-system" });
    expect((await override("--for", "1m")).stdout).toMatch(
      /cb4a-system\/fleet still enforces on 1 pod: agents\/coder-/,
    );
    await world.cb4a(["override", "main", "--end"]);
    await world.kube.delete(policies("cb4a-system"), { name: "fleet" });

    const printed = await succeeding(
      world.cb4a(["override", "main", "--mode", "Off", "--suspend-rule", "no-searching", "--print-patch"]),
    );
    const patched = await succeeding(
      world.kubectl(["patch", "--local", "-f", "-", "--type", "json", "-p", printed, "-o", "json"], {
        input: JSON.stringify(manifestOf("main")),
      }),
    );
    expect(JSON.parse(patched).spec).toEqual({ ...IN_GIT, mode: "Off", deny: [] });
  });

  test("announces its coming expiry and its end", async () => {
    const { metadata } = JSON.parse((await override("--for", "4s", "-o", "json")).stdout);
    for (const reason of ["OverrideStarted", "OverrideEnding", "OverrideEnded"])
      expect((await eventAbout(reason, metadata.name)).message).toContain("mode Audit");
  });

  test("ends on time while the operator is down, and can still be made under the same limits", async () => {
    await override("--for", "4s");
    await eventually(async () => (await payroll()) === "ran", 2000);
    await world.stopOperator();
    await eventually(async () => (await payroll()) === "denied", 5000);
    expect((await override("--for", "25h")).stderr).toContain("must end within 24h");
    expect((await override("--for", "1s")).code).toBe(0);
  });
});

describe("nothing is reverted in silence, where the chart only warns", () => {
  beforeAll(async () => {
    await world.install({ gitops: { manualEdits: "Warn" } });
    await world.startOperator();
    await eventually(async () => (await world.cb4a(["doctor"])).stdout.includes("ok    Webhooks"));
  });

  test("a manual edit warns, and the revert says who had changed what", async () => {
    expect((await patch("main", { mode: "Audit", defaultTier: 2 })).stderr).toContain(
      "Warning: agents/main is managed by",
    );
    expect((await settled("main")).status.drift).toMatchObject({
      by: "pat",
      changes: [{ path: ["mode"] }, { path: ["defaultTier"] }],
    });
    await sync(manifestOf("main"));
    expect((await eventAbout("DriftReverted", "pat changed")).message).toContain(
      'pat changed spec.mode from "Enforce" to "Audit" (',
    );
    // A three-way apply leaves alone a field that git never had.
    expect(conditionOf(await settled("main"), "Drifted").message).toContain("spec.defaultTier from nothing to 2");

    await sync(manifestOf("main", { ...IN_GIT, defaultTier: 2 }));
    await world.policyWhen("main", (policy) => conditionOf(policy, "Drifted").reason === "InSync");
  });

  test("a deletion that git undoes is announced", async () => {
    expect((await world.kubectl(["delete", "cb4apolicy", "main", "--as", "pat"])).code).toBe(0);
    await pause(200);
    await sync(manifestOf("main"));
    expect((await eventAbout("DriftReverted", "deleted")).message).toContain("pat deleted the policy");
  });
});
