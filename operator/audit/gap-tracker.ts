import type { Writable } from "node:stream";
import type { GapRecord } from "#core/audit/entry.ts";
import { type Gap, GapCounter, gapRecord } from "#core/audit/gaps.ts";
import { HEARTBEAT_SECONDS } from "#core/contract/link.ts";
import type { RecordBatch } from "#core/contract/record.ts";
import type { Kube } from "#kube/client.ts";
import type { Informer } from "#kube/informer.ts";
import { isUnfinished, type Pod } from "#kube/pod.ts";
import { pods } from "#kube/resources.ts";
import type { Log } from "#runtime/log.ts";
import type { Identity } from "../api/identity.ts";
import type { Author, RecordWriter } from "../database/record-writer.ts";
import type { OperatorMetrics } from "../metrics.ts";
import { repeat } from "../repeat.ts";
import type { PodCounts, RunRef, RunStore, SilentRun } from "../store/run-store.ts";

const HEARTBEAT_MS = HEARTBEAT_SECONDS * 1000;
const SILENCE_MS = 3 * HEARTBEAT_MS;
/** The sidecar of a pod that was deleted by force may still be saying goodbye. */
const GONE_POD_SILENCE_MS = 1.5 * HEARTBEAT_MS;
/** Long enough for sidecars to notice that their replica hangs, and to reach another. */
const REPLICA_GRACE_MS = 6 * HEARTBEAT_MS;
/** So many fall silent together when their replica ends, and they take a while to be let in again. */
const CROWD = { runs: 100, patienceMs: 300_000 };

interface Ports {
  kube: Pick<Kube, "find">;
  informers: { pods: Pick<Informer<Pod>, "get"> };
  stores: { runs: RunStore; trail: { writer: Pick<RecordWriter, "append"> } };
  metrics: Pick<OperatorMetrics, "recordGaps">;
  log: Log;
}

/** Writes a gap for the records that a sidecar dropped, and for those that it owed when it ended. */
export class GapTracker {
  readonly #ports: Ports;
  readonly #streams = new Set<{ identity: Identity; ref: RunRef }>();

  constructor(ports: Ports, signal: AbortSignal) {
    this.#ports = ports;
    const { stores, log } = ports;
    // A stream from a node that lost its power stays open for many minutes, so that of an ended pod does not count.
    const heard = (): RunRef[] => [...this.#streams].flatMap(({ identity, ref }) => (identity.hasEnded() ? [] : ref));
    void repeat("the report of connected sidecars", HEARTBEAT_MS, { signal, log }, () => stores.runs.markHeard(heard()))
      .then(() => stores.runs.stopListening())
      .catch(() => undefined);
  }

  /** The run counts as heard of while this stream is open. */
  listen(identity: Identity, runId: string, stream: Writable): void {
    if (stream.destroyed) return;
    const open = { identity, ref: runRef(identity, runId) };
    this.#streams.add(open);
    stream.once("close", () => this.#streams.delete(open));
    // The next report repeats this, and logs a failure.
    if (!identity.hasEnded()) this.#ports.stores.runs.markHeard([open.ref]).catch(() => undefined);
  }

  /** For a batch whose records are stored. */
  async receive(identity: Identity, batch: RecordBatch): Promise<void> {
    const { id, start, gaps } = batch;
    const ref = runRef(identity, start?.id ?? "");
    if (start) await this.#count(ref, identity.pod(), { heard: true }, (counter) => counter.receive(batch, start));
    else if (gaps > 0) await this.#write(ref, { ...gapRecord({ count: gaps, cause: "dropped" }), id: `${id}-gap` });
  }

  /** A chore for the leader to repeat. Silence counts only for as long as it has been able to hear without a break. */
  searchForSilence(): () => Promise<void> {
    const { informers, stores } = this.#ports;
    let [hearingSince, lastSuccess] = [Date.now(), Date.now()];
    let lastCalm = Date.now();
    return async () => {
      try {
        const silent = await stores.runs.silentRuns(GONE_POD_SILENCE_MS, REPLICA_GRACE_MS);
        const wasDeaf = Date.now() - lastSuccess > HEARTBEAT_MS;
        const isCrowd =
          silent.filter(({ ref }) => isRunning(ref, informers.pods.get(ref.namespace, ref.pod))).length >= CROWD.runs;
        if (wasDeaf || !isCrowd) lastCalm = Date.now();
        if (wasDeaf || (isCrowd && Date.now() - lastCalm < CROWD.patienceMs)) hearingSince = Date.now();
        const hearingMs = Date.now() - hearingSince;
        for (const run of silent) await this.#endIfDue(run, Math.min(run.silentMs, hearingMs));
        lastSuccess = Date.now();
      } catch (error) {
        lastSuccess = 0;
        throw error;
      }
    };
  }

  async #endIfDue(run: SilentRun, silentMs: number): Promise<void> {
    const { kube, informers, stores } = this.#ports;
    const { ref } = run;
    if (silentMs < (isRunning(ref, informers.pods.get(ref.namespace, ref.pod)) ? SILENCE_MS : GONE_POD_SILENCE_MS))
      return;
    // Asked afresh, also because no sidecar can prove who it is while the API server is away.
    const pod = await kube.find(pods(ref.namespace), ref.pod);
    if (isRunning(ref, pod) && silentMs < SILENCE_MS) return;
    const cause = isRunning(ref, pod) ? "silent" : "pod-gone";
    const counts = await this.#count(ref, pod, { heard: false }, (counter) => counter.giveUp(ref.id, cause));
    await stores.runs.forget(run, counts);
  }

  /** Gaps are saved with the counts before they are written, so that a failure in between loses none. */
  async #count(
    ref: RunRef,
    pod: Pod | undefined,
    options: { heard: boolean },
    step: (counter: GapCounter) => Gap[],
  ): Promise<PodCounts> {
    const { runs } = this.#ports.stores;
    const counts = await runs.update(ref, options, async (before) => {
      const counter = new GapCounter(before?.runs ?? [], !before && (await this.#predatesCounts(pod)));
      const unwritten = [...(before?.unwritten ?? []), ...step(counter).map(gapRecord)];
      return { runs: counter.runs, unwritten };
    });
    if (counts.unwritten.length === 0) return counts;
    for (const gap of counts.unwritten) await this.#write(ref, gap);
    const written = new Set(counts.unwritten.map(({ id }) => id));
    return runs.update(ref, { heard: false }, (latest = counts) => ({
      ...latest,
      unwritten: latest.unwritten.filter(({ id }) => !written.has(id)),
    }));
  }

  async #predatesCounts(pod?: Pod): Promise<boolean> {
    // Kubernetes rounds the time down to a second.
    const createdBy = Date.parse(pod?.metadata.creationTimestamp ?? "") + 1000;
    return createdBy <= (await this.#ports.stores.runs.completeSinceMs());
  }

  async #write({ namespace, serviceAccount, workload, pod }: Author, gap: GapRecord): Promise<void> {
    const { stores, metrics } = this.#ports;
    const isNew = await stores.trail.writer.append({ namespace, serviceAccount, workload, pod }, [gap], gap.id);
    if (isNew) metrics.recordGaps.inc(gap.count);
  }
}

const isRunning = ({ podUid }: RunRef, pod?: Pod): boolean => pod?.metadata.uid === podUid && isUnfinished(pod);

function runRef(identity: Identity, id: string): RunRef {
  const { name, uid = "" } = identity.pod().metadata;
  return { pod: name, podUid: uid, id, ...identity.origin };
}
