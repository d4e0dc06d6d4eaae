import { isDeepStrictEqual } from "node:util";
import type { Redis } from "ioredis";
import type { RedisAccess } from "#core/contract/link.ts";
import { parseEpoch, Token, tokenKey } from "#core/contract/token.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";

/** A token that was taken but may not be used is gone all the same. */
export interface TakenToken {
  token: Token;
  /** If false, the token may be a restored copy of a spent one. */
  sameEpoch: boolean;
}

/** Takes single-use tokens from Redis. It connects on the first gated call, which most sidecars never see. */
export class TokenStore {
  readonly #outbound: Outbound;
  readonly #log: Log;
  #connection?: { access: RedisAccess; redis: Redis };

  constructor(outbound: Outbound, log: Log) {
    this.#outbound = outbound;
    this.#log = log;
  }

  /** If this throws, Redis may have spent the token, so the caller neither tries again nor forwards. */
  async take(access: RedisAccess, origin: Origin, call: ShownCall): Promise<TakenToken | undefined> {
    const { argumentDigest: digest, tier, require } = call;
    const redis = await this.#connected(access);
    const replies = await redis
      .multi()
      .info("server")
      .info("replication")
      .getdel(tokenKey(origin, digest, tier, require))
      .exec();
    const [server, replication, stored] = (replies ?? []).map(([error, reply]) => {
      if (error) throw error;
      return reply as string | null;
    });
    const epoch = parseEpoch(`${server}\n${replication}`);
    if (!stored) return undefined;

    const token = Token.parse(JSON.parse(stored));
    if (token.argumentDigest !== digest || !isDeepStrictEqual(token.origin, origin)) {
      throw new Error("the stored token is for another call");
    }
    return { token, sameEpoch: token.epoch === epoch };
  }

  close(): void {
    this.#connection?.redis.disconnect();
  }

  async #connected(access: RedisAccess): Promise<Redis> {
    const { connectRedis, whenReady } = await import("#runtime/redis.ts");
    if (!this.#connection || !isDeepStrictEqual(this.#connection.access, access)) {
      this.close();
      this.#connection = { access, redis: connectRedis(access, this.#outbound, this.#log) };
    }
    return whenReady(this.#connection.redis);
  }
}
