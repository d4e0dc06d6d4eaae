import type { Codec } from "./codec.ts";
import type { CallFailure } from "./outcomes.ts";
import { Trace, type TracePorts } from "./trace.ts";

/** Every call that the sidecar has begun and not finished, streams and sockets included. */
export class OpenCalls {
  readonly #ports: TracePorts;
  readonly #open = new Set<Trace>();
  #closedBy?: CallFailure;

  constructor(ports: TracePorts) {
    this.#ports = ports;
  }

  /** Whether a call still waits for its result. A stream that only stays open does not. */
  get busy(): boolean {
    return [...this.#open].some((trace) => !trace.ended);
  }

  open(codec: Codec): Trace {
    const trace = new Trace(codec, this.#ports);
    this.#open.add(trace);
    if (this.#closedBy) codec.refuse(trace.failed(this.#closedBy));
    return trace;
  }

  /** A reply that told nothing more ends its call by its status. */
  close(trace: Trace): void {
    this.#open.delete(trace);
    trace.answered({});
  }

  /** Records each call as it stands, and tells its agent. Neither they nor any later call is sent afterwards. */
  endAll(cause: CallFailure): void {
    this.#closedBy = cause;
    for (const trace of this.#open) trace.codec.refuse(trace.failed(cause));
  }
}
