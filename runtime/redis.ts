import { isIP } from "node:net";
import { Redis, type RedisOptions } from "ioredis";
import type { RedisAccess } from "#core/contract/link.ts";
import { pause } from "./backoff.ts";
import type { Log } from "./log.ts";
import type { Outbound } from "./outbound.ts";

const TIMEOUT_MS = 3000;
const MAX_RECONNECT_DELAY_MS = 2000;

/** A command is sent at most once. One that was queued or resent could spend or mint a token a second time. */
const AT_MOST_ONCE: RedisOptions = {
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
};

const reconnectDelay = (attempt: number): number =>
  Math.min(attempt * 100, MAX_RECONNECT_DELAY_MS) * (0.5 + Math.random() / 2);

/** Connects in the background and keeps reconnecting. Until `status` is `ready`, commands fail at once. */
export function connectRedis(access: RedisAccess, outbound: Outbound, log: Log): Redis {
  const { url, username, password, sentinel } = access;
  const { protocol, hostname } = new URL(url);
  const trust = protocol === "rediss:" ? { secureContext: outbound.secureContext } : undefined;
  const servername = sentinel || isIP(hostname.replace(/^\[|\]$/g, "")) ? undefined : hostname;
  const redis = new Redis(url, {
    ...AT_MOST_ONCE,
    username,
    password,
    tls: trust && { ...trust, servername },
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    // A connection that went silent would otherwise fail every command without ever being replaced.
    socketTimeout: TIMEOUT_MS * 2,
    retryStrategy: reconnectDelay,
    // A demoted primary answers READONLY. Reconnecting finds the new one, and `true` does not resend.
    reconnectOnError: ({ message }) => message.includes("READONLY"),
    disableClientInfo: true,
    ...(sentinel && {
      name: sentinel.masterName,
      sentinels: sentinel.nodes,
      sentinelPassword: sentinel.password,
      sentinelRetryStrategy: reconnectDelay,
      sentinelTLS: trust,
      enableTLSForSentinelMode: trust !== undefined,
    }),
  });
  logOutages(redis, hostname, log);
  return redis;
}

/** Gives a connection that is being made the time to come up. */
export async function whenReady(redis: Redis): Promise<Redis> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (redis.status !== "ready") {
    if (Date.now() > deadline) throw new Error("Redis cannot be reached");
    await pause(10);
  }
  return redis;
}

/** One line per change of state, where ioredis would give one per attempt. */
function logOutages(redis: Redis, host: string, log: Log): void {
  let lastFailure: string | undefined;
  redis.on("error", (error: Error) => {
    if (error.message !== lastFailure) log.error({ host, cause: error.message }, "Redis cannot be reached");
    lastFailure = error.message;
  });
  redis.on("ready", () => {
    if (lastFailure !== undefined) log.info({ host }, "Redis is back");
    lastFailure = undefined;
  });
}
