import type { Redis } from "ioredis";
import type { TokenState } from "#core/approval/state.ts";
import { parseEpoch, Token, tokenKey, tokenKeyPrefix } from "#core/contract/token.ts";
import type { StoredToken, TokenPort } from "../approvals/ports.ts";
import { EPOCH_FUNCTION, MARKER_GRACE_MS, run } from "./lua.ts";

/**
 * A marker stays when its token is taken, so that nothing mints that token again. Two approvals of one call share a
 * slot: the later one is `queued`, and moves in when it next finds the slot free.
 */
const STEP = `${EPOCH_FUNCTION}
local marker, slot, release = unpack(KEYS)
local step, wanted_epoch, token, uid, keep_until, now = unpack(ARGV)

local function advance()
  if epoch() ~= wanted_epoch then return "lost" end
  local mark, stored = redis.call("GET", marker), redis.call("GET", slot)
  local occupant = stored and cjson.decode(stored)
  local is_in_slot = occupant and occupant.approval.uid == uid
  if mark == "retired" then return "retired" end
  if mark == "minted" and not is_in_slot then return "taken" end

  if step == "retire" then
    -- A full Redis lets a script go on writing once it has deleted.
    redis.call("DEL", is_in_slot and slot or marker)
    redis.call("SET", marker, "retired", "PXAT", keep_until)
    return "retired"
  end
  if mark == "minted" then return "ready" end
  if not mark and step ~= "mint" then return "absent" end
  if occupant and occupant.epoch == wanted_epoch then
    if not mark then redis.call("SET", marker, "queued", "PXAT", keep_until) end
  else
    redis.call("SET", marker, "minted", "PXAT", keep_until)
    redis.call("SET", slot, token, "PXAT", keep_until)
  end
  return "ready"
end

local state, released_at = advance(), redis.call("GET", release)
if step == "release" and state == "ready" and not released_at then
  redis.call("SET", release, now, "PXAT", keep_until)
end
return {state, released_at}`;

export class TokenStore implements TokenPort {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** The store's incarnation. Throws if it is not fit to hold tokens. */
  async epoch(): Promise<string> {
    const info = await this.#redis.info();
    const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
    if (policy !== "noeviction")
      throw new Error(`Redis has maxmemory-policy ${policy}, and only noeviction keeps a marker safe`);
    return parseEpoch(info);
  }

  async writableEpoch(): Promise<string> {
    const epoch = await this.epoch();
    await this.#redis.set("cb4a:probe", "", "PX", 1000);
    return epoch;
  }

  look(token: Token): Promise<StoredToken> {
    return this.#step("look", token);
  }

  mint(token: Token): Promise<StoredToken> {
    return this.#step("mint", token);
  }

  retire(token: Token): Promise<StoredToken> {
    return this.#step("retire", token);
  }

  release(token: Token, now: Date): Promise<StoredToken> {
    return this.#step("release", token, now.toISOString());
  }

  async list(): Promise<Token[]> {
    const tokens: Token[] = [];
    for await (const keys of this.#redis.scanStream({ match: `${tokenKeyPrefix("*")}*`, count: 1000 })) {
      const values = keys.length > 0 ? await this.#redis.mget(keys) : [];
      for (const value of values) if (value) tokens.push(Token.parse(JSON.parse(value)));
    }
    return tokens;
  }

  async #step(step: "look" | "mint" | "retire" | "release", token: Token, now = ""): Promise<StoredToken> {
    const { approval, origin, argumentDigest, tier, require, epoch, expiresAt } = token;
    const [state, releasedAt] = await run<[TokenState, string | null]>(
      this.#redis,
      STEP,
      [`cb4a:marker:${approval.uid}`, tokenKey(origin, argumentDigest, tier, require), `cb4a:released:${approval.uid}`],
      [step, epoch, JSON.stringify(token), approval.uid, Date.parse(expiresAt) + MARKER_GRACE_MS, now],
    );
    return { state, releasedAt: releasedAt ?? undefined };
  }
}
