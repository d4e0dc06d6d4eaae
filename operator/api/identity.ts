import { createHash } from "node:crypto";
import type { Response } from "express";
import { LRUCache } from "lru-cache";
import { TOKEN_AUDIENCE } from "#crds/names.ts";
import type { Origin } from "#crds/scalars.ts";
import type { Kube } from "#kube/client.ts";
import { isUnfinished, type Pod } from "#kube/pod.ts";
import { pods, tokenReviews } from "#kube/resources.ts";
import type { Informers } from "../cluster/informers.ts";
import type { Workloads } from "../cluster/workloads.ts";
import { HttpError } from "./http.ts";

const TRUST_MS = 60_000;
const EXTRA = "authentication.kubernetes.io/";

/** Who a sidecar is. All of it comes from the API server, and none from the sidecar. */
export interface Identity {
  origin: Origin;
  /** The pod as it is now, or as it last was. */
  pod(): Pod;
  /** True once the pod has been seen to finish or to be deleted. */
  hasEnded(): boolean;
}

/** The sidecar that made this request, once `Identities` has admitted it. */
export const caller = (response: Response): Identity => response.locals.identity;

interface Ports {
  kube: Pick<Kube, "create" | "find">;
  informers: Pick<Informers, "pods">;
}

export class Identities {
  readonly #ports: Ports;
  readonly #workloads: Workloads;
  readonly #known = new LRUCache<string, Identity, string>({
    max: 50_000,
    ignoreFetchAbort: true,
    ttl: TRUST_MS,
    fetchMethod: (_key, _stale, { context, options }) => {
      // A fleet that connected at once would otherwise come back for review at once.
      options.ttl = TRUST_MS * (0.5 + Math.random() / 2);
      return this.#review(context);
    },
  });

  constructor(ports: Ports, workloads: Workloads) {
    this.#ports = ports;
    this.#workloads = workloads;
  }

  authenticate(authorization = ""): Promise<Identity> {
    const token = /^Bearer (\S+)$/.exec(authorization)?.[1];
    if (!token) throw unauthorized("a bearer token is required");
    return this.#known.forceFetch(createHash("sha256").update(token).digest("base64"), { context: token });
  }

  async #review(token: string): Promise<Identity> {
    const { kube, informers } = this.#ports;
    const { status } = await kube.create(tokenReviews(), { spec: { token, audiences: [TOKEN_AUDIENCE] } });
    // A token that is not bound to an audience passes the review too, and says so only here.
    if (!status.authenticated || !status.audiences?.includes(TOKEN_AUDIENCE)) {
      throw unauthorized(`the token is not valid for the audience ${TOKEN_AUDIENCE}`);
    }
    const [, namespace, serviceAccount] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(status.user.username) ?? [];
    const [[name] = [], [uid] = []] = ["pod-name", "pod-uid"].map((key) => status.user.extra?.[EXTRA + key]);
    if (!namespace || !serviceAccount || !name) throw unauthorized("the token is not bound to a pod");

    const cached = (): Pod | undefined =>
      [informers.pods.get(namespace, name)].find((pod) => pod?.metadata.uid === uid);
    const first = cached() ?? (await kube.find(pods(namespace), name));
    if (!first || first.metadata.uid !== uid) throw unauthorized("the token's pod is gone");
    let [latest, watched] = [first, cached() !== undefined];
    return {
      origin: { namespace, serviceAccount, workload: await this.#workloads.topLevelOwner(first) },
      pod() {
        latest = cached() ?? latest;
        return latest;
      },
      hasEnded() {
        const pod = cached();
        watched ||= pod !== undefined;
        return pod ? !isUnfinished(pod) : watched;
      },
    };
  }
}

const unauthorized = (message: string): HttpError => new HttpError(401, "unauthorized", message);
