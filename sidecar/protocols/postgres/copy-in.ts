import { isUtf8 } from "node:buffer";
import { serialize } from "pg-protocol";
import { InvalidInput } from "#core/contract/errors.ts";
import type { Backend } from "./backend.ts";
import type { SessionCalls } from "./calls.ts";
import { type Identity, proposalOf } from "./codec.ts";
import { FRONTEND, HEADER_BYTES, type Message } from "./messages.ts";
import type { Peer } from "./peer.ts";

const PART_BYTES = 256 * 1024;
/** The end of each part waits for the next, so that no half of a credential leaves before the whole is seen. */
const HELD_BACK_BYTES = 16 * 1024;

interface CopyPorts {
  agent: Peer;
  server: Peer;
  backend: Backend;
  calls: SessionCalls;
  identity: Identity;
}

/** The data of COPY FROM STDIN. It is judged in parts, each before it leaves, and one that is refused fails the COPY. */
export class CopyIn {
  readonly #ports: CopyPorts;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #sql = "";

  constructor(ports: CopyPorts) {
    this.#ports = ports;
  }

  async receive(message: Message): Promise<void> {
    const { agent, backend } = this.#ports;
    switch (message.type) {
      case FRONTEND.copyData:
        if (message.unread === 0) return this.#add(message.bytes.subarray(HEADER_BYTES));
        for await (const piece of agent.pieces(message)) await this.#add(piece);
        return;
      case FRONTEND.copyDone:
        await this.#release(0);
        return this.#finish(serialize.copyDone());
      case FRONTEND.copyFail:
        return this.#finish(serialize.copyFail("the client gave up"));
      // The server ignores these during a COPY.
      case FRONTEND.flush:
      case FRONTEND.sync:
        return;
      default:
        if (backend.copying) throw new InvalidInput("only data may be sent during a COPY");
    }
  }

  /** Hears of each query, since any may copy. What was held for a COPY that has failed must not go into the next. */
  begin(sql: string): void {
    this.#sql = sql;
    this.#held = [];
    this.#heldBytes = 0;
  }

  async #add(data: Buffer): Promise<void> {
    for (let at = 0; at < data.length && this.#ports.backend.copying; at += PART_BYTES) {
      const piece = data.subarray(at, at + PART_BYTES);
      this.#held.push(piece);
      this.#heldBytes += piece.length;
      if (this.#heldBytes >= PART_BYTES) await this.#release(HELD_BACK_BYTES);
    }
  }

  async #release(keep: number): Promise<void> {
    const { server, backend, calls, identity } = this.#ports;
    const data = Buffer.concat(this.#held);
    if (data.length === 0 || !backend.copying) return;
    this.#held = [data.subarray(data.length - keep)];
    this.#heldBytes = keep;
    await calls.submit({
      proposal: proposalOf(identity, "copy", { sql: this.#sql, data: data.toString(isUtf8(data) ? "utf8" : "latin1") }),
      send(_checks, answered) {
        if (backend.copying) server.write(serialize.copyData(data.subarray(0, data.length - keep)));
        answered();
      },
      refuse: (error) => backend.failCopy(error),
    });
    await server.drained();
  }

  async #finish(end: Buffer): Promise<void> {
    const { server, backend } = this.#ports;
    if (backend.copying) server.write(end);
    backend.copying = false;
    this.begin(this.#sql);
    await backend.catchUp();
  }
}
