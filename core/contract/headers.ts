/** Headers that an honest retry may change. Every other header counts toward the digest. */
const VOLATILE_NAMES = new Set([
  // Framing and transport.
  ...["host", "connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer", "expect"],
  ...["content-length", "transfer-encoding", "accept", "accept-encoding", "accept-language", "user-agent"],
  // Time, and signatures and short-lived credentials that are made afresh for each attempt.
  ...["date", "authorization", "dpop", "signature", "signature-input"],
  ...["x-amz-date", "x-amz-security-token", "x-amz-user-agent", "x-ms-date", "x-goog-api-client"],
  ...["x-goog-date", "x-acs-date", "x-acs-signature-nonce", "x-acs-security-token"],
  // Tracing and retry bookkeeping.
  ...["traceparent", "tracestate", "baggage", "b3", "sentry-trace", "x-amzn-trace-id", "x-cloud-trace-context"],
  ...["x-request-id", "x-correlation-id", "x-ms-client-request-id", "amz-sdk-invocation-id", "amz-sdk-request"],
  ...["client-request-id", "x-client-request-id", "x-ms-correlation-request-id", "opc-request-id"],
  ...["x-okta-retry-for", "x-okta-retry-count", "x-stripe-client-telemetry", "grpc-previous-rpc-attempts"],
  ...["kubectl-session", "kubectl-command", "grpc-timeout", "grpc-trace-bin", "x-server-timeout", "uber-trace-id"],
  // Tokens by which a server knows a repeat. An SDK draws a new one each time that the agent calls it.
  ...["idempotency-key", "x-idempotency-key", "x-goog-gcs-idempotency-token", "opc-retry-token", "paypal-request-id"],
  ...["repeatability-request-id", "repeatability-first-sent"],
  // MCP's session, and its copies of the body, which must agree with the body anyway.
  ...["mcp-session-id", "mcp-protocol-version", "mcp-method", "mcp-name", "last-event-id"],
]);

const VOLATILE_PREFIX = /^(?:x-b3|x-datadog|x-stainless|sec-fetch|mcp-param|x-cb4a)-/;

const isVolatile = (name: string): boolean => VOLATILE_NAMES.has(name) || VOLATILE_PREFIX.test(name);

export function bindingHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isVolatile(name)));
}
