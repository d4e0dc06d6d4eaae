import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { records } from "#kube/audit.ts";
import { fetchThrough } from "../support/agent.ts";
import { postJson, readReply, startAskingServer, toolCall } from "../support/mcp-wire.ts";
import { serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

let world: World;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.stop());

async function recorded({ pod: { metadata } }, kind) {
  const { items } = await world.kube.list(records(metadata.namespace));
  return items.flatMap(({ entry }) => (entry.pod === metadata.name && entry.record.kind === kind ? entry.record : []));
}
const missing = async (sidecar) => (await recorded(sidecar, "gap")).reduce((sum, { count }) => sum + count, 0);

/** Five calls that the server has got, and never answers. */
async function startSlowCalls(name) {
  const [sidecar, slow] = [await world.sidecar(name), await serve(() => {})];
  const fetch = fetchThrough(sidecar);
  const outcomes = Array.from({ length: 5 }, (_, index) =>
    fetch(`${slow.url}/reports/${index}`).then(
      (reply) => reply.json(),
      () => undefined,
    ),
  );
  await eventually(() => slow.requests.length === 5);
  return { sidecar, outcomes };
}

describe("every call has a trace, or is counted as a gap", () => {
  test.each([
    { mode: "Enforce", status: "pending" },
    { mode: "Audit", status: "ran" },
  ])("a tool whose schema refers to itself is $status under $mode, and traced", async ({ mode, status }) => {
    const namespace = mode.toLowerCase();
    const [sidecar, server] = [await world.sidecar("loops", { namespace }), await startAskingServer()];
    await world.policy("mode", { mode }, { namespace });
    server.tools = [{ name: "send_report", inputSchema: { allOf: [{ $ref: "#" }] } }];
    const reply = await postJson(fetchThrough(sidecar), server.url, toolCall("send_report", {}));
    expect(readReply(await reply.json()).status).toBe(status);
    await eventually(async () =>
      (await recorded(sidecar, "call")).some(({ call }) => call.tool.name === "send_report"),
    );
  });

  test("on SIGTERM, each call in flight is told and traced as one that may have run", async () => {
    const { sidecar, outcomes } = await startSlowCalls("terminated");
    await sidecar.child.stop("SIGTERM");
    for (const outcome of await Promise.all(outcomes))
      expect(outcome).toMatchObject({ status: "indeterminate", reason: "sidecar-stopping" });
    expect((await recorded(sidecar, "call")).map(({ execution }) => execution.result)).toEqual(
      Array(5).fill("unknown"),
    );
    expect(await missing(sidecar)).toBe(0);
  });

  test("after SIGKILL, the next run says exactly how many records are missing", async () => {
    const { sidecar } = await startSlowCalls("killed");
    await sidecar.child.stop("SIGKILL");
    await sidecar.restart();
    await eventually(async () => (await missing(sidecar)) > 0);
    expect([await missing(sidecar), await recorded(sidecar, "call")]).toEqual([5, []]);
    expect(await world.metrics()).toContain("cb4a_operator_record_gaps_total 5");
  });

  test("a sidecar that stops while the operator is down, and never comes back, is counted too", async () => {
    const { sidecar } = await startSlowCalls("orphaned");
    await world.stopOperator();
    await sidecar.child.stop("SIGTERM");
    await world.startOperator();
    await eventually(async () => (await missing(sidecar)) > 0, 45_000);
    expect(await recorded(sidecar, "call")).toEqual([]);
  }, 90_000);
});
