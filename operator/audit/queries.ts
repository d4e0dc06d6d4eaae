import { type Entry, recordApprovalName, recordTraceIds, selectableFields } from "#core/audit/entry.ts";
import { findSuggestions, type Suggestion } from "#core/audit/suggest.ts";
import { related, type Stage, timeline } from "#core/audit/timeline.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { AuditStore, Lane, Stored } from "../store/audit-store.ts";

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

export interface SuggestionPorts {
  policyStore: Pick<PolicyStore, "in">;
  stores: { audit: Pick<AuditStore, "entries"> };
}

/** One page of records, the newest first. `cursor` is absent on the last page. */
export async function pageOfRecords(
  audit: Pick<AuditStore, "read">,
  { namespaces, fields, sinceMs, limit, cursor: from }: RecordQuery,
): Promise<{ entries: Entry[]; cursor?: Cursor }> {
  const cursor = { ...from };
  const sources = await Promise.all(
    namespaces.flatMap((namespace) =>
      LANES.map(async (lane) => {
        const name = `${namespace}/${lane}`;
        const reader = audit.read(namespace, lane, { before: cursor[name], sinceMs });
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
    const own = selectableFields(entry);
    if (Object.entries(fields).every(([field, value]) => own[field] === value)) entries.push(entry);
  }
}

/** The timeline of a trace id or of an approval's name. Each pass finds the names that the next one follows. */
export async function traceStages(
  audit: Pick<AuditStore, "entries">,
  namespace: string,
  key: string,
): Promise<Stage[]> {
  let [keys, entries]: [Set<string>, Entry[]] = [new Set([key]), []];
  for (let known = 0; keys.size > known; ) {
    known = keys.size;
    const sought = [...keys];
    const found = await audit.entries(namespace, LANES, {
      wanted: (json) => sought.some((one) => json.includes(one)),
    });
    entries = related(found, key);
    const names = entries.flatMap(({ record }) =>
      record.kind === "review" ? [] : [...recordTraceIds(record), recordApprovalName(record) ?? key],
    );
    keys = new Set([...keys, ...names]);
  }
  return timeline(entries);
}

export async function suggestionsIn(
  { stores, policyStore }: SuggestionPorts,
  namespace: string,
): Promise<Suggestion[]> {
  return findSuggestions(await stores.audit.entries(namespace, ["notable"]), policyStore.in(namespace));
}
