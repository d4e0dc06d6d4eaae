import { randomUUID } from "node:crypto";
import type { Decision } from "#core/contract/decision.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { CallRecord } from "#core/contract/record.ts";
import { showCall } from "#core/decide/show.ts";
import type { ShownCall } from "#crds/request.ts";
import type { Attributes } from "#runtime/telemetry.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Stop } from "./outcomes.ts";

const TRACEPARENT = /^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;

export const newTraceId = (): string => randomUUID().replaceAll("-", "");

/** A proposal that has been judged, and the orders that it was judged under. */
export class Call {
  readonly decision: Decision;
  readonly orders: ActiveConfig;
  /** Traffic that a model proposed takes over the proposal's trace, before anything is shown of it. */
  traceId: string;
  readonly readAt = new Date();
  #shown?: ShownCall;

  constructor(decision: Decision, orders: ActiveConfig, traceId: string) {
    this.decision = decision;
    this.orders = orders;
    this.traceId = traceId;
  }

  /** Digests and redaction cost time, which a call that runs at once does not spend until it has been answered. */
  get shown(): ShownCall {
    const { digestKey: key, origin } = this.orders.snapshot;
    this.#shown ??= showCall(this.decision, { key, origin, traceId: this.traceId });
    return this.#shown;
  }

  get needsAuthority(): boolean {
    return this.decision.action === "gate" || this.decision.action === "block";
  }

  outcome(stop: Stop): Outcome {
    return { ...stop, traceId: this.traceId };
  }

  /** For a span: only what has been redacted. */
  attributes(stop?: Stop): Attributes {
    const { tier, tool } = this.shown;
    return {
      "cb4a.trace_id": this.traceId,
      "cb4a.tier": tier,
      "cb4a.action": this.decision.action,
      "cb4a.protocol": tool.protocol,
      "cb4a.tool": tool.name,
      "cb4a.outcome": stop?.reason,
      "server.address": tool.server,
      "k8s.namespace.name": this.orders.snapshot.origin.namespace,
      "k8s.pod.name": this.orders.snapshot.pod,
    };
  }

  record(ending: Pick<CallRecord, "review" | "authority" | "execution" | "uninspected">, stop?: Stop): CallRecord {
    const { action, enforced, shadow } = this.decision;
    return {
      kind: "call",
      id: randomUUID(),
      at: this.readAt.toISOString(),
      call: this.shown,
      traceparent: TRACEPARENT.exec(this.decision.proposal.headers.traceparent ?? "")?.[0],
      action,
      enforced,
      shadow: shadow && {
        tier: shadow.tier,
        action: shadow.action,
        rules: shadow.findings.map(({ rule }) => rule),
        policies: this.orders.policies.audited,
      },
      outcome: stop && { status: stop.status, reason: stop.reason, executed: stop.executed, approval: stop.approval },
      ...ending,
    };
  }
}
