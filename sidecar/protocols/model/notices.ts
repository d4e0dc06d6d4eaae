import { type Json, type JsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Clock } from "#runtime/clock.ts";
import type { AwaitedDecision } from "../../conversations/conversation.ts";
import type { Decisions } from "../../link/decisions.ts";
import { decisionNotice, namedRequests } from "../../pipeline/outcomes.ts";
import { type EarlierCall, MAX_PARALLEL_CALLS, resultText } from "./earlier-calls.ts";
import type { Turn } from "./turn.ts";

/** A tool call times out in seconds, and a model request in minutes. So a conversation waits for a person here. */

export interface NoticePorts {
  decisions: Pick<Decisions, "waitForAll">;
  clock: Clock;
}

/** What a request tells the model. It is told again until an answer to it has reached the agent. */
export interface Told {
  changed: boolean;
  delivered(): void;
}

export const noticeLine = (json: string): string => `CB4A: ${json}`;

/** The history itself names the requests that its calls met, so they are known after a restart, and in another pod. */
export function adoptRequests(earlier: EarlierCall[], { conversation, ruleset }: Turn, now: Date): void {
  const until = new Date(now.getTime() + (ruleset?.approval.holdMs ?? 0));
  for (const { result } of conversation.requests === 1 ? earlier : earlier.slice(-MAX_PARALLEL_CALLS)) {
    for (const name of namedRequests(resultText(result))) conversation.adopt(name, until);
  }
}

/** Waits for the conversation's decisions, for as long as each is held, and writes those that are in into the request. */
export async function tellDecisions(
  request: JsonObject,
  earlier: EarlierCall[],
  turn: Turn,
  { decisions }: NoticePorts,
): Promise<Told | undefined> {
  const { conversation, editor, writer, signal } = turn;
  const { awaited, reminders, hasTools } = conversation;
  conversation.hasTools ||= turn.offered.length > 0;
  if (!turn.rewritable) return undefined;
  // A request for a title or a summary could do nothing about a decision.
  if (!editor || (hasTools && turn.offered.length === 0) || awaited.length + reminders.length === 0) return undefined;
  const open = awaited.filter(({ answer }) => !answer);
  if (open.length > 0) await writer.keepAliveDuring(decisions.waitForAll(open, signal));

  const removed = reminders.flatMap(({ item, outcome }) => (item ? { item, outcome } : []));
  if (removed.length > 0) editor.answerRemoved?.(request, removed);
  const decided = awaited.filter(({ answer, call }) => answer && decisionNotice(answer, call));
  const notices = [
    ...reminders.filter(({ request: name }) => !decided.some((one) => one.name === name)).map(({ notice }) => notice),
    ...decided.flatMap((one) => placeNotice(one, earlier)),
  ];
  if (notices.length > 0) editor.addNotice(request, notices.join("\n"));
  return {
    changed: reminders.length + decided.length > 0,
    delivered: () => conversation.told(awaited, reminders),
  };
}

/** A `pending` that the model has not read yet gives way to the decision. Otherwise this gives the notice to be added. */
function placeNotice({ name, answer, call, wasRead }: AwaitedDecision, earlier: EarlierCall[]): string[] {
  const told = answer && decisionNotice(answer, call);
  if (!told) return [];
  const notice = noticeLine(stringifyJson(told as Json));
  const names = (text: string): boolean => namedRequests(text).includes(name);
  const { result } =
    (!wasRead && earlier.slice(-MAX_PARALLEL_CALLS).findLast((one) => names(resultText(one.result)))) || {};
  if (!result) return [notice];
  result.value = [
    ...resultText(result)
      .split("\n")
      .filter((line) => !names(line)),
    notice,
  ].join("\n");
  result.fail(result.value);
  return [];
}
