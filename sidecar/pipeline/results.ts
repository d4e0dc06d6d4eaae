import { errorMessage } from "#core/contract/errors.ts";
import type { Json } from "#core/contract/json.ts";
import { type ResultListener, type ResultScan, ResultStream, scanResult } from "#core/decide/result.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import type { Gist } from "#core/detect/sequence.ts";
import { maskFor } from "../credentials/mask.ts";
import type { MemoryBudget } from "../large/budget.ts";
import { withoutAttachments } from "../large/judging.ts";
import { isLarge } from "../large/parked.ts";
import type { Thread } from "../large/thread.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Approvals } from "./approvals.ts";
import type { ReplyChecks } from "./codec.ts";
import type { Permit } from "./gate.ts";
import type { Judge } from "./judge.ts";
import type { JudgedCall } from "./judged-call.ts";
import type { Limits } from "./limits.ts";
import { unscannableFindings } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

export interface ReplyPorts {
  config: { current(): ActiveConfig | undefined };
  judge: Pick<Judge, "rememberResult" | "rememberMasks">;
  approvals: Pick<Approvals, "allowContinuation">;
  limits: Pick<Limits, "interrupted">;
  thread: Thread;
  memory: MemoryBudget;
}

/** Scans what comes back by the rules that judged the call, and passes what it showed to the trace. */
export class ReplyChecker {
  readonly #ports: ReplyPorts;

  constructor(ports: ReplyPorts) {
    this.#ports = ports;
  }

  checksFor({ judged, authority }: Permit, trace: Trace): ReplyChecks {
    const { judge, approvals, limits, config, thread, memory } = this.#ports;
    const { enforced, proposal } = judged.decision;
    const { ruleset } = judged.config.policies;
    const masked = (places: MaskPlace[]): void => judge.rememberMasks(places);
    const listener: ResultListener = { masked, noted: ({ reason }) => trace.noteOnce(reason) };
    const scan: ReplyChecks["scan"] = (value) =>
      enforced ? scanResult(value, proposal, ruleset, listener) : { verdict: "pass" };
    return {
      enforced,
      thread,
      masked,
      onlyReads: () => judged.decision.effects.every((effect) => effect.class === "read"),
      formats: ruleset.formats,
      secretMasks() {
        const configs = new Set([judged.config, config.current()]);
        return [...configs].flatMap((one) => maskFor(one?.snapshot.credentials, proposal.host) ?? []);
      },
      scan,
      scanAnySize: async (value) =>
        enforced && isLarge(value) ? this.#scanLarge(value, judged, listener) : scan(value),
      gistApart: (text) => this.#gistApart(text, judged),
      room: (bytes) => memory.take("result", bytes, trace.signal),
      scanStream: () => (enforced ? new ResultStream(proposal, ruleset, listener) : undefined),
      withhold: (stop) => trace.withheld(stop),
      lost: (cause) => trace.failed(cause),
      note: (text) => trace.noteOnce(text),
      async awaitsInput(interrupted) {
        limits.interrupted(judged, interrupted, trace);
        if (authority) await approvals.allowContinuation(judged, authority, interrupted);
      },
      done(report) {
        const seen = trace.answered(report);
        if (seen !== undefined) judge.rememberResult(judged, seen, report.gist);
      },
    };
  }

  #gistApart(text: string, { decision, config: { policies } }: JudgedCall): Promise<Gist | undefined> {
    const effects = decision.effects.map(({ class: kind, target, text: asked }) => ({
      class: kind,
      target,
      text: asked,
    }));
    const input = { proposal: withoutAttachments(decision.proposal), effects, text };
    return this.#ports.thread.run("gist", input, { policies, isLarge: true }).catch(() => undefined);
  }

  async #scanLarge(value: Json, { decision, config }: JudgedCall, listener: ResultListener): Promise<ResultScan> {
    const { thread } = this.#ports;
    try {
      const input = { value, proposal: withoutAttachments(decision.proposal) };
      const { scan, places, noted } = await thread.run("scan", input, { policies: config.policies });
      for (const finding of noted) listener.noted?.(finding);
      if (scan.verdict !== "mask") return scan;
      listener.masked?.(places);
      return { verdict: "mask", findings: scan.findings, ...(await thread.read("json", { result: scan.masked })) };
    } catch (error) {
      return { verdict: "withhold", findings: unscannableFindings(errorMessage(error)) };
    }
  }
}
