import { createInterface } from "node:readline";
import { errorMessage } from "#core/contract/errors.ts";
import { HEARTBEAT_SECONDS, type Snapshot, StreamMessage } from "#core/contract/link.ts";
import { redactFormatsOf } from "#core/detect/redact.ts";
import { freezeRef } from "#core/policy/freeze.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import { Backoff, pause } from "#runtime/backoff.ts";
import type { Log } from "#runtime/log.ts";
import type { OperatorClient, Subscription } from "./operator-client.ts";

const SILENCE_MS = 3 * HEARTBEAT_SECONDS * 1000;
/** The operator keeps confirmations in Redis, which may lose them. */
const RECONFIRM_MS = 60_000;
const RETRY_MS = { first: 250, cap: 5000 };
/** With the wait for a retry, this stays within the silence after which the operator gives a sidecar up. */
const MAX_SPREAD_MS = 10_000;

export interface ActiveConfig {
  snapshot: Snapshot;
  policies: Policies;
}

/** Holds the last good snapshot, which stays in force while the operator is away. */
export class ConfigWatcher {
  connected = false;
  readonly #log: Log;
  readonly #prepare?: (snapshot: Snapshot) => void;
  readonly #listeners: ((config: ActiveConfig) => void)[] = [];
  #active?: ActiveConfig;
  #confirmed?: { policies: string; at: number };
  #spreadMs = 0;

  /** `prepare` sees each snapshot before it is in force. */
  constructor(log: Log, prepare?: (snapshot: Snapshot) => void) {
    this.#prepare = prepare;
    this.#log = log;
  }

  /** Absent until the first snapshot. An override ends here on time, whether or not the operator is there to say so. */
  current(): ActiveConfig | undefined {
    const validUntil = this.#active?.policies.validUntil;
    if (this.#active && validUntil && validUntil.getTime() <= Date.now()) this.adopt(this.#active.snapshot);
    return this.#active;
  }

  onChange(listener: (config: ActiveConfig) => void): void {
    this.#listeners.push(listener);
  }

  adopt(snapshot: Snapshot): void {
    this.#prepare?.(snapshot);
    this.#active = { snapshot, policies: policiesAt(snapshot.policies, new Date()) };
    redactFormatsOf(snapshot.policies.flatMap(({ spec }) => spec.packs ?? []));
    for (const listener of this.#listeners) listener(this.#active);
  }

  async follow(operator: OperatorClient, startId: string, signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(RETRY_MS.first, RETRY_MS.cap);
    let lastFailure: string | undefined;
    while (!signal.aborted) {
      try {
        const subscription = await operator.subscribe(startId, SILENCE_MS, signal);
        // The last stream may have ended before its confirmation was read.
        this.#confirmed = undefined;
        for await (const line of createInterface({ input: subscription.messages })) {
          this.#receive(line);
          this.#confirm(subscription);
          this.connected = true;
          lastFailure = undefined;
          backoff.reset();
        }
      } catch (error) {
        const cause = errorMessage(error);
        if (cause !== lastFailure && !signal.aborted) this.#log.error({ cause }, "the operator cannot be reached");
        lastFailure = cause;
      }
      this.connected = false;
      await pause(backoff.next() + Math.random() * this.#spreadMs, signal);
    }
  }

  /** Tells the operator what is in force, for the status of policies and freezes. The next heartbeat repeats one that fails. */
  #confirm(subscription: Subscription): void {
    const { policies: sources = [], freezes = [] } = this.#active?.snapshot ?? {};
    const policies = [
      ...sources.map(({ namespace, name, generation }) => ({ namespace, name, generation })),
      ...freezes.map((freeze) => freezeRef(freeze, { cuts: true })),
    ];
    const confirmation = { policies: JSON.stringify(policies), at: Date.now() };
    if (this.#confirmed?.policies === confirmation.policies && confirmation.at - this.#confirmed.at < RECONFIRM_MS)
      return;
    this.#confirmed = confirmation;
    subscription.confirm({ policies }).catch(() => {
      this.#confirmed = undefined;
    });
  }

  #receive(line: string): void {
    try {
      const message = StreamMessage.parse(JSON.parse(line));
      if (message.type === "heartbeat") {
        this.#spreadMs = Math.min(message.spreadMs ?? 0, MAX_SPREAD_MS);
        return;
      }
      this.adopt(message);
      this.#log.info({ policies: this.#active?.policies.refs }, "policy is in force");
    } catch (error) {
      this.#log.error({ cause: errorMessage(error) }, "a snapshot cannot be used, so the last good one stays in force");
    }
  }
}
