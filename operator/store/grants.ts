import type { Redis } from "ioredis";
import type { ToolApproval } from "#crds/approval.ts";
import type { GrantCounts, GrantPort } from "../approvals/ports.ts";
import { EPOCH_FUNCTION, MARKER_GRACE_MS, run } from "./lua.ts";

/** Each grant has two keys: its uses, and the count to add to. A limit holds only in the epoch in which counting began. */
const SPEND = `${EPOCH_FUNCTION}
local function read(key) return tonumber(redis.call("GET", key) or 0) end
local grants = cjson.decode(ARGV[1])
for index, grant in ipairs(grants) do
  local spent = math.max(read(KEYS[index * 2 - 1]), read(KEYS[index * 2]))
  if grant.maxUses and (spent >= grant.maxUses or epoch() ~= grant.epoch) then return index end
end
for index, grant in ipairs(grants) do
  redis.call("INCR", KEYS[index * 2])
  redis.call("PEXPIREAT", KEYS[index * 2], grant.keepUntil)
end
return 0`;

const READ = `${EPOCH_FUNCTION}
return {epoch(), redis.call("GET", KEYS[1]), redis.call("GET", KEYS[2])}`;

const countKey = ({ metadata }: ToolApproval, count: keyof GrantCounts): string => `cb4a:${count}:${metadata.uid}`;

export class Grants implements GrantPort {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async spend(grants: ToolApproval[], count: keyof GrantCounts): Promise<ToolApproval | undefined> {
    const keys = grants.flatMap((grant) => [countKey(grant, "uses"), countKey(grant, count)]);
    const terms = grants.map(({ spec, status }) => ({
      maxUses: spec.decision?.maxUses,
      epoch: status?.token?.epoch,
      keepUntil: String(Date.parse(status?.token?.expiresAt ?? "") + MARKER_GRACE_MS),
    }));
    return grants[(await run<number>(this.#redis, SPEND, keys, [JSON.stringify(terms)])) - 1];
  }

  async counts(grant: ToolApproval): Promise<GrantCounts | undefined> {
    const keys = [countKey(grant, "uses"), countKey(grant, "releases")];
    const [epoch, uses, releases] = await run<(string | null)[]>(this.#redis, READ, keys, []);
    const isVoid = grant.spec.decision?.maxUses !== undefined && epoch !== grant.status?.token?.epoch;
    return isVoid ? undefined : { uses: Number(uses), releases: Number(releases) };
  }
}
