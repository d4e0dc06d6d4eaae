import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { OPERATOR_NAME } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { isStatus } from "#kube/client.ts";
import { type Lease, leases } from "#kube/resources.ts";
import type { Log } from "#runtime/log.ts";
import { repeat } from "../repeat.ts";
import type { Settings } from "../settings.ts";

interface Ports {
  kube: Pick<Kube, "find" | "create" | "patch">;
  settings: Pick<Settings, "namespace" | "timing">;
  log: Log;
}

/** Chooses the replica that runs the controllers. Safety does not rest on it: two leaders would only repeat work. */
export class Leadership {
  readonly #identity = `${hostname()}-${randomUUID().slice(0, 8)}`;
  readonly #ports: Ports;
  #term?: { ending: AbortController; lapse: ReturnType<typeof setTimeout> };
  /** When the lease last changed, by this replica's own clock, which need not agree with the holder's. */
  #seen = { version: "", at: 0 };

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  get leading(): boolean {
    return this.#term !== undefined;
  }

  /** Calls `lead` at the start of each term, with a signal that aborts at its end. Resolves once it has handed over. */
  async campaign(signal: AbortSignal, lead: (term: AbortSignal) => void): Promise<void> {
    const { settings, log } = this.#ports;
    await repeat("leader election", settings.timing.lease / 5, { signal, log }, async () => {
      if (!(await this.#hold(this.#identity))) return this.#stepDown();
      if (this.#term) return void this.#term.lapse.refresh();
      this.#term = {
        ending: new AbortController(),
        lapse: setTimeout(() => this.#stepDown(), settings.timing.lease * 0.8),
      };
      log.info("leading");
      lead(this.#term.ending.signal);
    });
    if (!this.#term) return;
    this.#stepDown();
    await this.#hold("").catch(() => log.warn("the lease could not be handed over, and will run out"));
  }

  async #hold(holderIdentity: string): Promise<boolean> {
    const { kube, settings } = this.#ports;
    const home = leases(settings.namespace);
    const lease = await kube.find(home, OPERATOR_NAME);
    if (lease && !this.#isFree(lease)) return false;
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const body = {
      metadata: { name: OPERATOR_NAME, resourceVersion: lease?.metadata.resourceVersion },
      spec: { holderIdentity, renewTime, leaseDurationSeconds: Math.ceil(settings.timing.lease / 1000) },
    };
    return (lease ? kube.patch(home, OPERATOR_NAME, body) : kube.create(home, body)).then(
      () => true,
      (error) => (isStatus(error, 409) ? false : Promise.reject(error)),
    );
  }

  #isFree({ metadata: { resourceVersion: version = "" }, spec: { holderIdentity } }: Lease): boolean {
    if (version !== this.#seen.version) this.#seen = { version, at: Date.now() };
    return (
      !holderIdentity ||
      holderIdentity === this.#identity ||
      Date.now() - this.#seen.at > this.#ports.settings.timing.lease
    );
  }

  #stepDown(): void {
    if (!this.#term) return;
    clearTimeout(this.#term.lapse);
    this.#term.ending.abort();
    this.#term = undefined;
    this.#ports.log.info("no longer leading");
  }
}
