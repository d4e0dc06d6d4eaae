import { randomUUID } from "node:crypto";
import PQueue from "p-queue";
import { approvals } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import type { World } from "../support/world.ts";
import { toolCall } from "../unit/detect/calls.ts";
import { median, percentile, report, timed } from "./measure.ts";
import { shown, simulated } from "./simulated.ts";

export async function approvalsAtScale(world: World) {
  const agent = await world.agent("waiting", { env: { CB4A_REPEAT_WAIT_MS: "25000" } });
  const releases = [];
  for (let index = 0; index < 60; index++) {
    const { metadata, spec } = await world.approval(await agent.email(`release-${index}@example.com`));
    const waiting = agent.email(`release-${index}@example.com`);
    await pause(150);
    const decision = { verdict: "Approve", argumentDigest: spec.request.argumentDigest };
    releases.push(
      await timed(() =>
        Promise.all([world.kube.patch(approvals("agents"), metadata.name, { spec: { decision } }), waiting]),
      ),
    );
  }
  report("from sending a decision to the waiting call's result, p95", `${Math.round(percentile(releases, 0.95))} ms`);
  report("sidecar start to ready", `${Math.round(await median(3, () => agent.sidecar.restart()))} ms`);
  report("`kubectl cb4a list`", `${Math.round(await median(3, () => world.cb4a(["list"])))} ms`);

  const leaving = new AbortController();
  const { operator, origin } = await simulated(world, "crowded", leaving.signal);
  const request = () =>
    operator.request(shown(toolCall("send_email", { to: `${randomUUID()}@example.com` }, "mail.test"), origin));
  const costs = [];
  for (const more of [100, 860]) {
    await new PQueue({ concurrency: 8 }).addAll(Array(more).fill(request));
    await pause(2000);
    costs.push(`${(await median(20, request)).toFixed(0)} ms`);
  }
  report("opening a request beside 100 and 1,000 pending ones", costs.join(" and "));
  leaving.abort();
}
