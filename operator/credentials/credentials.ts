import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { CredentialValue, IssuedCredential } from "#core/contract/credential.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { credentialsOf, type Declared, declaredBy } from "#core/policy/credentials.ts";
import type { Log } from "#runtime/log.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import { repeat } from "../repeat.ts";
import { Unusable } from "./secret.ts";

const REREAD_MS = 2000;
/** A new entry holds back its pods' snapshots for at most this long, so that policy and value arrive together. */
const FIRST_VALUE_MS = 1000;

const NOT_YET: CredentialValue = {
  kind: "unavailable",
  problem: "the operator is still fetching its value",
  fetching: true,
};

/** Gives an entry's present value, or nothing while another replica is fetching it. Throws `Unusable` if it has none. */
export type Resolve = (declared: Declared) => Promise<CredentialValue | undefined>;

interface Ports {
  policyStore: Pick<PolicyStore, "on" | "all">;
  log: Log;
}

interface Slot {
  value?: CredentialValue;
  ending: AbortController;
}

/** What decides a value. An entry keeps its value while only its name or its hosts change. */
const sourceOf = ({ policy, entry: { token, oauth2, aws, postgres } }: Declared): string =>
  JSON.stringify([policy.namespace, token, oauth2, aws, postgres]);

/**
 * The present value of every credential in force, held only in memory.
 * It emits `change` with the namespace whose pods are affected, or none for all.
 */
export class Credentials extends EventEmitter<{ change: [namespace: string | undefined] }> {
  readonly #ports: Ports;
  readonly #resolve: Resolve;
  readonly #signal: AbortSignal;
  readonly #slots = new Map<string, Slot>();
  readonly #underWay = new Set<Promise<void>>();

  constructor(ports: Ports, resolve: Resolve, signal: AbortSignal) {
    super();
    this.#ports = ports;
    this.#resolve = resolve;
    this.#signal = signal;
    ports.policyStore.on("change", () => this.#followPolicies());
    signal.addEventListener("abort", () => this.#followPolicies());
    this.#followPolicies();
  }

  /** For a pod that these policies select. Absent while a new entry's first value is awaited. */
  issue(policies: PolicySource[]): IssuedCredential[] | undefined {
    const issued: IssuedCredential[] = [];
    for (const declared of credentialsOf(policies)) {
      const value = this.valueFor(declared);
      if (!value) return undefined;
      const { name, hosts, plaintext, header, queryParameter } = declared.entry;
      const policy = `${declared.policy.namespace}/${declared.policy.name}`;
      issued.push({ name, hosts, plaintext, header, queryParameter, policy, value });
    }
    return issued;
  }

  valueFor(declared: Declared): CredentialValue | undefined {
    return this.#slots.get(sourceOf(declared))?.value;
  }

  /** Resolves when what is being fetched now has come, or has failed. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  #followPolicies(): void {
    const inForce = this.#signal.aborted ? [] : this.#ports.policyStore.all().flatMap(declaredBy);
    const wanted = new Map(inForce.map((declared) => [sourceOf(declared), declared]));
    for (const [source, { ending }] of this.#slots) {
      if (wanted.has(source)) continue;
      ending.abort();
      this.#slots.delete(source);
    }
    for (const [source, declared] of wanted)
      if (!this.#slots.has(source)) this.#slots.set(source, this.#open(declared));
  }

  /** Each has a loop of its own, so that a slow token endpoint delays no other credential. */
  #open(declared: Declared): Slot {
    const slot: Slot = { ending: new AbortController() };
    setTimeout(() => this.#put(slot, declared, slot.value ?? NOT_YET), FIRST_VALUE_MS).unref();
    void repeat("the upkeep of a credential", REREAD_MS, { signal: slot.ending.signal, log: this.#ports.log }, () => {
      const update = this.#update(slot, declared).finally(() => this.#underWay.delete(update));
      this.#underWay.add(update);
      return update;
    });
    return slot;
  }

  /** While the API server does not answer, the last value stands. */
  async #update(slot: Slot, declared: Declared): Promise<void> {
    try {
      const value = await this.#resolve(declared);
      if (value) this.#put(slot, declared, value);
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      this.#put(slot, declared, { kind: "unavailable", problem: error.message });
    }
  }

  #put(slot: Slot, { policy }: Declared, value: CredentialValue): void {
    if (isDeepStrictEqual(slot.value, value)) return;
    slot.value = value;
    this.emit("change", policy.cluster ? undefined : policy.namespace);
  }
}
