import { isDeepStrictEqual } from "node:util";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { type MessagePort, parentPort } from "node:worker_threads";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { redactFormatsOf } from "#core/detect/redact.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import { type Luggage, type Packed, pack, unpack } from "./crossing.ts";
import { runJob } from "./jobs.ts";
import type { Answer, Order } from "./messages.ts";
import { outline, valueAt } from "./parked.ts";

/** The worker thread's program. It has no socket, no secret and no authority: it only runs pure functions. */

const port = parentPort as MessagePort;
/** What the latest order read. The next one is likely to be about the same body. */
const kept = new Map<number, unknown>();
let compiled: { from: Order["policies"]; policies: Policies } | undefined;

const GARBAGE_BYTES = 48 * 2 ** 20;
setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

/** V8 would keep what the last body left until the next one had been piled on top. A pause here holds up no small call. */
function tidy(): void {
  const { used_heap_size, external_memory } = getHeapStatistics();
  if (used_heap_size + external_memory > GARBAGE_BYTES) collectGarbage();
}

function policiesOf({ policies: from }: Order): Policies | undefined {
  if (from && !isDeepStrictEqual(from, compiled?.from)) {
    compiled = { from, policies: policiesAt(from.sources, from.at) };
    redactFormatsOf(from.sources.flatMap(({ spec }) => spec.packs ?? []));
  }
  return from && compiled?.policies;
}

const inputOf = (packed: Packed): unknown => unpack(packed, { fetch: (id, path) => valueAt(kept.get(id), path) })[0];

function carryOut(order: Order): unknown {
  const { job, input, sources, keepAs } = order;
  for (const id of kept.keys()) if (!sources.some((source) => source.id === id)) kept.delete(id);
  tidy();
  for (const source of sources) {
    if (source.input) kept.set(source.id, runJob(source.job, inputOf(source.input)));
    else if (!kept.has(source.id)) throw new Error("the worker has lost a body");
  }
  const output = runJob(job, inputOf(input), policiesOf(order));
  if (keepAs === undefined) return output;
  kept.set(keepAs, output);
  return outline(output);
}

port.on("message", (order: Order) => {
  const luggage: Luggage = { buffers: [], places: [] };
  try {
    port.postMessage({ output: pack(carryOut(order), luggage) } satisfies Answer, luggage.buffers);
  } catch (error) {
    port.postMessage({ error: errorMessage(error), isInvalidInput: error instanceof InvalidInput } satisfies Answer);
  }
});
