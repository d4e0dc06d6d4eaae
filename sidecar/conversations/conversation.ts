import { LRUCache } from "lru-cache";
import type { JsonObject } from "#core/contract/json.ts";
import type { Awaited, Decided } from "../link/decisions.ts";
import type { Place } from "./thread.ts";

/** An agent that has not come back to its model for this long has left the conversation. */
const TOOL_RUN_MS = 600_000;
const MAX_AWAITED = 32;
const MAX_RELEASED = 128;
const MAX_KNOWN_REQUESTS = 1000;

/** A request for approval whose decision the model has not been told. */
export interface AwaitedDecision extends Awaited {
  /** The turn that it comes from. Only requests that go on from there wait for it, and hear of it. */
  place?: Place;
  answer?: Decided;
  /** True where the history shows that the user has spoken since. */
  isOvertaken?: boolean;
  /** In words for the model. Absent where only the history names the request. */
  call?: string;
  traceId?: string;
  /** True once the model has answered a request that said it was pending. */
  wasRead?: boolean;
}

/** A stopped call that the agent's history does not show. */
export interface Reminder {
  place: Place;
  notice: string;
  outcome: string;
  /** The request on which it waits. */
  request?: string;
  /** The call, if a provider that keeps the history still waits for its result. */
  item?: JsonObject;
}

export interface ReleasedProposal {
  traceId: string;
  place: Place;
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
  /** The turn that was last heard from. */
  #latest?: Place;

  constructor(session: string) {
    this.session = session;
  }

  get awaited(): AwaitedDecision[] {
    return this.#awaited;
  }

  /** What comes next is this turn's doing. */
  turnTo(place: Place): void {
    this.#latest = place;
    this.goal = place.goal ?? this.goal;
  }

  askedModel(place: Place, canBeTold: boolean): void {
    this.turnTo(place);
    this.canBeTold = canBeTold;
    this.requests++;
    this.#calledAt = undefined;
  }

  /** It is known by each of the keys. */
  gaveCall(keys: string[], released: ReleasedProposal, now: Date): void {
    for (const key of keys) this.released.set(key, released);
    this.turnTo(released.place);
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
    const cause = this.released.find(({ traceId }) => traceId === decision.traceId);
    const place = decision.place ?? cause?.place ?? this.#latest;
    this.#awaited = [...this.#awaited.slice(1 - MAX_AWAITED), { ...decision, place }];
    addBounded(this.#knownRequests, decision.name);
    if (decision.traceId) addBounded(this.#stoppedTraces, decision.traceId);
  }

  /** Whether this request for approval has been awaited before. */
  knows(name: string): boolean {
    return this.#knownRequests.has(name);
  }

  awaitedAs(name: string | undefined): AwaitedDecision | undefined {
    return this.#awaited.find((one) => one.name === name);
  }

  /** Adds what has been learned of a decision that is awaited. */
  note(name: string, facts: Pick<AwaitedDecision, "place" | "call">): void {
    Object.assign(this.awaitedAs(name) ?? {}, facts);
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
