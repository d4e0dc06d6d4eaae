import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";

/**
 * Lets the sidecar speak in a conversation. An agent has no way to run a call that failed before it began, so a stopped
 * call is taken out of the model's answer. The model gets its outcome in a request of the sidecar's own, and what it
 * says to that is joined to the first answer.
 */
export interface Editor {
  /** Adds to the end of a request's last message, so that the order of roles stays as it is. */
  addNotice(request: JsonObject, text: string): void;
  /** For an API that keeps the history: answers calls that the agent never saw, which it would otherwise wait for. */
  answerRemoved?(request: JsonObject, calls: RemovedCall[]): void;
  /** The whole answer that a stream's events add up to. */
  collect(events: JsonObject[]): JsonObject;
  /** Whether the model reached its limit of tokens. */
  isCutShort(answer: JsonObject): boolean;
  /** Turns a request into the next one: with the model's answer, and an outcome for each of its calls, in order. */
  followUp(request: JsonObject, answer: JsonObject, outcomes: string[]): void;
  /** The body of an answer that holds only this text, to follow the model's `last`. */
  say(text: string, streamed: boolean, last: JsonObject): Buffer | string;
  /** Puts a text before the calls of a whole answer. Some models refuse a history with text after a call. */
  addText?(answer: JsonObject, text: string): void;
  editWhole(answer: JsonObject, edit: Edit): void;
  /** Takes every event of each answer in turn, and gives what makes one stream of them. It may change them in place. */
  joiner(): (event: JsonObject, edit: Edit) => JsonObject | undefined;
}

export interface RemovedCall {
  /** The first of its `parts`. */
  item: JsonObject;
  outcome: string;
}

export interface Edit {
  /** The `parts` of the calls that the agent is not to get. */
  removed: ReadonlySet<unknown>;
  /** True if another answer follows, so that this one must not end the stream. */
  goesOn: boolean;
  /** True if the model saw what the agent's history will never hold. Thinking that is signed to that would be refused. */
  unsigned: boolean;
}

/** A message's content with a text after it, where content is a string or a list of parts. */
export function withText(content: JsonObject[string] | undefined, text: string, type = "text"): JsonObject[string] {
  return Array.isArray(content) ? [...content, { type, text }] : `${content ?? ""}\n\n${text}`;
}

/** The blocks with one more, before the first call among them. */
export function insertedBefore(
  content: Json | undefined,
  isCall: (block: JsonObject) => boolean,
  added: JsonObject,
): Json[] {
  const blocks = [content].flat().filter(isJsonObject);
  const first = blocks.findIndex(isCall);
  return blocks.toSpliced(first === -1 ? blocks.length : first, 0, added);
}
