import type { Log } from "./log.ts";
import type { Telemetry } from "./otlp.ts";
import type { Outbound } from "./outbound.ts";

export type { Attributes, Span, Telemetry } from "./otlp.ts";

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
