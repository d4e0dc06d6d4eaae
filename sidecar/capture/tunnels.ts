import type { Policies } from "#core/policy/policies.ts";
import { listedName } from "./passthrough.ts";
import type { Target } from "./target.ts";

export interface Tunnel {
  /** `name` is that under which policy listed an address. */
  target: Target & { name?: string };
  cut(reason: string): void;
}

export interface TunnelPorts {
  policies(): Policies | undefined;
  frozen?(): boolean;
}

export const FROZEN = "the workload is frozen";

/** The connections that are relayed unread. Each lasts only for as long as a new one like it would be let through. */
export class Tunnels {
  readonly #ports: TunnelPorts;
  readonly #open = new Set<Tunnel>();

  constructor(ports: TunnelPorts) {
    this.#ports = ports;
  }

  /** Gives the way to forget it. Policy may have changed while its first bytes were awaited. */
  add(tunnel: Tunnel): () => void {
    this.#open.add(tunnel);
    void this.#review(tunnel);
    return () => void this.#open.delete(tunnel);
  }

  reviewAll(): void {
    for (const tunnel of this.#open) void this.#review(tunnel);
  }

  async #review(tunnel: Tunnel): Promise<void> {
    const reason = this.#ports.frozen?.() ? FROZEN : await this.#whyUnlisted(tunnel);
    if (reason && this.#open.delete(tunnel)) tunnel.cut(reason);
  }

  async #whyUnlisted({ target }: Tunnel): Promise<string | undefined> {
    const policies = this.#ports.policies();
    // An audit never breaks traffic.
    if (!policies?.enforcing) return undefined;
    const { passthrough } = policies.ruleset;
    // By its name first, which may have moved to another address since.
    const byName = target.name && (await listedName(passthrough, { ...target, host: target.name, named: true }));
    return byName || (await listedName(passthrough, target)) ? undefined : "policy no longer passes it through";
  }
}
