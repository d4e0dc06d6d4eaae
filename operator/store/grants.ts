import type { Redis } from "ioredis";
import type { ToolApproval } from "#crds/approval.ts";
import { EPOCH_FUNCTION, MARKER_GRACE_MS, run } from "./lua.ts";

/** Counts a use of every grant, or of none. A limit holds only in the epoch in which counting began. */
const USE = `${EPOCH_FUNCTION}
local grants = cjson.decode(ARGV[1])
for index, grant in ipairs(grants) do
  local uses = tonumber(redis.call("GET", KEYS[index]) or 0)
  if grant.maxUses and (uses >= grant.maxUses or epoch() ~= grant.epoch) then return index end
end
for index, grant in ipairs(grants) do
  redis.call("INCR", KEYS[index])
  redis.call("PEXPIREAT", KEYS[index], grant.keepUntil)
end
return 0`;

const usesKey = ({ metadata }: ToolApproval): string => `cb4a:uses:${metadata.uid}`;

export class Grants {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Gives a grant that has no use left, if there is one. Nothing is counted then. */
  async use(grants: ToolApproval[]): Promise<ToolApproval | undefined> {
    const terms = grants.map(({ spec, status }) => ({
      maxUses: spec.decision?.maxUses,
      epoch: status?.token?.epoch,
      keepUntil: String(Date.parse(status?.token?.expiresAt ?? "") + MARKER_GRACE_MS),
    }));
    return grants[(await run<number>(this.#redis, USE, grants.map(usesKey), [JSON.stringify(terms)])) - 1];
  }

  async uses(grant: ToolApproval): Promise<number> {
    return Number(await this.#redis.get(usesKey(grant)));
  }
}
