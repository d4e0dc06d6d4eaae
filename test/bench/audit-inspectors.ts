import { randomUUID } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setPriority } from "node:os";
import { join } from "node:path";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { approvals } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { Child, until } from "#trial/child.ts";
import type { Change } from "../../cli/inspector/contract.ts";
import { coalesce } from "../../cli/inspector/web/data/coalesce.ts";
import { ROOT } from "../support/programs.ts";
import type { World } from "../support/world.ts";
import { cpuTime, percentile, report, timed } from "./measure.ts";

const ROUNDS = 4;
const CALLS_IN_A_ROUND = 25;
const PAUSE_MS = 50;
const LOWEST_PRIORITY = 19;
/** People open their tabs one after another. Calls are timed once all are open. */
const OPENING_MS = 150;

/** As in the page. */
const REREAD_PAUSE_MS = 3000;

/** What each tab reads, and reads again when records have changed. All of them also follow the approvals. */
const TABS = [
  ...["", "", "tier=1", "tier=2", "tier=3", "tier=4"].map((tier) => `records?limit=50&fieldSelector=${tier}`),
  ...["reviews", "reviews", "statistics", "statistics"],
];

type Ask = (path: string, signal?: AbortSignal) => Promise<Response>;

/** On Linux each thread has its own priority, and where sessions are scheduled as groups, only the session's counts. */
async function lowerPriority(pid: number) {
  for (const thread of readdirSync(`/proc/${pid}/task`)) setPriority(Number(thread), LOWEST_PRIORITY);
  const group = `/proc/${pid}/autogroup`;
  // All but root may change one only every 100 ms.
  if (existsSync(group)) await until(() => writeFile(group, String(LOWEST_PRIORITY)).then(() => true));
}

/**
 * A real `kubectl cb4a ui -A`, at the lowest priority since it stands for a laptop. Gives the page's way to ask it, which
 * notes each answer's status.
 */
async function startInspector({ site }: World, index: number, statuses: number[]): Promise<Ask> {
  const command = [process.execPath, join(ROOT, "dist/kubectl-cb4a.js"), "ui", "-A", "--port=0", "--one-off-key"];
  const child = new Child(join(site.folder, `inspector-${index}.log`), command, { KUBECONFIG: site.plane.kubeconfig });
  const [, address, key] = await until(() => /(http:\S+)#key=(\S+)/.exec(child.log));
  await lowerPriority(child.pid);
  return async (path, signal) => {
    const response = await fetch(`${address}api/${path}`, { headers: { authorization: `Bearer ${key}` }, signal });
    statuses.push(response.status);
    return response;
  };
}

/** Holds a stream of changes as a tab does, until `signal` aborts. */
async function keepOpen(ask: Ask, path: string, signal: AbortSignal) {
  const read = async (list: string) => (await ask(list)).body.pipeTo(new WritableStream());
  let reading = Promise.all([read("approvals"), read(path)]) as Promise<unknown>;
  const readAgain = coalesce(() => {
    if (!signal.aborted) reading = read(path);
    return reading;
  }, REREAD_PAUSE_MS);
  try {
    for (let after = ""; ; ) {
      const response = await ask(`changes?${new URLSearchParams({ after })}`, signal);
      if (!response.ok) throw new Error(`the stream of changes was refused: ${await response.text()}`);
      const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { data } of events) {
        const change: Change = JSON.parse(data);
        if (change.type === "outdated" && change.topic === "records") readAgain();
        if (change.type === "end") after = change.after ?? "";
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  await reading;
}

/** The time until a gated call is told to wait, in rounds with and without ten open Inspectors. */
export async function gatedBesideInspectors(world: World) {
  const agent = await world.agent("gated");
  const statuses = [];
  const inspectors = await Promise.all(TABS.map((_, index) => startInspector(world, index, statuses)));
  const { pid } = world.replicas[0].child;
  async function round() {
    const [times, before] = [[], cpuTime(pid)];
    while (times.length < CALLS_IN_A_ROUND) {
      let outcome;
      times.push(await timed(async () => (outcome = await agent.email(`${randomUUID()}@example.com`))));
      if (outcome.status !== "pending") throw new Error(`a gated call ended as ${JSON.stringify(outcome)}`);
      await pause(PAUSE_MS);
      // Or else the later rounds would have more approvals to list.
      await world.kube.delete(approvals(agent.namespace), (await world.approval(outcome)).metadata);
      await pause(PAUSE_MS);
    }
    return { times, cpu: cpuTime(pid) - before };
  }
  async function watchedRound() {
    const closing = new AbortController();
    const pages = TABS.map(async (path, index) => {
      await pause(index * OPENING_MS);
      await keepOpen(inspectors[index], path, closing.signal);
    });
    const timing = pause(TABS.length * OPENING_MS).then(round);
    const [measured] = await Promise.all([timing.finally(() => closing.abort()), ...pages]);
    return measured;
  }

  await watchedRound();
  const [alone, watched] = [[], []];
  // Each goes first in turn, so that neither gains from code that is still warming up.
  for (let index = 0; index < 2 * ROUNDS; index++) {
    if ([0, 3].includes(index % 4)) alone.push(await round());
    else watched.push(await watchedRound());
  }
  function summary(rounds: { times: number[]; cpu: number }[]) {
    const all = rounds.flatMap(({ times }) => times);
    const [p50, p95] = [0.5, 0.95].map((share) => Math.round(percentile(all, share)));
    const medians = rounds.map(({ times }) => Math.round(percentile(times, 0.5)));
    const cpu = Math.round(rounds.reduce((sum, round) => sum + round.cpu, 0) / all.length / 1000);
    return `p50 ${p50} ms, p95 ${p95} ms, p50 of each round ${medians.join(", ")}, and ${cpu} ms of the operator's CPU`;
  }
  report(`${ROUNDS * CALLS_IN_A_ROUND} gated calls with no Inspector`, summary(alone));
  report("the same, with ten Inspectors open", summary(watched));
  report("their requests that failed", `${statuses.filter((status) => status !== 200).length} of ${statuses.length}`);
}
