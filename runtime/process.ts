import { once } from "node:events";
import type { Log } from "./log.ts";

/** Starts a server program, and stops it in good order on SIGTERM or Ctrl-C. Any fault ends the process, loudly. */
export async function runUntilSignalled(start: () => Promise<() => Promise<void>>, log: Log): Promise<never> {
  const fail = (error: unknown): never => {
    log.fatal({ error }, "cannot go on");
    return process.exit(1);
  };
  process.on("uncaughtException", fail);
  const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const stop = await Promise.race([start().catch(fail), signalled.then(() => undefined)]);
  await signalled;
  await stop?.();
  return process.exit(0);
}
