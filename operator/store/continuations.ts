import type { Redis } from "ioredis";
import type { Digest, Origin } from "#crds/scalars.ts";
import type { ContinuationPort, ContinuationRight } from "../approvals/ports.ts";
import { EPOCH_FUNCTION, MARKER_GRACE_MS, run } from "./lua.ts";

/** A used right stays until it has run out, so that the same message cannot open it again. */
const OPEN = `
local id, right, keep_until, now = unpack(ARGV)
local known = redis.call("HGET", KEYS[1], id)
if known then return cjson.decode(known).used and 0 or 1 end

redis.call("HSET", KEYS[1], id, right)
for _, other in ipairs(redis.call("HVALS", KEYS[1])) do
  other = cjson.decode(other)
  if other.id ~= id and other.expiresAt < now then redis.call("HDEL", KEYS[1], other.id) end
end
redis.call("PEXPIREAT", KEYS[1], keep_until)
return 1`;

const TAKE = `${EPOCH_FUNCTION}
local stored = redis.call("HGET", KEYS[1], ARGV[1])
if not stored then return "lost" end
local right = cjson.decode(stored)
if right.used then return "spent" end
if right.epoch ~= epoch() then return "lost" end
right.used = true
redis.call("HSET", KEYS[1], ARGV[1], cjson.encode(right))
return "taken"`;

const rightsKey = ({ namespace, serviceAccount, workload }: Origin, digest: Digest): string =>
  `cb4a:continuations:${namespace}:${serviceAccount}:${workload}:${digest}`;

/** The rights to continue a call, in one hash for each call. No sidecar can read or write them. */
export class ContinuationStore implements ContinuationPort {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async open(origin: Origin, digest: Digest, right: ContinuationRight): Promise<boolean> {
    const keepUntil = Date.parse(right.expiresAt) + MARKER_GRACE_MS;
    const args = [right.id, JSON.stringify(right), keepUntil, right.openedAt];
    return (await run(this.#redis, OPEN, [rightsKey(origin, digest)], args)) === 1;
  }

  async list(origin: Origin, digest: Digest): Promise<ContinuationRight[]> {
    return (await this.#redis.hvals(rightsKey(origin, digest))).map((stored) => JSON.parse(stored));
  }

  take(origin: Origin, digest: Digest, id: string): Promise<"taken" | "spent" | "lost"> {
    return run(this.#redis, TAKE, [rightsKey(origin, digest)], [id]);
  }
}
