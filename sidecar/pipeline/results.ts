import { type ResultListener, ResultStream, scanResult } from "#core/decide/result.ts";
import type { MaskPlace } from "#core/detect/masks.ts";
import { maskFor } from "../credentials/mask.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Approvals } from "./approvals.ts";
import type { ReplyChecks } from "./codec.ts";
import type { Permit } from "./gate.ts";
import type { Judge } from "./judge.ts";
import type { Limits } from "./limits.ts";
import type { Trace } from "./trace.ts";

export interface ReplyPorts {
  config: { current(): ActiveConfig | undefined };
  judge: Pick<Judge, "rememberResult" | "rememberMasks">;
  approvals: Pick<Approvals, "allowContinuation">;
  limits: Pick<Limits, "interrupted">;
}

/** Scans what comes back by the rules that judged the call, and passes what it showed to the trace. */
export class ReplyChecker {
  readonly #ports: ReplyPorts;

  constructor(ports: ReplyPorts) {
    this.#ports = ports;
  }

  checksFor({ judged, authority }: Permit, trace: Trace): ReplyChecks {
    const { judge, approvals, limits, config } = this.#ports;
    const { enforced, proposal } = judged.decision;
    const { ruleset } = judged.config.policies;
    const masked = (places: MaskPlace[]): void => judge.rememberMasks(places);
    const listener: ResultListener = { masked, noted: ({ reason }) => trace.noteOnce(reason) };
    return {
      enforced,
      masked,
      onlyReads: () => judged.decision.effects.every((effect) => effect.class === "read"),
      formats: ruleset.formats,
      secretMasks() {
        const configs = new Set([judged.config, config.current()]);
        return [...configs].flatMap((one) => maskFor(one?.snapshot.credentials, proposal.host) ?? []);
      },
      scan: (value) => (enforced ? scanResult(value, proposal, ruleset, listener) : { verdict: "pass" }),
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
        if (seen !== undefined) judge.rememberResult(judged, seen);
      },
    };
  }
}
