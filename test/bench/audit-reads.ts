import { records, reviews, statistics, suggestions, traces } from "#kube/audit.ts";
import { isStatus, type Query } from "#kube/client.ts";
import { createPod } from "#trial/workload.ts";
import type { World } from "../support/world.ts";
import { PODS, RARE } from "./audit-traffic.ts";
import { percentile, progress, report, timed } from "./measure.ts";

const PAGE = 50;
const REPEATS = 3;
const TARGET_MS = { page: 300, stats: 2000 };
/** The busiest namespace, and all of them. */
const SCOPES = [RARE.author.namespace, undefined];

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const selecting = (selectors: string[]) => selectors.map((fieldSelector) => ({ fieldSelector }));
const searching = (texts: string[]) => texts.map((search) => ({ search }));

/** Each group says whether its pages must hold something, so that no fast and empty answer passes. */
const recordQueries = (rare): [name: string, finds: boolean, queries: Query[]][] => [
  ["no filter, or a period", true, [{}, { since: daysAgo(7) }, { since: daysAgo(21), until: daysAgo(20) }]],
  [
    "one filter, with a common value",
    true,
    selecting([
      ...["workload=Deployment/coder", `pod=${PODS[0].pod}`, "tier=1", "tier=2", "tier=3", "kind=approval"],
      ...["result=succeeded", "result=failed", "action=review", "tool=read_file", "host=support.example.com"],
      ...["rule=cb4a.sql-schema", "approver=approver-0@example.com"],
    ]),
  ],
  [
    "one filter, with a value that one old act has",
    true,
    selecting([
      ...[`workload=${RARE.author.workload}`, `pod=${RARE.author.pod}`, `tool=${RARE.proposal.tool.name}`],
      ...[`host=${RARE.proposal.host}`, `session=${rare.session}`, `traceId=${rare.traceId}`],
      `approval=${rare.approval}`,
    ]),
  ],
  [
    "one filter, with a value that none has",
    false,
    selecting([
      ...["tier=4", "result=withheld"],
      ..."workload pod tool host rule session approver traceId".split(" ").map((field) => `${field}=none`),
    ]),
  ],
  [
    "several filters",
    true,
    [
      ...selecting(["workload=coder,tier=2,result=failed", "tier=3,tool=send_email,result=pending"]),
      { fieldSelector: "tool=search_tickets", search: "refund", since: daysAgo(14), until: daysAgo(7) },
      { fieldSelector: "tier=3,kind=call", search: "zanzibar" },
    ],
  ],
  [
    "common filters that never meet",
    false,
    [
      ...selecting(["tier=1,tool=write_file", "tool=read_file,host=support.example.com", "tier=1,action=review"]),
      { fieldSelector: "tool=read_file", search: "search_tickets" },
    ],
  ],
  ["a search", true, searching(["invoice", "customer refund slow", "support.example.com", "zanzibar", rare.traceId])],
  ["a search that finds nothing", false, searching(["nowhere", "the invoice nowhere", "nobody@example.com"])],
];

interface Ask {
  path: string;
  query?: Query;
}

/** Asks each through the API server: once as the first to do so, and then again for a median. */
async function timeAll({ kube }: World, name: string, asks: Ask[], targetMs: number, finds?: boolean) {
  const [firsts, medians] = [[], []];
  for (const { path, query } of asks) {
    const times = [];
    let reply;
    const ask = () =>
      kube.call("GET", path, { query }).catch((error) => (isStatus(error, 404) ? {} : Promise.reject(error)));
    while (times.length <= REPEATS) times.push(await timed(async () => (reply = await ask())));
    const [found, asked] = [(reply.items ?? reply.stages ?? []).length, `${path} ${JSON.stringify(query ?? {})}`];
    if (finds !== undefined && finds !== found > 0) throw new Error(`${asked} found ${found}`);
    if (Math.max(...times) > targetMs) progress(`${asked} took ${times.map(Math.round).join(", ")} ms`);
    firsts.push(times[0]);
    medians.push(percentile(times.slice(1), 0.5));
  }
  const [typical, slowest, first] = [percentile(medians, 0.5), Math.max(...medians), Math.max(...firsts)].map(
    Math.round,
  );
  report(`${name} (${asks.length})`, `median ${typical} ms, slowest ${slowest} ms, slowest first time ${first} ms`);
}

const inScopes = (resource, queries: Query[]): Ask[] =>
  SCOPES.flatMap((scope) => queries.map((query) => ({ path: resource(scope).path, query })));

export async function firstPages(world: World) {
  const { namespace, pod } = RARE.author;
  const oneRecord = async (query: Query) => (await world.kube.list(records(namespace), query, 1)).items[0].entry.record;
  const { name, request } = await oneRecord({ fieldSelector: `pod=${pod},kind=approval` });
  const paged = (queries: Query[]) => queries.map((query) => ({ limit: PAGE, housekeeping: "false", ...query }));
  for (const [group, finds, queries] of recordQueries({ ...request, approval: name }))
    await timeAll(world, group, inScopes(records, paged(queries)), TARGET_MS.page, finds);

  const { call } = await oneRecord({ fieldSelector: "tier=1", until: daysAgo(15) });
  const trace = (id: string) => ({ path: `${traces(namespace).path}/${id}` });
  const names = [call.traceId, request.traceId, request.traceId.slice(0, 8), name];
  await timeAll(world, "one trace", names.map(trace), TARGET_MS.page, true);
  await timeAll(world, "a trace that does not exist", ["none", "00000000-0000"].map(trace), TARGET_MS.page, false);

  const queue = inScopes(reviews, [{ limit: PAGE }, { limit: PAGE, grouped: "true" }]);
  await timeAll(world, "the review queue, by item and by group", queue, TARGET_MS.page, true);
  const others = ["flagged", "settled"].map((state) => ({ limit: PAGE, state }));
  await timeAll(world, "flagged and settled items", inScopes(reviews, others), TARGET_MS.page, false);
  // Only a namespace with a policy gets suggestions.
  await createPod(world.site, { namespace, name: "coder" });
  await world.policy("bench", {}, { namespace, sidecars: 0 });
  await timeAll(world, "suggestions", inScopes(suggestions, [{}]), TARGET_MS.page);

  const week = [{}, { step: "hour", combined: "true" }, { workload: "Deployment/coder" }];
  const since = daysAgo(7);
  await timeAll(
    world,
    "a week's stats",
    inScopes(
      statistics,
      week.map((query) => ({ since, ...query })),
    ),
    TARGET_MS.stats,
    true,
  );
  await timeAll(world, "the stats of all time", inScopes(statistics, [{}]), TARGET_MS.stats, true);
}
