import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { errorMessage } from "#core/contract/errors.ts";
import { redactText } from "#core/detect/redact.ts";
import { describeEnding, describeFreeze, freezeCovers, freezeRevoker, holds, isDueToEnd } from "#core/policy/freeze.ts";
import type { Cb4aFreeze, FreezePhase, FreezeStatus } from "#crds/freeze.ts";
import { freezes } from "#kube/resources.ts";
import { connectPorts, type Dependencies } from "../approvals/adapters.ts";
import { Controller } from "../controllers/controller.ts";
import { type Reach, type ReachPorts, reachOf } from "./reach.ts";
import { voidApprovals } from "./void-approvals.ts";

const POLL_MS = { eager: 100, steady: 1000 };
/** Counting a large fleet too often would hold up the freeze that it counts. */
const REST_MS_FOR_EACH_POD = 0.1;
/** For this long, whoever made the freeze is waiting to hear which pods have it. */
const EAGER_MS = 10_000;

type Ports = Dependencies & ReachPorts;

/** Voids what a freeze covers, reports its reach, records it and ends it. Any replica tells the sidecars. */
export class FreezeController {
  readonly #ports: Ports;
  /** When each freeze may be counted again, by its uid. Each status that is written wakes the controller at once. */
  readonly #nextCount = new LRUCache<string, number>({ max: 1000 });

  constructor(ports: Ports, signal: AbortSignal) {
    this.#ports = ports;
    new Controller(ports.informers.freezes, { signal, log: ports.log }, (freeze) => this.#reconcile(freeze));
  }

  async #reconcile(given: Cb4aFreeze): Promise<number | undefined> {
    const { kube, settings } = this.#ports;
    const freeze = await this.#record(holds(given) ? await this.#enforce(given) : given);
    const { metadata, status } = freeze;
    const now = Date.now();
    if (status?.recorded !== "Ended") {
      const isAwaited = status?.unreachedPods.length && now - Date.parse(metadata.creationTimestamp ?? "") < EAGER_MS;
      return now + (isAwaited ? POLL_MS.eager : POLL_MS.steady);
    }
    const due = Date.parse(status.endedAt ?? "") + settings.approvals.retention;
    if (due > now) return due;
    await kube.delete(freezes(metadata.namespace), metadata);
    return undefined;
  }

  async #enforce(freeze: Cb4aFreeze): Promise<Cb4aFreeze> {
    const now = new Date();
    const [allVoid, reach] = await Promise.all([this.#voidApprovals(freeze), this.#count(freeze)]);
    const ends = allVoid && isDueToEnd(freeze, now);
    const phase = ends ? { phase: "Ended" as const, endedAt: now.toISOString() } : { phase: "Frozen" as const };
    const written = await this.#write(freeze, { ...freeze.status, ...reach, ...phase });
    if (!freeze.status) this.#announce(freeze, "Frozen");
    if (ends) this.#announce(freeze, "Ended");
    return written;
  }

  /** The count in its status stands while that is recent. */
  async #count(freeze: Cb4aFreeze): Promise<Reach> {
    const { uid = "" } = freeze.metadata;
    if (freeze.status && Date.now() < (this.#nextCount.get(uid) ?? 0)) return freeze.status;
    const reach = await reachOf(this.#ports, freeze);
    this.#nextCount.set(uid, Date.now() + Math.min(reach.pods * REST_MS_FOR_EACH_POD, POLL_MS.steady));
    return reach;
  }

  /** A failure keeps the freeze from ending, and not from being reported. */
  #voidApprovals(freeze: Cb4aFreeze): Promise<boolean> {
    const { informers, settings, log } = this.#ports;
    const covered = informers.approvals
      .all()
      .filter(({ spec }) => freezeCovers(freeze, spec.request.origin, settings.namespace));
    return voidApprovals(connectPorts(this.#ports), covered, freezeRevoker(freeze)).catch((error) => {
      log.error({ freeze: freeze.metadata.name, cause: errorMessage(error) }, "approvals could not be voided yet");
      return false;
    });
  }

  /** The resource stays until both its beginning and its end are on their way to the audit trail. */
  async #record(freeze: Cb4aFreeze): Promise<Cb4aFreeze> {
    const { metadata, spec, status } = freeze;
    if (!status || status.recorded === status.phase) return freeze;
    const phase = status.recorded ? "Ended" : "Frozen";
    const id = `${metadata.uid}-${phase}`;
    const at = (phase === "Frozen" ? metadata.creationTimestamp : status.endedAt) ?? "";
    await this.#ports.stores.outbox.post(
      { namespace: metadata.namespace ?? "", workload: spec.workload },
      { kind: "note", topic: "freeze", id, at, traceId: metadata.name, text: account(freeze, phase) },
    );
    return this.#write(freeze, { ...status, recorded: phase });
  }

  async #write(freeze: Cb4aFreeze, status: FreezeStatus): Promise<Cb4aFreeze> {
    const { kube, informers } = this.#ports;
    if (isDeepStrictEqual(status, freeze.status)) return freeze;
    return informers.freezes.update(await kube.writeStatus(freezes(freeze.metadata.namespace), freeze, status));
  }

  #announce(freeze: Cb4aFreeze, phase: FreezePhase): void {
    const { publisher, policyStore } = this.#ports;
    const warning = phase === "Frozen";
    const notice = { reason: warning ? "Frozen" : "Unfrozen", message: account(freeze, phase), warning };
    publisher.announce(freeze, notice, policyStore.routesIn(freeze.metadata.namespace ?? ""));
  }
}

/** Someone in a hurry may paste the leaked key into the reason. */
const account = (freeze: Cb4aFreeze, phase: FreezePhase): string =>
  redactText(phase === "Frozen" ? describeFreeze(freeze) : describeEnding(freeze)).value;
