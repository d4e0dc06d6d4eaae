import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline, Transform } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import tls from "node:tls";
import PQueue from "p-queue";
import { pino } from "pino";
import { request } from "undici";
import { showCall } from "#core/decide/show.ts";
import { findSidecar } from "#kube/pod.ts";
import { collection, namespaces, objectKey, pods, serviceAccounts } from "#kube/resources.ts";
import { ConfigWatcher } from "#sidecar/link/config-watcher.ts";
import { OperatorClient } from "#sidecar/link/operator-client.ts";
import { RecordQueue } from "#sidecar/link/record-queue.ts";
import { until } from "#trial/child.ts";
import { GUARDED_LABELS } from "#trial/installation.ts";
import { createPod, sidecarToken } from "#trial/workload.ts";
import type { World } from "../support/world.ts";
import { judged } from "../unit/detect/calls.ts";

const PODS_PER_WORKLOAD = 10;
const WORKLOADS_PER_NAMESPACE = 5;

// OpenSSL's own first choice. A host's configuration may prefer a curve whose handshake costs four times as much.
tls.DEFAULT_ECDH_CURVE = "X25519:P-256:P-384";

const log = pino({ level: "silent" });
export const shown = (call, origin) => showCall(judged(call), { key: "bench", origin, traceId: randomUUID() });
export const inParallel = (items, work, concurrency = 8) =>
  new PQueue({ concurrency }).addAll(items.map((one) => () => work(one)));

/** Lets sidecars go on a few at a time, so that this process keeps reading its sockets. */
const turns = new PQueue({ concurrency: 100 });

/** It can keep what arrives from its sidecar for a while. */
class HeldClient extends OperatorClient {
  #hold?: { mark: string; arrived(release: () => void): void };

  /** Resolves when this text arrives, to the way to let it through. */
  holdAt(mark: string) {
    return new Promise((arrived) => {
      this.#hold = { mark, arrived };
    });
  }

  async subscribe(...args) {
    await turns.add(() => nextTurn());
    const { messages, confirm } = await super.subscribe(...args);
    const gate = new Transform({
      transform: (chunk, _encoding, done) => {
        if (!this.#hold || !chunk.includes(this.#hold.mark)) return done(null, chunk);
        this.#hold.arrived(() => turns.add(() => nextTurn().then(() => done(null, chunk))));
        this.#hold = undefined;
      },
    });
    return { messages: pipeline(messages, gate, () => {}), confirm };
  }
}

/** A sidecar's own link to the operator, with its own pod, token and connections, and no proxy. */
async function simulate(world: World, pod) {
  const tokenFile = join(world.site.folder, `${pod.metadata.uid}.token`);
  await writeFile(tokenFile, await sidecarToken(world.site, pod));
  const ca = findSidecar(pod).env.find(({ name }) => name === "CB4A_OPERATOR_CA").value;
  const operator = new HeldClient(`https://127.0.0.1:${world.replicas[0].ports.sidecars}`, tokenFile, ca);
  const { namespace, name, uid } = pod.metadata;
  const start = { id: randomUUID(), numbered: 0 };
  const sidecar = {
    pod: { metadata: { namespace, name, uid }, spec: { serviceAccountName: pod.spec.serviceAccountName } },
    tokenFile,
    operator,
    config: new ConfigWatcher(log),
    holdAt: (mark) => operator.holdAt(mark),
    startRecording: () => new RecordQueue(operator, { start, increment: () => start.numbered++ }, log),
    leaving: new AbortController(),
    /** Gives the origin that the operator has found. */
    async start() {
      void sidecar.config.follow(operator, start.id, sidecar.leaving.signal);
      return (await new Promise((ready) => sidecar.config.onChange(ready))).snapshot.origin;
    },
  };
  return sidecar;
}

/** Injected pods of ReplicaSets of Deployments, each Deployment with a service account of its own. */
export async function createFleet(world: World, size: number) {
  const workloads = Array.from({ length: size / PODS_PER_WORKLOAD }, (_, index) => ({
    namespace: `fleet-${Math.floor(index / WORKLOADS_PER_NAMESPACE)}`,
    name: `agent-${index % WORKLOADS_PER_NAMESPACE}`,
  }));
  const names = [...new Set(workloads.map(({ namespace }) => namespace))];
  await inParallel(names, (name) => world.kube.create(namespaces(), { metadata: { name, labels: GUARDED_LABELS } }));
  const templates = new Map();
  const sidecars = await inParallel(workloads, (workload) => createWorkload(world, workload, templates));
  return { namespaces: names, sidecars: sidecars.flat() };
}

async function createWorkload(world: World, { namespace, name }, templates) {
  const { kube } = world;
  const labels = { app: name };
  const spec = { serviceAccountName: name, containers: [{ name: "agent", image: "agent" }] };
  const createOwner = async (kind, name, ownerReferences = undefined) => {
    const { metadata } = await kube.create(collection("apps/v1", `${kind.toLowerCase()}s`)(namespace), {
      metadata: { name, ownerReferences },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    return [{ apiVersion: "apps/v1", kind, name, uid: metadata.uid, controller: true }];
  };
  await kube.create(serviceAccounts(namespace), { metadata: { name } });
  const ownerReferences = await createOwner("ReplicaSet", `${name}-1`, await createOwner("Deployment", name));
  const metadata = { generateName: `${name}-1-`, labels, ownerReferences };
  if (!templates.has(name))
    templates.set(
      name,
      until(() => kube.create(pods(namespace), { metadata, spec }, { dryRun: "All" })),
    );
  const injected = await templates.get(name);
  const copies = Array.from({ length: PODS_PER_WORKLOAD }, (_, index) => ({
    ...injected,
    metadata: { ...injected.metadata, namespace, name: `${name}-1-${index}`, uid: randomUUID(), ownerReferences },
  }));
  return Promise.all(copies.map((pod) => storePod(world, pod).then(() => simulate(world, pod))));
}

/** Straight into etcd, because admitting 10,000 pods one by one takes a small machine minutes. */
async function storePod(world: World, pod) {
  const [key, value] = [`/registry/pods/${objectKey(pod)}`, JSON.stringify(pod)].map((text) =>
    Buffer.from(text).toString("base64"),
  );
  const answer = await request(`${world.site.plane.etcdUrl}/v3/kv/put`, {
    method: "POST",
    body: JSON.stringify({ key, value }),
  });
  const text = await answer.body.text();
  if (answer.statusCode !== 200) throw new Error(`etcd refused a pod: ${text}`);
}

/** One that is connected until the signal aborts. */
export async function simulated(world: World, namespace: string, signal: AbortSignal) {
  const sidecar = await simulate(world, await createPod(world.site, { namespace, name: "coder" }));
  signal.addEventListener("abort", () => sidecar.leaving.abort());
  return { operator: sidecar.operator, origin: await sidecar.start(), recorder: sidecar.startRecording() };
}
