import { createServer, type Server, type Socket } from "node:net";
import { errorMessage } from "#core/contract/errors.ts";
import { type Endpoint, POSTGRES_PORT } from "#crds/policy.ts";
import type { Log } from "#runtime/log.ts";
import type { ActiveConfig } from "../link/config-watcher.ts";
import type { Target } from "./target.ts";

/** A program that had the port may let go of it. */
const RETRY_MS = 5000;

export type Database = Endpoint & { port: number };

/** Where nothing enforces, every policy's count, so that turning one off does not cut an agent from its database. */
export function declaredDatabases(config: ActiveConfig | undefined): Database[] {
  if (!config) return [];
  const { snapshot, policies } = config;
  const endpoints = policies.enforcing
    ? policies.ruleset.endpoints
    : snapshot.policies.flatMap(({ spec }) => spec.endpoints ?? []);
  return endpoints.filter(({ protocol }) => protocol === "PostgreSQL").map((one) => ({ port: POSTGRES_PORT, ...one }));
}

/** A database's driver knows no HTTP proxy, so it is given a port on loopback that leads to one server. */
export class LocalPorts {
  readonly #accept: (socket: Socket, target: Target) => void;
  readonly #log: Log;
  readonly #listeners = new Map<number, Server>();
  #targets = new Map<number, Target>();

  constructor(accept: (socket: Socket, target: Target) => void, log: Log) {
    this.#accept = accept;
    this.#log = log;
  }

  /** Where two endpoints want one port, the first has it. Closing a port leaves its sessions open. */
  update(databases: Database[]): void {
    this.#targets = new Map();
    for (const { host, port, localPort } of databases.toReversed()) {
      if (localPort) this.#targets.set(localPort, { host: host.toLowerCase(), port, named: true });
    }
    for (const [port, listener] of this.#listeners) {
      if (this.#targets.has(port)) continue;
      listener.close();
      this.#listeners.delete(port);
    }
    for (const port of this.#targets.keys()) this.#open(port);
  }

  #open(port: number): void {
    if (this.#listeners.has(port) || !this.#targets.has(port)) return;
    const listener = createServer({ allowHalfOpen: true }, (socket) => {
      const target = this.#targets.get(port);
      if (target) this.#accept(socket, target);
      else socket.destroy();
    });
    this.#listeners.set(port, listener);
    listener.listen(port, "127.0.0.1").on("error", (error) => {
      this.#log.error({ port, cause: errorMessage(error) }, "an endpoint's localPort cannot be opened");
      listener.close();
      this.#listeners.delete(port);
      setTimeout(() => this.#open(port), RETRY_MS).unref();
    });
  }
}
