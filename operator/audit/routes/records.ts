import type { Router } from "express";
import * as z from "zod";
import type { Entry } from "#core/audit/entry.ts";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { Timestamp } from "#crds/scalars.ts";
import type { Database } from "../../database/database.ts";
import { arrivalsAfter, Mark, presentSnapshot, Serial } from "../../database/records/arrivals.ts";
import { type RecordFilter, withSearchedTrace } from "../../database/records/filter.ts";
import { pageOfRecords } from "../../database/records/page.ts";
import type { Sql } from "../../database/tables.ts";
import { requestedFilter } from "./record-filter.ts";
import { ListQuery, whileConnected } from "./requests.ts";
import { apiList, apiObject, exactRouter, listPaths } from "./resources.ts";

const RecordQuery = ListQuery.pick({ limit: true, continue: true }).extend({
  arrivedAfter: z.string().optional(),
  /** For a follower that only wants to know whether anything came. */
  skipRest: z.stringbool().default(false),
});
type RecordQuery = z.infer<typeof RecordQuery>;

/** Every page gives the mark of the first, so that a follower misses nothing that came while it paged. */
const Continuation = z.object({ at: Timestamp.transform((at) => new Date(at)), seq: Serial, mark: Mark });

const toToken = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

function fromToken<Value>(parameter: string, schema: z.ZodType<Value>, token: string): Value {
  try {
    return schema.parse(JSON.parse(Buffer.from(token, "base64url").toString()));
  } catch {
    throw new InvalidInput(`${parameter}: this API gave no such value. List again from the start`);
  }
}

export function recordRoutes(database: Pick<Database, "read">): Router {
  return exactRouter().get(listPaths("records"), async (request, response) => {
    const query = parseInput(RecordQuery, request.query);
    const filter = requestedFilter(request);
    const read = async (transaction: Sql) =>
      readRecords(transaction, await withSearchedTrace(transaction, filter), query);
    const { entries, mark, next } = await database.read(read, whileConnected(request));
    const items = entries.map((entry) =>
      apiObject("records", entry.namespace, entry.hash.slice(0, 32), { entry }, entry.record.at),
    );
    response.json({ ...apiList("records", items), metadata: { continue: next, resourceVersion: toToken(mark) } });
  });
}

async function readRecords(
  transaction: Sql,
  filter: RecordFilter,
  { limit, arrivedAfter, skipRest, continue: token }: RecordQuery,
): Promise<{ entries: Entry[]; mark: Mark; next?: string }> {
  if (arrivedAfter) {
    const after = fromToken("arrivedAfter", Mark, arrivedAfter);
    const { entries, mark } = await arrivalsAfter(transaction, filter, limit, after);
    return { entries, mark: skipRest && mark.partly ? { read: mark.partly.to } : mark };
  }
  const from = token ? fromToken("continue", Continuation, token) : undefined;
  const mark = from?.mark ?? { read: await presentSnapshot(transaction) };
  const { entries, next } = await pageOfRecords(transaction, filter, limit, from);
  return { entries, mark, next: next && toToken({ at: next.at, seq: next.seq, mark }) };
}
