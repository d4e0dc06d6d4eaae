import { LRUCache } from "lru-cache";
import type { Labels } from "#crds/meta.ts";
import type { Origin } from "#crds/scalars.ts";
import type { Kube } from "#kube/client.ts";
import { collection, type KubeObject } from "#kube/resources.ts";

/** The kinds that the operator may read. An owner of any other kind counts as the top. */
const KINDS: Record<string, ReturnType<typeof collection<KubeObject>>> = {
  Pod: collection("v1", "pods"),
  ReplicaSet: collection("apps/v1", "replicasets"),
  Deployment: collection("apps/v1", "deployments"),
  StatefulSet: collection("apps/v1", "statefulsets"),
  DaemonSet: collection("apps/v1", "daemonsets"),
  Job: collection("batch/v1", "jobs"),
  CronJob: collection("batch/v1", "cronjobs"),
};
/** These two are made anew for each rollout or run, so the lasting name is their owner's. */
const SHORT_LIVED_KINDS = ["ReplicaSet", "Job"];

/** For this long, those who ask for one object share a reading. */
const READ_MS = 5000;

const OBJECT_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

interface Templated {
  spec?: { template?: { metadata?: { labels?: Labels } }; jobTemplate?: Templated };
}

export class Workloads {
  readonly #kube: Pick<Kube, "find">;
  readonly #objects: LRUCache<string, { object?: KubeObject }>;
  /** The lasting name of each short-lived owner, by namespace/Kind/name. */
  readonly #lasting = new LRUCache<string, { workload: string; readAt: number }>({ max: 50_000 });

  constructor(kube: Pick<Kube, "find">) {
    this.#kube = kube;
    this.#objects = new LRUCache<string, { object?: KubeObject }>({
      max: 10_000,
      ttl: READ_MS,
      ignoreFetchAbort: true,
      async fetchMethod(key) {
        const [namespace, kind = "", name = ""] = key.split("/");
        const kindIn = KINDS[kind];
        const { metadata } = (kindIn && (await kube.find(kindIn(namespace), name))) ?? {};
        return { object: metadata && { metadata: { name, ownerReferences: metadata.ownerReferences } } };
      },
    });
  }

  /** The pod's top-level owner, as Kind/name. */
  async topLevelOwner({ metadata }: KubeObject): Promise<string> {
    const owner = controllingOwner(metadata);
    if (!owner) return `Pod/${metadata.name}`;
    const own = `${owner.kind}/${owner.name}`;
    if (!SHORT_LIVED_KINDS.includes(owner.kind)) return own;
    const key = `${metadata.namespace}/${own}`;
    // An owner can be adopted, so it is read again for a pod that is newer than the last reading.
    const known = this.#lasting.get(key);
    if (known && known.readAt > Date.parse(metadata.creationTimestamp ?? "") + READ_MS) return known.workload;
    const parent = await this.#find(metadata.namespace, own);
    const top = parent && controllingOwner(parent.metadata);
    const workload = top ? `${top.kind}/${top.name}` : own;
    if (parent) this.#lasting.set(key, { workload, readAt: Date.now() });
    return workload;
  }

  /** False for a kind that cannot be looked up. */
  async isGone({ namespace, workload }: Origin): Promise<boolean> {
    return Object.hasOwn(KINDS, workload.split("/")[0] ?? "") && !(await this.#find(namespace, workload));
  }

  /** The workloads of this name, as Kind/name, each with the labels that its next pod would have. */
  async templates(namespace: string, name: string): Promise<{ workload: string; labels?: Labels }[]> {
    if (!OBJECT_NAME.test(name)) return [];
    const found = Object.entries(KINDS).map(async ([kind, kindIn]) => {
      const { spec } = ((await this.#kube.find(kindIn(namespace), name)) ?? {}) as Templated;
      const template = (spec?.jobTemplate?.spec ?? spec)?.template;
      return template ? [{ workload: `${kind}/${name}`, labels: template.metadata?.labels }] : [];
    });
    return (await Promise.all(found)).flat();
  }

  async #find(namespace: string | undefined, workload: string): Promise<KubeObject | undefined> {
    return (await this.#objects.forceFetch(`${namespace}/${workload}`)).object;
  }
}

const controllingOwner = ({ ownerReferences }: KubeObject["metadata"]) =>
  ownerReferences?.find(({ controller }) => controller);
