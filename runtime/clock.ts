import { setTimeout as sleep } from "node:timers/promises";

/** Time, as a port, so that a test can move it instead of waiting. */
export interface Clock {
  now(): Date;
  /** Wakes early, without complaint, if the signal aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => new Date(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }).catch(() => undefined),
};
