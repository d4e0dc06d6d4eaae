import type { Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Snapshot } from "#core/contract/link.ts";
import { freezeCovers, freezeOrder, holds } from "#core/policy/freeze.ts";
import { GOAL_ANNOTATION } from "#crds/names.ts";
import { pause } from "#runtime/backoff.ts";
import { standingRefusals } from "../approvals/refusals.ts";
import type { Informers } from "../cluster/informers.ts";
import type { Keys } from "../cluster/keys.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { Credentials } from "../credentials/credentials.ts";
import type { ProxySource } from "../proxy-source.ts";
import type { Semantic } from "../semantic/semantic.ts";
import type { Settings } from "../settings.ts";
import type { SidecarUsers } from "../store/sidecar-users.ts";
import { forFirstRelease, frozenForFirstRelease } from "./first-release.ts";
import { withoutRequire } from "./first-release-require.ts";
import type { Identity } from "./identity.ts";
import { type Subscriber, Subscribers, sendSnapshot } from "./subscribers.ts";

/** Changes that come together, as in one sync, go out together. */
const GATHER_MS = 10;
/** Between turns, what was written leaves memory, and other requests are served. */
const UPDATES_PER_TURN = 250;

interface Ports {
  informers: Pick<Informers, "namespaces" | "pods" | "approvals" | "freezes">;
  settings: Pick<Settings, "namespace">;
  policyStore: Pick<PolicyStore, "on" | "forPod">;
  credentials: Pick<Credentials, "on" | "issue">;
  keys: Pick<Keys, "derive">;
  proxy: Pick<ProxySource, "on" | "access">;
  semantic?: Pick<Semantic, "ask">;
  stores: { users: Pick<SidecarUsers, "accessFor"> };
}

/** Keeps each connected sidecar supplied with all that it needs in order to judge alone. */
export class Snapshots {
  readonly #ports: Ports;
  readonly #subscribers = new Subscribers();
  readonly #outdated = new Set<Subscriber>();
  #flushing?: Promise<void>;

  constructor(ports: Ports, signal: AbortSignal) {
    this.#ports = ports;
    const { informers, policyStore, credentials } = ports;
    policyStore.on("change", (namespace) => this.#outdate(namespace));
    credentials.on("change", (namespace) => this.#outdate(namespace));
    ports.proxy.on("change", () => this.#outdate());
    informers.namespaces.on("change", (now) => now && this.#outdate(now.metadata.name));
    informers.pods.on("change", (now) => now && this.#outdate(now.metadata.namespace, now.metadata.name));
    informers.approvals.on("change", (now, before) => {
      const { metadata, spec } = now ?? before ?? {};
      if (spec?.decision?.verdict === "Deny") this.#outdate(metadata?.namespace);
    });
    informers.freezes.on("change", (now, before) => {
      const { metadata, spec } = now ?? before ?? {};
      if (now && before && holds(now) === holds(before)) return;
      this.#outdate(spec?.scope === "Cluster" ? undefined : metadata?.namespace);
    });
    signal.addEventListener("abort", () => {
      for (const { stream } of this.#subscribers.in()) stream.end();
    });
  }

  get connected(): number {
    return this.#subscribers.size;
  }

  subscribe(identity: Identity, stream: Writable, { isFirstRelease }: { isFirstRelease: boolean }): void {
    if (stream.destroyed) return;
    const subscriber = { identity, stream, isFirstRelease };
    this.#subscribers.add(subscriber);
    this.#update(subscriber);
  }

  #outdate(namespace?: string, pod?: string): void {
    for (const subscriber of this.#subscribers.in(namespace, pod)) this.#outdated.add(subscriber);
    if (this.#outdated.size > 0) this.#flushing ??= this.#flush();
  }

  /** One that is outdated again meanwhile joins the end of the set. */
  async #flush(): Promise<void> {
    await pause(GATHER_MS);
    let updates = 0;
    for (const subscriber of this.#outdated) {
      this.#outdated.delete(subscriber);
      if (!subscriber.stream.destroyed) this.#update(subscriber);
      if (++updates % UPDATES_PER_TURN === 0) await nextTurn();
    }
    this.#flushing = undefined;
  }

  #update(subscriber: Subscriber): void {
    const snapshot = this.#snapshotFor(subscriber);
    if (snapshot) sendSnapshot(subscriber, snapshot);
  }

  /** Absent for the moment in which a new credential is fetched. Its arrival is a change. */
  #snapshotFor({ identity, isFirstRelease }: Subscriber): Snapshot | undefined {
    const { informers, policyStore, keys, stores, semantic } = this.#ports;
    const [{ origin }, pod] = [identity, identity.pod()];
    const policies = policyStore.forPod(pod);
    const freezes = informers.freezes
      .all()
      .filter((freeze) => holds(freeze) && freezeCovers(freeze, origin, this.#ports.settings.namespace))
      .map(freezeOrder);
    const getsNone = isFirstRelease || identity.hasEnded() || freezes.some(({ allowReads }) => !allowReads);
    const issued = getsNone ? [] : this.#ports.credentials.issue(policies);
    // A freeze waits for no credential.
    const credentials = freezes.length > 0 ? (issued ?? []) : issued;
    if (!credentials) return undefined;
    return {
      type: "snapshot",
      origin,
      pod: pod.metadata.name,
      digestKey: keys.derive("digest", origin.namespace),
      redis: stores.users.accessFor(origin.namespace),
      policies: isFirstRelease
        ? frozenForFirstRelease(withoutRequire(policies, new Date()).map(forFirstRelease), freezes)
        : policies,
      freezes: freezes.length > 0 ? freezes : undefined,
      refusals: standingRefusals(informers.approvals.in(origin.namespace), origin),
      credentials: credentials.length > 0 ? credentials : undefined,
      proxy: isFirstRelease ? undefined : this.#ports.proxy.access,
      goal: pod.metadata.annotations?.[GOAL_ANNOTATION],
      semantic: semantic !== undefined,
    };
  }
}
