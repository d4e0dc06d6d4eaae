import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { approvals, mutatingWebhooks, pods, serviceAccounts } from "#kube/resources.ts";
import { tokenFor } from "#trial/installation.ts";
import { sidecarToken } from "#trial/workload.ts";
import { openLink } from "../support/link.ts";
import { githubToken } from "../support/secrets.ts";
import { eventually, World } from "../support/world.ts";

let world: World;
let agent;
let neighbour;

beforeAll(async () => {
  world = await World.start();
  [agent, neighbour] = await Promise.all([world.agent("coder"), world.agent("coder", { namespace: "other" })]);
  await world.bind("ann", "cb4a-approver");
  await world.bind("uma", "cb4a-unblocker");
  await world.bind("otto", "cb4a-approver", "other");
});
afterAll(() => world?.stop());

async function patchAs(user, outcome, decision = {}) {
  const { argumentDigest } = (await world.approval(outcome)).spec.request;
  const patch = { spec: { decision: { verdict: "Approve", argumentDigest, ...decision } } };
  return world.kubectl([
    "patch",
    "toolapproval",
    outcome.approval.name,
    "--as",
    user,
    "--type",
    "merge",
    "-p",
    JSON.stringify(patch),
  ]);
}

function callOperator(path, token) {
  const ca = agent.sidecar.pod.spec.initContainers[0].env.find(({ name }) => name === "CB4A_OPERATOR_CA").value;
  const options = { dispatcher: new Agent({ connect: { ca } }), headers: { authorization: `Bearer ${token}` } };
  return fetch(`https://127.0.0.1:${world.service.sidecars.port}${path}`, options);
}

describe("an agent cannot give itself authority", () => {
  test("one origin tries another's approval, or an agent's identity tries to approve: refused", async () => {
    const pending = await agent.email("own@example.com");
    const colleague = await world.agent("colleague");
    for (const name of ["coder", "colleague"]) {
      const user = `system:serviceaccount:agents:${name}`;
      await world.bind(user, "cluster-admin");
      expect((await world.cb4a(["approve", pending.approval.name, "--yes", "--as", user])).stderr).toContain(
        "an agent cannot decide",
      );
    }

    await world.decide(pending);
    for (const other of [colleague, neighbour]) {
      expect((await other.email("own@example.com")).status).toBe("pending");
      expect((await globalThis.fetch(`${other.sidecar.proxyUrl}/v1/approvals/${pending.approval.name}`)).status).toBe(
        404,
      );
    }
    expect(world.received("own@")).toEqual([]);
  });

  test("an agent's identity cannot write policy, create an approval or forge its status", async () => {
    const as = ["--as", "system:serviceaccount:agents:coder"];
    const policy = {
      apiVersion: "cb4a.io/v1alpha1",
      kind: "Cb4aPolicy",
      metadata: { name: "mine" },
      spec: { mode: "Off" },
    };
    expect((await world.kubectl(["create", ...as, "-f", "-"], { input: JSON.stringify(policy) })).stderr).toContain(
      "an agent cannot change policy",
    );

    const pending = await agent.email("forged@example.com");
    const copy = { ...(await world.approval(pending)), metadata: { name: "forged" } };
    expect((await world.kubectl(["create", ...as, "-f", "-"], { input: JSON.stringify(copy) })).stderr).toContain(
      "only the operator",
    );
    const forging = [
      "patch",
      "ta",
      pending.approval.name,
      ...as,
      "--subresource",
      "status",
      "--type",
      "merge",
      "-p",
      '{"status":{"phase":"Approved"}}',
    ];
    expect((await world.kubectl(forging)).stderr).toContain("only the operator");
  });

  test("an agent may withdraw its request, and cannot lift a denial", async () => {
    const withdraw = ({ approval }) =>
      globalThis
        .fetch(`${agent.sidecar.proxyUrl}/v1/approvals/${approval.name}`, { method: "DELETE" })
        .then((reply) => reply.json());
    const [given, denied] = [await agent.email("withdrawn@example.com"), await agent.email("no@example.com")];
    await world.decide(denied, "Deny");
    expect((await withdraw(given)).reason).toBe("request-withdrawn");
    await world.reaches(given, "Revoked");
    expect((await withdraw(denied)).status).toBe("denied");
    expect((await agent.email("no@example.com")).status).toBe("denied");
  });

  test("the operator takes only a pod's token for its own audience", async () => {
    const unbound = await tokenFor(world.kube, "agents", "coder", { audiences: ["cb4a"] });
    for (const token of [
      await tokenFor(world.kube, "agents", "coder"),
      unbound,
      world.site.plane.access.token,
      "nonsense",
    ]) {
      expect((await callOperator("/v1/snapshots", token)).status).toBe(401);
    }
  });

  test.each([
    ["pod", ({ metadata }) => world.kube.delete(pods("agents"), metadata)],
    ["account", ({ spec }) => world.kube.delete(serviceAccounts("agents"), { name: spec.serviceAccountName })],
  ])("a token ends with its %s, but for its last records", async (kind, remove) => {
    const { pod, send } = await openLink(world, `ending-${kind}`);
    const confirm = () => send("/v1/standing", { policies: [] });
    expect(await confirm()).toEqual({});
    await remove(pod);
    await eventually(async () => (await confirm()).reason === "unauthorized", 5000);
    expect(await send("/v1/records", { id: crypto.randomUUID(), gaps: 0, records: [] })).toEqual({});
  });
});

describe("one namespace can neither see nor spend another's", () => {
  test("a sidecar's Redis user takes its own namespace's tokens, and can do nothing else", async () => {
    await world.decide(await agent.email("kept@example.com"));
    const [key] = await world.redis.client.keys("cb4a:token:agents:*");
    const stream = (
      await callOperator("/v1/snapshots", await sidecarToken(world.site, neighbour.sidecar.pod))
    ).body.getReader();
    const { username, password } = JSON.parse(Buffer.from((await stream.read()).value).toString()).redis;
    await stream.cancel();

    const redis = new Redis(world.redis.port, "127.0.0.1", { username, password, disableClientInfo: true });
    expect(await redis.getdel("cb4a:token:other:none")).toBeNull();
    for (const attempt of [
      () => redis.getdel(key),
      () => redis.set("cb4a:token:other:x", "{}"),
      () => redis.keys("*"),
      () => redis.eval("return 1", 0),
    ]) {
      await expect(attempt()).rejects.toThrow("NOPERM");
    }
    redis.disconnect();
  });

  test("a user with rights in one namespace sees and decides nothing of another", async () => {
    const pending = await agent.email("private@example.com");
    await neighbour.call("search_tickets", { query: "theirs" });
    const commands = [
      ["list"],
      ["trace"],
      ["trace", pending.approval.name],
      ["review"],
      ["stats"],
      ["suggest"],
      ["approve", pending.approval.name, "-y"],
    ];
    for (const command of [...commands.map((one) => [...one, "-n", "agents"]), ["trace", "-A"]]) {
      expect((await world.cb4a([...command, "--as", "otto"])).stderr, command.join(" ")).toContain("forbidden");
    }
    const own = await eventually(async () =>
      [(await world.cb4a(["trace", "--export", "-n", "other", "--as", "otto"])).stdout].find((text) =>
        text.includes("theirs"),
      ),
    );
    expect(own).not.toContain('"agents"');
    expect((await world.cb4a(["trace", pending.approval.name, "-n", "other", "--as", "otto"])).stderr).toContain(
      "no trace",
    );
  });

  test("the audit API answers only the API server's front proxy", async () => {
    const dispatcher = new Agent({
      connect: {
        rejectUnauthorized: false,
        cert: readFileSync(join(world.site.plane.kubeconfig, "../tls-cert-file")),
        key: readFileSync(join(world.site.plane.kubeconfig, "../tls-private-key-file")),
      },
    });
    const url = `https://127.0.0.1:${world.service.cluster.port}/apis/audit.cb4a.io/v1alpha1/namespaces/agents/records`;
    expect((await fetch(url, { dispatcher, headers: { "x-remote-user": "admin" } })).status).toBe(401);
  });
});

describe("a decision", () => {
  test("by plain kubectl patch is stamped, and is written once", async () => {
    const pending = await agent.email("patched@example.com");
    expect((await patchAs("ann", pending, { argumentDigest: `hmac-sha256:${"0".repeat(64)}` })).stderr).toContain(
      "not the digest of the request",
    );
    expect((await patchAs("ann", pending, { decidedBy: "somebody-else" })).code).toBe(0);
    expect((await world.reaches(pending, "Approved")).spec.decision).toMatchObject({
      decidedBy: "ann",
      via: "kubectl",
    });
    expect((await patchAs("uma", pending, { verdict: "Deny" })).stderr).toContain("ann has already decided");
    await expect(
      world.kube.patch(approvals("agents"), pending.approval.name, { spec: { request: { tier: 1 } } }),
    ).rejects.toThrow("the request cannot be changed");
    expect((await agent.email("patched@example.com")).status).toBe("ran");
  });

  test("on T4 needs the verb unblock and a reason, and lets that one call through", async () => {
    const body = `key ${githubToken()}`;
    const blocked = await agent.email("t4@example.com", body);
    expect(blocked.status).toBe("blocked");
    expect((await patchAs("ann", blocked, { message: "fine" })).stderr).toContain('lacks the verb "unblock"');
    expect((await patchAs("uma", blocked)).stderr).toContain("needs a reason");
    expect((await world.cb4a(["approve", blocked.approval.name, "-y", "--as", "uma"])).stderr).toContain(
      "needs --reason",
    );
    expect(
      (await world.cb4a(["approve", blocked.approval.name, "-y", "--as", "uma", "--reason", "a revoked key"])).code,
    ).toBe(0);
    await world.reaches(blocked, "Approved");
    expect((await agent.email("t4@example.com", body)).status).toBe("ran");
    expect(world.received("t4@")).toHaveLength(1);
  });

  test("is held to the same lines by the API server alone, while the webhook is absent", async () => {
    const pending = await agent.email("alone@example.com");
    await world.kube.delete(mutatingWebhooks(), { name: "cb4a-operator" });
    await eventually(async () =>
      (await patchAs("ann", pending, { decidedBy: "uma", verdict: "Grant" })).stderr.includes("needs the verb grant"),
    );
    const agentUser = "system:serviceaccount:agents:coder";
    expect((await patchAs(agentUser, pending, { decidedBy: agentUser })).stderr).toContain(
      "an agent's identity cannot decide",
    );
    expect((await patchAs("ann", pending, { decidedBy: "uma" })).stderr).toContain("must be your own user name");
    expect((await patchAs("ann", pending, { decidedBy: "ann" })).code).toBe(0);
    expect((await patchAs("uma", pending, { decidedBy: "uma" })).stderr).toContain("written once");
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "bare" },
      spec: { serviceAccountName: "coder", containers: [{ name: "agent", image: "agent" }] },
    };
    expect((await world.kubectl(["create", "-f", "-"], { input: JSON.stringify(pod) })).stderr).toContain(
      "got no sidecar",
    );
  });
});
