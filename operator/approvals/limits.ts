import { LRUCache } from "lru-cache";
import { headline, isOpen } from "#core/audit/describe.ts";
import { type ApprovalRequest, MAX_REQUEST_BYTES } from "#crds/request.ts";
import { HttpError } from "../api/http.ts";
import { RateLimiter } from "../rate-limiter.ts";
import type { ApprovalPorts } from "./ports.ts";

const ALERT_INTERVAL_MS = { RequestsCapped: 600_000, CallBlocked: 60_000 };
/** A write that failed may still have been made, so its place is kept for a while too. */
const RESERVED_MS = 60_000;

export type LimitName = "too-many-pending" | "too-many-stored" | "too-large" | "too-fast";

export interface LimitPorts extends Pick<ApprovalPorts, "approvals" | "isFirst" | "clock"> {
  limits: {
    maxPendingPerOrigin: number;
    maxPendingPerNamespace: number;
    maxStoredPerNamespace: number;
    perMinutePerOrigin: number;
  };
  countRefusal(limit: LimitName): void;
  alert(namespace: string, reason: string, message: string): void;
}

type Reservation = Pick<ApprovalRequest, "origin" | "tier"> & { awaitsPreview?: boolean };

const isTooLarge = (request: ApprovalRequest): boolean =>
  Buffer.byteLength(JSON.stringify(request)) > MAX_REQUEST_BYTES;

/** Keeps one agent from filling etcd, or an approver's day. T4 has room of its own, so that no flood can hide one. */
export class RequestLimits {
  readonly #ports: LimitPorts;
  readonly #rate: RateLimiter;
  readonly #alertRate = new RateLimiter(1);
  /** The requests that the watch has not shown yet, by namespace/name. */
  readonly #reserved = new LRUCache<string, Reservation>({ max: 100_000, ttl: RESERVED_MS });

  constructor(ports: LimitPorts, signal: AbortSignal) {
    this.#ports = ports;
    this.#rate = new RateLimiter(ports.limits.perMinutePerOrigin);
    ports.approvals.follow(
      signal,
      (now) => now && this.#reserved.delete(`${now.metadata.namespace}/${now.metadata.name}`),
    );
  }

  /** Reserves ahead of a preview. False if the request is past that. Throws as `reserve` does. */
  keepPlace(name: string, request: ApprovalRequest): boolean {
    const key = `${request.origin.namespace}/${name}`;
    if (!this.#reserved.has(key)) this.reserve(name, request, true);
    return this.#reserved.get(key)?.awaitsPreview === true;
  }

  /** Throws `HttpError` where there is no room for this request. */
  reserve(name: string, request: ApprovalRequest, awaitsPreview = false): void {
    const { origin, tier } = request;
    const hasPlace = this.#reserved.get(`${origin.namespace}/${name}`)?.awaitsPreview && !isTooLarge(request);
    const exceeded = hasPlace ? undefined : this.#findExceeded(request);
    if (exceeded) {
      const [limit, cause] = exceeded;
      this.#ports.countRefusal(limit);
      void this.#alert(request, cause);
      throw new HttpError(429, limit, cause);
    }
    if (!this.#ports.approvals.cached(origin.namespace, name))
      this.#reserved.set(`${origin.namespace}/${name}`, { origin, tier, awaitsPreview });
  }

  #findExceeded(request: ApprovalRequest): [limit: LimitName, cause: string] | undefined {
    const { limits, approvals, clock } = this.#ports;
    const { origin } = request;
    const isBlocked = request.tier === 4;
    const stored = approvals.list(origin.namespace);
    const open = stored.filter((one) => !one.spec.decision && isOpen(one, clock.now())).map(({ spec }) => spec.request);
    const waiting = [...open, ...this.#reserved.values()].filter(
      (other) => other.origin.namespace === origin.namespace && (other.tier === 4) === isBlocked,
    );
    const own = waiting.filter((other) => other.origin.workload === origin.workload);
    const requests = isBlocked ? "blocked calls" : "requests";
    const maxStored = limits.maxStoredPerNamespace + (isBlocked ? limits.maxPendingPerNamespace : 0);

    if (own.length >= limits.maxPendingPerOrigin)
      return [
        "too-many-pending",
        `${limits.maxPendingPerOrigin} ${requests} of this workload already wait for a person`,
      ];
    if (waiting.length >= limits.maxPendingPerNamespace)
      return [
        "too-many-pending",
        `${limits.maxPendingPerNamespace} ${requests} of this namespace already wait for a person`,
      ];
    if (stored.length >= maxStored) return ["too-many-stored", `this namespace already has ${maxStored} approvals`];
    if (isTooLarge(request)) return ["too-large", `the request is over ${MAX_REQUEST_BYTES} bytes`];
    if (this.#rate.spend(JSON.stringify([origin, isBlocked])) <= 0)
      return ["too-fast", `this workload has made ${limits.perMinutePerOrigin} ${requests} in a minute`];
    return undefined;
  }

  async #alert(request: ApprovalRequest, cause: string): Promise<void> {
    const { namespace, workload } = request.origin;
    const reason = request.tier === 4 ? "CallBlocked" : "RequestsCapped";
    const key = `${reason}:${namespace}/${workload}`;
    if (this.#alertRate.spend(key) <= 0) return;
    if (!(await this.#ports.isFirst(key, ALERT_INTERVAL_MS[reason]).catch(() => true))) return;
    const message =
      reason === "CallBlocked"
        ? `${workload} was blocked: ${headline(request)}. No request was opened, because ${cause}.`
        : `Gated calls of ${workload} are refused without asking anyone, because ${cause}.`;
    this.#ports.alert(namespace, reason, message);
  }
}
