import { Approvals, type SpendPorts } from "./approvals.ts";
import { CallRecorder, type RecorderPorts } from "./call-recorder.ts";
import type { Submit } from "./codec.ts";
import { Edits } from "./edits.ts";
import { Gate } from "./gate.ts";
import { handle, type Stages } from "./handle.ts";
import { Judge, type JudgePorts } from "./judge.ts";
import { type LimitPorts, Limits } from "./limits.ts";
import { OpenCalls } from "./open-calls.ts";
import { ReplyChecker, type ReplyPorts } from "./results.ts";
import { Sender, type SenderPorts } from "./sender.ts";
import type { TracePorts } from "./trace.ts";

/** All that the pipeline needs of the world outside it. */
export type PipelinePorts = SpendPorts &
  JudgePorts &
  LimitPorts &
  RecorderPorts &
  Pick<ReplyPorts, "memory"> &
  Omit<SenderPorts, "judge"> &
  Omit<TracePorts, "recorder">;

export function createStages(ports: PipelinePorts): Stages {
  const submit: Submit = (codec) => handle(codec, stages);
  const [edits, limits] = [new Edits(), new Limits(ports)];
  const [judge, approvals] = [new Judge(ports, edits), new Approvals({ ...ports, submit }, edits)];
  const stages: Stages = {
    calls: new OpenCalls({ ...ports, recorder: new CallRecorder(ports) }),
    judge,
    gate: new Gate({ judge, approvals, limits, config: ports.config, clock: ports.clock }),
    sender: new Sender({ judge, transport: ports.transport, clock: ports.clock }),
    replies: new ReplyChecker({ ...ports, judge, approvals, limits }),
  };
  return stages;
}
