import { randomUUID } from "node:crypto";
import { type Decision, LEFT_TO_WIRE } from "#core/contract/decision.ts";
import { errorMessage } from "#core/contract/errors.ts";
import type { CallRecord, NoteRecord } from "#core/contract/record.ts";
import { shorten } from "#core/contract/text.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import type { Attributes, Span } from "#runtime/telemetry.ts";
import type { RecordQueue } from "../link/record-queue.ts";
import type { SidecarMetrics } from "../metrics.ts";
import type { Authority } from "./authority.ts";
import type { ReplySummary } from "./codec.ts";
import type { CallResult } from "./ending.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Stop } from "./outcomes.ts";

const EXCERPT_LENGTH = 200;
/** Redaction reads further than the excerpt reaches, so that it recognises a secret that the cut would halve. */
const REDACTED_LENGTH = 1000;
const TRACEPARENT = /^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;

export interface EndedCall {
  traceId: string;
  openedAt: Date;
  endedAt: Date;
  /** These two are absent for a call that got no permit. */
  startedAt?: Date;
  result?: CallResult;
  authority?: Authority;
  status?: number;
  report?: ReplySummary;
  /** What the agent got in place of a result. */
  stop?: Stop;
  /** What broke the call, unless that was the agent's leaving. */
  error?: unknown;
  span?: Span;
}

export interface RecorderPorts {
  records: Pick<RecordQueue, "reserve" | "fill" | "record" | "report">;
  metrics: Pick<SidecarMetrics, "countCall" | "countUpstreamFailure">;
  clock: Clock;
  log: Log;
}

/** Turns what became of each call into its record, its metrics, its span and, for an approved one, its report. */
export class CallRecorder {
  readonly #ports: RecorderPorts;

  constructor(ports: RecorderPorts) {
    this.#ports = ports;
  }

  /** From now on a record is owed, so that the call is counted even if this process dies. */
  begin(): void {
    this.#ports.records.reserve();
  }

  end(judged: JudgedCall | undefined, ended: EndedCall): void {
    const { records } = this.#ports;
    const { result, span } = ended;
    if (ended.error) this.#logFailure(ended);
    if (judged) this.count(judged, ended);
    this.#reportToApproval(ended);
    records.fill(() => {
      if (!judged) throw new Error("a call came before the first policy");
      span?.end(spanAttributes(judged, ended), result === "unknown" || result === "unsent");
      return callRecord(judged, ended);
    });
  }

  count({ decision }: JudgedCall, { stop, result }: EndedCall): void {
    this.#ports.metrics.countCall(decision, stop?.status ?? result ?? "");
  }

  /** Pays a record that is owed with a count of calls, which holds nothing of an agent's. */
  endWithCount(traceId: string, text: string): void {
    const at = this.#ports.clock.now().toISOString();
    this.#ports.records.fill(() => ({ kind: "note", id: randomUUID(), at, traceId, topic: "result", text }));
  }

  note(judged: JudgedCall, traceId: string, topic: NoteRecord["topic"], text: string): void {
    const at = this.#ports.clock.now().toISOString();
    const note = { kind: "note", id: randomUUID(), at, traceId, topic } as const;
    this.#ports.records.record(() => ({ ...note, text: excerpt(text, judged) }));
  }

  /** A server that asks for more has not acted yet, and the continuation will report. */
  #reportToApproval({ authority, result, report, endedAt }: EndedCall): void {
    if (!authority?.uid || !result || report?.said === "input-required") return;
    this.#ports.records.report({
      approval: { name: authority.approval.name, uid: authority.uid },
      // For a proposal that the agent runs itself, handing it over is the act that was approved.
      result: result === "released" ? "succeeded" : result,
      finishedAt: endedAt.toISOString(),
    });
  }

  #logFailure({ traceId, stop, error }: EndedCall): void {
    const { metrics, log } = this.#ports;
    const reason = stop?.reason ?? "";
    if (reason.startsWith("upstream-")) metrics.countUpstreamFailure(reason);
    log.error({ reason, traceId, cause: stop?.message ?? errorMessage(error) }, "a call failed");
  }
}

const excerpt = (text: string, { mask }: JudgedCall): string =>
  shorten(mask.text(text.slice(0, REDACTED_LENGTH)), EXCERPT_LENGTH);

function callRecord(judged: JudgedCall, ended: EndedCall): CallRecord {
  const { call, decision, config, shown } = judged;
  const { action, enforced, shadow, proposal } = decision;
  const { stop, result, report } = ended;
  const allowed = result && whatAllowed(decision, ended.authority);
  const basis = call.basis?.(decision);
  const unswapped = call.credentialUse?.unswapped.join("; ");
  return {
    kind: "call",
    id: randomUUID(),
    at: ended.openedAt.toISOString(),
    answeredAt: result ? undefined : ended.endedAt.toISOString(),
    call: shown.traceId === ended.traceId ? shown : { ...shown, traceId: ended.traceId },
    traceparent: TRACEPARENT.exec(proposal.headers.traceparent ?? "")?.[0],
    action,
    enforced,
    shadow: shadow && {
      tier: shadow.tier,
      action: shadow.action,
      rules: shadow.findings.map(({ rule }) => rule),
      policies: config.policies.audited,
    },
    outcome: stop && { status: stop.status, reason: stop.reason, executed: stop.executed, approval: stop.approval },
    execution: execution(judged, ended),
    basis: basis && excerpt(basis, judged),
    unswapped: unswapped ? excerpt(unswapped, judged) : undefined,
    uninspected: call.unreadable && result ? "the whole request" : report?.uninspected,
    review: allowed?.review ?? false,
    authority: allowed?.authority,
  };
}

function execution(judged: JudgedCall, ended: EndedCall): CallRecord["execution"] {
  const { result, status, startedAt, endedAt, report: { bytes, text } = {} } = ended;
  if (!result || !startedAt) return undefined;
  // A plain read's result is too much to keep.
  const kept = text !== undefined && judged.decision.tier > 1 ? excerpt(text, judged) : undefined;
  const observed = bytes === undefined ? undefined : { bytes, excerpt: kept };
  return { result, status, startedAt: startedAt.toISOString(), finishedAt: endedAt.toISOString(), observed };
}

function whatAllowed(decision: Decision, authority?: Authority): Pick<CallRecord, "review" | "authority"> {
  if (authority) return { review: authority.review, authority: { kind: authority.kind, approval: authority.approval } };
  const rules = [...new Set(decision.effects.map(({ clearedBy }) => clearedBy))].filter((rule) => rule !== undefined);
  const review =
    decision.action === "review" &&
    decision.effects.some(({ tier, clearedBy }) => tier > 1 && clearedBy !== LEFT_TO_WIRE);
  return { review, authority: rules.length > 0 ? { kind: "clear", rules } : undefined };
}

/** Only what has been redacted. */
function spanAttributes({ shown, decision, config: { snapshot } }: JudgedCall, ended: EndedCall): Attributes {
  return {
    "cb4a.trace_id": ended.traceId,
    "cb4a.tier": shown.tier,
    "cb4a.action": decision.action,
    "cb4a.protocol": shown.tool.protocol,
    "cb4a.tool": shown.tool.name,
    "cb4a.outcome": ended.stop?.reason,
    "cb4a.result": ended.result,
    "server.address": shown.tool.server,
    "k8s.namespace.name": snapshot.origin.namespace,
    "k8s.pod.name": snapshot.pod,
  };
}
