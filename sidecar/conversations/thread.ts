/**
 * Several people in one pod can open with the same words, so a conversation's name does not say whose a decision is.
 * The history does. Agents rewrite much of it, but not what the user said, nor the ids of the calls that they keep.
 */

/** Who sent a request, as far as the request says. */
export interface Speaker {
  /** The application's name for its user. */
  user: string;
  /** A digest of the provider's key. */
  credential: string;
}

/** Where a turn stands in its conversation. It is small enough to keep. */
export interface Place extends Speaker {
  /** A digest of each thing that the user has said. */
  said: string[];
  /** The latest calls, which a later request will show: those that the turn gave the agent, or else its history's last. */
  calls: CallMark[];
  /** The calls before those, where the provider keeps the history and no request shows them. */
  storedCalls: CallMark[];
  goal?: string;
}

/** Some APIs have no ids, and some agents change them, so a call is also known by its content. */
export interface CallMark {
  id?: string;
  key?: string;
}

/** What one request shows of its conversation. */
export interface Thread extends Speaker {
  said: string[];
  hasCalls: boolean;
  /** Whether one of its calls has this id or key. */
  has(mark: string): boolean;
}

export function hasNewWords({ said }: Pick<Thread, "said">, earlier: Place): boolean {
  return said.length > earlier.said.length || (said.length > 0 && said.at(-1) !== earlier.said.at(-1));
}

/** Whether a request repeats the turn at this place, or follows from it. */
export function continues(thread: Thread, earlier: Place): boolean {
  if (thread.user !== earlier.user) return false;
  const shows = (mark: string | undefined): boolean => mark !== undefined && thread.has(mark);
  // The very same call outlasts a renewed token and a shortened history. Its id is not enough, as some servers repeat ids.
  const lastWords = earlier.said.at(-1);
  const hasLastWords = lastWords === undefined || thread.said.includes(lastWords);
  if (hasLastWords && earlier.calls.some(({ id, key }) => shows(id) && shows(key ?? id))) return true;

  if (thread.credential !== earlier.credential) return false;
  if (!earlier.said.every((words, index) => words === thread.said[index])) return false;
  if (earlier.calls.some(({ id, key }) => shows(id) || shows(key))) return true;
  const hadCalls = earlier.calls.length > 0;
  // Between the user's messages, an agent may drop all calls from its history.
  return hasNewWords(thread, earlier) ? !(hadCalls && thread.hasCalls) : !hadCalls && !thread.hasCalls;
}
