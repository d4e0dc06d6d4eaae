import { errorMessage } from "#core/contract/errors.ts";
import { pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";

/** Runs a chore now, and again after each interval, until the signal aborts. A failure is logged once for each cause. */
export async function repeat(
  chore: string,
  intervalMs: number,
  { signal, log }: { signal: AbortSignal; log: Log },
  run: () => Promise<unknown>,
): Promise<void> {
  let lastFailure: string | undefined;
  while (!signal.aborted) {
    try {
      await run();
      lastFailure = undefined;
    } catch (error) {
      const cause = errorMessage(error);
      if (cause !== lastFailure && !signal.aborted) log.error({ cause }, `${chore} failed`);
      lastFailure = cause;
    }
    await pause(intervalMs, signal);
  }
}
