import { isDeepStrictEqual } from "node:util";
import { headline } from "#core/audit/describe.ts";
import type { ApprovalRecord } from "#core/audit/entry.ts";
import { errorMessage } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import type { ApprovalStatus, ToolApproval } from "#crds/approval.ts";
import { isLive } from "#kube/pod.ts";
import { approvals, objectKey } from "#kube/resources.ts";
import type { Dependencies } from "../approvals/dependencies.ts";
import { refusalAgainst, refusalEnd } from "../approvals/refusals.ts";
import { approvalStatus, isFinished, type Observed } from "../approvals/status.ts";
import { approvalToken, authorityEnd } from "../approvals/token.ts";
import type { Workloads } from "../cluster/workloads.ts";
import { findCondition } from "./conditions.ts";
import { Controller } from "./controller.ts";

/** How often to ask what no watch tells: whether a token was taken, and whether a workload is gone. */
const POLL_MS = { redis: 1000, workload: 5000 };

type Needs = Pick<
  Dependencies,
  "settings" | "kube" | "keys" | "informers" | "stores" | "announcer" | "metrics" | "log"
>;

/** Turns decisions into tokens, keeps each approval's status true, records it, and collects it. */
export class ApprovalController {
  readonly #services: Needs;
  readonly #workloads: Workloads;
  /** The phase of each approval that the audit store has, by uid. */
  readonly #recorded = new Map<string | undefined, string>();

  constructor(services: Needs, workloads: Workloads, signal: AbortSignal) {
    this.#services = services;
    this.#workloads = workloads;
    const { informers, log } = services;
    const controller = new Controller(informers.approvals, { signal, log }, (approval) => this.#reconcile(approval));
    informers.approvals.follow(signal, (now, before) => {
      if (!now && before) this.#forget(before);
      if (now?.spec.decision?.verdict !== "Deny" || before?.spec.decision) return;
      // A denial also answers the open requests for the same effect.
      for (const other of informers.approvals.in(now.spec.request.origin.namespace))
        if (!isFinished(other)) controller.touch(objectKey(other), 0);
    });
  }

  async #reconcile(given: ToolApproval): Promise<number | undefined> {
    const { approval: seen, observed } = isFinished(given)
      ? { approval: given, observed: {} }
      : await this.#observe(given);
    const status = approvalStatus(seen, observed, new Date());
    const approval = isDeepStrictEqual(status, seen.status) ? seen : await this.#write(seen, status);
    if (status.phase !== seen.status?.phase) this.#report(approval, seen.status?.phase);
    if (observed.storeFailure) return Date.now() + POLL_MS.redis;
    await this.#record(approval);
    if (isFinished(approval)) return this.#collect(approval);
    if (approval.status?.token)
      return Math.min(Date.parse(approval.status.token.expiresAt), Date.now() + POLL_MS.redis);
    return Math.min(Date.parse(approval.spec.request.expiresAt), Date.now() + POLL_MS.workload);
  }

  async #observe(given: ToolApproval): Promise<{ approval: ToolApproval; observed: Observed }> {
    const { informers, stores } = this.#services;
    const { request, decision } = given.spec;
    if (decision?.verdict === "Deny") return { approval: given, observed: {} };
    if (!decision) {
      const pod = informers.pods.get(request.origin.namespace, request.pod);
      const workloadGone = !(pod && isLive(pod)) && (await this.#workloads.isGone(request.origin));
      return {
        approval: given,
        observed: { workloadGone, refusal: refusalAgainst(this.#services, request.origin, request) },
      };
    }

    let approval = given;
    const failing = (error: unknown) => ({ approval, observed: { storeFailure: errorMessage(error) } });
    if (!given.status?.token) {
      const epoch = await stores.tokens.epoch().catch(failing);
      if (typeof epoch !== "string") return epoch;
      // At most once depends on this write coming before the mint, and on its failing if anyone wrote in between.
      approval = await this.#write(given, {
        ...given.status,
        token: { epoch, expiresAt: authorityEnd(given, new Date()) },
      });
    }
    return this.#askStore(approval).then((observed) => ({ approval, observed }), failing);
  }

  async #askStore(approval: ToolApproval): Promise<Observed> {
    const { tokens, grants } = this.#services.stores;
    const { spec, status } = approval;
    const token = this.#approvalToken(approval);
    if (!token) {
      const lost = spec.decision?.maxUses !== undefined && (await tokens.epoch()) !== status?.token?.epoch;
      return lost ? { token: "lost" } : { uses: Math.max(await grants.uses(approval), status?.uses ?? 0) };
    }
    // Once it is known to have been minted, a missing marker means that Redis was flushed, and not that it is due.
    const minted = status?.phase === "Approved" ? await tokens.stateOf(token) : undefined;
    if (minted && minted !== "ready") return { token: minted };
    if (spec.revoked || new Date(token.expiresAt) <= new Date()) return { token: await tokens.retire(token) };
    return { token: minted ?? (await tokens.mint(token)) };
  }

  #approvalToken(approval: ToolApproval) {
    return approvalToken(approval, this.#services.keys.derive("digest", approval.spec.request.origin.namespace));
  }

  async #write(approval: ToolApproval, status: ApprovalStatus): Promise<ToolApproval> {
    const { kube, informers } = this.#services;
    return informers.approvals.update(await kube.writeStatus(approvals(approval.metadata.namespace), approval, status));
  }

  #report(approval: ToolApproval, from: string | undefined): void {
    const { metrics, announcer } = this.#services;
    const {
      spec: { request, decision },
      status,
    } = approval;
    metrics.approvals.inc({ phase: status?.phase, tier: request.tier });
    if (decision?.decidedAt && (from ?? "Pending") === "Pending") {
      metrics.decisionSeconds.observe((Date.parse(decision.decidedAt) - Date.parse(request.requestedAt)) / 1000);
    }
    if (from === undefined && request.tier === 4) {
      announcer.event(approval, {
        reason: "CallBlocked",
        message: `${request.origin.workload} was blocked: ${headline(request)}`,
        warning: true,
      });
    }
  }

  async #record({ metadata, spec: { request, decision }, status }: ToolApproval): Promise<void> {
    const { phase = "Pending", conditions, notifications = [] } = status ?? {};
    if (this.#recorded.get(metadata.uid) === phase) return;
    const { reason = "", lastTransitionTime: at = new Date().toISOString() } =
      findCondition(conditions, "Approved") ?? {};
    const id = `${metadata.uid}-${phase}`;
    const notified = unique(notifications.flatMap(({ receiver, error }) => (error ? [] : receiver)));
    const record: ApprovalRecord = {
      kind: "approval",
      id,
      at,
      name: metadata.name,
      phase,
      reason,
      request,
      decision,
      notified,
    };
    await this.#services.stores.audit.append({ ...request.origin, pod: request.pod }, [record], id);
    this.#recorded.set(metadata.uid, phase);
  }

  async #collect(approval: ToolApproval): Promise<number | undefined> {
    const { kube, settings } = this.#services;
    const { metadata, spec, status } = approval;
    const changed = Math.max(
      ...(status?.conditions ?? []).map(({ lastTransitionTime }) => Date.parse(lastTransitionTime)),
    );
    const refuses = !spec.revoked && (spec.decision?.verdict === "Deny" || spec.decision?.verdict === "Edit");
    const due = Math.max(changed + settings.approvals.retention, refuses ? refusalEnd(approval).getTime() : 0);
    if (due > Date.now()) return due;
    await kube.delete(approvals(metadata.namespace), metadata);
    return undefined;
  }

  /** Deleting an approval takes its token back. */
  #forget(approval: ToolApproval): void {
    const { stores, log } = this.#services;
    this.#recorded.delete(approval.metadata.uid);
    const token = isFinished(approval) ? undefined : this.#approvalToken(approval);
    if (token)
      stores.tokens
        .retire(token)
        .catch((error) =>
          log.error({ cause: errorMessage(error) }, "a deleted approval's token stays until it expires"),
        );
  }
}
