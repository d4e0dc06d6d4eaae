import { randomUUID } from "node:crypto";
import { type Decision, LEFT_TO_WIRE } from "#core/contract/decision.ts";
import type { Outcome } from "#core/contract/outcome.ts";
import type { CallRecord, NoteRecord } from "#core/contract/record.ts";
import { shorten } from "#core/contract/text.ts";
import { Mask } from "#core/decide/mask.ts";
import type { RecordQueue } from "../link/record-queue.ts";
import type { SidecarMetrics } from "../metrics.ts";
import type { Authority } from "./authority.ts";
import type { Call } from "./call.ts";
import type { Stop } from "./outcomes.ts";
import type { Ending } from "./permit.ts";

const EXCERPT_LENGTH = 200;
/** Redaction reads further than the excerpt reaches, so that it recognises a secret that the cut would halve. */
const REDACTED_LENGTH = 1000;

const excerptOf = (text: string, about: Decision): string =>
  shorten(new Mask(about).text(text.slice(0, REDACTED_LENGTH)), EXCERPT_LENGTH);

/** Turns what became of each call into its record, its metrics and, for an approved one, its report. */
export class Ledger {
  readonly #recorder: RecordQueue;
  readonly #metrics: SidecarMetrics;

  constructor(recorder: RecordQueue, metrics: SidecarMetrics) {
    this.#recorder = recorder;
    this.#metrics = metrics;
  }

  stopped(call: Call, stop: Stop): Outcome {
    this.#metrics.countCall(call.decision, stop.status);
    this.#recorder.record(() => ({ ...call.record({ review: false }, stop), answeredAt: new Date().toISOString() }));
    return call.outcome(stop);
  }

  ran(call: Call, authority: Authority | undefined, startedAt: Date, ending: Ending, stop?: Stop): void {
    const { result, status, bytes, text, uninspected } = ending;
    const finishedAt = new Date().toISOString();
    if (authority?.kind === "token" && ending.continuation === undefined) {
      // For a proposal that the agent runs itself, handing it over is the act that was approved.
      const reported = result === "released" ? "succeeded" : result;
      this.#recorder.report({ approval: authority.token.approval, result: reported, finishedAt });
    }
    this.#metrics.countCall(call.decision, stop?.status ?? result);
    this.#recorder.record(() => {
      // A withheld result is exactly what must not be kept, and a plain read's is too much to keep.
      const excerpt =
        text !== undefined && !stop && call.decision.tier > 1 ? excerptOf(text, call.decision) : undefined;
      const observed = bytes === undefined ? undefined : { bytes, excerpt };
      const execution = { result, status, startedAt: startedAt.toISOString(), finishedAt, observed };
      return call.record({ execution, uninspected, ...inForce(call, authority) }, stop);
    });
  }

  note({ decision, traceId }: Pick<Call, "decision" | "traceId">, topic: NoteRecord["topic"], text: string): void {
    const at = new Date().toISOString();
    this.#recorder.record(() => ({
      kind: "note",
      id: randomUUID(),
      at,
      traceId,
      topic,
      text: excerptOf(text, decision),
    }));
  }
}

function inForce({ decision }: Call, authority?: Authority): Pick<CallRecord, "review" | "authority"> {
  if (authority) {
    const { kind, approval } = authority;
    return { review: kind === "grant" && authority.review, authority: { kind, approval } };
  }
  const rules = [...new Set(decision.effects.flatMap(({ clearedBy }) => clearedBy ?? []))];
  const review =
    decision.action === "review" &&
    decision.effects.some(({ tier, clearedBy }) => tier > 1 && clearedBy !== LEFT_TO_WIRE);
  return { review, authority: rules.length > 0 ? { kind: "clear", rules } : undefined };
}
