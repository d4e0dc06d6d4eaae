import { showCall } from "#core/decide/show.ts";
import { judged, toolCall } from "../unit/detect/calls.ts";

/** An email as a sidecar with this key and origin would bring it to the operator. */
export function gatedEmail({ digestKey: key, origin }, to, body = "Hello") {
  const decision = judged(toolCall("send_email", { to, body }, "mail.example.com"));
  return JSON.parse(JSON.stringify(showCall(decision, { key, origin, traceId: "0".repeat(32) })));
}
