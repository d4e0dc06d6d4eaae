import { type Json, type JsonObject, stringifyJson, textsIn } from "#core/contract/json.ts";
import type { Clock } from "#runtime/clock.ts";
import type { AwaitedDecision } from "../../conversations/conversation.ts";
import { hasNewWords, type Place } from "../../conversations/thread.ts";
import { userWords } from "../../conversations/user-words.ts";
import type { Decisions } from "../../link/decisions.ts";
import { decisionNotice, namedRequests } from "../../pipeline/outcomes.ts";
import type { ResultSlot } from "./apis/dialect.ts";
import type { ParsedRequest } from "./begin-turn.ts";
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

const requestsNamedIn = (earlier: EarlierCall[]): Set<string> =>
  new Set(earlier.flatMap(({ result }) => namedRequests(resultText(result))));

/** The history itself names the requests that its calls met, so they are known after a restart, and in another pod. */
export function adoptRequests({ sent, earlier }: ParsedRequest, turn: Turn, now: Date): void {
  const { conversation, ruleset, place } = turn;
  const named = requestsNamedIn(conversation.requests === 1 ? earlier : earlier.slice(-MAX_PARALLEL_CALLS));
  const unknown = [...named].filter((name) => !conversation.knows(name));
  if (unknown.length === 0) return;
  const until = new Date(now.getTime() + (ruleset?.approval.holdMs ?? 0));
  const overtaken = namedBeforeLastWords(sent, turn);
  for (const name of unknown) conversation.awaitDecision({ name, until, place, isOvertaken: overtaken.has(name) });
}

/** Every API lists its history in order, so the order of a request's texts says what came first. */
function namedBeforeLastWords(sent: JsonObject, { dialect }: Turn): Set<string> {
  const lastWords = `\n${userWords(dialect.userMessages(sent)).at(-1) ?? ""}`;
  const texts = textsIn(sent);
  const spokeAt = texts.findLastIndex((text) => userWords([text]).some((words) => lastWords.endsWith(`\n${words}`)));
  const later = new Set(texts.slice(spokeAt + 1).flatMap(namedRequests));
  return new Set(texts.flatMap(namedRequests).filter((name) => !later.has(name)));
}

/** A user who has spoken since is not kept waiting, and may no longer want the call. */
const userSpokeSince = ({ place, isOvertaken }: AwaitedDecision, turn: Turn): boolean =>
  isOvertaken === true || (place !== undefined && hasNewWords(turn.place, place));

/** Waits for this history's decisions, for as long as each is held, and writes those that are in into the request. */
export async function tellDecisions(
  { sent, earlier }: ParsedRequest,
  turn: Turn,
  follows: (place: Place) => boolean,
  ports: NoticePorts,
): Promise<Told | undefined> {
  const { conversation, editor, offered } = turn;
  // A request for a title or a summary could do nothing about a decision.
  const isAside = conversation.hasTools && offered.length === 0;
  conversation.hasTools ||= offered.length > 0;
  if (!editor || !turn.rewritable || isAside) return undefined;

  const recent = earlier.slice(-MAX_PARALLEL_CALLS);
  const named = requestsNamedIn(conversation.awaited.length > 0 ? recent : []);
  const awaited = conversation.awaited.filter(({ name, place }) => named.has(name) || (place && follows(place)));
  const reminders = conversation.reminders.filter(({ place }) => follows(place));
  if (awaited.length + reminders.length === 0) return undefined;
  await learnDecisions(awaited, turn, ports);

  const removed = reminders.flatMap(({ item, outcome }) => (item ? { item, outcome } : []));
  if (removed.length > 0) editor.answerRemoved?.(sent, removed);
  const decided = new Set<string | undefined>();
  const news: string[] = [];
  for (const one of awaited) {
    const told = one.answer && decisionNotice(one.answer, one.call, userSpokeSince(one, turn));
    if (!told) continue;
    decided.add(one.name);
    const notice = noticeLine(stringifyJson(told as Json));
    // A `pending` that the model has not read yet gives way to the decision.
    const unread = one.wasRead ? undefined : recent.findLast(({ result }) => names(resultText(result), one.name));
    if (unread) replacePending(unread.result, one.name, notice);
    else news.push(notice);
  }
  const notices = [...reminders.filter(({ request }) => !decided.has(request)).map(({ notice }) => notice), ...news];
  if (notices.length > 0) editor.addNotice(sent, notices.join("\n"));
  return { changed: reminders.length + decided.size > 0, delivered: () => conversation.told(awaited, reminders) };
}

async function learnDecisions(
  awaited: AwaitedDecision[],
  turn: Turn,
  { decisions, clock }: NoticePorts,
): Promise<void> {
  const open = awaited
    .filter(({ answer }) => !answer)
    .map((one) => ({ name: one.name, until: userSpokeSince(one, turn) ? clock.now() : one.until }));
  if (open.length === 0) return;
  const answers = await turn.writer.keepAliveDuring(decisions.waitForAll(open, turn.signal));
  for (const one of awaited) one.answer ??= answers.get(one.name);
}

const names = (text: string, request: string): boolean => namedRequests(text).includes(request);

function replacePending(result: ResultSlot, request: string, notice: string): void {
  const otherLines = resultText(result)
    .split("\n")
    .filter((line) => !names(line, request));
  result.value = [...otherLines, notice].join("\n");
  result.fail(result.value);
}
