import { withTraceparent } from "../transport/headers.ts";
import { discard, type Reply } from "../transport/messages.ts";
import type { Transport } from "../transport/transport.ts";
import type { Handover, ServerRequest } from "./codec.ts";
import { lostByGateway } from "./ending.ts";
import type { Permit } from "./gate.ts";
import type { Judge } from "./judge.ts";
import { agentGone } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

export interface SenderPorts {
  transport: Pick<Transport, "send">;
  judge: Pick<Judge, "rememberResult">;
}

/** The only code that lets a call go. It sends the request that was judged, and takes nothing but a permit. */
export class Sender {
  readonly #ports: SenderPorts;

  constructor(ports: SenderPorts) {
    this.#ports = ports;
  }

  /** A proposal that goes to the agent has no reply. */
  send(permit: Permit, trace: Trace): Promise<Reply | undefined> {
    const { request } = permit.judged.call;
    trace.permitted(permit.authority);
    return request.via === "agent" ? this.#toAgent(request, permit, trace) : this.#toServer(request, permit, trace);
  }

  async #toServer(request: ServerRequest, { authority }: Permit, trace: Trace): Promise<Reply> {
    const { via, method, url, path } = request;
    const headers = withTraceparent(request.headers, trace.traceparent);
    const body = typeof request.body === "function" ? await request.body() : request.body;
    trace.sending();
    // A pooled connection that the server has just closed would leave an approved call in doubt for no reason.
    const ownConnection = authority !== undefined;
    const reply = await this.#ports.transport.send(
      { via, method, url, path, headers, body, signal: trace.signal },
      ownConnection,
    );
    trace.replied(reply);
    if (!authority || !lostByGateway(reply)) return reply;
    // As a plain failure, it would invite the agent to do it all again.
    discard(reply);
    throw new Error(`a gateway answered ${reply.status}`);
  }

  async #toAgent({ deliver }: Handover, { judged }: Permit, trace: Trace): Promise<undefined> {
    const report = (text: string): void => {
      this.#ports.judge.rememberResult(judged, text);
      trace.note("result", text);
    };
    if (!(await deliver({ decision: judged.decision, traceId: trace.id, report }))) throw agentGone();
    trace.released();
  }
}
