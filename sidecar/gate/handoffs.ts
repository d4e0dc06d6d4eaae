import type { Decision } from "#core/contract/decision.ts";
import type { Tier } from "#crds/scalars.ts";
import type { Authority } from "./authority.ts";

const MAX_WAITING = 64;
const WAIT_MS = 120_000;

/** How to know the traffic that a released proposal becomes. Only an `exact` match may use the proposal's approval. */
export interface Sequel {
  exact: boolean;
  matches(wire: Decision): boolean;
}

export interface Handoff {
  traceId: string;
  tier: Tier;
  authority?: Authority;
}

/** Joins a model's proposal to the call that the agent then makes, so that one action has one trace and asks once. */
export class Handoffs {
  #waiting: (Handoff & { matches: Sequel["matches"]; until: number })[] = [];

  expect({ exact, matches }: Sequel, { authority, ...rest }: Handoff): void {
    const end = authority?.kind === "token" ? Date.parse(authority.token.expiresAt) : Number.POSITIVE_INFINITY;
    const handoff = {
      ...rest,
      authority: exact ? authority : undefined,
      matches,
      until: Math.min(end, Date.now() + WAIT_MS),
    };
    this.#waiting = [...this.#waiting.slice(1 - MAX_WAITING), handoff];
  }

  /** Each handoff serves one call. */
  claim(wire: Decision): Handoff | undefined {
    if (this.#waiting.length === 0 || wire.proposal.protocol === "model") return undefined;
    const live = this.#waiting.filter(({ until }) => until > Date.now());
    const found = live.find(({ matches }) => matches(wire));
    this.#waiting = live.filter((one) => one !== found);
    return found;
  }
}
