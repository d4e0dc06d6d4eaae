import { unique } from "#core/contract/group.ts";
import { count } from "#core/contract/text.ts";
import { attemptKey, type Replay } from "./replay.ts";

/** How much it takes to draft an entry, and how large a draft may grow. */
export const BAR = {
  calls: 10,
  /** Different values, before a pattern stands for ids, a domain's addresses or a folder's branches. */
  variants: 3,
  /** Different names, before any name may stand in their place. */
  names: 10,
  choices: 20,
  entries: 100,
} as const;

/** Every drafted policy, rule, pack and limit has a name that starts with this. */
export const LEARNED = "learned";

/** A part of a policy, and the lines of the comment that justifies it. */
export interface Drafted<Value> {
  value: Value;
  evidence: string[];
}

export const countCalls = (replays: Replay[]): number => unique(replays.map(({ entry }) => attemptKey(entry))).length;

export function timeSpan(times: string[]): string {
  const sorted = times.toSorted();
  return [sorted[0], sorted.at(-1)].map((time = "") => `${time.slice(0, 16).replace("T", " ")}`).join(" to ");
}

export function callEvidence(replays: Replay[]): string {
  const records = replays.map(({ entry }) => entry.record);
  const span = timeSpan(records.map(({ at }) => at));
  return `${count(countCalls(replays), "call")}, ${span} UTC, such as the trace ${records.at(-1)?.call.traceId}`;
}
