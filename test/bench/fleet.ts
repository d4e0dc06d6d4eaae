import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import { pino } from "pino";
import { showCall } from "#core/decide/show.ts";
import { findSidecar } from "#kube/pod.ts";
import { approvals, policies } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { ConfigWatcher } from "#sidecar/link/config-watcher.ts";
import { OperatorClient } from "#sidecar/link/operator-client.ts";
import { RecordQueue } from "#sidecar/link/record-queue.ts";
import { until } from "#trial/child.ts";
import { createPod, sidecarToken } from "#trial/workload.ts";
import type { World } from "../support/world.ts";
import { judged, toolCall } from "../unit/detect/calls.ts";
import { median, megabytes, percentile, prose, report, timed } from "./measure.ts";

const log = pino({ level: "silent" });
const shown = (call, origin) => showCall(judged(call), { key: "bench", origin, traceId: randomUUID() });

/** A sidecar's own link to the operator, with its own pod and token, and no proxy. */
export async function simulated(world: World, namespace: string, signal: AbortSignal) {
  const pod = await createPod(world.site, { namespace, name: "coder" });
  const tokenFile = join(world.site.folder, `${pod.metadata.uid}.token`);
  await writeFile(tokenFile, await sidecarToken(world.site, pod));
  const ca = findSidecar(pod).env.find(({ name }) => name === "CB4A_OPERATOR_CA").value;
  const operator = new OperatorClient(`https://127.0.0.1:${world.replicas[0].ports.sidecars}`, tokenFile, ca);
  const standing = new ConfigWatcher(log);
  const start = { id: randomUUID(), numbered: 0 };
  void standing.follow(operator, start.id, signal);
  const { origin } = (await until(() => standing.current())).snapshot;
  return {
    operator,
    standing,
    origin,
    recorder: new RecordQueue(operator, { start, increment: () => start.numbered++ }, log),
  };
}

const counted = async (world: World) =>
  Number(/calls_total\{tier="1",action="allow"\} (\d+)/.exec(await world.metrics())?.[1] ?? 0);

export async function fleet(world: World, size: number) {
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const sidecars = await new PQueue({ concurrency: 16 }).addAll(
    Array.from({ length: size }, (_, index) => () => simulated(world, `fleet-${index % 10}`, leaving.signal)),
  );
  const spec = { rules: [{ name: "rule", type: "SOFT", tier: 3, when: 'tool.name == "x"' }] };
  const spread = await timed(async () => {
    await world.kube.create(policies("cb4a-system"), {
      apiVersion: "cb4a.io/v1alpha1",
      kind: "Cb4aPolicy",
      metadata: { name: "fleet" },
      spec,
    });
    await until(() => sidecars.every(({ standing }) => standing.current().snapshot.policies.length === 1));
  });
  report(`a policy change reaches ${size} sidecars`, `${Math.round(spread)} ms`);
  await pause(3000);

  const [before, seconds, perTick] = [await counted(world), 20, 100];
  const call = shown(toolCall("search_tickets", { query: prose(200) }, "tools.test"), sidecars[0].origin);
  const took = await timed(async () => {
    for (
      let [sent, start] = [0, performance.now()];
      sent < seconds * 2000;
      await pause(start + sent / 2 - performance.now())
    ) {
      for (const end = sent + perTick; sent < end; sent++) {
        sidecars[sent % size].recorder.record(() => ({
          kind: "call",
          id: randomUUID(),
          at: new Date().toISOString(),
          call,
          action: "allow",
          enforced: true,
          review: false,
        }));
      }
    }
    await Promise.all(sidecars.map(({ recorder }) => recorder.close()));
  });
  report(
    `2,000 records a second for ${seconds} s`,
    `${(await counted(world)) - before} of ${seconds * 2000} stored after ${(took / 1000).toFixed(1)} s; operator ${megabytes(world.replicas[0].child.pid)} MB`,
  );

  await world.stopOperator();
  await world.startOperator();
  const back = [];
  await until(
    async () =>
      back.push(sidecars.filter(({ standing }) => standing.connected).length) && (back.at(-1) === size || pause(950)),
    120_000,
  );
  report("sidecars connected, each second after an operator restart", back.join(", "));
  leaving.abort();
}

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
