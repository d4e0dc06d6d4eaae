import { appendCanonical, type ChainHead } from "#core/audit/chain.ts";
import type { AuditRecord, Entry } from "#core/audit/entry.ts";
import { canonicalBytes } from "./canonical-bytes.ts";
import { type Filing, fileRecord, toNewRecord } from "./filing.ts";
import type { NewRecord } from "./projection.ts";

export type Author = Pick<Entry, "namespace" | "serviceAccount" | "workload" | "pod">;

/**
 * A record with all the work done that does not depend on its place in a chain. That work is most of the operator's, and
 * is done while PostgreSQL writes the group before.
 */
export interface Draft extends Filing {
  author: Author;
  kind: AuditRecord["kind"];
  link(chain: ChainHead): { linked: NewRecord; head: ChainHead };
}

export function draft(author: Author, record: AuditRecord): Draft {
  const body = { version: 1 as const, ...author, record };
  const canonical = canonicalBytes(body);
  const { entry, json, terms, at, retention } = toNewRecord(body, JSON.stringify(body), fileRecord(record));
  return {
    author,
    kind: record.kind,
    at,
    retention,
    link(chain) {
      const head = appendCanonical(canonical, chain);
      const hash = head.previous;
      const whole = `${json.slice(0, -1)},"chain":${JSON.stringify(chain)},"hash":"${hash}"}`;
      // Named one by one, since a spread takes several microseconds.
      const { version, namespace, serviceAccount, workload, pod, record } = entry;
      const chained = { version, namespace, serviceAccount, workload, pod, record, chain, hash };
      return { linked: { entry: chained, json: whole, terms, at, retention }, head };
    },
  };
}
