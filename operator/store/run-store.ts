import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { GapRecord } from "#core/audit/entry.ts";
import type { Run } from "#core/audit/gaps.ts";
import type { Origin } from "#crds/scalars.ts";
import { run } from "./lua.ts";

/** Sorted sets, scored by when each run, and each replica, was last heard of. */
const RUNS = "cb4a:runs:heard";
const REPLICAS = "cb4a:runs:replicas";
/** When this Redis began to hold counts. */
const SINCE = "cb4a:runs:since";
const podKey = (uid: string): string => `cb4a:runs:pod:${uid}`;

/** How long a pod's counts outlast its last run. */
const KEEP_MS = 86_400_000;
const RUNS_PER_COMMAND = 1000;

/** Times are Redis's own, so that the replicas' clocks need not agree. */
const NOW = `
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

const MARK_HEARD = `${NOW}
for at = 2, #ARGV do redis.call("ZADD", KEYS[1], now, ARGV[at]) end
redis.call("ZADD", KEYS[2], now, ARGV[1])`;

/** It begins with a write, so it fails whenever hearing of a run would fail too. */
const FIND_SILENT = `${NOW}
redis.call("SET", KEYS[3], now, "NX")
local silent_ms, replica_ms = ARGV[1], ARGV[2]
redis.call("ZREMRANGEBYSCORE", KEYS[2], 0, now - replica_ms)
if redis.call("ZCOUNT", KEYS[2], 0, now - silent_ms) > 0 then return {now, {}} end
return {now, redis.call("ZRANGE", KEYS[1], 0, now - silent_ms, "BYSCORE", "LIMIT", 0, ${RUNS_PER_COMMAND}, "WITHSCORES")}`;

const REPLACE = `${NOW}
if (redis.call("GET", KEYS[1]) or "") ~= ARGV[1] then return 0 end
redis.call("SET", KEYS[1], ARGV[2])
redis.call("ZADD", KEYS[2], ARGV[4], now, ARGV[3])
return 1`;

const FORGET = `
if tonumber(redis.call("ZSCORE", KEYS[2], ARGV[1])) ~= tonumber(ARGV[2]) then return end
redis.call("ZREM", KEYS[2], ARGV[1])
if ARGV[3] == "last" then redis.call("PEXPIRE", KEYS[1], ${KEEP_MS}) end`;

/** Names one run of one pod's sidecar. */
export interface RunRef extends Origin {
  pod: string;
  podUid: string;
  id: string;
}

export interface SilentRun {
  ref: RunRef;
  heardAtMs: number;
  silentMs: number;
}

export interface PodCounts {
  runs: Run[];
  /** Gaps that are counted here, and may not be in the audit store yet. */
  unwritten: GapRecord[];
}

const encode = ({ namespace, serviceAccount, workload, pod, podUid, id }: RunRef): string =>
  JSON.stringify([namespace, serviceAccount, workload, pod, podUid, id]);

function decode(member: string): RunRef {
  const [namespace, serviceAccount, workload, pod, podUid, id] = JSON.parse(member);
  return { namespace, serviceAccount, workload, pod, podUid, id };
}

/** What each run of a sidecar owes, and when any replica last heard of it. */
export class RunStore {
  readonly #redis: Redis;
  readonly #replica = randomUUID();

  constructor(redis: Redis) {
    this.#redis = redis;
    redis.on("ready", () => void redis.set(SINCE, Date.now(), "NX").catch(() => undefined));
  }

  /** A pod that is older than this may have had counts that are gone. */
  async completeSinceMs(): Promise<number> {
    return Math.max(Number((await this.#redis.get(SINCE)) ?? Date.now()), Date.now() - KEEP_MS);
  }

  /** Replaces a pod's counts. `change` runs again if another writer came between. */
  async update(
    ref: RunRef,
    { heard }: { heard: boolean },
    change: (counts?: PodCounts) => Promise<PodCounts> | PodCounts,
  ): Promise<PodCounts> {
    for (const key = podKey(ref.podUid); ; ) {
      const before = await this.#redis.get(key);
      const counts = await change(before ? JSON.parse(before) : undefined);
      const values = [before ?? "", JSON.stringify(counts), encode(ref), heard ? "GT" : "NX"];
      if (await run<number>(this.#redis, REPLACE, [key, RUNS], values)) return counts;
    }
  }

  /** Also says that this replica is listening, even to nobody. */
  async markHeard(refs: RunRef[]): Promise<void> {
    const members = refs.map(encode);
    do await run(this.#redis, MARK_HEARD, [RUNS, REPLICAS], [this.#replica, ...members.splice(0, RUNS_PER_COMMAND)]);
    while (members.length > 0);
  }

  async stopListening(): Promise<void> {
    await this.#redis.zrem(REPLICAS, this.#replica);
  }

  /** Gives none while a replica is silent too, for up to `replicaGraceMs`: the sidecars may be talking to that one. */
  async silentRuns(minSilentMs: number, replicaGraceMs: number): Promise<SilentRun[]> {
    const keys = [RUNS, REPLICAS, SINCE];
    const [now, found] = await run<[number, string[]]>(this.#redis, FIND_SILENT, keys, [minSilentMs, replicaGraceMs]);
    return Array.from({ length: found.length / 2 }, (_, index) => {
      const heardAtMs = Number(found[2 * index + 1]);
      return { ref: decode(found[2 * index] as string), heardAtMs, silentMs: now - heardAtMs };
    });
  }

  /** Stops watching a run, unless it has been heard of meanwhile. The counts expire after the pod's last run. */
  async forget({ ref, heardAtMs }: SilentRun, { runs }: PodCounts): Promise<void> {
    const place = runs.at(-1)?.id === ref.id ? "last" : "earlier";
    await run(this.#redis, FORGET, [podKey(ref.podUid), RUNS], [encode(ref), heardAtMs, place]);
  }
}
