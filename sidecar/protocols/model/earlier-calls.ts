import { textFields } from "#core/contract/json.ts";
import type { Conversation } from "../../conversations/conversation.ts";
import type { CallSlot, ResultSlot } from "./apis/dialect.ts";
import { callKey } from "./proposal-codec.ts";
import { StandInReader } from "./stand-in.ts";

/** A released call is answered in the very next request, so only this many results need a look. */
export const MAX_PARALLEL_CALLS = 32;

/** A result in a request's history, and its call, unless the provider keeps that. */
export interface EarlierCall {
  call?: CallSlot;
  result: ResultSlot;
}

export function pairCalls(calls: CallSlot[], results: ResultSlot[]): EarlierCall[] {
  const unanswered = new Map<string, CallSlot[]>();
  for (const call of calls) unanswered.set(call.id, [...(unanswered.get(call.id) ?? []), call]);
  return results.map((result) => ({ result, call: unanswered.get(result.id)?.shift() }));
}

export const resultText = ({ value }: ResultSlot): string =>
  textFields(value)
    .flatMap(({ path, text }) => (/(^|\.)type$/.test(path) ? [] : text))
    .join("\n");

/** Adds to each released call's trace what the application says came of it. */
export function reportResults(earlier: EarlierCall[], conversation: Conversation): void {
  for (const { call, result } of earlier.slice(-MAX_PARALLEL_CALLS)) {
    const released = conversation.released.get(call ? callKey(call) : `id ${result.id}`);
    released?.report?.(resultText(result));
    if (released) released.report = undefined;
  }
}

/** Shows the model its own call and CB4A's outcome, where the agent saw a stand-in. True if there was one. */
export function restoreStoppedCalls(earlier: EarlierCall[]): boolean {
  const standIns = new StandInReader();
  let changed = false;
  for (const { call, result } of earlier) {
    const stopped = call && standIns.read(call);
    if (!stopped) continue;
    call.write(stopped.call);
    result.fail(stopped.outcome);
    result.value = stopped.outcome;
    changed = true;
  }
  return changed;
}
