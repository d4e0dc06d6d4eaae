import type { Response } from "express";
import type { Origin } from "#crds/scalars.ts";
import type { Kube } from "#kube/client.ts";
import { isUnfinished, type Pod } from "#kube/pod.ts";
import { pods } from "#kube/resources.ts";
import type { Informers } from "../cluster/informers.ts";
import type { Workloads } from "../cluster/workloads.ts";
import { type Bearer, ReviewedTokens, type TokenPorts, unauthorized } from "./reviewed-tokens.ts";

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

interface Ports extends TokenPorts {
  kube: Pick<Kube, "create" | "find">;
  informers: Pick<Informers, "pods" | "serviceAccounts">;
}

export class Identities {
  readonly #ports: Ports;
  readonly #workloads: Pick<Workloads, "topLevelOwner">;
  readonly #tokens: ReviewedTokens<Identity>;

  constructor(ports: Ports, workloads: Pick<Workloads, "topLevelOwner">) {
    this.#ports = ports;
    this.#workloads = workloads;
    this.#tokens = new ReviewedTokens(ports, (bearer) => this.#identify(bearer));
  }

  /** `isAccount` marks a request that only tells what has happened, which a deleted pod may still do for a moment. */
  authenticate(authorization = "", { isAccount = false } = {}): Promise<Identity> {
    const token = /^Bearer (\S+)$/.exec(authorization)?.[1];
    if (!token) throw unauthorized("a bearer token is required");
    return this.#tokens.admit(token, { isAccount });
  }

  async #identify({ namespace, serviceAccount, pod: { name, uid } }: Bearer): Promise<Identity> {
    const { kube, informers } = this.#ports;
    const cached = (): Pod | undefined =>
      [informers.pods.get(namespace, name)].find((pod) => pod?.metadata.uid === uid);
    let latest = cached() ?? (await kube.find(pods(namespace), name));
    if (!latest || latest.metadata.uid !== uid) throw unauthorized("the token's pod is gone");
    let watched = cached() !== undefined;
    return {
      origin: { namespace, serviceAccount: serviceAccount.name, workload: await this.#workloads.topLevelOwner(latest) },
      pod() {
        latest = cached() ?? latest;
        return latest as Pod;
      },
      hasEnded() {
        const pod = cached();
        watched ||= pod !== undefined;
        return pod ? !isUnfinished(pod) : watched;
      },
    };
  }
}
