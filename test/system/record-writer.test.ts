import { randomUUID } from "node:crypto";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { forgetOldBatches } from "#operator/database/batches.ts";
import { exportRecords } from "#operator/database/export-records.ts";
import { mergeNewTerms } from "#operator/database/term-index.ts";
import { entryTerms } from "#operator/database/terms.ts";
import { startAuditDatabase } from "../support/audit-database.ts";
import { execute, succeeding } from "../support/programs.ts";
import { callRecord, chainFaults, storedEntries } from "../support/stored-records.ts";

let trail: Awaited<ReturnType<typeof startAuditDatabase>>;

const stored = (namespace) => storedEntries(trail.database, namespace);
const run = (statement) => trail.database.write((transaction) => sql.raw(statement).execute(transaction));

beforeAll(async () => {
  trail = await startAuditDatabase();
});
afterAll(() => trail?.stop());

test("replicas that start together, and are sent the same batches in opposite orders, store each once", async () => {
  const batches = Array.from({ length: 200 }, (_, index) => ({
    id: randomUUID(),
    author: { namespace: "twice", workload: `Deployment/w${index % 7}` },
    records: [callRecord({ tier: 1 }), callRecord({ tier: 2 })],
  }));
  const send = ({ writer }, all) => all.map(({ author, records, id }) => writer.append(author, records, id));
  const answers = await Promise.all([
    ...send(trail, [...batches, ...batches]),
    ...send(trail.open(), batches.toReversed()),
  ]);
  expect(answers.filter(Boolean)).toHaveLength(200);
  const entries = await stored("twice");
  expect(entries).toHaveLength(400);
  expect(chainFaults(entries)).toEqual([]);
  const { rows } = await run("select count(distinct received_at)::int as commits from records");
  expect(rows[0].commits).toBeLessThan(5);
});

test("a batch whose commit was never confirmed is stored once, and the chains stay whole", async () => {
  const { database, writer } = trail.open();
  const [author, records] = [{ namespace: "unknown" }, [callRecord()]];
  await writer.append(author, [callRecord()]);
  const write = database.write;
  database.write = (work) => write.call(database, work).then(() => Promise.reject(new Error("the answer was lost")));
  await expect(writer.append(author, records, "same")).rejects.toThrow("the answer was lost");
  database.write = write;
  expect(await writer.append(author, records, "same")).toBe(false);
  await writer.append(author, [callRecord()]);
  const entries = await stored("unknown");
  expect([entries.length, chainFaults(entries)]).toEqual([3, []]);
});

test("NUL, lone surrogates and wild times are stored exactly", async () => {
  const odd = ["a\0b", "\ud800", "x\udc00", "\\u0000"].map((text) =>
    callRecord({ tier: 2, tool: text, traceId: text }),
  );
  const wild = ["0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"].map((at) => callRecord({ at }));
  await trail.writer.append({ namespace: "odd" }, [...odd, ...wild], `\0${"long".repeat(10_000)}`);
  const entries = await stored("odd");
  expect(entries.map(({ record }) => record)).toEqual([...odd, ...wild]);
  expect(chainFaults(entries)).toEqual([]);
  const { rows } = await run(
    "select bool_and(at > now() - interval '1h' and at < now() + interval '1h') as ok from records",
  );
  expect(rows).toEqual([{ ok: true }]);
});

test("a record that PostgreSQL refuses becomes a gap, and those around it are stored", async () => {
  await run("alter table records add constraint picky check (entry not like '%poison%')");
  const records = ["a", "b", "poison", "c"].map((tool) => callRecord({ tool }));
  await Promise.all([
    trail.writer.append({ namespace: "picky" }, records),
    trail.writer.append({ namespace: "bystander" }, [callRecord()]),
  ]);
  const entries = await stored("picky");
  expect(entries.map(({ record }) => record.call?.tool.name ?? record.cause)).toEqual(["a", "b", "unstorable", "c"]);
  expect(chainFaults(entries)).toEqual([]);
  expect(await stored("bystander")).toHaveLength(1);
  expect((await trail.metrics.recordGaps.get()).values[0].value).toBe(1);
});

test("a long read does not hold up a new partition", async () => {
  await trail.database.read(async (transaction) => {
    await sql`select count(*) from records`.execute(transaction);
    const at = new Date(Date.now() - 20 * 86_400_000).toISOString();
    expect(await trail.writer.append({ namespace: "late" }, [callRecord({ at })])).toBe(true);
  });
});

test("a server that comes back empty gets its schema again", async () => {
  await run("drop schema public cascade; create schema public");
  await expect(trail.writer.append({ namespace: "empty" }, [callRecord()])).rejects.toThrow("does not exist");
  await trail.writer.append({ namespace: "empty" }, [callRecord()]);
  expect(await stored("empty")).toHaveLength(1);
});

test("a batch is remembered for as long as it is repeated", async () => {
  const send = () => trail.writer.append({ namespace: "repeats" }, [callRecord()], "same");
  await send();
  for (let round = 0; round < 3; round++) {
    await run("update batches set forget_at = forget_at - interval '10 minutes'");
    await trail.database.write(forgetOldBatches);
    expect(await send()).toBe(false);
  }
});

test.each(["none", "one"])(
  "a restore is a gap, and exports are sealed, with %s of the writes failing",
  async (failing) => {
    const [busy, idle, unharmed] = ["busy", "idle", "unharmed"].map((name) => `${name}-${failing}`);
    const { database, writer } = trail.open();
    const send = (namespace, options = {}) => writer.append({ namespace }, [callRecord(options)]);
    const [data, snapshot] = ["data", "snapshot"].map((name) => join(trail.server.folder, name));
    async function whileStopped(work) {
      await trail.server.stop();
      await work();
      await trail.server.start(join(trail.server.folder, "log"), { fsync: "off" });
    }
    const gapMetric = async () => (await trail.metrics.recordGaps.get()).values[0].value;

    for (const namespace of [busy, unharmed]) await send(namespace);
    await whileStopped(() => succeeding(execute(["cp", "-a", data, snapshot])));
    for (const namespace of [busy, busy]) await send(namespace);
    // Its partition is not in the snapshot, just as if retention had dropped it.
    await send(idle, { at: new Date(Date.now() - (failing === "one" ? 9 : 8) * 86_400_000).toISOString() });
    const before = await gapMetric();
    await whileStopped(async () => {
      if (failing === "one") await expect(send(busy)).rejects.toThrow();
      await rm(data, { recursive: true });
      await rename(snapshot, data);
    });
    for (const namespace of [busy, busy]) await send(namespace);

    const gaps = async (namespace) =>
      (await storedEntries(database, namespace)).flatMap(({ record }) => (record.kind === "gap" ? record : []));
    expect(await gaps(busy)).toMatchObject([{ cause: "rolled-back", count: 2, atLeast: true }]);
    expect(await gaps(idle)).toMatchObject([{ cause: "rolled-back", count: 1 }]);
    expect(await gaps(unharmed)).toEqual([]);
    expect((await gapMetric()) - before).toBe(3);
    const lines = [];
    for await (const page of exportRecords({ database, keys: trail.keys }, {})) lines.push(...page);
    expect(JSON.parse(lines.at(-1)).record.kind).toBe("seal");
  },
);

test("reads wait for a connection, and one that is cancelled meanwhile never runs", async () => {
  const { database } = trail.open();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const reads = Array.from({ length: 30 }, (_, index) => database.read(() => held.then(() => index)));
  const leaving = new AbortController();
  const cancelled = database.read(async () => expect.unreachable(), leaving.signal);
  leaving.abort(new Error("gone"));
  await expect(cancelled).rejects.toThrow("gone");
  release();
  expect(await Promise.all(reads)).toEqual([...reads.keys()]);
});

test("a partition has one index of terms, and merging leaves no new term for a search to read through", async () => {
  const append = () => trail.writer.append({ namespace: "merged" }, [callRecord({ tier: 1 })]);
  const pagesThatWaited = async () => {
    const { rows } = await run(`
      select gin_clean_pending_list(indexname::regclass)::int as pages from pg_indexes
      where indexdef like '%USING gin%'
        and tablename = (select tableoid::regclass::text from records where namespace = 'merged' order by seq desc limit 1)`);
    return rows.map(({ pages }) => pages);
  };
  await append();
  await trail.database.write(mergeNewTerms);
  expect(await pagesThatWaited()).toEqual([0]);
  await append();
  expect(await pagesThatWaited()).toEqual([1]);
});

test("each record of a group is stored with its own terms", async () => {
  const records = ["one", "two words", "ünï-códe"].map((tool) => callRecord({ tool }));
  await trail.writer.append({ namespace: "terms" }, records);
  const { rows } = await run("select terms, entry from records where namespace = 'terms'");
  expect(rows).toHaveLength(3);
  for (const { terms, entry } of rows) expect(terms.map(Number)).toEqual([...entryTerms(JSON.parse(entry))]);
});
