import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import { pause } from "#runtime/backoff.ts";
import type { World } from "../support/world.ts";
import type { BenchDatabase } from "./audit-server.ts";
import { act, NAMESPACES, somePod } from "./audit-traffic.ts";
import { cpuTime, report, timed } from "./measure.ts";
import { simulated } from "./simulated.ts";

const SIDECARS = 200;
const PER_SECOND = 5000;
const WARM_UP_SECONDS = 3;
const PER_TICK = 100;

/** Gives the record new ids and times. A queue makes text of it at once, so a copy would only cost the benchmark time. */
function renew(record) {
  const at = new Date().toISOString();
  record.id = randomUUID();
  record.at = at;
  record.answeredAt &&= at;
  record.call.traceId = randomUUID();
  if (record.execution) Object.assign(record.execution, { startedAt: at, finishedAt: at });
  return record;
}

/** Offers records at a steady rate to the queues of many sidecars, and counts them in the database. */
export async function steadyWrites(world: World, { query, pid }: BenchDatabase, seconds: number) {
  const calls = Array.from({ length: 3000 }, () => act(somePod(), Date.now())[0]).filter(({ kind }) => kind === "call");
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const sidecars = await new PQueue({ concurrency: 16 }).addAll(
    Array.from({ length: SIDECARS }, (_, index) => () => simulated(world, NAMESPACES[index % 10], leaving.signal)),
  );

  async function offer(length: number) {
    for (let [sent, start] = [0, performance.now()]; sent < PER_SECOND * length; ) {
      for (const end = sent + PER_TICK; sent < end; sent++) {
        const call = calls[sent % calls.length];
        sidecars[sent % SIDECARS].recorder.record(() => renew(call));
      }
      await pause(start + (sent * 1000) / PER_SECOND - performance.now());
    }
  }
  const began = new Date();
  const stored = async () =>
    (await query("select count(*)::int from records where at >= $1 and kind = 'call'", [began]))[0].count;
  const cpuTimes = () => [world.replicas[0].child.pid, pid].map(cpuTime);

  const warm = PER_SECOND * WARM_UP_SECONDS;
  await offer(WARM_UP_SECONDS);
  for (let tries = 0; (await stored()) < warm; await pause(500))
    if (++tries > 240) throw new Error("the records that warm the operator up were not all stored");

  const [total, before] = [PER_SECOND * seconds, cpuTimes()];
  const took = await timed(async () => {
    await offer(seconds);
    await Promise.all(sidecars.map(({ recorder }) => recorder.close()));
  });
  const [operator, postgres] = cpuTimes().map((time, index) => Math.round((time - before[index]) / total));
  leaving.abort();
  const count = (await stored()) - warm;
  report(
    `${PER_SECOND} records a second for ${seconds} s, from ${SIDECARS} sidecars`,
    `${count} of ${total} stored after ${(took / 1000).toFixed(1)} s, ${Math.round(count / (took / 1000))} a second`,
  );
  report("CPU for each record", `${operator} µs in the operator, ${postgres} µs in PostgreSQL`);
}
