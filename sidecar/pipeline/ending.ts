import { errorMessage } from "#core/contract/errors.ts";
import type { CallRecord } from "#core/contract/record.ts";
import { ProxyFailure } from "#runtime/upstream-proxy.ts";
import { DialFailure } from "../transport/dial.ts";
import type { Reply } from "../transport/messages.ts";
import type { ReplySummary } from "./codec.ts";
import {
  CallFailure,
  Frozen,
  frozen,
  indeterminate,
  internalError,
  type Stop,
  unavailable,
  unscannable,
} from "./outcomes.ts";

/** How a call ended is worked out here, and the same for every protocol. */

export type CallResult = NonNullable<CallRecord["execution"]>["result"];
export type ReplyHead = Pick<Reply, "status" | "headers">;

/** 520 and 524 are Cloudflare's own forms of 502 and 504. */
const GATEWAY_FAILURES = [502, 504, 520, 524];
/** These ask for the same request at another address, so the server has not acted on it. */
const SEND_ELSEWHERE = [307, 308];
/** OpenSSL's codes for a chain that leads to no trusted root. A wrong name or an old date has other causes. */
const UNTRUSTED_ISSUER = /^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|SELF_SIGNED_CERT|^CERT_(UNTRUSTED|SIGNATURE_FAILURE)$/;

/** The server has answered, in a form in which its secrets could not be masked. */
export class UnmaskableReply extends Error {
  readonly head: ReplyHead;

  constructor({ status, headers }: ReplyHead, cause: string) {
    super(cause);
    this.head = { status, headers };
  }
}

/** A gateway lost touch with the server, which may have acted all the same. Envoy says that with a 503. */
export const lostByGateway = ({ status, headers }: ReplyHead): boolean =>
  GATEWAY_FAILURES.includes(status) || (status === 503 && /envoy/.test(String(headers.server)));

/** `head` is absent where the answer came on another connection, ahead of the reply. */
export function answeredResult(head: ReplyHead | undefined, { said }: ReplySummary): CallResult {
  if (said === "nothing" || (head && lostByGateway(head))) return "unknown";
  const status = head?.status ?? 200;
  return said === "failed" || status >= 400 || SEND_ELSEWHERE.includes(status) ? "failed" : "succeeded";
}

/** Unless a call that broke provably never left, it may have run. */
export function brokenResult(error: unknown, host: string, sent: boolean): { result: CallResult; stop: Stop } {
  const cause = errorMessage(error) || String((error as NodeJS.ErrnoException).code);
  const byProxy = error instanceof DialFailure ? error.cause : error;
  if (byProxy instanceof ProxyFailure) {
    return byProxy.unsent
      ? { result: "unsent", stop: unavailable("upstream-proxy", cause) }
      : { result: "unknown", stop: indeterminate("upstream-proxy", cause) };
  }
  if (error instanceof DialFailure) return { result: "unsent", stop: unreachable(host, cause, error.code) };
  if (error instanceof UnmaskableReply) return { result: answeredResult(error.head, {}), stop: unscannable(cause) };
  if (error instanceof Frozen && !sent) return { result: "unsent", stop: frozen() };
  if (error instanceof CallFailure) {
    return sent
      ? { result: "unknown", stop: indeterminate(error.reason, cause) }
      : { result: "unsent", stop: unavailable(error.reason, cause) };
  }
  if (!sent) return { result: "unsent", stop: internalError(error) };
  return { result: "unknown", stop: indeterminate("upstream-interrupted", `${host} broke off (${cause})`) };
}

function unreachable(host: string, cause: string, code = ""): Stop {
  const advice = UNTRUSTED_ISSUER.test(code) ? "; a private CA belongs in caBundle" : "";
  return /CERT|TLS|SSL|SIGNATURE|ISSUER/.test(code)
    ? unavailable("upstream-tls", `TLS to ${host} failed (${cause})${advice}`)
    : unavailable("upstream-unreachable", `${host} cannot be reached (${cause})`);
}
