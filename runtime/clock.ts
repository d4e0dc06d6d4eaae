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

/** Runs a chore at each interval, for as long as the work takes. */
export async function everySoOften<Value>(
  clock: Clock,
  intervalMs: number,
  chore: () => void,
  work: Promise<Value>,
): Promise<Value> {
  const done = new AbortController();
  async function repeat(): Promise<void> {
    for (await clock.sleep(intervalMs, done.signal); !done.signal.aborted; await clock.sleep(intervalMs, done.signal))
      chore();
  }
  try {
    return await Promise.race([work, repeat().then(() => work)]);
  } finally {
    done.abort();
  }
}
