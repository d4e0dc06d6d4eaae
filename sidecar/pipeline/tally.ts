import type { Clock } from "#runtime/clock.ts";
import type { CallRecorder, EndedCall } from "./call-recorder.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Trace } from "./trace.ts";

const REPORT_EVERY_MS = 60_000;
/** Past this many kinds of message, each new one has its own record. */
const MAX_KINDS = 256;

/**
 * Records the messages of one session, which may be thousands a second. Of the routine ones, only the first of each kind
 * has a record. A note on the session's trace counts them all, and is owed from the first, so that its loss is a gap.
 */
export class Tally {
  readonly #session: Trace;
  readonly #recorder: CallRecorder;
  readonly #clock: Clock;
  readonly #kinds = new Set<string>();
  #period?: { recorded: number; repeats: number; over: AbortController };
  #open = 0;

  constructor(session: Trace, recorder: CallRecorder, clock: Clock) {
    this.#session = session;
    this.#recorder = recorder;
    this.#clock = clock;
  }

  begin(): void {
    this.#open++;
    this.#currentPeriod();
  }

  end(judged: JudgedCall | undefined, ended: EndedCall): void {
    const period = this.#currentPeriod();
    this.#open--;
    const kind = judged && routineKind(judged, ended);
    if (judged && kind !== undefined && this.#kinds.has(kind)) {
      period.repeats++;
      this.#recorder.count(judged, ended);
      return;
    }
    if (kind !== undefined && this.#kinds.size < MAX_KINDS) this.#kinds.add(kind);
    period.recorded++;
    this.#recorder.begin();
    this.#recorder.end(judged, ended);
  }

  report(): void {
    if (!this.#period) return;
    const { recorded, repeats, over } = this.#period;
    this.#period = undefined;
    over.abort();
    const text = `messages judged: ${recorded + repeats}; with a record of their own: ${recorded}; routine repeats: ${repeats}`;
    this.#recorder.endWithCount(this.#session.id, text);
    // A message that still waits must be owed too.
    if (this.#open > 0) this.#currentPeriod();
  }

  #currentPeriod() {
    if (this.#period) return this.#period;
    const over = new AbortController();
    this.#period = { recorded: 0, repeats: 0, over };
    this.#recorder.begin();
    void this.#clock.sleep(REPORT_EVERY_MS, over.signal).then(() => over.signal.aborted || this.report());
    return this.#period;
  }
}

/** Absent for a message that needed, or under an audited policy would need, more than to run. */
function routineKind({ call, decision }: JudgedCall, { result, report }: EndedCall): string | undefined {
  const { tier, shadow, effects, findings } = decision;
  const isRoutine = result === "succeeded" && !call.unreadable && tier <= 2 && (shadow?.tier ?? 1) <= 2;
  if (!isRoutine || shadow?.denial) return undefined;
  const rules = [...findings, ...(shadow?.findings ?? [])].map(({ rule }) => rule);
  return JSON.stringify([tier, effects.map(({ summary }) => summary), rules, report?.uninspected]);
}
