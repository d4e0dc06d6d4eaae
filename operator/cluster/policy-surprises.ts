import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import type { PolicySource } from "#core/contract/link.ts";
import { policyKey } from "#core/policy/policies.ts";
import { distinctSurprises, type Surprise, surprisesIn } from "#core/policy/surprises.ts";
import { isUnfinished } from "#kube/pod.ts";
import type { Settings } from "../settings.ts";
import type { Informers } from "./informers.ts";
import type { PolicyStore } from "./policy-store.ts";

/** An override ends with no change to any object. */
const KEEP_MS = 10_000;

interface Ports {
  informers: Pick<Informers, "pods" | "namespaces">;
  policyStore: Pick<PolicyStore, "in" | "on">;
  settings: Pick<Settings, "namespace" | "semantic">;
}

/** The surprises among this cluster's policies, given its namespaces and pods. */
export class PolicySurprises {
  readonly #ports: Ports;
  readonly #byNamespace = new LRUCache<string, Surprise[]>({ max: 100_000, ttl: KEEP_MS });

  constructor(ports: Ports) {
    this.#ports = ports;
    const { informers, policyStore } = ports;
    policyStore.on("change", (namespace) =>
      namespace ? this.#byNamespace.delete(namespace) : this.#byNamespace.clear(),
    );
    informers.namespaces.on("change", (now) => now && this.#byNamespace.delete(now.metadata.name));
    informers.pods.on("change", (now, before) => {
      if (!isDeepStrictEqual(now?.metadata.labels, before?.metadata.labels))
        this.#byNamespace.delete((now ?? before)?.metadata.namespace ?? "");
    });
  }

  /** Of every policy that can meet one in this namespace. For the operator's namespace, that is all of them. */
  around(home: string): Surprise[] {
    const surprises = this.#reach(home).flatMap((namespace) => {
      const found = this.#byNamespace.get(namespace) ?? this.#find(namespace);
      if (!this.#byNamespace.has(namespace)) this.#byNamespace.set(namespace, found);
      return found;
    });
    return distinctSurprises(surprises);
  }

  /** Those that a policy would have if it were stored, and those that it would newly cause in others. */
  ifStored(written: PolicySource): Surprise[] {
    const before = this.around(written.namespace);
    const after = distinctSurprises(this.#reach(written.namespace).flatMap((one) => this.#find(one, written)));
    const isOwn = ({ policy }: Surprise) => policy === policyKey(written);
    const caused = distinctSurprises([...before, ...after]).slice(before.length);
    return [...after.filter(isOwn), ...caused.filter((surprise) => !isOwn(surprise))];
  }

  #reach(namespace: string): string[] {
    const { informers, settings } = this.#ports;
    return namespace === settings.namespace
      ? informers.namespaces.all().map(({ metadata }) => metadata.name)
      : [namespace];
  }

  #find(namespace: string, written?: PolicySource): Surprise[] {
    const { informers, policyStore, settings } = this.#ports;
    const stored = [...new Set([settings.namespace, namespace])].flatMap((one) => policyStore.in(one));
    const sources = written ? [...stored.filter((one) => policyKey(one) !== policyKey(written)), written] : stored;
    const pods = informers.pods.in(namespace).filter(isUnfinished);
    const place = {
      namespace,
      namespaceLabels: informers.namespaces.get(undefined, namespace)?.metadata.labels,
      pods: pods.map(({ metadata }) => metadata.labels),
    };
    return surprisesIn(sources, place, { now: new Date(), hasModel: Boolean(settings.semantic) });
  }
}
