import type { Redis } from "ioredis";
import { run } from "./lua.ts";

/** Members are scored by when they lapse, on Redis's clock, so that the replicas' clocks need not agree. */
const NOW = `
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** It deletes first, since a full Redis then lets the script go on writing. */
const MARK = `${NOW}
local key, keep_ms, limit = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
redis.call("ZREMRANGEBYSCORE", key, "-inf", now)
for at = 3, #ARGV do redis.call("ZADD", key, now + keep_ms, ARGV[at]) end
redis.call("ZREMRANGEBYRANK", key, 0, -limit - 1)
redis.call("PEXPIRE", key, keep_ms)`;

const LIST = `${NOW}
return redis.call("ZRANGE", KEYS[1], "+inf", now, "BYSCORE", "REV")`;

/** Names that any replica has met lately. Each lapses unless it is marked again, and past the limit the oldest go. */
export class RecentSet {
  readonly #redis: Redis;
  readonly #key: string;
  readonly #limit: number;

  constructor(redis: Redis, name: string, limit: number) {
    this.#redis = redis;
    this.#key = `cb4a:recent:${name}`;
    this.#limit = limit;
  }

  async mark(members: string[], keepMs: number): Promise<void> {
    await run(this.#redis, MARK, [this.#key], [keepMs, this.#limit, ...members]);
  }

  /** The newest first. */
  list(): Promise<string[]> {
    return run(this.#redis, LIST, [this.#key], []);
  }
}
