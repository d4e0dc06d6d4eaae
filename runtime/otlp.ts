import {
  DiagLogLevel,
  defaultTextMapGetter,
  diag,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { logs as loggers } from "@opentelemetry/api-logs";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { core, logs, NodeSDK } from "@opentelemetry/sdk-node";
import { shorten } from "#core/contract/text.ts";
import type { Log } from "./log.ts";
import { nodeAgent } from "./node-agent.ts";
import type { Outbound } from "./outbound.ts";

/** Room for several seconds of a whole fleet's records. */
const MAX_WAITING_LOGS = 20_000;
const RECENT_MS = 120_000;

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

export function exportTo(endpoint: string, serviceName: string, outbound: Outbound, log: Log): Telemetry {
  const to = (signal: string) => ({
    url: `${endpoint.replace(/\/$/, "")}/v1/${signal}`,
    httpAgentOptions: () => nodeAgent(outbound, new URL(endpoint)),
  });
  const sdk = new NodeSDK({
    serviceName,
    autoDetectResources: false,
    traceExporter: new OTLPTraceExporter(to("traces")),
    logRecordProcessors: [
      new logs.BatchLogRecordProcessor({ exporter: new OTLPLogExporter(to("logs")), maxQueueSize: MAX_WAITING_LOGS }),
    ],
    metricReaders: [],
  });
  // The SDK says nothing of a failed export unless it has a logger.
  let failure = { cause: "", at: 0 };
  const complain = (cause: string): void => {
    failure = { cause: shorten(cause, 300), at: Date.now() };
    log.error({ host: new URL(endpoint).host, cause: failure.cause }, "telemetry could not be exported");
  };
  diag.setLogger({ error: complain, warn: complain, info() {}, debug() {}, verbose() {} }, DiagLogLevel.WARN);
  sdk.start();

  const [tracer, logger, propagator] = [
    trace.getTracer("cb4a"),
    loggers.getLogger("cb4a"),
    new core.W3CTraceContextPropagator(),
  ];
  return {
    span(name, traceparent) {
      const span = tracer.startSpan(
        name,
        { kind: SpanKind.SERVER },
        propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter),
      );
      const { traceId, spanId, traceFlags } = span.spanContext();
      return {
        traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`,
        end: (attributes, failed) =>
          span
            .setAttributes(attributes)
            .setStatus({ code: failed ? SpanStatusCode.ERROR : SpanStatusCode.UNSET })
            .end(),
      };
    },
    log: (body, attributes) => logger.emit({ body, attributes }),
    health: () =>
      Date.now() - failure.at < RECENT_MS
        ? { ok: false, message: failure.cause }
        : { ok: true, message: "no export has failed lately" },
    shutdown: () => sdk.shutdown().catch(() => undefined),
  };
}
