import { setMaxListeners } from "node:events";
import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Policies } from "#core/policy/policies.ts";
import type { Clock } from "#runtime/clock.ts";
import type { Codec, ReplyChecks, SessionMessage, Submit } from "../../pipeline/codec.ts";
import type { ToolCatalog } from "../mcp/catalog.ts";
import { CLOSE, closeFrame, type Frame } from "./frame.ts";
import type { Peer } from "./peer.ts";

export interface SocketPorts {
  submit: Submit;
  policies(): Policies | undefined;
  catalog: ToolCatalog;
  clock: Clock;
}

/** What the handshake left for the socket's messages. */
export interface Opening {
  codec: Codec;
  url: URL;
  proposal: Proposal;
  results: ReplyChecks;
  submit: Submit;
}

/** How a socket's messages are understood, in each direction. */
export interface Reading {
  /** Takes one of the agent's messages through the pipeline. Resolves when the next may follow. */
  outgoing(frame: Frame): Promise<void>;
  /** Gives what the agent may have of one of the server's messages. */
  incoming(frame: Frame): Promise<Frame | undefined>;
  /** No more will come from the server. */
  ended?(): void;
}

/** Both connections of a socket whose server has agreed to it. */
export class OpenSocket {
  readonly opening: Opening;
  readonly agent: Peer;
  /** Set once the agent has closed its side. What it sent before that still goes, unless it has to wait for a person. */
  agentClosed = false;
  readonly #server: Peer;
  readonly #over = new AbortController();

  constructor(opening: Opening, agent: Peer, server: Peer) {
    this.opening = opening;
    this.agent = agent;
    this.#server = server;
    // Each open call listens.
    setMaxListeners(0, this.signal);
  }

  /** Aborts when no more messages can be sent, so that no approval is spent on one. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** The frame as a request, which only the pipeline's sender makes. */
  request(frame: Frame, answered?: () => Promise<unknown> | undefined): SessionMessage {
    const exchange = async (): Promise<void> => {
      if (await this.#server.send(frame)) return void (await answered?.());
      // The agent learns of it from the server's own last frames, which may still be on their way.
      this.stopSending();
      throw new Error("the socket closed");
    };
    return { via: "session", url: this.opening.url, exchange };
  }

  stopSending(): void {
    this.#over.abort();
  }

  note(text: string): void {
    this.opening.results.note(text);
  }

  /** A close frame is all that every client shows, and it has room for little more than the way to the trace. */
  refuse({ status, reason, traceId }: Outcome): void {
    const code = status === "unavailable" || status === "indeterminate" ? CLOSE.later : CLOSE.policy;
    this.close(closeFrame(code, `CB4A ${status}: ${reason}; trace ${traceId}`));
  }

  close(toAgent: Frame): void {
    void this.agent.send(toAgent);
    void this.#server.send(closeFrame(CLOSE.goingAway));
    this.end();
  }

  end(): void {
    this.stopSending();
    this.agent.end();
    this.#server.end();
  }
}
