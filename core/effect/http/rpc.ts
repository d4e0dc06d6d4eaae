import type { Act, HttpCall } from "./call.ts";
import { actNamed } from "./naming.ts";

/** Methods whose names do not say that they change nothing. */
const HARMLESS = /^(grpc\.(health|reflection)\.v1(alpha)?\.\w+\/\w+|opentelemetry\.proto\.collector\.[\w.]+\/Export)$/;

/** A gRPC call is judged by its method's name. */
export function grpcActs({ method, segments, url }: HttpCall): Act[] | undefined {
  const [, name = ""] = segments;
  if (method !== "POST" || segments.length !== 2 || !/^[A-Z]/.test(name)) return undefined;
  const operation = segments.join("/");
  const act: Act = HARMLESS.test(operation) ? { class: "read" } : actNamed(name);
  return [{ ...act, operation, summary: `call ${operation} on ${url.host}` }];
}

/** Nothing in a handshake says what the socket will carry. */
export function socketActs({ url, path, headers }: HttpCall): Act[] | undefined {
  if (!headers.upgrade && !url.protocol.startsWith("ws")) return undefined;
  return [
    { class: "unknown", operation: "connect", summary: `open a socket to ${url.host}${path}, and use it unread` },
  ];
}
