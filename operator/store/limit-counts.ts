import type { Redis } from "ioredis";
import type { CountAnswer, Credit } from "#core/contract/limit.ts";
import { run } from "./lua.ts";

/** A period is kept as this many slots, so a count's size does not grow with its calls. A slot ends late, never early. */
export const SLOTS = 120;
/** Long enough for a sidecar's second attempt. */
const RECEIPTS = { keepMs: 60_000, max: 10_000 };
const INDEX_KEY = "cb4a:limits";

/** Names one count. `workload` is absent for a limit that the whole namespace shares. */
export interface Counter {
  namespace: string;
  policy: string;
  name: string;
  workload?: string;
}

export interface StoreCharge {
  counter: Counter;
  max: number;
  periodMs: number;
  amount: number;
  mustFit: boolean;
  credit?: Credit;
}

/** A count is a hash from the end of a slot to what was used in it. Time is Redis's, so replicas need not agree on it. */
const LIVE_SLOTS = `
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function whole(number) return string.format("%.0f", number) end
local function live_slots(key, period)
  local fields, slots, stale, used = redis.call("HGETALL", key), {}, {}, 0
  for at = 1, #fields, 2 do
    local slot = {ends = tonumber(fields[at]), amount = tonumber(fields[at + 1])}
    if slot.ends + period > now then
      slots[#slots + 1], used = slot, used + slot.amount
    else
      stale[#stale + 1] = fields[at]
    end
  end
  return slots, used, stale
end`;

/** The keys are the index, the namespace's receipts, and a count for each charge. */
const COUNT = `${LIVE_SLOTS}
local index, receipts, id, dry_run, charges = KEYS[1], KEYS[2], ARGV[1], ARGV[2] == "true", cjson.decode(ARGV[3])

local function frees_in(charge, slots, excess)
  if charge.amount > charge.max then return nil end
  table.sort(slots, function(a, b) return a.ends < b.ends end)
  for _, slot in ipairs(slots) do
    excess = excess - slot.amount
    if excess <= 0 then return slot.ends + charge.periodMs - now end
  end
end

local function look(charge, key, is_repeat)
  local slots, used, stale = live_slots(key, charge.periodMs)
  local width = math.ceil(charge.periodMs / ${SLOTS})
  charge.stale, charge.slot = stale, (math.floor(now / width) + 1) * width
  for _, slot in ipairs(slots) do
    if charge.credit and charge.credit.slot == slot.ends then
      local moved = math.min(charge.credit.amount, charge.amount, slot.amount)
      slot.amount, used, charge.source = slot.amount - moved, used - moved, slot
    end
  end
  local excess = used + (is_repeat and 0 or charge.amount) - charge.max
  local fits = excess <= 0 or charge.amount == 0 or (is_repeat and charge.mustFit)
  return {fits = fits, freesInMs = not fits and frees_in(charge, slots, excess) or nil, slot = charge.slot}
end

local function add(charge, key)
  local slot, ends = whole(charge.slot), whole(charge.slot + charge.periodMs)
  for _, field in ipairs(charge.stale) do redis.call("HDEL", key, field) end
  if charge.source then redis.call("HSET", key, whole(charge.source.ends), whole(charge.source.amount)) end
  redis.call("HSET", key, slot, whole((redis.call("HGET", key, slot) or 0) + charge.amount))
  redis.call("PEXPIREAT", key, ends)
  redis.call("ZADD", index, ends, charge.member)
end

local is_repeat = redis.call("ZSCORE", receipts, id) ~= false
local standings, counted = {}, not dry_run
for at, charge in ipairs(charges) do
  standings[at] = look(charge, KEYS[at + 2], is_repeat)
  if charge.mustFit and not standings[at].fits then counted = false end
end
if counted and not is_repeat then
  redis.call("ZADD", receipts, now, id)
  redis.call("ZREMRANGEBYSCORE", receipts, "-inf", now - ${RECEIPTS.keepMs})
  redis.call("ZREMRANGEBYRANK", receipts, 0, ${-RECEIPTS.max - 1})
  redis.call("PEXPIRE", receipts, ${RECEIPTS.keepMs})
  redis.call("ZREMRANGEBYSCORE", index, "-inf", now)
  for at, charge in ipairs(charges) do add(charge, KEYS[at + 2]) end
end
return cjson.encode({counted = counted, standings = standings})`;

const USED = `${LIVE_SLOTS}
local _, used = live_slots(KEYS[1], tonumber(ARGV[1]))
return whole(used)`;

const countKey = ({ namespace, policy, name, workload = "*" }: Counter): string =>
  `cb4a:limit:${namespace}:${policy}:${name}:${workload}`;

/** The counts of policies' limits. Only the operator can reach them. */
export class LimitCounts {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** One atomic step. It counts every charge or none, and an id that it has counted counts nothing more. */
  async count(namespace: string, id: string, dryRun: boolean, charges: StoreCharge[]): Promise<CountAnswer> {
    const keys = [INDEX_KEY, `cb4a:limit-receipts:${namespace}`, ...charges.map(({ counter }) => countKey(counter))];
    const terms = charges.map(({ counter, ...charge }) => ({ ...charge, member: JSON.stringify(counter) }));
    return JSON.parse(await run<string>(this.#redis, COUNT, keys, [id, String(dryRun), JSON.stringify(terms)]));
  }

  /** Those that have counted lately. */
  async counters(): Promise<Counter[]> {
    return (await this.#redis.zrangebyscore(INDEX_KEY, "-inf", "+inf")).map((member) => JSON.parse(member));
  }

  async used(counter: Counter, periodMs: number): Promise<number> {
    return Number(await run<string>(this.#redis, USED, [countKey(counter)], [periodMs]));
  }
}
