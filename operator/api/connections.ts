import type { Socket } from "node:net";
import type { Request, RequestHandler } from "express";

/** An open connection costs memory, and a new one a handshake. Past this many, a connection serves one request. */
const MAX_KEPT = 1000;
/** Node's own limit cannot make an exception for the stream, whose request never ends. */
const REQUEST_MS = 300_000;

/** Bounds what the sidecars' connections hold, apart from the one stream that each has. */
export class Connections {
  readonly #kept = new Set<Socket>();
  readonly #deadlines = new WeakMap<Request, NodeJS.Timeout>();

  readonly limit: RequestHandler = (request, response, next) => {
    const { socket } = request;
    if (!this.#keep(socket)) response.setHeader("connection", "close");
    const deadline = setTimeout(() => request.complete || socket.destroy(), REQUEST_MS).unref();
    this.#deadlines.set(request, deadline);
    request.once("close", () => clearTimeout(deadline));
    next();
  };

  exempt(stream: Request): void {
    clearTimeout(this.#deadlines.get(stream));
    this.#kept.delete(stream.socket);
  }

  #keep(socket: Socket): boolean {
    if (this.#kept.has(socket)) return true;
    if (this.#kept.size >= MAX_KEPT || socket.destroyed) return false;
    this.#kept.add(socket);
    socket.once("close", () => this.#kept.delete(socket));
    return true;
  }
}
