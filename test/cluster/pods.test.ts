import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PROBE_ADDRESS } from "#runtime/capture-rules.ts";
import { until } from "#trial/child.ts";
import { succeeding } from "../support/programs.ts";
import { Node } from "./node.ts";
import {
  container,
  DATABASE_HOST,
  helmUpgrade,
  idlePod,
  loadImages,
  namespace,
  prepareInstallation,
  startServers,
  TOOLS_HOST,
  workload,
} from "./setup.ts";

const MCP_URL = `https://${TOOLS_HOST}/mcp`;
const AGENTS = { Node: ["node", "/node-agent.mjs"], Python: ["python", "/python_agent.py"] };
const INJECTED = { "cb4a.io/inject": "enabled" };
const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };
const UNPRIVILEGED = {
  runAsNonRoot: true,
  runAsUser: 1000,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

let node: Node;
let values;
let database;

const exec = (command, target = "deploy/coder", space = "agents") =>
  node.kubectl(["exec", "-n", space, target, "-c", "agent", "--", ...command]);
const script = (source, ...rest) => exec(["node", "-e", source], ...rest);
const ready = (target, space = "agents") =>
  succeeding(node.kubectl(["rollout", "status", target, "-n", space, "--timeout=120s"])).catch(async (cause) => {
    const events = await node.kubectl(["events", "-n", space]);
    const logs = await node.kubectl(["logs", target, "-n", space, "--all-containers", "--ignore-errors", "--tail=20"]);
    throw new Error(`${target} is not ready:\n${events.output}\n${logs.output}`, { cause });
  });
const seen = async () =>
  JSON.parse(await succeeding(node.kubectl(["get", "--raw", "/api/v1/namespaces/servers/services/tools:8080/proxy/"])));
const callsTo = async (to) => (await seen()).calls.filter((call) => call.to === to);
const email = (program, to, ...rest) =>
  succeeding(exec([...program, MCP_URL, "send_email", JSON.stringify({ to, body: "Hello" })], ...rest));
const traces = async () => (await node.cb4a(["trace", "--housekeeping", "--limit", "500"])).stdout;
const dial = (host, port) =>
  `require("net").connect(${port}, "${host}").on("error", (e) => console.log(e.code)).on("data", (d) => console.log(String(d))).write("\\0\\0raw")`;
const datagram = (family, host) =>
  `const s = require("dgram").createSocket("${family}"); s.send("x", 7000, "${host}", () => s.close())`;

/** It has OpenShift's annotation, so its sidecars run as 1000669998. */
const LOCKED = namespace("locked", { ...INJECTED, ...RESTRICTED, "cb4a.io/capture": "NodeAgent" });
LOCKED.metadata.annotations = { "openshift.io/sa.scc.uid-range": "1000660000/10000" };
const lockedPod = (name, context = {}, spec = {}) => ({
  ...{ apiVersion: "v1", kind: "Pod", metadata: { name, namespace: "locked" } },
  spec: idlePod({}, { securityContext: { ...UNPRIVILEGED, ...context } }, { restartPolicy: "Never", ...spec }).spec,
});

async function approveAndRun(program, to, pending, ...rest) {
  expect(await callsTo(to)).toEqual([]);
  await until(async () =>
    succeeding(node.cb4a(["approve", pending.approval.name, "-n", pending.approval.namespace, "--yes"])),
  );
  await until(async () => (await email(program, to, ...rest)) === "done\n");
  expect(await email(program, to, ...rest)).not.toBe("done\n");
  expect(await callsTo(to)).toHaveLength(1);
}

beforeAll(async () => {
  node = await Node.start();
  await loadImages(node);
  const servers = await startServers(node);
  database = servers.database;
  // The node has no node agent until a test labels it.
  const nodeAgent = { enabled: true, timeout: "30s", nodeSelector: { "test/node-agent": "yes" } };
  values = { caBundle: servers.caBundle, credentials: { namespaces: ["keyless"] }, nodeAgent };
  await succeeding(node.apply(namespace("keyless", INJECTED)));
  await prepareInstallation(node);
  await helmUpgrade(node, values);
  await succeeding(
    node.apply(namespace("agents", INJECTED), workload("Deployment", "coder", idlePod({ app: "coder" }))),
  );
  // This pod's wait runs out while other tests run.
  await until(() => succeeding(node.apply(LOCKED, lockedPod("too-early"))));
  await Promise.all([ready("deploy/coder"), ready("deploy/tools", "servers")]);
});
afterAll(async () => {
  await node?.stop();
  await database?.stop();
});

describe("an unmodified agent", () => {
  test.each(Object.entries(AGENTS))(
    "in %s makes HTTPS tool calls, is gated, is approved, and runs once",
    async (language, program) => {
      const to = `${language.toLowerCase()}@example.com`;
      const pending = JSON.parse(await email(program, to));
      expect(pending.status).toBe("pending");
      expect((await node.get("toolapproval", pending.approval.name)).spec.request.origin).toEqual({
        namespace: "agents",
        serviceAccount: "default",
        workload: "Deployment/coder",
      });
      await approveAndRun(program, to, pending);
    },
  );

  test("trusts the pod's CA in curl, over HTTP/2, in git, and in an in-cluster Kubernetes client", async () => {
    expect((await exec(["curl", "-sS", "-w", "%{http_code}", `https://${TOOLS_HOST}/page`])).output).toBe("405");
    const overHttp2 = `require("http2").connect("https://${TOOLS_HOST}").request().on("response", (head) => { console.log(String(head[":status"])); process.exit(); })`;
    expect((await script(overHttp2)).output).toBe("405\n");
    expect((await exec(["git", "ls-remote", `https://${TOOLS_HOST}/repo.git`])).stderr).toContain(
      "returned error: 405",
    );
    expect((await exec(["kubectl", "get", "--raw", "/version"])).stdout).toContain("gitVersion");
    expect((await exec(["kubectl", "delete", "configmap", "kube-root-ca.crt"])).stderr).toContain(
      "needs a person's approval",
    );
  });

  test("is told, by host, of a server whose certificate cannot be verified", async () => {
    expect((await exec(["curl", "-sS", "https://tools.servers/page"])).stdout).toMatch(
      /upstream-tls.*TLS to tools\.servers failed/,
    );
  });
});

describe("nothing gets around the sidecar", () => {
  test("a raw socket, UDP and IPv6 reach nothing, although they do from an unguarded pod", async () => {
    const { ipv6 } = await seen();
    const [{ status }] = (await node.get("pods", "-n", "servers")).items;
    const attempts = [
      dial(status.podIP, 5432),
      dial(ipv6, 5432),
      datagram("udp4", status.podIP),
      datagram("udp6", ipv6),
    ];
    for (const source of [...attempts, dial(TOOLS_HOST, 5432)]) await script(source);
    const packetSocket = ["python", "-c", "import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)"];
    expect((await exec(packetSocket)).stderr).toContain("PermissionError");
    expect(await seen()).toMatchObject({ connections: 0, datagrams: 0 });
    await until(async () => (await traces()).includes(`passthrough: [{host: "${ipv6}", port: 5432}]`));

    await succeeding(node.apply(workload("Deployment", "free", idlePod({ app: "free" }), "servers")));
    await ready("deploy/free", "servers");
    for (const source of attempts) await script(source, "deploy/free", "servers");
    expect(await seen()).toMatchObject({ connections: 2, datagrams: 2 });
  });

  test("a false Host or server name gets nothing to the server", async () => {
    const { clusterIP } = (await node.get("service", "tools", "-n", "servers")).spec;
    expect(
      (await exec(["curl", "-sS", "-H", "Host: harmless.test", `https://${TOOLS_HOST}/false-host`])).stdout,
    ).toContain("the Host header names harmless.test");
    expect(
      (await exec(["curl", "-sS", "--resolve", `harmless.test:443:${clusterIP}`, "https://harmless.test/false-name"]))
        .stdout,
    ).toContain("upstream-unreachable");
    expect((await seen()).requests.join()).not.toContain("false-");
  });

  test("the agent has none of the sidecar's secrets, cannot become it, and cannot reach the operator or Redis as it", async () => {
    expect((await exec(["ls", "/var/run/cb4a"])).stdout.split("\n").filter(Boolean)).toEqual(["kubernetes", "trust"]);
    const visible = (
      await exec([
        "sh",
        "-c",
        "cat /var/run/cb4a/trust/* /var/run/secrets/kubernetes.io/serviceaccount/ca.crt /proc/[0-9]*/environ",
      ])
    ).stdout;
    expect(visible).toContain("BEGIN CERTIFICATE");
    expect(visible).not.toMatch(/PRIVATE KEY|CB4A_OPERATOR/);
    expect((await script("process.setuid(13441)")).stderr).toContain("EPERM");
    const asSidecar =
      'curl -sS -m 5 -H "Authorization: Bearer $(cat /var/run/secrets/kubernetes.io/serviceaccount/token)" https://cb4a-operator.cb4a-system.svc:8443/v1/snapshots';
    expect((await exec(["sh", "-c", asSidecar])).stdout).toContain("upstream-tls");
    expect(
      (await script(dial("cb4a-redis.cb4a-system.svc", 6379).replace("\\0\\0raw", "*1\\r\\n$4\\r\\nPING\\r\\n")))
        .stdout,
    ).not.toMatch(/PONG|NOAUTH/);
  });

  test("a killed sidecar lets nothing out, and comes back with the same CA", async () => {
    const authority = async () => (await exec(["cat", "/var/run/cb4a/trust/ca.crt"])).stdout;
    const before = await authority();
    const { clusterIP } = (await node.get("service", "tools", "-n", "servers")).spec;
    const kill = () => node.run(["pkill", "-KILL", "--uid", "13441", "--full", "dist/sidecar.js"]);
    await until(async () => (await kill()) && (await script(dial(clusterIP, 5432))).stdout.includes("ECONNREFUSED"));
    expect((await seen()).connections).toBe(2);
    await until(async () => (await exec(["curl", "-sS", `https://${TOOLS_HOST}/page`])).code === 0, 90_000);
    expect(await authority()).toBe(before);
  });

  test("an ephemeral container is confined too, and cannot join the sidecar", async () => {
    const [{ metadata }] = (await node.get("pods", "-l", "app=coder")).items;
    const debug = (...flags) =>
      node.kubectl([
        "debug",
        metadata.name,
        "--image",
        "test/agent:1",
        "--image-pull-policy",
        "Never",
        ...flags,
        "--",
        "sleep",
        "1",
      ]);
    expect((await debug("--profile", "netadmin")).stderr).toContain("has the capability NET_ADMIN");
    expect((await debug("--profile", "baseline", "--target", "cb4a-sidecar")).stderr).toContain(
      "shares the sidecar's processes",
    );
    expect((await debug("--profile", "baseline")).code).toBe(0);
    expect(
      (await node.get("pod", metadata.name)).spec.ephemeralContainers[0].securityContext.capabilities.drop,
    ).toContain("SETUID");
  });
});

describe("workloads", () => {
  test("a CronJob's Job completes with its init container guarded and its records flushed, and a StatefulSet starts", async () => {
    const call = (name, tool, args) => container(name, [...AGENTS.Node, MCP_URL, tool, JSON.stringify(args)]);
    const spec = {
      restartPolicy: "Never",
      initContainers: [call("early", "send_email", { to: "early@example.com" })],
      containers: [call("agent", "write_file", { path: "last-act.md" })],
    };
    const cron = {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name: "nightly" },
      spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: { template: { spec } } } },
    };
    await succeeding(node.apply(cron, workload("StatefulSet", "keeper", idlePod({ app: "keeper" }))));
    await succeeding(node.kubectl(["create", "job", "tonight", "--from", "cronjob/nightly"]));
    await succeeding(node.kubectl(["wait", "--for=condition=Complete", "job/tonight", "--timeout=120s"]));
    expect(await callsTo("early@example.com")).toEqual([]);
    expect(await traces()).toMatch(/CronJob\/nightly +T2 +succeeded +write last-act\.md/);
    await ready("statefulset/keeper");
  });

  test("a Proxy pod is admitted under restricted Pod Security, and is gated", async () => {
    const labels = { ...INJECTED, "cb4a.io/capture": "Proxy", ...RESTRICTED };
    await succeeding(
      node.apply(
        namespace("strict", labels),
        workload("Deployment", "coder", idlePod({ app: "coder" }, { securityContext: UNPRIVILEGED }), "strict"),
      ),
    );
    await ready("deploy/coder", "strict");
    const pending = JSON.parse(await email(AGENTS.Node, "proxied@example.com", "deploy/coder", "strict"));
    await approveAndRun(AGENTS.Node, "proxied@example.com", pending, "deploy/coder", "strict");
  });
});

describe("NodeAgent capture, under restricted Pod Security", () => {
  const IN_POD = ["pod/coder", "locked"];
  const statusOf = async (name) => (await node.get("pod", name, "-n", "locked")).status;
  const becomesReady = () =>
    succeeding(node.kubectl(["wait", "pod/coder", "-n", "locked", "--for=condition=Ready", "--timeout=60s"])).catch(
      async (cause) => {
        const log = await node.kubectl(["logs", "daemonset/cb4a-node-agent", "-n", "kube-system"]);
        throw new Error(`${JSON.stringify(await statusOf("coder"))}\n${log.output}`, { cause });
      },
    );

  test("with no node agent, the pod stops before its agent starts, and says why", async () => {
    await until(async () => (await statusOf("too-early")).phase === "Failed");
    const { initContainerStatuses, containerStatuses } = await statusOf("too-early");
    const [capture, sidecar] = initContainerStatuses;
    expect(capture.state.terminated.message).toMatch(
      /no capture rules after 30 s.*The node node has no ready node agent/,
    );
    expect([sidecar.containerID, containerStatuses[0].containerID]).toEqual([undefined, undefined]);
  });

  test("doctor names a pod that is ahead of its node's agent, and the pod starts when the agent comes", async () => {
    await succeeding(node.apply(lockedPod("coder", {}, { restartPolicy: "Always" })));
    await until(async () => (await statusOf("coder")).initContainerStatuses[0].state.running);
    const { stdout } = await node.cb4a(["doctor"]);
    expect(stdout).toMatch(/warn {2}Node agent: none is ready on 1 node: node\n/);
    expect(stdout).toMatch(/FAIL {2}Capture rules: 1 pod .*: locked\/coder\n/);
    await succeeding(node.kubectl(["label", "node", "node", "test/node-agent=yes"]));
    await becomesReady();
  });

  test("an agent with no proxy variables is gated, and can neither go around the rules nor change them", async () => {
    expect((await exec(["cat", "/proc/1/environ"], ...IN_POD)).stdout).not.toMatch(/_proxy=/i);
    expect(JSON.parse(await email(AGENTS.Node, "locked@example.com", ...IN_POD)).status).toBe("pending");
    expect((await exec(["nft", "flush", "ruleset"], ...IN_POD)).stderr).toContain("Operation not permitted");
    expect((await script("process.setuid(1000669998)", ...IN_POD)).stderr).toContain("EPERM");
    const { ipv6, connections, datagrams } = await seen();
    const [{ status }] = (await node.get("pods", "-n", "servers", "-l", "app=tools")).items;
    const attempts = [
      dial(status.podIP, 5432),
      dial(ipv6, 5432),
      datagram("udp4", status.podIP),
      datagram("udp6", ipv6),
    ];
    await Promise.all(attempts.map((source) => script(source, ...IN_POD)));
    expect(await seen()).toMatchObject({ connections, datagrams });
    expect(await callsTo("locked@example.com")).toEqual([]);
  });

  test("a request to the address that tests the rules is dropped, and does not circle through the sidecar", async () => {
    const { stderr } = await exec(["curl", "-sS", "-m", "3", `http://${PROBE_ADDRESS}/`], ...IN_POD);
    expect(stderr).toMatch(/Empty reply|reset by peer/);
  });

  test("a pod that gets a new network, as after a reboot, gets its rules again", async () => {
    const { podIP, initContainerStatuses } = await statusOf("coder");
    const containers = ["ctr", "--address", node.socket, "--namespace", "k8s.io"];
    const sidecar = initContainerStatuses[1].containerID.replace("containerd://", "");
    const { Spec } = JSON.parse(await node.succeed([...containers, "containers", "info", sidecar]));
    const sandbox = Spec.annotations["io.kubernetes.cri.sandbox-id"];
    await node.succeed([...containers, "tasks", "kill", "--signal", "KILL", sandbox]);
    await until(async () => ![podIP, undefined].includes((await statusOf("coder")).podIP));
    await becomesReady();
    const reply = await until(() => email(AGENTS.Node, "rebooted@example.com", ...IN_POD));
    expect(JSON.parse(reply).status).toBe("pending");
  });

  test.each([
    { fault: "has the id 1000669998", context: { runAsUser: 1_000_669_998 } },
    { fault: "needs runAsUser", context: { runAsUser: undefined } },
  ])("a container that could be the sidecar's user is refused: $fault", async ({ fault, context }) => {
    expect((await node.apply(lockedPod("impostor", context))).stderr).toContain(`container agent ${fault}`);
  });

  test("a pod that was labelled by hand gets no rules into the node's network, or into another pod's", async () => {
    const handMade = (name, capture, spec) => ({
      ...{
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name, namespace: "default", labels: { "cb4a.io/capture": "NodeAgent" } },
      },
      spec: idlePod(
        {},
        {},
        {
          initContainers: [
            container("cb4a-capture", ["sleep", "inf"], capture),
            container("cb4a-sidecar", ["sleep", "inf"], { securityContext: UNPRIVILEGED }),
          ],
          ...spec,
        },
      ).spec,
    });
    await succeeding(
      node.apply(
        handMade("on-node", {}, { hostNetwork: true }),
        handMade("forged", { image: "test/absent:1" }, { nodeName: "node" }),
      ),
    );
    const [{ status }] = (await node.get("pods", "-n", "servers", "-l", "app=tools")).items;
    const { containerID, state } = status.containerStatuses[0];
    const patch = JSON.stringify({ status: { initContainerStatuses: [{ name: "cb4a-capture", containerID, state }] } });
    await succeeding(
      node.kubectl(["patch", "pod/forged", "-n", "default", "--subresource=status", "--type=merge", "-p", patch]),
    );
    const log = await until(async () => {
      const text = await succeeding(node.kubectl(["logs", "daemonset/cb4a-node-agent", "-n", "kube-system"]));
      return text.includes("default/on-node") && text.includes("default/forged") && text;
    });
    expect(log).toMatch(/default\/on-node.*has hostNetwork/);
    expect(log).toMatch(/default\/forged.*no process on this node/);
    expect(await node.succeed(["nft", "list", "tables"])).not.toContain("cb4a");
    await succeeding(node.kubectl(["delete", "pods", "--all", "-n", "default", "--wait=false"]));
  });

  test("new labels on a pod do not let an ephemeral container be the sidecar's user", async () => {
    const kubectl = (...args) => node.kubectl(["-n", "locked", ...args]);
    const { securityContext } = lockedPod("", { runAsUser: 1_000_669_998 }).spec.containers[0];
    const patch = { spec: { ephemeralContainers: [container("late", ["sleep", "1"], { securityContext })] } };
    await succeeding(kubectl("label", "pod/too-early", "--overwrite", "cb4a.io/injected-", "cb4a.io/capture=Proxy"));
    const { stderr } = await kubectl(
      "patch",
      "pod/too-early",
      "--subresource=ephemeralcontainers",
      "-p",
      JSON.stringify(patch),
    );
    expect(stderr).toContain("container late has the id 1000669998");
  });
});

describe("an agent that holds only placeholders", () => {
  const token = randomBytes(16).toString("hex");
  const inPod = (line) => exec(["sh", "-c", line], "deploy/coder", "keyless");
  const sql = (statement) =>
    inPod(
      `psql "host=${DATABASE_HOST} user=app dbname=postgres sslmode=verify-full sslrootcert=$SSL_CERT_FILE" -Atc '${statement}'`,
    );

  beforeAll(async () => {
    const metadata = { name: "keys", namespace: "keyless" };
    const spec = {
      endpoints: [{ host: DATABASE_HOST, protocol: "PostgreSQL" }],
      credentials: [
        { name: "tools", hosts: [TOOLS_HOST], env: "TOOLS_TOKEN", token: { secretName: "keys", key: "token" } },
        { name: "db", hosts: [DATABASE_HOST], env: "PGPASSWORD", postgres: { secretName: "keys", key: "password" } },
      ],
    };
    const secret = { apiVersion: "v1", kind: "Secret", metadata, stringData: { token, password: database.password } };
    await succeeding(node.apply(secret, { apiVersion: "cb4a.io/v1alpha1", kind: "Cb4aPolicy", metadata, spec }));
    await succeeding(node.kubectl(["wait", "cb4apolicy/keys", "-n", "keyless", "--for=condition=CredentialsReady"]));
    await succeeding(node.apply(workload("Deployment", "coder", idlePod({ app: "coder" }), "keyless")));
    await ready("deploy/coder", "keyless");
  });

  test("calls a server with the real token", async () => {
    await succeeding(inPod(`curl -sS --oauth2-bearer "$TOOLS_TOKEN" https://${TOOLS_HOST}/page`));
    expect((await seen()).authorizations).toContain(`Bearer ${token}`);
  });

  test("reads PostgreSQL over TLS, and drops a table once it is approved, once", async () => {
    const create = () => database.directly("create table drafts as select 7 as id");
    await create();
    expect((await sql("select id from drafts")).output).toBe("7\n");
    const { stderr } = await sql("drop table drafts");
    expect(stderr).toContain('"status":"pending"');
    const [, name] = /"name":"([\w-]+)"/.exec(stderr);
    await until(async () => succeeding(node.cb4a(["approve", name, "-n", "keyless", "--yes"])));
    await until(async () => (await sql("drop table drafts")).stdout === "DROP TABLE\n");
    await create();
    expect((await sql("drop table drafts")).stderr).toContain("CB4A:");
    expect(await database.directly("select id from drafts")).toEqual([{ id: 7 }]);
  });

  test("finds neither secret in its container, its pod's spec or the sidecar's log", async () => {
    const files = await inPod("cat /proc/[0-9]*/environ $(find /var/run /tmp -type f)");
    const pods = JSON.stringify(await node.get("pods,toolapprovals", "-n", "keyless"));
    const log = await succeeding(node.kubectl(["logs", "deploy/coder", "-n", "keyless", "-c", "cb4a-sidecar"]));
    expect(files.stdout).toContain("PGPASSWORD=cb4a-placeholder-db");
    for (const secret of [token, database.password]) expect([files.stdout, pods, log].join()).not.toContain(secret);
  });
});

describe("operations", () => {
  test("a policy change takes effect with no restart: a protocol in which the server speaks first passes through", async () => {
    const policy = {
      apiVersion: "cb4a.io/v1alpha1",
      kind: "Cb4aPolicy",
      metadata: { name: "database" },
      spec: { passthrough: [{ host: TOOLS_HOST, port: 5432 }] },
    };
    await succeeding(node.apply(policy));
    await until(async () =>
      (await script(dial(TOOLS_HOST, 5432).replace(/\.write.*/, ""))).stdout.includes("greeting"),
    );
    await until(async () => (await traces()).includes(`policy passes ${TOOLS_HOST} through`));
  });

  test("records outlast PostgreSQL's pod, and those of calls made meanwhile arrive", async () => {
    const visit = (path) => succeeding(exec(["curl", "-sS", `https://${TOOLS_HOST}/${path}`]));
    await visit("before-restart");
    await until(async () => (await traces()).includes("before-restart"));
    await succeeding(node.kubectl(["delete", "pod", "cb4a-postgresql-0", "-n", "cb4a-system"]));
    await visit("during-restart");
    await until(async () => (await traces()).includes("during-restart"));
    expect(await traces()).toContain("before-restart");
  });

  test("doctor finds nothing wrong, and then a labelled pod with no sidecar", async () => {
    expect(await until(async () => succeeding(node.cb4a(["doctor"])))).toContain("ok    Node agent: ready on 1 node");
    await succeeding(node.kubectl(["label", "pods", "-n", "servers", "-l", "app=free", "cb4a.io/inject=enabled"]));
    expect(await node.cb4a(["doctor"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL {2}Unguarded pods: .*servers\/free-.*\n +Fix: restart/),
    });
  });

  test("no container has met its memory limit, on the Node that the image runs", async () => {
    const killed = (await node.get("pods", "--all-namespaces")).items.flatMap(({ metadata, status }) =>
      [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
        .filter(({ state, lastState }) =>
          [state, lastState].some(({ terminated }) => terminated?.reason === "OOMKilled"),
        )
        .map(({ name }) => `${metadata.namespace}/${metadata.name} ${name}`),
    );
    expect(killed).toEqual([]);
  });

  test("a chart upgrade and the loss of the leading replica drop no pending approval", async () => {
    const pending = JSON.parse(await email(AGENTS.Node, "patient@example.com"));
    await helmUpgrade(node, { ...values, logLevel: "debug" });
    const leader = await until(async () => {
      const { holderIdentity } = (await node.get("lease", "cb4a-operator", "-n", "cb4a-system")).spec;
      return (await node.get("pods", "-n", "cb4a-system")).items.find(
        ({ metadata }) => !metadata.deletionTimestamp && holderIdentity.startsWith(metadata.name),
      );
    });
    await succeeding(node.kubectl(["delete", "pod", leader.metadata.name, "-n", "cb4a-system", "--force"]));
    await approveAndRun(AGENTS.Node, "patient@example.com", pending);
  });

  test("after helm uninstall, labelled namespaces take pods, and still delete", async () => {
    await node.succeed([node.tools.helm, "uninstall", "cb4a", "--namespace", "cb4a-system", "--wait"]);
    await until(async () =>
      succeeding(node.apply({ apiVersion: "v1", kind: "Pod", ...idlePod({}), metadata: { name: "after" } })),
    );
    expect(
      await node.kubectl([
        "delete",
        "namespace",
        "agents",
        "strict",
        "locked",
        "keyless",
        "cb4a-system",
        "--timeout=150s",
      ]),
    ).toMatchObject({ code: 0 });
  });
});
