import { type AuditRecord, type Entry, recordTime } from "#core/audit/entry.ts";
import { retentionClass } from "#core/audit/retention.ts";
import type { NewRecord } from "./projection.ts";
import { entryTerms } from "./terms.ts";

const DAY_MS = 86_400_000;
const BELIEVABLE_MS = { past: 5 * 365 * DAY_MS, future: DAY_MS };
const UNICODE_ESCAPE = Buffer.from("\\u");
/** NUL and lone surrogates, as JSON spells them. An escaped backslash is matched so that it is stepped over. */
const UNSTORABLE = /\\(?:\\|u0000|ud[89a-f]..)/g;

export type Filing = Pick<NewRecord, "at" | "retention">;

/** A record from a node whose clock is far off is filed under the time of its arrival. Its own text stays. */
export function fileRecord(record: AuditRecord): Filing {
  const [now, claimed] = [Date.now(), Date.parse(recordTime(record))];
  const isBelievable = claimed > now - BELIEVABLE_MS.past && claimed < now + BELIEVABLE_MS.future;
  return { at: new Date(isBelievable ? claimed : now), retention: retentionClass(record) };
}

/** `json` stays exact. In `entry`, which columns are filled from, what PostgreSQL cannot hold becomes U+FFFD. */
export function toNewRecord<Body extends Omit<Entry, "chain" | "hash">>(
  exact: Body,
  json: Buffer,
  { at, retention }: Filing,
): Omit<NewRecord, "entry"> & { entry: Body } {
  const entry: Body = json.includes(UNICODE_ESCAPE)
    ? JSON.parse(json.toString().replace(UNSTORABLE, (found) => (found[1] === "u" ? "\ufffd" : found)))
    : exact;
  return { entry, json, terms: entryTerms(entry), at, retention };
}
