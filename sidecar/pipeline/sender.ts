import { Readable } from "node:stream";
import type { Clock } from "#runtime/clock.ts";
import { hostName } from "../capture/target.ts";
import { maskFor, type SecretMask } from "../credentials/mask.ts";
import { ReplyGuard } from "../credentials/reply-guard.ts";
import { withSecrets } from "../credentials/swap.ts";
import { withTraceparent } from "../transport/headers.ts";
import { discard, type Outgoing, type Reply, StaleConnection } from "../transport/messages.ts";
import type { Transport } from "../transport/transport.ts";
import type { Handover, ServerRequest, SessionMessage } from "./codec.ts";
import { lostByGateway } from "./ending.ts";
import type { Permit } from "./gate.ts";
import type { Judge } from "./judge.ts";
import { agentGone } from "./outcomes.ts";
import type { Trace } from "./trace.ts";

export interface SenderPorts {
  transport: Pick<Transport, "send">;
  judge: Pick<Judge, "rememberResult" | "rememberMasks">;
  clock: Clock;
}

const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

/** Whether a call does no harm if it arrives twice. A rule that raises a read's tier says that it is more than a read. */
function isRepeatable({ method, body }: Outgoing, { authority, judged }: Permit): boolean {
  const { tier, effects } = judged.decision;
  const isRead = tier === 1 && effects.length > 0 && effects.every((effect) => effect.class === "read");
  return SAFE_METHODS.includes(method) && !authority && isRead && (body === undefined || Buffer.isBuffer(body));
}

/** The only code that lets a call go. It sends the request that was judged, and takes nothing but a permit. */
export class Sender {
  readonly #ports: SenderPorts;

  constructor(ports: SenderPorts) {
    this.#ports = ports;
  }

  /** Only a request to a server has a reply. */
  send(permit: Permit, trace: Trace): Promise<Reply | undefined> {
    const { request } = permit.judged.call;
    trace.permitted(permit.authority);
    if (request.via === "session") return this.#onSession(request, trace);
    return request.via === "agent" ? this.#toAgent(request, permit, trace) : this.#toServer(request, permit, trace);
  }

  async #toServer(request: ServerRequest, permit: Permit, trace: Trace): Promise<Reply> {
    const { authority } = permit;
    const { via, method, url, path } = request;
    const headers = withTraceparent(request.headers, trace.traceparent);
    const body = typeof request.body === "function" ? await request.body() : request.body;
    const reply = await this.#exchange({ via, method, url, path, headers, body, signal: trace.givenUp }, permit, trace);
    trace.replied(reply);
    if (!authority || !lostByGateway(reply)) return reply;
    // As a plain failure, it would invite the agent to do it all again.
    discard(reply);
    throw new Error(`a gateway answered ${reply.status}`);
  }

  /** Secrets exist only beneath this: they go in last, and are masked before anything else sees the reply. */
  #exchange(outgoing: Outgoing, permit: Permit, trace: Trace): Promise<Reply> {
    const mask = maskFor(permit.judged.config.snapshot.credentials, hostName(outgoing.url));
    return mask ? this.#transmitMasked(outgoing, mask, permit, trace) : this.#transmit(outgoing, permit, trace);
  }

  async #transmitMasked(outgoing: Outgoing, mask: SecretMask, permit: Permit, trace: Trace): Promise<Reply> {
    const { call, config } = permit.judged;
    const { credentials: issued = [] } = config.snapshot;
    const swapped = call.credentialUse?.swapped ?? [];
    const carriesToken = swapped.some(({ place }) => place !== "signature");
    const guard = new ReplyGuard(outgoing, mask, issued, carriesToken);
    const request = await withSecrets(guard.request, swapped, issued, this.#ports.clock.now());
    // Signing may have put the body on disk, and a server need not read it to its end.
    const release = (): unknown =>
      request.body !== outgoing.body && request.body instanceof Readable && request.body.destroy();
    try {
      const reply = await this.#transmit(request, permit, trace);
      reply.body.once("close", release);
      return guard.reply(reply, (places) => this.#ports.judge.rememberMasks(places));
    } catch (error) {
      release();
      throw guard.failure(error);
    }
  }

  async #transmit(outgoing: Outgoing, permit: Permit, trace: Trace): Promise<Reply> {
    const { transport } = this.#ports;
    trace.sending();
    try {
      // A pooled connection that the server has just closed would leave an approved call in doubt for no reason.
      return await transport.send(outgoing, permit.authority !== undefined);
    } catch (error) {
      if (!(error instanceof StaleConnection) || trace.abandoned || !isRepeatable(outgoing, permit)) throw error;
      return transport.send(outgoing, true);
    }
  }

  async #onSession(message: SessionMessage, trace: Trace): Promise<undefined> {
    trace.sending();
    await message.exchange();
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
