import type { Socket } from "node:net";
import { InvalidInput } from "#core/contract/errors.ts";
import { HEADER_BYTES, type Message } from "./messages.ts";

/** A larger message is read in pieces. */
export const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;
const READ_AHEAD_BYTES = 64 * 1024;
/** How long a peer has to take our last words. */
const LINGER_MS = 5000;

export class ConnectionClosed extends Error {}

/** One side of a session. It reads little ahead of its caller, so a slow reader holds back the other side's writer. */
export class Peer {
  readonly socket: Socket;
  #chunks: Buffer[] = [];
  #buffered = 0;
  #wanted = 0;
  #ended: boolean;
  #wake?: () => void;

  constructor(socket: Socket) {
    this.socket = socket;
    this.#ended = socket.destroyed || socket.readableEnded;
    socket.on("data", this.#receive).on("end", this.#end).on("close", this.#end).resume();
  }

  /** The next message, if it is here already. */
  poll(): Message | undefined {
    this.#wanted = HEADER_BYTES;
    if (this.#buffered < HEADER_BYTES) return undefined;
    const header = this.#front(HEADER_BYTES);
    const length = header.readInt32BE(1) - 4;
    if (length < 0) throw new InvalidInput("a message has an impossible length");
    const unread = length > MAX_MESSAGE_BYTES ? length : 0;
    this.#wanted = HEADER_BYTES + length - unread;
    if (this.#buffered < this.#wanted) return undefined;
    return { type: String.fromCharCode(header[0] as number), bytes: this.#take(this.#wanted), unread };
  }

  /** This and the other reads throw `ConnectionClosed`. */
  async next(): Promise<Message> {
    for (;;) {
      const message = this.poll();
      if (message) return message;
      await this.#more();
    }
  }

  async peek(length: number): Promise<Buffer> {
    this.#wanted = length;
    while (this.#buffered < length) await this.#more();
    return this.#front(length).subarray(0, length);
  }

  async read(length: number): Promise<Buffer> {
    await this.peek(length);
    return this.#take(length);
  }

  /** The body of a message that is too large to hold. */
  async *pieces({ unread }: Message): AsyncGenerator<Buffer> {
    for (let left = unread; left > 0; left -= READ_AHEAD_BYTES) yield await this.read(Math.min(left, READ_AHEAD_BYTES));
  }

  /** What is written in one turn of the event loop leaves in one packet. */
  write(bytes: Buffer): void {
    if (!this.socket.writable) return;
    if (this.socket.writableCorked === 0) {
      this.socket.cork();
      process.nextTick(() => this.socket.uncork());
    }
    this.socket.write(bytes);
  }

  /** Absent where there is room to write. */
  drained(): Promise<void> | undefined {
    const { socket } = this;
    if (!socket.writableNeedDrain) return undefined;
    return new Promise((resolve) => {
      const done = (): void => {
        socket.off("drain", done).off("close", done);
        resolve();
      };
      socket.on("drain", done).on("close", done);
    });
  }

  putBack(bytes: Buffer): void {
    this.#chunks.unshift(bytes);
    this.#buffered += bytes.length;
  }

  /** Gives the socket back, with what has not been read. */
  release(): Socket {
    this.socket.pause().off("data", this.#receive).off("end", this.#end).off("close", this.#end);
    if (this.#buffered > 0 && !this.socket.readableEnded) this.socket.unshift(this.#take(this.#buffered));
    return this.socket;
  }

  close(lastWords?: Buffer): void {
    if (lastWords) this.write(lastWords);
    this.#chunks = [];
    this.#buffered = 0;
    this.#end();
    // Closing with bytes unread would reset the connection, and could lose the last words.
    this.socket.off("data", this.#receive).resume().end();
    setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
  }

  readonly #receive = (chunk: Buffer): void => {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#wanted) return;
    if (this.#buffered >= READ_AHEAD_BYTES) this.socket.pause();
    this.#wake?.();
  };

  readonly #end = (): void => {
    this.#ended = true;
    this.#wake?.();
  };

  #more(): Promise<void> {
    if (this.#ended) throw new ConnectionClosed(this.socket.errored?.message ?? "the connection was closed");
    this.socket.resume();
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #front(length: number): Buffer {
    if ((this.#chunks[0] as Buffer).length < length) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0] as Buffer;
  }

  #take(length: number): Buffer {
    const front = this.#front(length);
    if (front.length > length) this.#chunks[0] = front.subarray(length);
    else this.#chunks.shift();
    this.#buffered -= length;
    return front.subarray(0, length);
  }
}
