import type { Redis } from "ioredis";
import { parseEpoch, type Token, tokenKey } from "#core/contract/token.ts";
import { EPOCH_FUNCTION, MARKER_GRACE_MS, run } from "./lua.ts";

/**
 * A token is `absent` until it is minted, and then `ready` until a sidecar has `taken` it or the operator has `retired`
 * it. It never becomes ready again. In another epoch it is `lost`: a restore or failover hides whether it was taken.
 */
export type TokenState = "absent" | "ready" | "taken" | "retired" | "lost";

/** A marker stays when its token is taken, so that nothing mints that token again. */
const STEP = `${EPOCH_FUNCTION}
local marker, slot = KEYS[1], KEYS[2]
local step, wanted_epoch, token, uid, keep_until = unpack(ARGV)
if epoch() ~= wanted_epoch then return "lost" end

local mark = redis.call("GET", marker)
if mark == "retired" then return "retired" end
if mark and not string.find(redis.call("GET", slot) or "", uid, 1, true) then return "taken" end

if step == "retire" then
  if mark then redis.call("DEL", slot) end
  redis.call("SET", marker, "retired", "PXAT", keep_until)
  return "retired"
end
if mark then return "ready" end
if step ~= "mint" then return "absent" end
redis.call("SET", marker, "minted", "PXAT", keep_until)
redis.call("SET", slot, token, "PXAT", keep_until)
return "ready"`;

export class TokenStore {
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

  /** Call this only after the token's epoch and expiry are in the approval's status. */
  mint(token: Token): Promise<TokenState> {
    return this.#step("mint", token);
  }

  /** Takes a token back, unless a sidecar was first. */
  retire(token: Token): Promise<TokenState> {
    return this.#step("retire", token);
  }

  stateOf(token: Token): Promise<TokenState> {
    return this.#step("look", token);
  }

  #step(step: "mint" | "retire" | "look", token: Token): Promise<TokenState> {
    const { approval, origin, argumentDigest, tier, epoch, expiresAt } = token;
    const keys = [`cb4a:marker:${approval.uid}`, tokenKey(origin, argumentDigest, tier)];
    return run(this.#redis, STEP, keys, [
      step,
      epoch,
      JSON.stringify(token),
      approval.uid,
      Date.parse(expiresAt) + MARKER_GRACE_MS,
    ]);
  }
}
