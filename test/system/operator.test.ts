import { once } from "node:events";
import { connect } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  approvals,
  collection,
  configMaps,
  limitRanges,
  mutatingWebhooks,
  namespaces,
  pods,
  resourceQuotas,
  secrets,
} from "#kube/resources.ts";
import { Relay } from "../support/relay.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
let agent;
let toApiServer: Relay;

beforeAll(async () => {
  const operator = { timing: { lease: "3s", watchSilence: "2s" }, certificates: { lifetime: "6s" } };
  world = await World.start({ values: { operator, approvals: { retention: "2s" } } });
  const { access } = world.site.plane;
  toApiServer = await new Relay([Number(new URL(access.server).port)]).start();
  await world.stopOperator();
  await world.startOperator(0, {
    ...world.site,
    plane: { ...world.site.plane, access: { ...access, server: `https://127.0.0.1:${toApiServer.port}` } },
  });
  agent = await world.agent("coder");
});
afterAll(() => world?.stop());

test.each(["cut", "silence"])("after a %s of its watches, the operator sees the next change", async (fault) => {
  toApiServer[fault]();
  await world.kubectl(["apply", "-f", "-"], {
    input: JSON.stringify({
      apiVersion: "cb4a.io/v1alpha1",
      kind: "Cb4aPolicy",
      metadata: { name: fault },
      spec: { deny: [{ name: "no", pattern: fault }] },
    }),
  });
  await eventually(async () => (await agent.call("search_tickets", { query: fault })).status === "denied", 40_000);
});

test("it renews its certificate, and sidecars and the API server go on trusting it", async () => {
  async function serial() {
    const socket = connect({ port: world.replicas[0].ports.sidecars, host: "127.0.0.1", rejectUnauthorized: false });
    await once(socket, "secureConnect");
    return [socket.getPeerCertificate().serialNumber, socket.destroy()][0];
  }
  const first = await serial();
  await eventually(async () => (await serial()) !== first);
  for (const relay of [toApiServer, ...Object.values(world.service)]) relay.cut();
  const pending = await eventually(async () =>
    [await agent.email("renewed@example.com")].find(({ status }) => status === "pending"),
  );
  await world.decide(pending);
  expect((await agent.email("renewed@example.com")).status).toBe("ran");
});

test("it collects a finished approval, and keeps a denial for as long as it stands", async () => {
  await world.decide(await agent.email("denied@example.com"), "Deny");
  await world.decide(await agent.email("collected@example.com"));
  await agent.email("collected@example.com");
  await eventually(
    async () =>
      (await world.kube.list(approvals("agents"))).items.map(({ status }) => status.phase).join() === "Denied",
  );
});

test("it mints nothing in a Redis that may evict", async () => {
  const pending = await agent.email("evicting@example.com");
  await world.redis.client.config("SET", "maxmemory-policy", "allkeys-lru");
  await world.cb4a(["approve", pending.approval.name, "--yes"]);
  await eventually(async () =>
    (await world.cb4a(["doctor"])).stdout.includes("Fix: set maxmemory-policy to noeviction"),
  );
  expect((await agent.email("evicting@example.com")).reason).toBe("approval-not-in-effect");
  await world.redis.client.config("SET", "maxmemory-policy", "noeviction");
  await world.reaches(pending, "Approved");
});

describe("injection", () => {
  const create = (spec = {}, container = {}, labels = {}) =>
    world.kube.create(
      pods("agents"),
      {
        metadata: { generateName: "probe-", labels: { "cb4a.io/capture": "Redirect", ...labels } },
        spec: { serviceAccountName: "coder", containers: [{ name: "agent", image: "agent", ...container }], ...spec },
      },
      { dryRun: "All" },
    );

  test("puts the sidecar before the pod's own init containers, and changes nothing the second time", async () => {
    const { spec } = await create({ initContainers: [{ name: "own", image: "agent" }] });
    expect(spec.initContainers.map(({ name }) => name)).toEqual(["cb4a-capture", "cb4a-sidecar", "own"]);
    const again = (await create(spec)).spec;
    expect([again.containers, again.initContainers.at(-1), again.initContainers.length]).toEqual([
      spec.containers,
      spec.initContainers.at(-1),
      3,
    ]);
  });

  const token = { name: "own", projected: { sources: [{ serviceAccountToken: { audience: "cb4a", path: "token" } }] } };
  test.each([
    { fault: "hostNetwork", spec: { hostNetwork: true } },
    { fault: "a shared process namespace", spec: { shareProcessNamespace: true } },
    { fault: "the id 13441", spec: { securityContext: { supplementalGroups: [13_441] } } },
    { fault: "has the id 13441", container: { securityContext: { runAsUser: 13_441 } } },
    { fault: "is privileged", container: { securityContext: { privileged: true } } },
    { fault: "allows privilege escalation", container: { securityContext: { allowPrivilegeEscalation: true } } },
    ...["NET_ADMIN", "NET_RAW", "SETUID"].map((name) => ({
      fault: `has the capability ${name}`,
      container: { securityContext: { capabilities: { add: [name] } } },
    })),
    { fault: "mounts cb4a-state", container: { volumeMounts: [{ name: "cb4a-state", mountPath: "/state" }] } },
    {
      fault: "a token for the audience cb4a",
      spec: { volumes: [token] },
      container: { volumeMounts: [{ name: "own", mountPath: "/own" }] },
    },
    { fault: "must be NodeAgent, Redirect or Proxy", labels: { "cb4a.io/capture": "none" } },
    { fault: "nodeAgent.enabled", labels: { "cb4a.io/capture": "NodeAgent" } },
  ])("refuses a pod: $fault", async ({ fault, spec, container, labels }) => {
    await expect(create(spec, container, labels)).rejects.toThrow(fault);
  });
});

describe("platforms", () => {
  async function namespace(name, capture = "Redirect", annotations = {}) {
    const labels = { "cb4a.io/inject": "enabled", "cb4a.io/capture": capture };
    await world.kube.create(namespaces(), { metadata: { name, labels, annotations } });
    await world.kube.create(collection("v1", "serviceaccounts")(name), { metadata: { name: "default" } });
    return name;
  }
  const container = (name, fields = {}) => ({ name, image: "agent", ...fields });
  const sized = { resources: { limits: { cpu: "200m", memory: "256Mi" } } };
  const admit = (name, spec = {}, metadata = {}, query = { dryRun: "All" }) =>
    world.kube.create(
      pods(name),
      { metadata: { name: "probe", ...metadata }, spec: { containers: [container("agent", sized)], ...spec } },
      query,
    );
  const sidecarOf = ({ spec }) => spec.initContainers.find(({ name }) => name === "cb4a-sidecar");
  const doctor = async () => (await world.cb4a(["doctor"])).stdout;

  test("the sidecar has a CPU limit only under a quota that demands one", async () => {
    const name = await namespace("quota");
    expect(sidecarOf(await admit(name)).resources.limits.cpu).toBeUndefined();
    const hard = { "limits.cpu": "1" };
    await world.kube.create(resourceQuotas(name), { metadata: { name }, spec: { hard } });
    // No controller runs here to fill in the status, by which admission goes.
    const status = JSON.stringify({ status: { hard, used: { "limits.cpu": "0" } } });
    await world.kubectl(["patch", "quota", name, "-n", name, "--subresource=status", "--type=merge", "-p", status]);
    const unlimited = () => admit(name, { containers: [container("agent")] }).catch(String);
    await eventually(async () => /must specify limits.cpu for: agent$/.test(await unlimited()));
    expect(sidecarOf(await admit(name)).resources.limits.cpu).toBe("500m");
  });

  test.each([
    {
      name: "ratio",
      limit: { type: "Container", maxLimitRequestRatio: { cpu: "3", memory: "2" } },
      resources: { requests: { cpu: "167m", memory: "268435456" }, limits: { cpu: "500m", memory: "536870912" } },
    },
    {
      name: "pod-ratio",
      limit: { type: "Pod", maxLimitRequestRatio: { cpu: "1500m" } },
      resources: { requests: { cpu: "334m", memory: "96Mi" }, limits: { cpu: "500m", memory: "512Mi" } },
    },
    {
      name: "bounds",
      limit: { type: "Container", min: { cpu: "100m" }, max: { cpu: "300m", memory: "0.5Gi" } },
      resources: { requests: { cpu: "100m", memory: "100663296" }, limits: { cpu: "300m", memory: "536870912" } },
    },
  ])("a LimitRange admits the pod: $name", async ({ name, limit, resources }) => {
    await world.kube.create(limitRanges(await namespace(name)), { metadata: { name }, spec: { limits: [limit] } });
    expect(sidecarOf(await admit(name)).resources).toEqual(resources);
  });

  test("variables keep their order, and a container's own Java options come last", async () => {
    const env = [
      { name: "SSL_CERT_FILE", value: "/own" },
      { name: "HEAP", value: "1g" },
      { name: "_JAVA_OPTIONS", value: "-Xmx$(HEAP)" },
    ];
    const { spec } = await admit(await namespace("variables"), { containers: [container("agent", { env })] });
    expect(spec.containers[0].env.slice(-3)).toEqual([
      { name: "SSL_CERT_FILE", value: "/var/run/cb4a/trust/bundle.crt" },
      env[1],
      { name: "_JAVA_OPTIONS", value: expect.stringMatching(/^-Djavax.* -Xmx\$\(HEAP\)$/) },
    ]);
    expect((await admit("variables", spec)).spec.containers[0].env).toEqual(spec.containers[0].env);
  });

  test("Istio's native proxy starts first and is left alone, but only under Proxy capture", async () => {
    const name = await namespace("mesh", "Proxy");
    const initContainers = [
      container("istio-validation"),
      container("istio-proxy", { restartPolicy: "Always" }),
      container("own"),
    ];
    const excluded = "traffic.sidecar.istio.io/excludeInboundPorts";
    const { spec, metadata } = await admit(name, { initContainers }, { annotations: { [excluded]: "15020" } });
    expect(spec.initContainers.map(({ name, env }) => [name, Boolean(env)])).toEqual([
      ["istio-validation", false],
      ["istio-proxy", false],
      ["cb4a-sidecar", true],
      ["own", true],
    ]);
    expect(metadata.annotations[excluded]).toBe("15020,15443");
    const redirected = await admit(name, { initContainers }, { labels: { "cb4a.io/capture": "Redirect" } });
    expect(redirected.spec.initContainers[0].name).toBe("cb4a-capture");
    initContainers[1].volumeMounts = [{ name: "cb4a-state", mountPath: "/state" }];
    await expect(admit(name, { initContainers })).rejects.toThrow("istio-proxy mounts cb4a-state");
  });

  test("on OpenShift the sidecar's user is from the namespace's range, unless Redirect's rules name it", async () => {
    const name = await namespace("openshift", "Redirect", { "openshift.io/sa.scc.uid-range": "1000660000/10000" });
    const proxied = await admit(name, {}, { labels: { "cb4a.io/capture": "Proxy" } });
    expect(sidecarOf(proxied).securityContext.runAsUser).toBe(1_000_669_998);
    expect(sidecarOf(await admit(name)).securityContext.runAsUser).toBe(13_441);
    expect(await doctor()).toMatch(/warn {2}OpenShift: .* in openshift\n/);
  });

  test("a pod that names its own name server is admitted, with a warning that the rules leave it open", async () => {
    const overrides = JSON.stringify({ spec: { dnsConfig: { nameservers: ["192.0.2.53"] } } });
    const run = ["run", "probe", "--image=agent", "--dry-run=server", "--overrides", overrides];
    const { stderr } = await world.kubectl([...run, "-n", await namespace("own-dns")]);
    expect(stderr).toContain("Warning: the agent can reach port 53 of the name server 192.0.2.53");
  });

  test("doctor points from Redirect under Pod Security to the node agent, and says when that is not installed", async () => {
    const name = await namespace("hardened");
    const label = (labels) => world.kube.patch(namespaces(), name, { metadata: { labels } });
    await label({ "pod-security.kubernetes.io/enforce": "restricted" });
    expect(await doctor()).toMatch(/warn {2}Pod Security: .* in hardened\n +Fix: use NodeAgent capture/);
    await label({ "cb4a.io/capture": "NodeAgent" });
    expect(await doctor()).toMatch(/FAIL {2}Node agent: it is not installed, .* in hardened\n/);
    await label({ "cb4a.io/capture": "Proxy" });
  });

  test("doctor names Cilium's socket load balancer, and meshes that a pod cannot work in", async () => {
    const name = await namespace("network");
    const settings = { metadata: { name: "cilium-config" }, data: { "kube-proxy-replacement": "true" } };
    await world.kube.create(configMaps("kube-system"), settings);
    const spec = { initContainers: [container("istio-validation")], containers: [container("istio-proxy")] };
    const made = [
      await admit(name, spec, { name: "both" }, {}),
      await admit(name, spec, { name: "early", labels: { "cb4a.io/capture": "Proxy" } }, {}),
    ];
    const report = await doctor();
    expect(report).toMatch(/FAIL {2}Cilium: .*\n +Fix: .*socketLB.hostNamespaceOnly/);
    expect(report).toMatch(/FAIL {2}Service mesh: 1 pod .*: network\/both\n/);
    expect(report).toMatch(/FAIL {2}Istio: 1 pod .*: network\/early\n/);
    await world.kube.patch(configMaps("kube-system"), "cilium-config", { data: { "bpf-lb-sock-hostns-only": "true" } });
    for (const { metadata } of made) await world.kube.delete(pods(name), metadata);
    expect(await doctor()).not.toMatch(/Cilium|Service mesh|Istio/);
  });
});

test("it makes a second CA before the first runs out, and publishes both", async () => {
  const authorities = async () =>
    JSON.parse(atob((await world.kube.get(secrets("cb4a-system"), "cb4a-keys")).data.authorities));
  const [first] = await authorities();
  await world.stopOperator();
  world.settings.certificates.authorityLifetime = "8000d";
  await world.startOperator();
  const published = async () =>
    atob((await world.kube.get(mutatingWebhooks(), "cb4a-operator")).webhooks[0].clientConfig.caBundle);
  await eventually(async () => (await published()).match(/BEGIN/g).length === 2);
  expect(await published()).toContain(first.cert);
  await eventually(async () => (await agent.email("rotated@example.com")).status === "pending");
});

test("doctor lists the sidecars that an upgrade has left on an older image", async () => {
  await world.stopOperator();
  world.settings.sidecar.image = "cb4a:next";
  await world.startOperator();
  await eventually(async () =>
    /FAIL {2}Stale sidecars: 1 pod on another image than cb4a:next: agents\/coder-.*\n +Fix: restart/.test(
      (await world.cb4a(["doctor"])).stdout,
    ),
  );
});
