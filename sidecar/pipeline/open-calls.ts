import type { FreezeOrder } from "#core/contract/link.ts";
import type { CallRecorder } from "./call-recorder.ts";
import type { Codec } from "./codec.ts";
import { cutsCall } from "./freeze.ts";
import { type CallFailure, Frozen } from "./outcomes.ts";
import { Tally } from "./tally.ts";
import { Trace, type TracePorts } from "./trace.ts";

type Ports = TracePorts & { recorder: CallRecorder };

/** Every call that the sidecar has begun and not finished, streams and sockets included. */
export class OpenCalls {
  readonly #ports: Ports;
  readonly #open = new Set<Trace>();
  readonly #tallies = new Map<Codec, Tally>();
  #closedBy?: CallFailure;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** Whether a call still waits for its result. A stream that only stays open does not. */
  get busy(): boolean {
    return [...this.#open].some((trace) => !trace.ended);
  }

  open(codec: Codec): Trace {
    const trace = new Trace(codec, this.#ports, codec.within && this.#tallyOf(codec.within));
    this.#open.add(trace);
    if (this.#closedBy) codec.refuse(trace.failed(this.#closedBy));
    return trace;
  }

  /** A reply that told nothing more ends its call by its status. */
  close(trace: Trace): void {
    this.#open.delete(trace);
    trace.answered({});
    trace.close();
    this.#tallies.get(trace.codec)?.report();
    this.#tallies.delete(trace.codec);
  }

  /** Records each call as it stands, and tells its agent. Neither they nor any later call is sent afterwards. */
  endAll(cause: CallFailure): void {
    this.#closedBy = cause;
    for (const trace of this.#open) trace.codec.refuse(trace.failed(cause));
    for (const tally of this.#tallies.values()) tally.report();
  }

  /** Ends what the freeze forbids, at the agent and at the server. */
  freeze(freeze: FreezeOrder): void {
    for (const trace of this.#open) if (cutsCall(freeze, trace.judgedCall)) trace.cut(new Frozen());
  }

  /** Absent once the session is over, or the sidecar is stopping. */
  #tallyOf(session: Codec): Tally | undefined {
    if (this.#closedBy) return undefined;
    const trace = this.#tallies.has(session) ? undefined : [...this.#open].find(({ codec }) => codec === session);
    if (trace) this.#tallies.set(session, new Tally(trace, this.#ports.recorder, this.#ports.clock));
    return this.#tallies.get(session);
  }
}
