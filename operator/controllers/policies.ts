import { isDeepStrictEqual } from "node:util";
import { groupBy } from "#core/contract/group.ts";
import { findCondition } from "#crds/conditions.ts";
import { AS_WRITTEN } from "#crds/names.ts";
import type { Cb4aPolicy, PolicyStatus } from "#crds/policy.ts";
import type { Kube } from "#kube/client.ts";
import { objectKey, policies } from "#kube/resources.ts";
import type { Log } from "#runtime/log.ts";
import type { Informers } from "../cluster/informers.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { PolicySurprises } from "../cluster/policy-surprises.ts";
import type { Credentials } from "../credentials/credentials.ts";
import type { EventPublisher, Notice } from "../event-publisher.ts";
import type { OperatorMetrics } from "../metrics.ts";
import { repeat } from "../repeat.ts";
import type { Settings } from "../settings.ts";
import type { SharedCache } from "../store/shared-cache.ts";
import { Controller } from "./controller.ts";
import { type DriftState, readDrift } from "./drift.ts";
import { NO_PODS, type PolicyCoverage } from "./policy-coverage.ts";
import { asWritten, describeOverride, drifted, policyStatus, warningTime } from "./policy-status.ts";

const COUNT_PODS_MS = 1000;

interface Ports {
  kube: Pick<Kube, "writeStatus" | "delete">;
  informers: Pick<Informers, "policies">;
  policyStore: Pick<PolicyStore, "inForce" | "in" | "routesIn">;
  surprises: Pick<PolicySurprises, "around">;
  credentials: Pick<Credentials, "on" | "off" | "valueFor">;
  settings: Pick<Settings, "namespace" | "receivers" | "approvals">;
  publisher: Pick<EventPublisher, "announce" | "event">;
  metrics: Pick<OperatorMetrics, "drifts">;
  log: Log;
  stores: { cache: Pick<SharedCache, "get" | "forget"> };
}

/** Where admission notes who deleted a managed policy by hand. */
export const deletionMemo = (policy: Cb4aPolicy): string => `deleted:${objectKey(policy)}`;

/** Writes each policy's status, and announces drift and overrides. It never writes a spec. */
export class PolicyController {
  readonly #ports: Ports;
  readonly #coverage: PolicyCoverage;

  constructor(ports: Ports, coverage: PolicyCoverage, signal: AbortSignal) {
    this.#ports = ports;
    this.#coverage = coverage;
    const { informers, credentials, log } = ports;
    const controller = new Controller(informers.policies, { signal, log }, (policy) => this.#reconcile(policy));
    // An override and its policy each show the other in their status.
    informers.policies.follow(signal, (now, before) => {
      for (const neighbour of informers.policies.in((now ?? before)?.metadata.namespace ?? ""))
        controller.touch(objectKey(neighbour));
      if (!now && before) void this.#announceDeletion(before);
    });
    const onCredential = (namespace = ports.settings.namespace) => {
      for (const policy of informers.policies.in(namespace)) controller.touch(objectKey(policy));
    };
    credentials.on("change", onCredential);
    signal.addEventListener("abort", () => credentials.off("change", onCredential));
    void repeat("the count of sidecars", COUNT_PODS_MS, { signal, log }, async () => {
      const before = coverage.podCounts;
      await coverage.refresh();
      for (const key of informers.policies.all().map(objectKey))
        if (!isDeepStrictEqual(before.get(key), coverage.podCounts.get(key))) controller.touch(key);
    });
    // A surprise can come from another namespace's policy, or from a label.
    void repeat("the search for surprises", COUNT_PODS_MS, { signal, log }, async () => {
      const found = groupBy(ports.surprises.around(ports.settings.namespace), ({ policy }) => policy);
      for (const policy of informers.policies.all()) {
        const [, , message] = asWritten(found.get(objectKey(policy)) ?? []);
        const shown = findCondition(policy.status?.conditions, AS_WRITTEN);
        if (shown && shown.message !== message) controller.touch(objectKey(policy));
      }
    });
  }

  async #reconcile(policy: Cb4aPolicy): Promise<number | undefined> {
    const { kube, informers, policyStore, credentials, settings } = this.#ports;
    const { namespace = "" } = policy.metadata;
    const now = new Date();
    const [inForce, drift] = [policyStore.inForce(policy), await this.#findDrift(policy, now)];
    const counted = this.#coverage.podCounts.get(objectKey(policy)) ?? NO_PODS;
    // The count may be of the generation before, or of the last good one.
    const podCount = counted.generation === policy.metadata.generation ? counted : { ...counted, sidecars: 0 };
    const receivers = settings.receivers.map(({ name }) => name);
    const surprises = this.#ports.surprises.around(namespace).filter((one) => one.policy === objectKey(policy));
    const status = policyStatus(
      policy,
      { inForce, neighbours: policyStore.in(namespace), podCount, credentials, drift, receivers, surprises },
      now,
    );
    if (!isDeepStrictEqual(status, policy.status)) {
      informers.policies.update(await kube.writeStatus(policies(namespace), policy, status));
      this.#announceChanges(policy, status, drift);
    }

    const override = inForce.source?.spec.override;
    if (!override) return undefined;
    const end = Date.parse(override.expiresAt);
    const due = [warningTime(policy, override), end, end + settings.approvals.retention].find(
      (time) => time > now.getTime(),
    );
    if (due === undefined && !status.owner) await kube.delete(policies(namespace), policy.metadata);
    return due;
  }

  async #findDrift(policy: Cb4aPolicy, now: Date): Promise<DriftState> {
    const reading = readDrift(policy, now);
    const deletion = reading.owner && !policy.status ? await this.#findDeletion(policy) : undefined;
    if (!deletion) return reading;
    const drift = { ...deletion, revertedAt: now.toISOString() };
    return { ...reading, drift, transition: { state: "reverted", drift } };
  }

  async #findDeletion(policy: Cb4aPolicy): Promise<DriftState["drift"]> {
    const memo = await this.#ports.stores.cache.get(deletionMemo(policy)).catch(() => undefined);
    return memo && JSON.parse(memo);
  }

  #announceChanges(policy: Cb4aPolicy, status: PolicyStatus, { owner, transition }: DriftState): void {
    const { publisher, metrics, stores } = this.#ports;
    const changed = (type: string) => {
      const [before, after] = [policy.status, status].map((one) => findCondition(one?.conditions, type));
      return after?.message === before?.message ? undefined : after;
    };
    for (const ready of [changed("Ready"), changed("CredentialsReady"), changed(AS_WRITTEN)]) {
      if (ready?.status === "False") publisher.event(policy, { ...ready, warning: true });
    }
    const active = changed("Active");
    if (active) this.#announce(policy, { ...active, warning: active.status === "True" });
    if (!transition) return;
    const [, reason, message] = drifted({ owner, drift: transition.drift });
    metrics.drifts.inc({ state: transition.state });
    this.#announce(policy, { reason, message, warning: true });
    if (transition.drift.deleted && transition.drift.revertedAt)
      stores.cache.forget(deletionMemo(policy)).catch(() => undefined);
  }

  async #announceDeletion(policy: Cb4aPolicy): Promise<void> {
    const {
      spec: { override },
      status,
    } = policy;
    if (override && findCondition(status?.conditions, "Active")?.status === "True") {
      this.#announce(policy, {
        reason: "OverrideEnded",
        message: `${describeOverride(policy, override)} was ended early.`,
      });
    }
    const drift = status?.owner ? await this.#findDeletion(policy) : undefined;
    if (drift)
      this.#announceChanges(policy, status ?? {}, { owner: status?.owner, transition: { state: "drifted", drift } });
  }

  #announce(policy: Cb4aPolicy, notice: Notice): void {
    const { publisher, policyStore } = this.#ports;
    publisher.announce(policy, notice, policyStore.routesIn(policy.metadata.namespace ?? ""));
  }
}
