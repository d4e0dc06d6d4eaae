import { systemClock } from "#runtime/clock.ts";
import { MemoryBudget, shareOut } from "#sidecar/large/budget.ts";
import { Thread } from "#sidecar/large/thread.ts";

const { heapMib, budgetBytes } = shareOut();
const loaded = (name: string) => JSON.stringify(new URL(name, import.meta.url).href);

/** A worker's program from its source. */
export const program = (source: string) => new URL(`data:text/javascript,${encodeURIComponent(source)}`);

/** The real worker, which needs no build here. */
export const WORKER = program(`
  import { register } from ${loaded("../../node_modules/tsx/dist/esm/api/index.mjs")};
  register();
  await import(${loaded("../../sidecar/large/worker.ts")});`);

export const newThread = (options = {}) => new Thread({ entry: WORKER, heapMib, ...options });

/** Shared by the tests of one process, since a worker takes a second to start from its source. */
export const thread = newThread();

export const bodyPorts = (bytes = budgetBytes, clock = systemClock) => ({
  thread,
  memory: new MemoryBudget(bytes, clock),
});
