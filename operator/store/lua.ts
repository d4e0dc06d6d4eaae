import type { Redis } from "ioredis";

/** What `parseEpoch` reads from INFO, for a script that must check it and write in one step. */
export const EPOCH_FUNCTION = `
local function epoch()
  return string.match(redis.call("INFO", "server"), "run_id:(%w+)") .. "." ..
    string.match(redis.call("INFO", "replication"), "master_replid:(%w+)")
end`;

/** How long a marker outlives what it guards, so that a late reconcile still finds it. */
export const MARKER_GRACE_MS = 86_400_000;

export const run = <Reply>(redis: Redis, script: string, keys: string[], args: (string | number)[]): Promise<Reply> =>
  redis.call("EVAL", [script, keys.length, ...keys, ...args]) as Promise<Reply>;
