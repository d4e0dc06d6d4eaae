import type { EffectDraft, HttpCall } from "./call.ts";
import { procedureEffect } from "./naming.ts";

/** Methods whose names do not say that they change nothing. */
const HARMLESS = /^(grpc\.(health|reflection)\.v1(alpha)?\.\w+\/\w+|opentelemetry\.proto\.collector\.[\w.]+\/Export)$/;

/** A gRPC call is judged by its method's name. */
export function grpcEffects({ method, segments, url }: HttpCall): EffectDraft[] | undefined {
  const [, name = ""] = segments;
  if (method !== "POST" || segments.length !== 2 || !/^[A-Z]/.test(name)) return undefined;
  const operation = segments.join("/");
  const draft: EffectDraft = HARMLESS.test(operation) ? { class: "read" } : procedureEffect(name);
  return [{ ...draft, operation, summary: `call ${operation} on ${url.host}` }];
}

/** Nothing in a handshake says what the socket will carry. */
export function socketEffects({ url, path, headers }: HttpCall): EffectDraft[] | undefined {
  if (!headers.upgrade && !url.protocol.startsWith("ws")) return undefined;
  return [
    { class: "unknown", operation: "connect", summary: `open a socket to ${url.host}${path}, and use it unread` },
  ];
}
