import type { Entry } from "#core/audit/entry.ts";
import { readExport } from "../records.ts";
import type { Spool } from "../spool.ts";
import { isTraffic, type Scope } from "./scopes.ts";

/**
 * A scope for each namespace with traffic, since a file does not tell a workload's selector. The records wait in the
 * spool, and each counts once, although exports that overlap were joined.
 */
export async function scopesInFile(file: string, spool: Spool, isWanted: (entry: Entry) => boolean): Promise<Scope[]> {
  const namespaces = new Map<string, { indexByHash: Map<string, number>; hasTraffic: boolean }>();
  for await (const entry of readExport(file)) {
    if (!isWanted(entry)) continue;
    const own = namespaces.get(entry.namespace) ?? { indexByHash: new Map(), hasTraffic: false };
    namespaces.set(entry.namespace, own);
    own.indexByHash.set(entry.hash, spool.add(JSON.stringify(entry)));
    own.hasTraffic ||= isTraffic(entry);
  }
  return [...namespaces]
    .filter(([, { hasTraffic }]) => hasTraffic)
    .map(([namespace, { indexByHash }]) => ({ namespace, entries: spooled(spool, [...indexByHash.values()]) }));
}

const spooled = (spool: Spool, indexes: number[]): Iterable<Entry> => ({
  *[Symbol.iterator]() {
    for (const index of indexes) yield JSON.parse(spool.at(index));
  },
});
