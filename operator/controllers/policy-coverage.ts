import { groupBy } from "#core/contract/group.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { remembered } from "#core/contract/memo.ts";
import { credentialsOf, type Declared, declaredBy } from "#core/policy/credentials.ts";
import { namesFreeze } from "#core/policy/freeze.ts";
import { CAPTURE_LABEL } from "#crds/names.ts";
import { isUnfinished } from "#kube/pod.ts";
import { objectKey } from "#kube/resources.ts";
import type { Informers } from "../cluster/informers.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { PolicyReports } from "../store/policy-reports.ts";
import { policyVersion } from "../store/policy-reports.ts";

/** A sidecar that has only just been sent a policy is not behind. */
const LAG_MS = 10_000;

export interface PodCount {
  /** The generation that was in force at the count. */
  generation?: number;
  pods: number;
  /** Those whose sidecar has confirmed the generation in force. */
  sidecars: number;
  /** Those with Proxy capture. */
  proxied: number;
  /** The credentials that some of its pods get from another policy: that policy, by the credential's name. */
  shadowed?: Record<string, string>;
}

export const NO_PODS: PodCount = { pods: 0, sidecars: 0, proxied: 0 };

interface Ports {
  informers: Pick<Informers, "pods">;
  policyStore: Pick<PolicyStore, "forPod">;
  stores: { policyReports: Pick<PolicyReports, "confirmed"> };
}

/** Which pods each policy selects, and which of their sidecars run it. */
export class PolicyCoverage {
  /** By policy, as namespace/name. */
  podCounts = new Map<string, PodCount>();
  readonly #ports: Ports;
  #confirmed = new Map<string | undefined, readonly string[]>();
  /** Since when each pod has been behind. */
  #behind = new Map<string, number>();

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** As namespace/name. */
  get stalePods(): string[] {
    return [...this.#behind].flatMap(([pod, since]) => (Date.now() - since > LAG_MS ? pod : []));
  }

  async refresh(): Promise<void> {
    const { informers, policyStore, stores } = this.#ports;
    const pods = informers.pods.all().filter(isUnfinished);
    // While Redis is away, what it last said is the best that is known.
    this.#confirmed = await stores.policyReports
      .confirmed(new Set(pods.map(({ metadata }) => metadata.uid)))
      .catch(() => this.#confirmed);
    const [podCounts, behind] = [new Map<string, PodCount>(), new Map<string, number>()];
    const selections = groupBy(pods, (pod) => selectionOf(policyStore.forPod(pod)));
    for (const [selection, alike] of selections) {
      const sources = policyStore.forPod(alike[0]);
      const issued = credentialsOf(sources);
      const reports = alike.map(({ metadata }) => this.#confirmed.get(metadata.uid));
      const byProxy = alike.filter(({ metadata }) => metadata.labels?.[CAPTURE_LABEL] === "Proxy");
      for (const source of sources) {
        const [key, version] = [`${source.namespace}/${source.name}`, policyVersion(source)];
        const { pods, sidecars, proxied, shadowed } = podCounts.get(key) ?? NO_PODS;
        podCounts.set(key, {
          generation: source.generation,
          pods: pods + alike.length,
          sidecars: sidecars + reports.filter((running) => running?.includes(version)).length,
          proxied: proxied + byProxy.length,
          shadowed: { ...shadowed, ...shadowedIn(source, issued) },
        });
      }
      for (const [index, pod] of alike.entries()) {
        const running = reports[index];
        const isBehind = running ? selectionIn(running) !== selection : pod.status?.phase === "Running";
        if (isBehind) behind.set(objectKey(pod), this.#behind.get(objectKey(pod)) ?? Date.now());
      }
    }
    [this.podCounts, this.#behind] = [podCounts, behind];
  }
}

/** The two are equal where a sidecar runs just the policies that select its pod. */
const selectionOf = remembered((sources: PolicySource[]) => sources.map(policyVersion).sort().join());
const selectionIn = remembered((report: readonly string[]) =>
  report
    .filter((version) => version && !namesFreeze(version))
    .sort()
    .join(),
);

function shadowedIn(source: PolicySource, issued: Declared[]): Record<string, string> {
  const names = new Set(declaredBy(source).map(({ entry }) => entry.name));
  const taken = issued.filter(({ entry, policy }) => policy !== source && names.has(entry.name));
  return Object.fromEntries(taken.map(({ entry, policy }) => [entry.name, `${policy.namespace}/${policy.name}`]));
}
