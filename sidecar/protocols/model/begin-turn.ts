import type { JsonObject } from "#core/contract/json.ts";
import { sha256 } from "#core/effect/http/content.ts";
import { isSigned } from "#core/effect/http/signed.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Exchange } from "../../capture/exchange.ts";
import type { Conversations } from "../../conversations/conversations.ts";
import { continues, type Place } from "../../conversations/thread.ts";
import { goalIn, userWords } from "../../conversations/user-words.ts";
import { AnswerWriter } from "./answer-writer.ts";
import type { Dialect } from "./apis/dialect.ts";
import type { EarlierCall } from "./earlier-calls.ts";
import { callMark, speakerOf, threadOf } from "./threads.ts";
import type { Turn } from "./turn.ts";

/** How far back the calls are known in a history that the provider keeps. */
const MAX_STORED_CALLS = 256;

export interface TurnPorts {
  conversations: Conversations;
  policies(): Policies | undefined;
  clock: Clock;
}

/** A request as the agent sent it. It is too large to keep while the model thinks. */
export interface ParsedRequest {
  sent: JsonObject;
  earlier: EarlierCall[];
}

/** Finds the request's conversation. `follows` says whether the request goes on from an earlier turn of it. */
export function beginTurn(
  exchange: Exchange,
  dialect: Dialect,
  { sent, earlier }: ParsedRequest,
  { conversations, policies, clock }: TurnPorts,
): { turn: Turn; follows(place: Place): boolean } {
  const { headers, url, signal } = exchange;
  const words = userWords(dialect.userMessages(sent));
  const storedId = dialect.storedHistory?.continued(sent);
  const stored = conversations.storedAs(storedId);
  // A conversation is known by its first words, which every later request repeats.
  const opening = storedId ?? words[0];
  const conversation = conversations.open(
    headers["x-cb4a-session"] ?? stored?.session ?? (opening ? sha256(opening).slice(0, 12) : "unnamed"),
  );
  const isNamed = "x-cb4a-session" in headers || (storedId !== undefined && !stored);

  const speaker = speakerOf(sent, headers);
  const said = [...(stored?.place.said ?? []), ...words.map((one) => sha256(one))];
  const storedCalls = [...(stored?.place.storedCalls ?? []), ...(stored?.place.calls ?? [])].slice(-MAX_STORED_CALLS);
  const thread = threadOf(speaker, said, earlier, storedCalls);
  const calls = earlier.length > 0 ? earlier.slice(-1).map(callMark) : storedCalls.slice(-1);
  const goal = headers["x-cb4a-goal"] ?? goalIn(words) ?? stored?.place.goal;
  const place = { ...speaker, said, calls, storedCalls, goal };

  const { editor } = dialect;
  const rewritable = editor !== undefined && !isSigned(headers);
  conversation.askedModel(place, rewritable);
  const turn = {
    ...{ signal, dialect, editor, rewritable, conversation, place },
    writer: new AnswerWriter(exchange, dialect.framing(exchange), dialect.streams(sent, url), clock),
    offered: dialect.offered(sent),
    keepsCalls: dialect.keepsCalls?.(sent) === true,
    goal: headers["x-cb4a-goal"],
    ruleset: policies()?.ruleset,
  };
  return { turn, follows: (one) => isNamed || continues(thread, one) };
}
