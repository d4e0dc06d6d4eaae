import type { Redis } from "ioredis";

/** Small things that all replicas must remember for a while. Losing one repeats a message, and allows nothing. */
export class SharedCache {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** True for the first caller only. */
  async isFirst(key: string, keepMs: number): Promise<boolean> {
    return (await this.#redis.set(`cb4a:memo:${key}`, "", "PX", keepMs, "NX")) === "OK";
  }

  async put(key: string, value: string, keepMs: number): Promise<void> {
    await this.#redis.set(`cb4a:memo:${key}`, value, "PX", keepMs);
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#redis.get(`cb4a:memo:${key}`)) ?? undefined;
  }

  async forget(key: string): Promise<void> {
    await this.#redis.del(`cb4a:memo:${key}`);
  }
}
