import type { Log } from "./log.ts";
import type { Outbound } from "./outbound.ts";

export type Attributes = Record<string, string | number | boolean | undefined>;

export interface Span {
  /** For the next hop, as a `traceparent` header. */
  traceparent: string;
  end(attributes: Attributes, failed?: boolean): void;
}

/** Export over OTLP. Callers pass only what is already redacted. */
export interface Telemetry {
  span(name: string, traceparent: string | undefined): Span;
  log(body: string, attributes: Attributes): void;
  health(): { ok: boolean; message: string };
  /** Sends what waits. */
  shutdown(): Promise<void>;
}

export interface TelemetrySettings {
  service: string;
  /** The base of an OTLP/HTTP receiver. With none, the SDK is never loaded. */
  endpoint?: string;
}

export async function startTelemetry(
  { service, endpoint }: TelemetrySettings,
  outbound: Outbound,
  log: Log,
): Promise<Telemetry | undefined> {
  return endpoint ? (await import("./otlp.ts")).exportTo(endpoint, service, outbound, log) : undefined;
}
