import { decide } from "#core/decide/decide.ts";
import { Mask } from "#core/decide/mask.ts";
import { scanResult } from "#core/decide/result.ts";
import { showCall } from "#core/decide/show.ts";
import { History } from "#core/detect/sequence.ts";
import { policiesOf, toolCall } from "../unit/detect/calls.ts";
import { percentile, prose, report } from "./measure.ts";
import { bodyOf, SHAPE_NAMES } from "./shapes.ts";

// A program that prints the CPU time of judging realistic bodies. Its argument is a pattern that picks the shapes.

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const policies = policiesOf();
const history = new History();
/** Just under the longest command that is read. */
const MEGABYTE = 999_000;
const TOOL = {
  server: "tickets.example",
  name: "search_tickets",
  description: "Search support tickets.",
  inputSchema: { type: "object", properties: { query: { type: "string" } } },
};

/** Of all threads, so that the compiler and the garbage collector count. */
function cpuMs(work: () => unknown) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** All that core does for one call: its decision, its record, and the excerpt of its result. */
function judge(call) {
  const decision = decide(call, { origin, policies, history });
  showCall(decision, { key: "bench", origin, traceId: "bench" });
  new Mask(decision).text("Done.");
  return decision;
}

let seed = 0;

/** The medians over bodies that are each new, so that no cache answers. */
function cost(shape: string, size: number, runs: number) {
  const [calls, results] = [[], []];
  let isRefused = false;
  for (let run = 0; run < runs; run++) {
    const call = bodyOf(shape, size, ++seed).call();
    calls.push(cpuMs(() => (isRefused = judge(call).denial !== undefined)));
    const { text } = bodyOf(shape, size, ++seed);
    results.push(cpuMs(() => scanResult(text, call, policies.ruleset)));
  }
  const median = (times) => `${percentile(times, 0.5).toFixed(0)} ms`;
  return `call ${median(calls)}${isRefused ? " (refused)" : ""}, result ${median(results)}`;
}

function smallRead() {
  const rounds = Array.from({ length: 100 }, () => {
    const calls = Array.from({ length: 200 }, () => ({
      ...toolCall(TOOL.name, { query: prose(900) }, TOOL.server),
      tool: { ...TOOL },
    }));
    const result = { content: [{ type: "text", text: "Ticket 42: the export is slow." }] };
    const work = (call) => [decide(call, { origin, policies, history }), scanResult(result, call, policies.ruleset)];
    return (cpuMs(() => calls.map(work)) * 1000) / calls.length;
  });
  return percentile(rounds.slice(50), 0.5);
}

const shapes = SHAPE_NAMES.filter((name) => new RegExp(process.argv[2] ?? "").test(name));
report(`${shapes[0]}, the first 1 MB that a process sees`, cost(shapes[0], MEGABYTE, 1));
for (const shape of shapes) {
  cost(shape, MEGABYTE, 3);
  report(`${shape}, 1 MB; 8 MB`, `${cost(shape, MEGABYTE, 7)}; ${cost(shape, 8 * MEGABYTE, 1)}`);
}
report("deciding a 1 kB MCP read, and scanning its result", `${smallRead().toFixed(0)} µs`);
