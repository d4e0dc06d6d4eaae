import { LRUCache } from "lru-cache";
import type { JsonObject } from "#core/contract/json.ts";
import type { Awaited } from "../link/decisions.ts";

/** An agent that has not come back to its model for this long has left the conversation. */
const TOOL_RUN_MS = 600_000;
const MAX_AWAITED = 32;
const MAX_RELEASED = 128;
const MAX_KNOWN_REQUESTS = 1000;

/** A request for approval whose decision the model has not been told. */
export interface AwaitedDecision extends Awaited {
  /** In words for the model. Absent where only the history names the request. */
  call?: string;
  traceId?: string;
  /** True once the model has answered a request that said it was pending. */
  wasRead?: boolean;
}

/** A stopped call that the agent's history does not show. */
export interface Reminder {
  notice: string;
  outcome: string;
  /** The request on which it waits. */
  request?: string;
  /** The call, if a provider that keeps the history still waits for its result. */
  item?: JsonObject;
}

export interface ReleasedProposal {
  traceId: string;
  /** Takes its result, once. */
  report?(text: string): void;
}

/** What is known of one conversation between the agent and a model. None of it lets a call run. */
export class Conversation {
  readonly session: string;
  /** What the user last asked for. */
  goal?: string;
  /** Its git traffic has met the sidecar, so a push to a named remote is taken to do so too. */
  usesGitOverHttp = false;
  /** Whether its requests can be changed, so that its model can be told of a decision. */
  canBeTold = false;
  /** Whether any of its requests has offered tools. */
  hasTools = false;
  /** How many requests this sidecar has seen of it. */
  requests = 0;
  reminders: Reminder[] = [];
  readonly released = new LRUCache<string, ReleasedProposal>({ max: MAX_RELEASED });
  #awaited: AwaitedDecision[] = [];
  readonly #knownRequests = new Set<string>();
  /** The traces of calls that wait for a person, which a repeat of their proposal joins. */
  readonly #stoppedTraces = new Set<string>();
  /** When the agent was given tool calls whose results the model has not had yet. */
  #calledAt?: Date;

  constructor(session: string) {
    this.session = session;
  }

  get awaited(): AwaitedDecision[] {
    return this.#awaited;
  }

  askedModel(goal: string | undefined, canBeTold: boolean): void {
    this.goal = goal ?? this.goal;
    this.canBeTold = canBeTold;
    this.requests++;
    this.#calledAt = undefined;
  }

  /** It is known by each of the keys. */
  gaveCall(keys: string[], released: ReleasedProposal, now: Date): void {
    for (const key of keys) this.released.set(key, released);
    this.#calledAt = now;
  }

  isRunningTools(now: Date): boolean {
    return this.#calledAt !== undefined && now.getTime() - this.#calledAt.getTime() < TOOL_RUN_MS;
  }

  /** The trace that this proposal had before, if what it caused was stopped. */
  traceToJoin(key: string): string | undefined {
    const { traceId = "" } = this.released.get(key) ?? {};
    return this.#stoppedTraces.delete(traceId) ? traceId : undefined;
  }

  awaitDecision(decision: AwaitedDecision): void {
    this.forget(decision.name);
    this.#awaited = [...this.#awaited.slice(1 - MAX_AWAITED), decision];
    addBounded(this.#knownRequests, decision.name);
    if (decision.traceId) addBounded(this.#stoppedTraces, decision.traceId);
  }

  /** For a request that the history names. */
  adopt(name: string, until: Date): void {
    if (!this.#knownRequests.has(name)) this.awaitDecision({ name, until });
  }

  forget(name: string): void {
    this.#awaited = this.#awaited.filter((one) => one.name !== name);
  }

  remind(reminder: Reminder): void {
    this.reminders = [...this.reminders.slice(1 - MAX_AWAITED), reminder];
  }

  /** The model has answered a request that held these. */
  told(awaited: AwaitedDecision[], reminders: Reminder[]): void {
    for (const one of awaited) one.wasRead = true;
    this.#awaited = this.#awaited.filter((one) => !(one.answer && awaited.includes(one)));
    this.reminders = this.reminders.filter((one) => !reminders.includes(one));
  }
}

function addBounded(names: Set<string>, name: string): void {
  if (names.add(name).size > MAX_KNOWN_REQUESTS) names.delete(names.values().next().value as string);
}
