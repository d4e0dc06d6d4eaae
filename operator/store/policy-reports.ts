import type { Redis } from "ioredis";
import { recently } from "#core/contract/memo.ts";
import type { PolicyRef } from "#crds/request.ts";
import { pause } from "#runtime/backoff.ts";

const KEY = "cb4a:fleet";
/** A whole fleet confirms one change at once. */
const GATHER_MS = 10;
const RETRY_MS = 1000;

export const policyVersion = ({ namespace, name, generation }: PolicyRef): string =>
  `${namespace}/${name}@${generation}`;

/** Pods that say the same share one list. */
const versionsIn = recently((report) => report.split(","));

/** The policies that each sidecar says it has in force, by its pod's uid. Any replica may have heard it. */
export class PolicyReports {
  readonly #redis: Redis;
  readonly #unwritten = new Map<string, string>();
  #writing?: Promise<void>;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** It is written in the background. While Redis is away, each pod's newest report waits. */
  confirm(podUid: string, policies: PolicyRef[]): void {
    this.#unwritten.set(podUid, policies.map(policyVersion).join());
    this.#writing ??= this.#write();
  }

  /** What each of these pods has in force, in their order. */
  async of(podUids: string[]): Promise<(readonly string[])[]> {
    const reports = podUids.length > 0 ? await this.#redis.call("HMGET", [KEY, ...podUids]) : [];
    return (reports as (string | null)[]).map((versions) => versionsIn(versions ?? ""));
  }

  /** What every pod has in force. It forgets the pods that are not among the living. */
  async confirmed(living: Set<string | undefined>): Promise<Map<string | undefined, readonly string[]>> {
    const [reports, gone] = [new Map<string, string[]>(), [] as string[]];
    for (const [uid, versions] of Object.entries(await this.#redis.hgetall(KEY))) {
      reports.set(uid, versionsIn(versions));
      if (!living.has(uid)) gone.push(uid);
    }
    if (gone.length > 0) await this.#redis.hdel(KEY, ...gone);
    return reports;
  }

  async #write(): Promise<void> {
    while (this.#unwritten.size > 0) {
      await pause(GATHER_MS);
      const batch = new Map(this.#unwritten);
      try {
        await this.#redis.hset(KEY, batch);
        for (const [uid, versions] of batch) if (this.#unwritten.get(uid) === versions) this.#unwritten.delete(uid);
      } catch {
        // The connection logs its own outage, and doctor names a Redis that is full.
        await pause(RETRY_MS);
      }
    }
    this.#writing = undefined;
  }
}
