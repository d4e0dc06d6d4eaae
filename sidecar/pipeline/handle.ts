import type { Call, Codec } from "./codec.ts";
import type { Gate } from "./gate.ts";
import type { Judge } from "./judge.ts";
import type { OpenCalls } from "./open-calls.ts";
import type { ReplyChecker } from "./results.ts";
import type { Sender } from "./sender.ts";

export interface Stages {
  calls: OpenCalls;
  judge: Judge;
  gate: Gate;
  sender: Sender;
  replies: ReplyChecker;
}

/** The path of every call, in any protocol. However it ends, the agent gets an answer and the call a record. */
export async function handle(codec: Codec, { calls, judge, gate, sender, replies }: Stages): Promise<void> {
  const trace = calls.open(codec);
  try {
    const judged = await judge.judge(await decode(codec), trace);
    const permit = await gate.authorize(judged, trace);
    if ("stop" in permit) return trace.refuse(trace.stopped(permit.stop));

    const results = replies.checksFor(permit, trace);
    codec.beforeSend?.(results);
    const reply = await sender.send(permit, trace);
    if (reply) await codec.relay(reply, results);
  } catch (error) {
    trace.refuse(trace.failed(error));
  } finally {
    calls.close(trace);
  }
}

/** What cannot be read is judged as such. */
const decode = (codec: Codec): Promise<Call> =>
  codec.decode().catch((unreadable) => ({ ...codec.undecoded(), unreadable }));
