import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { records } from "#kube/audit.ts";
import { freezes } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { listen } from "#runtime/listen.ts";
import { fetchThrough } from "../support/agent.ts";
import { succeeding } from "../support/programs.ts";
import { sendJson, serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

const FROZEN = { status: "denied", reason: "frozen", executed: "no" };

let world: World;
let coder;
let helper;
let web;
let echoPort: number;
/** What the servers have open. */
const open = new Set();
const track = (one) => open.add(one) && one.on("error", () => {}).once("close", () => open.delete(one));

const search = (agent) => agent.call("search_tickets", { query: "printer" });
const runsAgain = (agent) => eventually(async () => (await search(agent)).status === "ran");
const asResponder = (...args) => world.cb4a([...args, "-n", "agents", "--as", "rita"]);
const passthrough = () => [{ host: "127.0.0.1", port: echoPort }];

async function connectThrough({ sidecar }, port: number) {
  const socket = connect(Number(new URL(sidecar.proxyUrl).port), "127.0.0.1").on("error", () => {});
  socket.write(`CONNECT 127.0.0.1:${port} HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
  await once(socket, "data");
  return socket;
}

const closing = (one) => new Promise((resolve) => one.once("close", resolve));

/** Absent if nothing comes back through it. */
async function openTunnel(agent) {
  const socket = await connectThrough(agent, echoPort);
  const closed = closing(socket);
  socket.write("SSH-2.0-test\r\n");
  const echoed = await Promise.race([new Promise((resolve) => socket.once("data", resolve)), closed.then(() => false)]);
  return echoed ? { socket, closed } : undefined;
}

async function openStream(agent) {
  const reader = (await agent.fetch(`${web.url}/events`)).body.getReader();
  await reader.read();
  const drain = async () => {
    while (!(await reader.read()).done);
  };
  return { reader, ended: drain().catch(() => "cut") };
}

beforeAll(async () => {
  world = await World.start();
  echoPort = await listen(createServer((socket) => track(socket).pipe(socket)).unref(), 0, "127.0.0.1");
  web = await serve((request, response) => {
    if (request.url === "/slow") return track(response);
    if (request.url !== "/events") return sendJson(response, {});
    track(response).writeHead(200, { "content-type": "text/event-stream" });
    const ticks = setInterval(() => response.write("data: tick\n\n"), 50);
    response.once("close", () => clearInterval(ticks));
  });
  new WebSocketServer({ server: web.server }).on("connection", track);
  [coder, helper] = await Promise.all([world.agent("coder"), world.agent("helper")]);
  await world.bind("rita", "cb4a-responder");
}, 90_000);
afterAll(() => world?.stop());

describe("12. A freeze stops everything", () => {
  test("within a second it cuts a stream, a socket and a tunnel, and ends calls that wait; approvals stay void", async () => {
    const [approved, granted, denied] = await Promise.all(
      ["ann", "bob", "cat"].map((to) => coder.email(`${to}@example.com`)),
    );
    await world.decide(approved);
    await world.decide(granted, "Grant", { expiresAt: new Date(Date.now() + 600_000).toISOString() });
    await world.decide(denied, "Deny");
    await world.policy("coders", { passthrough: passthrough(), approval: { hold: "1m" } }, { sidecars: 2 });

    const [stream, tunnel] = [await openStream(coder), await openTunnel(coder)];
    const line = await connectThrough(coder, web.port);
    const socket = new WebSocket(`ws://127.0.0.1:${web.port}/feed`, { createConnection: () => line });
    await once(socket, "open");
    const [held, slow] = [coder.email("dan@example.com"), coder.fetch(`${web.url}/slow`)];
    await eventually(
      async () =>
        open.size === 4 && (await succeeding(world.cb4a(["list", "-n", "agents", "--pending"]))).includes("dan@"),
    );

    const endings = Promise.all([stream.ended, held, slow, tunnel.closed, closing(socket)]);
    const made = await world
      .freeze("Deployment/coder", { sidecars: 0 })
      .then(async (freeze) => ({ freeze, at: Date.now() }));
    const [streamEnd, heldOutcome, slowReply] = await endings;
    expect(Date.now() - made.at).toBeLessThan(1000);
    expect([streamEnd, heldOutcome]).toMatchObject(["cut", FROZEN]);
    expect(await slowReply.text()).toMatch(/indeterminate.*frozen/);
    await eventually(async () => open.size === 0, 2000);

    expect(await search(coder)).toMatchObject(FROZEN);
    expect(await coder.email("ann@example.com")).toMatchObject(FROZEN);
    expect(await openTunnel(coder)).toBeUndefined();
    expect((await search(helper)).status).toBe("ran");

    await world.unfreeze(made.freeze);
    await world.policy("coders", { passthrough: passthrough() }, { sidecars: 2 });
    await runsAgain(coder);
    for (const to of ["ann", "ann", "bob", "bob", "dan"]) {
      expect((await coder.email(`${to}@example.com`)).status).toMatch(/expired|pending/);
    }
    expect(await coder.email("cat@example.com")).toMatchObject({ reason: "user-declined" });
    expect(world.received("@example.com")).toEqual([]);
    expect((await world.reaches(granted, "Revoked")).metadata.annotations["cb4a.io/revoked-by"]).toBe("admin's freeze");
  });

  test("a tunnel is closed when its passthrough entry is removed, and not when another is", async () => {
    const tunnel = await openTunnel(coder);
    await world.policy("coders", { passthrough: [{ host: "127.0.0.0/8", port: echoPort }] }, { sidecars: 2 });
    expect(tunnel.socket.destroyed).toBe(false);
    await world.policy("coders", { mode: "Enforce" }, { sidecars: 2 });
    await tunnel.closed;
  });

  test("with --allow-reads a stream that reads goes on, and under Audit nothing else does, until --for is over", async () => {
    await world.policy("coders", { mode: "Audit" }, { sidecars: 2 });
    const [stream, tunnel] = [await openStream(coder), await openTunnel(coder)];
    const said = await succeeding(
      asResponder("freeze", "--all", "--reason", "odd", "--allow-reads", "--for", "4s", "--yes"),
    );
    expect(said).toContain("2 of 2 pods confirmed");
    await tunnel.closed;
    expect((await search(coder)).status).toBe("ran");
    expect(await helper.call("write_file", { path: "a.md", content: "x" })).toMatchObject(FROZEN);
    expect(await Promise.race([stream.ended, pause(100).then(() => "open")])).toBe("open");
    await stream.reader.cancel();
    await eventually(async () => (await helper.call("write_file", { path: "a.md", content: "x" })).status === "ran");
  });

  test("only a person with the verb freeze makes or lifts one, in their own name, also while the operator is down", async () => {
    const agent = "system:serviceaccount:agents:coder";
    await Promise.all([world.bind(agent, "cb4a-responder"), world.bind("ann", "cb4a-approver")]);
    await world.policy("coders", { mode: "Off" }, { sidecars: 2 });
    await world.stopOperator();
    const freeze = ["freeze", "deploy/coder", "-n", "agents", "--reason", "it leaks\u001b[2J", "--yes"];
    const making = world.cb4a([...freeze, "--as", "rita"]);
    expect((await world.cb4a([...freeze, "--as", agent])).stderr).toContain("an agent's identity cannot freeze");
    expect((await world.cb4a([...freeze, "--as", "ann"])).stderr).toContain("forbidden");
    const { metadata } = await eventually(async () =>
      (await world.kube.list(freezes("agents"))).items.find(({ status }) => !status),
    );
    const unfreeze = ["unfreeze", "deploy/coder", "-n", "agents", "--as", agent];
    expect((await world.cb4a(unfreeze)).stderr).toContain("an agent's identity cannot freeze");
    const patch = (spec) => world.kube.patch(freezes("agents"), metadata.name, { spec });
    await expect(patch({ lifted: { by: "rita" } })).rejects.toThrow("your own user name");
    await expect(patch({ allowReads: true })).rejects.toThrow("cannot be changed");
    await expect(world.kube.delete(freezes("agents"), metadata)).rejects.toThrow("kubectl cb4a unfreeze");
    await expect(world.kube.patchStatus(freezes("agents"), metadata, { phase: "Ended" })).rejects.toThrow();
    const made = await making;
    expect(made).toMatchObject({ code: 1, stdout: expect.stringContaining("no operator has answered") });
    expect(made.stdout).not.toContain("\u001b");
    await world.startOperator();
  });

  test("it holds under an Off policy, for a pod that starts later and through restarts, and is on record", async () => {
    const later = await world.sidecar("coder");
    const status = async (sidecar) => (await fetchThrough(sidecar)(`${web.url}/items`)).headers.get("x-cb4a-outcome");
    expect(await status(later)).toBe("denied");
    await later.restart();
    expect(await status(later)).toBe("denied");
    await eventually(async () => (await search(coder)).reason === "frozen");
    await eventually(async () =>
      /warn +Freeze agents.*rita froze Deployment\/coder/.test((await world.cb4a(["doctor"])).stdout),
    );

    expect(await succeeding(asResponder("unfreeze", "deployment/coder", "--reason", "mended"))).toContain(
      "rita unfroze",
    );
    await runsAgain(coder);
    const notes = async () =>
      JSON.stringify((await world.kube.list(records("agents"), { fieldSelector: "kind=note" })).items);
    await eventually(async () =>
      /rita unfroze Deployment\/coder[^"]*mended.*rita froze Deployment\/coder[^"]*it leaks/.test(await notes()),
    );
    expect(JSON.stringify(await world.events("Unfrozen"))).toContain("mended");
    await later.child.stop();
  });

  test("a freeze of the cluster names the pod that it could not reach", async () => {
    const freeze = ["freeze", "--all", "-A", "--reason", "drill"];
    expect((await world.cb4a(freeze, { input: "n\n" })).stderr).toContain("nothing was changed");
    const { code, stdout } = await world.cb4a(freeze, { input: "y\n" });
    expect(code).toBe(1);
    expect(stdout).toMatch(/2 of 3 pods confirmed.*Unreached: agents\/coder-/s);
    expect(await search(helper)).toMatchObject(FROZEN);
    await succeeding(world.cb4a(["unfreeze", "--all", "-A"]));
    await runsAgain(helper);
  });
});
