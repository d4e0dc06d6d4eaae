import type { Duplex, Writable } from "node:stream";

/** `ws` exports its frame parser and writer, and its published types leave them out. */
declare module "ws" {
  type Written = (error?: Error | null) => void;

  export class Receiver extends Writable {
    constructor(options: { isServer: boolean; maxPayload: number; maxFragments: number; skipUTF8Validation: boolean });
  }

  export class Sender {
    constructor(socket: Duplex);
    send(data: Buffer, options: { binary: boolean; mask: boolean; fin: true }, written: Written): void;
    ping(data: Buffer, mask: boolean, written: Written): void;
    pong(data: Buffer, mask: boolean, written: Written): void;
    close(code: number | undefined, reason: Buffer, mask: boolean, written: Written): void;
  }
}
