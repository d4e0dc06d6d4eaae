import type { EffectDraft, HttpCall } from "./call.ts";
import { procedureEffect } from "./naming.ts";
import { builtInRouteEffects } from "./routes.ts";
import { isReadableSocket } from "./socket-kind.ts";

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

/** Opening a socket does nothing yet, if each of its messages will be judged. Otherwise it may do anything. */
export function socketEffects(call: HttpCall): EffectDraft[] | undefined {
  const { url, path, headers, proposal, knowledge } = call;
  if (!headers.upgrade && !url.protocol.startsWith("ws")) return undefined;
  if (proposal.protocol === "websocket" && isReadableSocket(call, knowledge.endpoints)) {
    const summary = `open a socket to ${url.host}${path}`;
    return [{ class: "read", operation: "connect", summary, decidedBy: "each of its messages is judged" }];
  }
  return [
    { class: "unknown", operation: "connect", summary: `open a socket to ${url.host}${path}, and use it unread` },
  ];
}
