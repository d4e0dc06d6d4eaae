import { InvalidInput } from "#core/contract/errors.ts";
import { isJsonObject, stringifyJson } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { UNJUDGED_MODEL_REPLY } from "#core/contract/record.ts";
import { modelCall, type RequestHead } from "#core/effect/http/endpoint.ts";
import { LIVE_SESSION } from "#core/effect/http/socket-kind.ts";
import type { Endpoint } from "#crds/policy.ts";
import { unparked } from "../../large/parked.ts";
import { type Codec, forwardingTo, type ReplyChecks } from "../../pipeline/codec.ts";
import type { Reply } from "../../transport/messages.ts";
import type { AgentRequest } from "../agent-request.ts";
import { respondWhole } from "../respond.ts";
import { objectAt, objectsIn } from "./apis/dialect.ts";

/** Traffic with a model that no dialect reads. It is sent to one that does, or it is marked, but it never passes unseen. */

const HISTORY_FIELDS = ["messages", "input", "contents", "chat_history", "message"];
const TOOL_FIELDS = ["tools", "functions", "toolConfig"];

/** Whether the body, or an object directly in it, has a conversation and tools to go with it. */
function offersTools({ arguments: args = {} }: Proposal): boolean {
  // What is parked is a long list or text, and no request with a few fields.
  const body = objectAt(unparked(args).body);
  const offers = (one: typeof body): boolean =>
    HISTORY_FIELDS.some((field) => field in one) && TOOL_FIELDS.some((field) => objectsIn(one[field]).length > 0);
  return offers(body) || Object.values(unparked(body)).filter(isJsonObject).some(offers);
}

/** Says in the trace, and so to `doctor`, that a reply was not read as a model's. An error proposes nothing. */
export const unjudged = (checks: ReplyChecks, { status }: Reply, cause: string): ReplyChecks =>
  status >= 300
    ? checks
    : { ...checks, done: (report) => checks.done({ ...report, uninspected: `${UNJUDGED_MODEL_REPLY}: ${cause}` }) };

export function markIfInference(codec: Codec, head: RequestHead, declared: Endpoint[]): Codec {
  const isModelPath = LIVE_SESSION.test(head.url.pathname) || modelCall(head, declared)?.proposes === true;
  if (!isModelPath && head.method !== "POST") return codec;
  let isInference = isModelPath;
  return {
    ...forwardingTo(codec),
    async decode() {
      const call = await codec.decode();
      isInference ||= offersTools(call.proposal);
      return call;
    },
    relay: (reply, checks) =>
      codec.relay(reply, isInference ? unjudged(checks, reply, "CB4A does not read this API") : checks),
  };
}

export const isResponsesSocket = (head: RequestHead, declared: Endpoint[]): boolean =>
  modelCall({ ...head, method: "POST" }, declared)?.name === "/responses";

/** Codex takes a 426 as the word to use HTTP for the rest of its session. Where nothing enforces, the socket opens. */
export function declineSocket(
  socket: Codec,
  { exchange }: AgentRequest,
  head: RequestHead,
  declared: Endpoint[],
): Codec {
  return {
    ...forwardingTo(markIfInference(socket, { ...head, method: "POST" }, declared)),
    decode: () => Promise.reject(new InvalidInput("CB4A does not read the Responses API over WebSocket: use HTTP")),
    refuse(outcome) {
      const headers = { "content-type": "application/json", "x-cb4a-outcome": outcome.status };
      if (exchange.responded) exchange.cut();
      else respondWhole(exchange, 426, headers, stringifyJson({ error: { message: outcome.message } }));
    },
  };
}
