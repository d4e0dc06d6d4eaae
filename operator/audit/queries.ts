import { approvalNameOf, type Entry, fieldsOf, traceIdsOf } from "#core/audit/entry.ts";
import { type Suggestion, suggestionsOf } from "#core/audit/suggest.ts";
import { related, type Stage, timeline } from "#core/audit/timeline.ts";
import type { Using } from "../services.ts";
import type { Journal, Lane, Stored } from "../store/journal.ts";

export const LANES: Lane[] = ["notable", "routine"];

/** How far each stream has been read, by namespace and lane. */
export type Cursor = Record<string, string>;

export interface RecordQuery {
  namespaces: string[];
  fields: Record<string, string>;
  sinceMs?: number;
  limit: number;
  cursor: Cursor;
}

const order = (a: Stored, b: Stored): number => a.id.localeCompare(b.id, "en", { numeric: true });

/** One page of records, the newest first. `cursor` is absent on the last page. */
export async function pageOfRecords(
  journal: Journal,
  { namespaces, fields, sinceMs, limit, cursor: from }: RecordQuery,
): Promise<{ entries: Entry[]; cursor?: Cursor }> {
  const cursor = { ...from };
  const sources = await Promise.all(
    namespaces.flatMap((namespace) =>
      LANES.map(async (lane) => {
        const name = `${namespace}/${lane}`;
        const reader = journal.read(namespace, lane, { before: cursor[name], sinceMs });
        return { name, reader, head: (await reader.next()).value as Stored | undefined };
      }),
    ),
  );
  const entries: Entry[] = [];
  for (;;) {
    const open = sources.filter(({ head }) => head);
    if (open.length === 0) return { entries };
    if (entries.length === limit) return { entries, cursor };
    const newest = open.reduce((a, b) => (order(a.head as Stored, b.head as Stored) >= 0 ? a : b));
    const { id, json } = newest.head as Stored;
    cursor[newest.name] = id;
    newest.head = (await newest.reader.next()).value;
    const entry: Entry = JSON.parse(json);
    const own = fieldsOf(entry);
    if (Object.entries(fields).every(([field, value]) => own[field] === value)) entries.push(entry);
  }
}

/** The timeline of a trace id or of an approval's name. Each pass finds the names that the next one follows. */
export async function stagesOf(journal: Journal, namespace: string, key: string): Promise<Stage[]> {
  let [keys, entries]: [Set<string>, Entry[]] = [new Set([key]), []];
  for (let known = 0; keys.size > known; ) {
    known = keys.size;
    const sought = [...keys];
    const found = await journal.entries(namespace, LANES, {
      wanted: (json) => sought.some((one) => json.includes(one)),
    });
    entries = related(found, key);
    const names = entries.flatMap(({ record }) =>
      record.kind === "review" ? [] : [...traceIdsOf(record), approvalNameOf(record) ?? key],
    );
    keys = new Set([...keys, ...names]);
  }
  return timeline(entries);
}

export async function suggestionsIn(
  { stores, book }: Using<"stores" | "book">,
  namespace: string,
): Promise<Suggestion[]> {
  return suggestionsOf(await stores.journal.entries(namespace, ["notable"]), book.in(namespace));
}
