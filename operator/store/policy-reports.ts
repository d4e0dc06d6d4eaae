import type { Redis } from "ioredis";
import type { PolicyRef } from "#crds/request.ts";

const KEY = "cb4a:fleet";

export const policyVersion = ({ namespace, name, generation }: PolicyRef): string =>
  `${namespace}/${name}@${generation}`;

/** The policies that each sidecar says it has in force, by its pod's uid. Any replica may have heard it. */
export class PolicyReports {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async confirm(podUid: string, policies: PolicyRef[]): Promise<void> {
    await this.#redis.hset(KEY, podUid, policies.map(policyVersion).join());
  }

  /** It forgets the pods that are not among the living. */
  async confirmed(living: Set<string | undefined>): Promise<Map<string | undefined, string[]>> {
    const entries = Object.entries(await this.#redis.hgetall(KEY));
    const gone = entries.filter(([uid]) => !living.has(uid)).map(([uid]) => uid);
    if (gone.length > 0) await this.#redis.hdel(KEY, ...gone);
    return new Map(entries.map(([uid, versions]) => [uid, versions.split(",")]));
  }
}
