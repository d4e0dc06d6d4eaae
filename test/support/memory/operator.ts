import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { CountAnswer, CountRequest } from "#core/contract/limit.ts";
import type { Answer, Continuation, ExecutionReport, GatedCall, PolicySource } from "#core/contract/link.ts";
import type { Token } from "#core/contract/token.ts";
import { policiesAt } from "#core/policy/policies.ts";
import type { ApprovalDecision, ToolApproval } from "#crds/approval.ts";
import { countDecision } from "#operator/approvals/count.ts";
import { completeDecision, parseDecision } from "#operator/approvals/decisions.ts";
import { reconcileApproval } from "#operator/approvals/reconciler.ts";
import { Revocations } from "#operator/approvals/revocations.ts";
import { ApprovalService } from "#operator/approvals/service.ts";
import { WaitingAgents } from "#operator/approvals/waiting.ts";
import { countCall } from "#operator/limits/count.ts";
import type { Clock } from "#runtime/clock.ts";
import { MemoryApprovals, StaleWrite } from "./approvals.ts";
import { memoryCounts } from "./limit-counts.ts";
import { MemoryStore } from "./store.ts";

const MINUTE = 60_000;
const DEFAULTS = {
  windowMs: 30 * MINUTE,
  tokenTtlMs: 5 * MINUTE,
  refusalTtlMs: 60 * MINUTE,
  holdMs: 0,
  maxValidMs: 1440 * MINUTE,
  retentionMs: 60 * MINUTE,
  maxGrantMs: 1440 * MINUTE,
  maxPendingPerOrigin: 1000,
  maxPendingPerNamespace: 1000,
  maxStoredPerNamespace: 10_000,
  perMinutePerOrigin: 100_000,
};

/** The operator's real approval logic for one workload, over an API server and a Redis in memory. */
export class MemoryOperator {
  readonly origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
  readonly digestKey = "digest key";
  readonly store = new MemoryStore();
  readonly alerts: { reason: string; message: string }[] = [];
  /** As the sidecar's client. A refusal is thrown as `HttpError`, with `status`, `reason` and `message`. */
  readonly link: {
    request(call: GatedCall): Promise<Answer>;
    wait(name: string, waitMs: number, signal?: AbortSignal): Promise<Answer>;
    withdraw(name: string): Promise<Answer>;
    report(report: ExecutionReport): Promise<void>;
    continue(continuation: Continuation): Promise<void>;
    count(request: CountRequest, policies: PolicySource[]): Promise<CountAnswer>;
  };
  /** What an edit is judged by. */
  policies = [];
  #approvals = new MemoryApprovals();
  #settings;
  #ports;
  #waiting: WaitingAgents;

  constructor(clock: Clock, settings: Partial<typeof DEFAULTS> = {}) {
    const { tokens, grants, continuations, isFirst } = this.store;
    this.#settings = { ...DEFAULTS, ...settings };
    this.#ports = {
      ...{ approvals: this.#approvals, tokens, grants, continuations, isFirst, clock },
      waiting: this.store.waiting(clock),
      isAgentWaiting: (approval) => this.#waiting.has(approval),
      maxValidMs: this.#settings.maxValidMs,
      digestKey: () => this.digestKey,
      limits: this.#settings,
      retentionMs: this.#settings.retentionMs,
      alert: (_namespace, reason, message) => this.alerts.push({ reason, message }),
      isWorkloadGone: async () => false,
      ...{ countRefusal() {}, onPhaseChange() {}, async record() {}, log: { error() {} } },
    };
    this.changeLeader();
    const { signal } = new AbortController();
    setMaxListeners(0, signal);
    void new Revocations(this.#ports).start(signal);

    const service = new ApprovalService(this.#ports, signal);
    const caller = { origin: this.origin, pod: "coder-1", terms: () => this.#settings };
    const counts = memoryCounts(this.store, clock);
    this.link = {
      count: (request, policies) => countCall(counts, this.origin, policies, request),
      request: (call) => service.request(caller, call),
      withdraw: (name) => service.withdraw(caller, name),
      report: (report) => service.report(caller, report),
      continue: (continuation) => service.continue(caller, continuation),
      wait: (name, waitMs, left = signal) => service.wait(caller, name, waitMs, left),
    };
  }

  /** Gives a token once. As with Redis, it may have run out, or be of another epoch than `store.epoch`. */
  takeToken(digest, tier, require = undefined): Token | undefined {
    return this.store.take(this.origin, digest, tier, require);
  }

  approvals(): ToolApproval[] {
    return this.#approvals.list();
  }

  approval(name: string): ToolApproval {
    const approval = this.#approvals.cached(this.origin.namespace, name);
    if (!approval) throw new Error(`there is no approval named ${name}`);
    return approval;
  }

  /** Goes through admission's checks, so it throws `InvalidInput` as they do. It takes effect with `reconcile`. */
  decide(name: string, decision: Omit<ApprovalDecision, "argumentDigest">): ToolApproval {
    const [approval, now] = [this.approval(name), this.#ports.clock.now()];
    const given = parseDecision(approval, { argumentDigest: approval.spec.request.argumentDigest, ...decision }, now);
    const additions = completeDecision(approval, given, {
      known: this.approvals(),
      policies: () => policiesAt(this.policies, now),
      key: this.digestKey,
      maxGrantMs: this.#settings.maxGrantMs,
      maxValidMs: this.#settings.maxValidMs,
      now,
    });
    const stamp = { decidedAt: now.toISOString(), decidedBy: given.decidedBy ?? "alice", via: "kubectl" };
    return this.write(name, countDecision(approval, { ...given, ...additions, ...stamp }));
  }

  /** Stores a spec with no admission at all. */
  write(name: string, spec: ToolApproval["spec"]): ToolApproval {
    return this.#approvals.replaceSpec(this.approval(name), spec);
  }

  /** This and `remove` resolve once the replica has seen the change. */
  async revoke(name: string) {
    this.#approvals.revoke(this.approval(name), "alice");
    await setImmediate();
  }

  async remove(name: string) {
    await this.#approvals.delete(this.approval(name));
    await setImmediate();
  }

  /** The new one remembers nothing. */
  changeLeader() {
    this.#waiting = new WaitingAgents(this.#ports);
  }

  /** One pass of the leader. */
  async reconcile() {
    await this.#waiting.refresh().catch(() => undefined);
    for (const approval of this.approvals()) {
      await reconcileApproval(this.#ports, approval).catch((error) => {
        if (!(error instanceof StaleWrite) && !this.store.failure) throw error;
      });
    }
  }
}
