import { appendCanonical, type ChainHead, chainJson } from "#core/audit/chain.ts";
import type { AuditRecord, Entry } from "#core/audit/entry.ts";
import { type Filing, fileRecord, toNewRecord } from "./filing.ts";
import { jsonBytes } from "./json-bytes.ts";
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
  const { plain, canonical } = jsonBytes(body);
  const { entry, terms, at, retention } = toNewRecord(body, plain, fileRecord(record));
  return {
    author,
    kind: record.kind,
    at,
    retention,
    link(chain) {
      const head = appendCanonical(canonical, chain);
      const hash = head.previous;
      const json = withEnding(plain, `,"chain":${chainJson(chain)},"hash":"${hash}"}`);
      // Named one by one, since a spread takes several microseconds.
      const { version, namespace, serviceAccount, workload, pod, record } = entry;
      const chained = { version, namespace, serviceAccount, workload, pod, record, chain, hash };
      return { linked: { entry: chained, json, terms, at, retention }, head };
    },
  };
}

/** The ending, which is ASCII, takes the place of the closing brace. */
function withEnding(json: Buffer, ending: string): Buffer {
  const whole = Buffer.allocUnsafe(json.length - 1 + ending.length);
  whole.set(json);
  whole.write(ending, json.length - 1, "latin1");
  return whole;
}
