import type { EffectDraft, HttpCall } from "./call.ts";
import { procedureEffect } from "./naming.ts";
import { builtInRouteEffects } from "./routes.ts";

/** A gRPC call is judged by its method's name, unless a route knows better. */
export function grpcEffects(call: HttpCall): EffectDraft[] | undefined {
  const { method, segments, url } = call;
  const [, name = ""] = segments;
  if (method !== "POST" || segments.length !== 2 || !/^[A-Z]/.test(name)) return undefined;
  const operation = segments.join("/");
  const byName = () => [procedureEffect(name)];
  const summary = `call ${operation} on ${url.host}`;
  return builtInRouteEffects(call, byName, byName).map((draft) => ({ ...draft, operation, summary }));
}

/** Nothing in a handshake says what the socket will carry. */
export function socketEffects({ url, path, headers }: HttpCall): EffectDraft[] | undefined {
  if (!headers.upgrade && !url.protocol.startsWith("ws")) return undefined;
  return [
    { class: "unknown", operation: "connect", summary: `open a socket to ${url.host}${path}, and use it unread` },
  ];
}
