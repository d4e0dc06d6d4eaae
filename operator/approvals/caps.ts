import { LRUCache } from "lru-cache";
import { type ApprovalRequest, MAX_REQUEST_BYTES } from "#crds/request.ts";
import type { Origin } from "#crds/scalars.ts";
import { objectKey } from "#kube/resources.ts";
import { namespaceObject } from "../announcer.ts";
import { HttpError } from "../api/http.ts";
import { Budget } from "../budget.ts";
import type { Cap } from "../metrics.ts";
import type { Dependencies } from "./dependencies.ts";
import { isFrom } from "./refusals.ts";

const ALERT_INTERVAL_MS = 600_000;
/** A write that failed may still have been made, so its place is kept for a while too. */
const RESERVED_MS = 60_000;

type Needs = Pick<Dependencies, "settings" | "informers" | "policyStore" | "stores" | "announcer" | "metrics">;

/** Keeps one agent from filling etcd, or an approver's day. */
export class Caps {
  readonly #services: Needs;
  readonly #rate: Budget;
  readonly #alerted = new Budget(1);
  /** The origins of approvals that the watch has not shown yet, by namespace/name. */
  readonly #reserved = new LRUCache<string, Origin>({ max: 100_000, ttl: RESERVED_MS });

  constructor(services: Needs) {
    this.#services = services;
    this.#rate = new Budget(services.settings.approvals.perMinutePerOrigin);
    services.informers.approvals.on("change", (now) => now && this.#reserved.delete(objectKey(now)));
  }

  /** Throws `HttpError` where there is no room for this request. */
  reserve(name: string, request: ApprovalRequest): void {
    const { origin } = request;
    const breach = this.#breach(request);
    if (breach) {
      const [reason, message] = breach;
      this.#services.metrics.refusedRequests.inc({ reason });
      void this.#alert(origin, message);
      throw new HttpError(429, reason, message);
    }
    if (!this.#services.informers.approvals.get(origin.namespace, name))
      this.#reserved.set(`${origin.namespace}/${name}`, origin);
  }

  #breach(request: ApprovalRequest): [reason: Cap, message: string] | undefined {
    const {
      settings: { approvals: limits },
      informers,
    } = this.#services;
    const { origin } = request;
    const stored = informers.approvals.in(origin.namespace);
    const open = stored.filter(
      ({ spec, status }) => !spec.decision && !spec.revoked && (status?.phase ?? "Pending") === "Pending",
    );
    const unseen = [...this.#reserved.values()].filter(({ namespace }) => namespace === origin.namespace);
    const own =
      open.filter((one) => isFrom(one, origin)).length +
      unseen.filter(({ workload }) => workload === origin.workload).length;

    if (own >= limits.maxPendingPerOrigin)
      return ["too-many-pending", `${limits.maxPendingPerOrigin} requests of this workload already wait for a person`];
    if (open.length + unseen.length >= limits.maxPendingPerNamespace)
      return [
        "too-many-pending",
        `${limits.maxPendingPerNamespace} requests of this namespace already wait for a person`,
      ];
    if (stored.length >= limits.maxStoredPerNamespace)
      return ["too-many-stored", `this namespace already has ${limits.maxStoredPerNamespace} approvals`];
    if (Buffer.byteLength(JSON.stringify(request)) > MAX_REQUEST_BYTES)
      return ["too-large", `the request is over ${MAX_REQUEST_BYTES} bytes`];
    if (this.#rate.spend(JSON.stringify(origin)) <= 0)
      return ["too-fast", `this workload has made ${limits.perMinutePerOrigin} requests in a minute`];
    return undefined;
  }

  async #alert({ namespace, workload }: Origin, cause: string): Promise<void> {
    const { stores, announcer, policyStore } = this.#services;
    const key = `capped:${namespace}/${workload}`;
    if (this.#alerted.spend(key) <= 0 || !(await stores.memos.isFirst(key, ALERT_INTERVAL_MS).catch(() => true)))
      return;
    const message = `Gated calls of ${workload} are refused without asking anyone, because ${cause}.`;
    announcer.announce(
      namespaceObject(namespace),
      { reason: "RequestsCapped", message, warning: true },
      policyStore.routesIn(namespace),
    );
  }
}
