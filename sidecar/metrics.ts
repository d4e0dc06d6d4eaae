import { Counter, Gauge, Registry } from "prom-client";
import type { Decision } from "#core/contract/decision.ts";
import type { ConnectionRecord } from "#core/contract/record.ts";
import type { ConfigWatcher } from "./link/config-watcher.ts";
import type { RecordQueue } from "./link/record-queue.ts";

/** Every label has a fixed set of values. Nothing that an agent chooses becomes one. */
export class SidecarMetrics {
  readonly registry = new Registry();
  readonly #calls = this.#counter("calls_total", "Judged calls.", ["protocol", "tier", "action", "result"]);
  readonly #connections = this.#counter("unread_connections_total", "Connections that were not read.", ["verdict"]);
  readonly #upstreamFailures = this.#counter("upstream_failures_total", "Calls that got no answer.", ["reason"]);

  constructor(config: ConfigWatcher, records: RecordQueue) {
    this.#gauge("operator_connected", "1 while policy streams from the operator.", () => Number(config.connected));
    this.#gauge("records_waiting_bytes", "Records that wait for the operator.", () => records.waitingBytes);
    this.#gauge("resident_memory_bytes", "The sidecar's resident memory.", () => process.memoryUsage.rss());
    this.#counter("records_lost_total", "Records that were dropped.", [], function (this: Counter) {
      this.reset();
      this.inc(records.lost);
    });
  }

  countCall({ proposal, tier, action }: Decision, result: string): void {
    this.#calls.inc({ protocol: proposal.protocol, tier, action, result });
  }

  countConnection(verdict: ConnectionRecord["verdict"]): void {
    this.#connections.inc({ verdict });
  }

  countUpstreamFailure(reason: string): void {
    this.#upstreamFailures.inc({ reason });
  }

  #counter(name: string, help: string, labelNames: string[], collect?: () => void): Counter {
    return new Counter({ name: `cb4a_sidecar_${name}`, help, labelNames, collect, registers: [this.registry] });
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `cb4a_sidecar_${name}`,
      help,
      registers: [this.registry],
      collect: () => gauge.set(read()),
    });
  }
}
