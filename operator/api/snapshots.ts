import type { Writable } from "node:stream";
import { HEARTBEAT_SECONDS, type Snapshot } from "#core/contract/link.ts";
import { freezeCovers, freezeOrder, holds } from "#core/policy/freeze.ts";
import { GOAL_ANNOTATION } from "#crds/names.ts";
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

/** Changes that come together, as in one sync, go out together. */
const GATHER_MS = 10;
/** A sidecar that reads nothing for this much is cut off, and gets the newest snapshot when it comes back. */
const MAX_UNREAD_BYTES = 8 * 2 ** 20;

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

interface Subscriber {
  identity: Identity;
  stream: Writable;
  isFirstRelease: boolean;
  sent?: string;
}

/** Keeps each connected sidecar supplied with all that it needs in order to judge alone. */
export class Snapshots {
  readonly #ports: Ports;
  readonly #subscribers = new Set<Subscriber>();
  readonly #outdated = new Set<Subscriber>();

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
    const heartbeats = setInterval(() => {
      for (const subscriber of this.#subscribers) send(subscriber, '{"type":"heartbeat"}');
    }, HEARTBEAT_SECONDS * 1000);
    signal.addEventListener("abort", () => {
      clearInterval(heartbeats);
      for (const { stream } of this.#subscribers) stream.end();
      this.#subscribers.clear();
    });
  }

  get connected(): number {
    return this.#subscribers.size;
  }

  subscribe(identity: Identity, stream: Writable, { isFirstRelease }: { isFirstRelease: boolean }): void {
    if (stream.destroyed) return;
    const subscriber = { identity, stream, isFirstRelease };
    this.#subscribers.add(subscriber);
    stream.once("close", () => this.#subscribers.delete(subscriber));
    this.#update(subscriber);
  }

  #outdate(namespace?: string, pod?: string): void {
    if (this.#outdated.size === 0) setTimeout(() => this.#flush(), GATHER_MS);
    for (const subscriber of this.#subscribers) {
      const { identity } = subscriber;
      const inNamespace = namespace === undefined || identity.origin.namespace === namespace;
      if (inNamespace && (pod === undefined || identity.pod().metadata.name === pod)) this.#outdated.add(subscriber);
    }
  }

  #flush(): void {
    for (const subscriber of this.#outdated) if (this.#subscribers.has(subscriber)) this.#update(subscriber);
    this.#outdated.clear();
  }

  #update(subscriber: Subscriber): void {
    const snapshot = this.#snapshotFor(subscriber);
    if (!snapshot) return;
    const text = JSON.stringify(snapshot);
    if (text !== subscriber.sent) send(subscriber, text);
    subscriber.sent = text;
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

function send({ stream }: Subscriber, line: string): void {
  if (stream.writableLength > MAX_UNREAD_BYTES) stream.destroy();
  else stream.write(`${line}\n`);
}
