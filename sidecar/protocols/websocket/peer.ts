import type { Duplex } from "node:stream";
import { Receiver, Sender } from "ws";
import { CLOSE, closeFrame, type Frame } from "./frame.ts";

const MAX_FRAGMENTS = 2 ** 17;
/** How long the other side has to take the last bytes, and to hang up. */
const LINGER_MS = 5000;
/** How `ws` reports a close frame that has no code. */
const NO_CODE = 1005;

/** The other side broke the framing, or a limit. `close` tells it so. */
export class BrokenFrames extends Error {
  readonly close: Frame;

  constructor({ code, message }: NodeJS.ErrnoException) {
    const isTooBig = /_LENGTH$|_PARTS$/.test(code ?? "") && !code?.includes("CONTROL");
    super(isTooBig ? "a message is over the limit of size" : message);
    this.close = closeFrame(isTooBig ? CLOSE.tooBig : CLOSE.protocolError, `CB4A: ${this.message}`);
  }
}

/** One of a socket's two connections, as frames. */
export class Peer {
  readonly #socket: Duplex;
  readonly #sender: Sender;
  readonly #isAgent: boolean;
  #saidClose = false;

  constructor(socket: Duplex, side: "agent" | "server") {
    this.#socket = socket.on("error", () => socket.destroy());
    this.#sender = new Sender(socket);
    this.#isAgent = side === "agent";
  }

  /** Reads only as fast as the frames are taken, and ends with the connection, however that ends. */
  async *frames(maxPayload: number): AsyncGenerator<Frame | BrokenFrames> {
    const read: (Frame | BrokenFrames)[] = [];
    // Whoever gets a text checks its encoding, as they would without the sidecar.
    const options = { isServer: this.#isAgent, maxPayload, maxFragments: MAX_FRAGMENTS, skipUTF8Validation: true };
    const receiver = new Receiver(options)
      .on("message", (data, isBinary) => read.push({ kind: isBinary ? "binary" : "text", data }))
      .on("ping", (data) => read.push({ kind: "ping", data }))
      .on("pong", (data) => read.push({ kind: "pong", data }))
      .on("conclude", (code, data) => read.push({ kind: "close", data, code: code === NO_CODE ? undefined : code }))
      .on("error", () => {});
    try {
      for await (const chunk of this.#socket) {
        // What follows a close or an error is taken and dropped. Left unread, it would reset the connection.
        if (!receiver.writable) continue;
        receiver.write(chunk);
        if (receiver.errored) read.push(new BrokenFrames(receiver.errored));
        yield* read.splice(0);
      }
    } catch {
      // The other peer sees the break as it would without the sidecar: as an end with no close frame.
    }
  }

  /** Resolves once the connection has taken the frame, or to false if it has closed. */
  send({ kind, data, code }: Frame): Promise<boolean> {
    if (this.#saidClose || !this.#socket.writable) return Promise.resolve(false);
    this.#saidClose = kind === "close";
    const mask = !this.#isAgent;
    return new Promise((resolve) => {
      const written = (error?: Error | null): void => resolve(!error);
      if (kind === "close") this.#sender.close(code, data, mask, written);
      else if (kind === "ping" || kind === "pong") this.#sender[kind](data, mask, written);
      else this.#sender.send(data, { binary: kind === "binary", mask, fin: true }, written);
    });
  }

  end(): void {
    const socket = this.#socket;
    if (socket.destroyed || socket.writableEnded) return;
    const timer = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    socket.once("close", () => clearTimeout(timer)).end();
  }
}
