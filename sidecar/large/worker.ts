import { isDeepStrictEqual } from "node:util";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { type MessagePort, parentPort } from "node:worker_threads";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { redactFormatsOf } from "#core/detect/redact.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import { type Luggage, type Packed, pack, sendTexts, takeTexts, unpack } from "./crossing.ts";
import { runJob } from "./jobs.ts";
import type { Answer, Order } from "./messages.ts";
import { outline, valueAt } from "./parked.ts";

/** The worker thread's program. It has no socket, no secret and no authority: it only runs pure functions. */

const port = parentPort as MessagePort;
/** What the latest order read. The next one is likely to be about the same body. */
const kept = new Map<number, unknown>();
let compiled: { from: Order["policies"]; policies: Policies } | undefined;

const GARBAGE_BYTES = 48 * 2 ** 20;
const GROWN_HEAP_BYTES = 80 * 2 ** 20;
setFlagsFromString("--expose-gc");
const collectGarbage: NodeJS.GCFunction = runInNewContext("gc");

/** V8 would keep what the last body left until the next one had been piled on top. A pause here holds up no small call. */
function tidy(): void {
  const { used_heap_size, total_heap_size, external_memory } = getHeapStatistics();
  if (used_heap_size + external_memory > GARBAGE_BYTES) collectGarbage();
  // Node 24 keeps the emptied pages for this heap alone, unless it is told that memory is short.
  if (total_heap_size > GROWN_HEAP_BYTES) collectGarbage({ type: "major", execution: "sync", flavor: "last-resort" });
}

function policiesOf({ policies: from }: Order): Policies | undefined {
  if (from && !isDeepStrictEqual(from, compiled?.from)) {
    compiled = { from, policies: policiesAt(from.sources, from.at) };
    redactFormatsOf(from.sources.flatMap(({ spec }) => spec.packs ?? []));
  }
  return from && compiled?.policies;
}

async function carryOut(order: Order): Promise<unknown> {
  const { job, input, sources, keepAs } = order;
  for (const id of kept.keys()) if (!sources.some((source) => source.id === id)) kept.delete(id);
  tidy();
  const texts = await takeTexts(order.texts);
  const inputOf = (packed: Packed): unknown =>
    unpack(packed, { texts, fetch: (id, path) => valueAt(kept.get(id), path) })[0];
  for (const source of sources) {
    if (source.input) kept.set(source.id, runJob(source.job, inputOf(source.input)));
    else if (!kept.has(source.id)) throw new Error("the worker has lost a body");
    source.input = undefined;
  }
  tidy();
  const output = runJob(job, inputOf(input), policiesOf(order));
  if (keepAs === undefined) return output;
  kept.set(keepAs, output);
  return outline(output);
}

port.on("message", async (order: Order) => {
  const luggage: Luggage = { buffers: [], places: [], texts: [] };
  try {
    const output = pack(await carryOut(order), luggage);
    tidy();
    const texts = await sendTexts(luggage.texts);
    port.postMessage({ output, texts } satisfies Answer, [texts, ...luggage.buffers]);
  } catch (error) {
    port.postMessage({ error: errorMessage(error), isInvalidInput: error instanceof InvalidInput } satisfies Answer);
  }
});
