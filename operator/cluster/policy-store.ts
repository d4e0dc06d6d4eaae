import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";
import type { PolicySource } from "#core/contract/link.ts";
import { redactFormatsOf } from "#core/detect/redact.ts";
import { inForce, type PolicyInForce } from "#core/policy/in-force.ts";
import { type Policies, policiesAt } from "#core/policy/policies.ts";
import { policiesFor } from "#core/policy/selector.ts";
import type { Cb4aPolicy, Route } from "#crds/policy.ts";
import type { PolicyRef } from "#crds/request.ts";
import type { Pod } from "#kube/pod.ts";
import { objectKey } from "#kube/resources.ts";
import type { Informers } from "./informers.ts";

/** The policies that are in force. It emits `change` with the namespace that is affected, or none for all. */
export class PolicyStore extends EventEmitter<{ change: [namespace: string | undefined] }> {
  readonly #informers: Pick<Informers, "policies" | "namespaces">;
  readonly #home: string;
  readonly #byKey = new Map<string, PolicyInForce>();
  /** Compiling is slow, and a fleet's pods share few sets of policies. */
  readonly #compiled = new LRUCache<string, Policies>({ max: 200, ttl: 1000 });
  /** The informer replaces a pod that changes, so only a policy or a namespace outdates these. */
  #selecting = new WeakMap<Pod, PolicySource[]>();

  constructor(informers: Pick<Informers, "policies" | "namespaces">, operatorNamespace: string) {
    super();
    this.#informers = informers;
    this.#home = operatorNamespace;
    for (const policy of informers.policies.all()) this.#read(policy);
    this.#redactFormats();
    informers.namespaces.on("change", () => {
      this.#selecting = new WeakMap();
    });
    informers.policies.on("change", (now, before) => {
      if (now?.metadata.generation === before?.metadata.generation) return;
      if (now) this.#read(now);
      else if (before) this.#byKey.delete(objectKey(before));
      this.#compiled.clear();
      this.#selecting = new WeakMap();
      this.#redactFormats();
      const namespace = (now ?? before)?.metadata.namespace;
      this.emit("change", namespace === operatorNamespace ? undefined : namespace);
    });
  }

  inForce(policy: Cb4aPolicy): PolicyInForce {
    return this.#byKey.get(objectKey(policy)) ?? {};
  }

  all(): PolicySource[] {
    return [...this.#byKey.values()].flatMap(({ source }) => source ?? []);
  }

  in(namespace: string): PolicySource[] {
    return this.#informers.policies.in(namespace).flatMap((policy) => this.inForce(policy).source ?? []);
  }

  /** The policies that select the pod, and their overrides. */
  forPod(pod: Pod): PolicySource[] {
    const sources = this.#selecting.get(pod) ?? this.#select(pod);
    this.#selecting.set(pod, sources);
    return sources;
  }

  #select({ metadata: { namespace = "", labels } }: Pod): PolicySource[] {
    const namespaceLabels = this.#informers.namespaces.get(undefined, namespace)?.metadata.labels;
    const sources = [...new Set([this.#home, namespace])].flatMap((one) => this.in(one));
    return policiesFor(sources, { namespace, labels, namespaceLabels });
  }

  /** The policies that judged a call, as they are now. */
  named(refs: PolicyRef[]): PolicySource[] {
    return refs.flatMap(({ namespace, name }) => this.#byKey.get(`${namespace}/${name}`)?.source ?? []);
  }

  compile(sources: PolicySource[]): Policies {
    const key = sources.map(({ namespace, name }) => `${namespace}/${name}`).join();
    const policies = this.#compiled.get(key) ?? policiesAt(sources, new Date());
    if (!this.#compiled.has(key)) this.#compiled.set(key, policies);
    return policies;
  }

  /** Whom the namespace's policies tell. */
  routesIn(namespace: string): Route[] {
    return this.in(namespace).flatMap(({ spec }) => spec.approval?.notify ?? []);
  }

  #redactFormats(): void {
    redactFormatsOf(this.all().flatMap(({ spec }) => spec.packs ?? []));
  }

  #read(policy: Cb4aPolicy): void {
    this.#byKey.set(objectKey(policy), inForce(policy, this.#home, this.inForce(policy).source));
  }
}
