import type { EntryWith } from "#core/audit/entry.ts";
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

/** How many records there were, and when. */
export class Period {
  records = 0;
  first = "";
  last = "";

  add(at: string): void {
    if (this.records++ === 0 || at < this.first) this.first = at;
    if (at > this.last) this.last = at;
  }

  get text(): string {
    return `${[this.first, this.last].map((time) => time.slice(0, 16).replace("T", " ")).join(" to ")} UTC`;
  }
}

/** Counts calls without keeping them. */
export class CallTally {
  readonly period = new Period();
  readonly #attempts = new Set<string>();
  #example?: string;

  add(entry: EntryWith<"call">): void {
    this.period.add(entry.record.at);
    this.#attempts.add(attemptKey(entry));
    this.#example = entry.record.call.traceId;
  }

  get calls(): number {
    return this.#attempts.size;
  }

  get evidence(): string {
    return `${count(this.calls, "call")}, ${this.period.text}, such as the trace ${this.#example}`;
  }
}

export function callEvidence(replays: Replay[]): string {
  const tally = new CallTally();
  for (const { entry } of replays) tally.add(entry);
  return tally.evidence;
}
