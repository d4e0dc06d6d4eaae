import type { Socket } from "node:net";

/** Under the 5 s after which Node and Apache close an idle connection. */
const DEFAULT_IDLE_MS = 4000;
const MAX_IDLE_MS = 600_000;
/** How long before a server's stated time a connection is given up, so that the two do not cross. */
const MARGIN_MS = 2000;
const SWEEP_MS = 1000;

/** The HTTP/1.1 connections that wait for their next request. Node's `Agent` cannot hand one over to HTTP/2. */
export class IdleConnections {
  readonly #byOrigin = new Map<string, { socket: Socket; until: number }[]>();

  constructor() {
    setInterval(() => this.#sweep(), SWEEP_MS).unref();
  }

  /** `keepAlive` is the header of the connection's last response. */
  keep(origin: string, socket: Socket, keepAlive: unknown): void {
    const stated = keepAlive && /timeout=(\d+)/.exec(String(keepAlive))?.[1];
    const idleMs = stated ? Math.min(Number(stated) * 1000 - MARGIN_MS, MAX_IDLE_MS) : DEFAULT_IDLE_MS;
    const idle = this.#byOrigin.get(origin) ?? [];
    idle.push({ socket: socket.on("data", hangUp), until: performance.now() + idleMs });
    this.#byOrigin.set(origin, idle);
  }

  /** The one that was used last, which is the likeliest to be open still. */
  take(origin: string): Socket | undefined {
    const idle = this.#byOrigin.get(origin) ?? [];
    for (let next = idle.pop(); next; next = idle.pop()) {
      const { socket, until } = next;
      if (socket.readyState === "open" && performance.now() < until) return socket.off("data", hangUp);
      socket.destroy();
    }
    return undefined;
  }

  #sweep(): void {
    for (const [origin, idle] of this.#byOrigin) {
      for (const { socket, until } of idle) if (performance.now() >= until) socket.destroy();
      const open = idle.filter(({ socket }) => !socket.destroyed);
      if (open.length > 0) this.#byOrigin.set(origin, open);
      else this.#byOrigin.delete(origin);
    }
  }
}

/** Bytes that nobody asked for would pass for the next request's answer. */
function hangUp(this: Socket): void {
  this.destroy();
}
