import { once } from "node:events";
import { connect } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { approvals, mutatingWebhooks, pods, secrets } from "#kube/resources.ts";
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
    { fault: "must be Redirect or Proxy", labels: { "cb4a.io/capture": "none" } },
  ])("refuses a pod: $fault", async ({ fault, spec, container, labels }) => {
    await expect(create(spec, container, labels)).rejects.toThrow(fault);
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
