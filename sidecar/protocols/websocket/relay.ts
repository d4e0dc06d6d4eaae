import type { Duplex } from "node:stream";
import { isMcpSocket } from "#core/effect/http/socket-kind.ts";
import { trafficRules } from "#core/policy/policies.ts";
import { MAX_MESSAGE_BYTES } from "../sizes.ts";
import { CLOSE, closeFrame, type Frame, isMessage } from "./frame.ts";
import { McpReading } from "./mcp-reading.ts";
import { type Opening, OpenSocket, type Reading, type SocketPorts } from "./open-socket.ts";
import { Outbox } from "./outbox.ts";
import { BrokenFrames, Peer } from "./peer.ts";
import { PlainReading } from "./plain-reading.ts";

/** Where nothing enforces, only the sidecar's memory limits a message. This is as much as `ws` takes by default. */
const MAX_AUDITED_BYTES = 100 * 2 ** 20;

export interface Connections {
  agent: Duplex;
  server: Duplex;
  /** The one that the server chose. */
  subprotocol?: string;
}

/** Carries a socket's frames both ways, and shows each to its reading first. */
export class SocketRelay {
  readonly socket: OpenSocket;
  readonly #server: Peer;
  readonly #ports: SocketPorts;
  readonly #plain: Reading;
  readonly #messages: Reading;
  readonly #maxBytes: number;
  #serverPing?: Buffer;

  constructor(opening: Opening, { agent, server, subprotocol }: Connections, ports: SocketPorts) {
    this.#ports = ports;
    this.#server = new Peer(server, "server");
    this.socket = new OpenSocket(opening, new Peer(agent, "agent"), this.#server);
    this.#maxBytes = opening.results.enforced ? MAX_MESSAGE_BYTES : MAX_AUDITED_BYTES;
    const head = { method: "GET", url: opening.url, headers: opening.proposal.headers };
    const policies = ports.policies();
    const isMcp = subprotocol === "mcp" || isMcpSocket(head, policies ? trafficRules(policies).endpoints : []);
    this.#plain = new PlainReading(this.socket);
    this.#messages = isMcp ? new McpReading(this.socket, ports) : this.#plain;
  }

  /** Resolves when both connections have ended. */
  async run(): Promise<void> {
    await Promise.all([this.#fromAgent(), this.#fromServer()]);
  }

  async #fromAgent(): Promise<void> {
    const { socket } = this;
    const outbox = new Outbox(this.#ports.clock);
    for await (const frame of socket.agent.frames(this.#maxBytes)) {
      if (frame instanceof BrokenFrames) await outbox.add(0, async () => this.#broken("agent", frame));
      else if (frame.kind === "ping" || frame.kind === "pong") await outbox.slipIn(() => this.#send(frame));
      else {
        socket.agentClosed ||= frame.kind === "close";
        await outbox.add(frame.data.length, () => this.#send(frame));
      }
    }
    socket.agentClosed = true;
    await outbox.empty;
    socket.end();
  }

  async #send(frame: Frame): Promise<void> {
    if (isMessage(frame)) return this.socket.signal.aborted ? undefined : this.#messages.outgoing(frame);
    // These tell the server nothing that it does not know. Any other payload could carry data out.
    const isEcho = frame.kind === "pong" && this.#serverPing?.equals(frame.data);
    if (frame.data.length === 0 || isEcho) await this.#server.send(frame);
    else if (!this.socket.signal.aborted) await this.#plain.outgoing(frame);
    else if (frame.kind === "close") await this.#server.send({ ...frame, data: Buffer.alloc(0) });
    if (frame.kind === "close") this.socket.stopSending();
  }

  async #fromServer(): Promise<void> {
    const { socket } = this;
    try {
      for await (const frame of this.#server.frames(this.#maxBytes)) {
        if (frame instanceof BrokenFrames) this.#broken("server", frame);
        else await this.#receive(this.#withoutSecrets(frame));
      }
    } finally {
      this.#messages.ended?.();
      socket.end();
    }
  }

  /** In every mode, and before anything else sees the frame. */
  #withoutSecrets(frame: Frame): Frame {
    const masks = this.socket.opening.results.secretMasks();
    return { ...frame, data: masks.reduce((data, mask) => mask.bytes(data), frame.data) };
  }

  async #receive(frame: Frame): Promise<void> {
    const { socket } = this;
    const { enforcing = true } = this.#ports.policies() ?? {};
    // What comes in is scanned by the policy that the socket was opened under, and that one scanned nothing.
    if (enforcing && !socket.opening.results.enforced) {
      return socket.close(closeFrame(CLOSE.restart, "CB4A: a policy is now enforced; connect again"));
    }
    if (frame.kind === "ping") this.#serverPing = frame.data;
    if (frame.kind === "close") {
      this.#messages.ended?.();
      socket.stopSending();
    }
    const reading = isMessage(frame) ? this.#messages : this.#plain;
    const shown = reading === this.#plain && !enforcing ? frame : await reading.incoming(frame);
    if (shown) await socket.agent.send(shown);
  }

  #broken(side: string, { message, close }: BrokenFrames): void {
    this.socket.note(`the socket was closed over what the ${side} sent: ${message}`);
    this.socket.close(close);
  }
}
