import type { Outcome } from "#core/contract/outcome.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { visible } from "#core/contract/text.ts";
import { awsService } from "#core/effect/http/aws.ts";
import { gitService, type Push } from "#core/effect/http/git.ts";
import { errorPacket, pushReport, remoteMessage } from "../git/report.ts";

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
  trailers?: Record<string, string>;
}

/** As much as is known of a request, even of one that could not be read. */
export type RefusedRequest = Pick<Proposal, "protocol" | "destination" | "host" | "headers"> & { push?: Push };

const OLLAMA_CALL = /\/api\/(chat|generate|embed|embeddings)$/;
const GRPC_CODES: Record<number, number> = { 400: 3, 403: 7, 502: 2, 503: 14 };
const KUBERNETES_REASONS: Record<number, string> = {
  400: "BadRequest",
  403: "Forbidden",
  502: "InternalError",
  503: "ServiceUnavailable",
};

/** An outcome in the error form that the request's client shows best. */
export function httpRefusal(outcome: Outcome, request: RefusedRequest): Refusal {
  const reply = inClientForm(outcome, httpStatus(outcome), request);
  // A client that repeats a refused call by itself would spend an approval that the agent has not yet heard of.
  const advice = { "x-cb4a-outcome": outcome.status, "x-should-retry": String(outcome.status === "unavailable") };
  return { ...reply, headers: { ...reply.headers, ...advice } };
}

function httpStatus({ status, reason }: Outcome): number {
  if (status === "unavailable") return 503;
  if (status === "indeterminate") return 502;
  return reason === "invalid-call" ? 400 : 403;
}

function inClientForm(outcome: Outcome, status: number, request: RefusedRequest): Refusal {
  if (request.protocol === "kubernetes") return json(status, kubernetesStatus(outcome, status));
  if (request.protocol === "git") return gitReply(outcome, status, request);
  if (request.protocol === "grpc") return grpcReply(outcome, status);
  const service = awsService(request.host, request.headers);
  if (service) return awsReply(outcome, status, service, request);
  // Ollama's clients show only this field.
  return json(status, OLLAMA_CALL.test(request.destination) ? { ...outcome, error: spelledOut(outcome) } : outcome);
}

function json(status: number, value: unknown, headers: Record<string, string> = {}): Refusal {
  return { status, headers: { "content-type": "application/json", ...headers }, body: `${JSON.stringify(value)}\n` };
}

/** Where a client shows only a message, the message is the sentence and then the outcome. */
const spelledOut = (outcome: Outcome): string => remoteMessage(outcome).trimEnd();

function kubernetesStatus(outcome: Outcome, code: number): object {
  return {
    kind: "Status",
    apiVersion: "v1",
    metadata: {},
    status: "Failure",
    message: `CB4A: ${visible(outcome.message)}`,
    reason: KUBERNETES_REASONS[code],
    details: { causes: [{ reason: "CB4AOutcome", message: JSON.stringify(outcome) }] },
    code,
  };
}

/** Git shows the body of a failed request only during discovery. Later, the refusal must be in its own protocol. */
function gitReply(outcome: Outcome, status: number, { destination, push }: RefusedRequest): Refusal {
  const service = gitService(new URL(destination).pathname);
  if (service === "discover") {
    return { status, headers: { "content-type": "text/plain; charset=utf-8" }, body: remoteMessage(outcome) };
  }
  const headers = { "content-type": `application/x-git-${service === "push" ? "receive" : "upload"}-pack-result` };
  if (service === "fetch") return { status: 200, headers, body: errorPacket(outcome) };
  // A client that asked for no report would take any 200 for success.
  const reads = push?.capabilities.some((capability) => capability.startsWith("report-status"));
  return push && reads ? { status: 200, headers, body: pushReport(push, outcome) } : json(status, outcome);
}

function grpcReply(outcome: Outcome, status: number): Refusal {
  const trailers = {
    "grpc-status": String(GRPC_CODES[status]),
    "grpc-message": encodeURIComponent(spelledOut(outcome)),
  };
  return { status: 200, headers: { "content-type": "application/grpc" }, body: "", trailers };
}

/** Each family of AWS services has its own error document, and an SDK reports any other as a parsing failure. */
function awsReply(outcome: Outcome, status: number, service: string, { headers }: RefusedRequest): Refusal {
  const code = `CB4A${outcome.status.charAt(0).toUpperCase()}${outcome.status.slice(1)}`;
  const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  if (service !== "s3" && !isForm) return json(status, { ...outcome, __type: code }, { "x-amzn-errortype": code });
  const message = spelledOut(outcome).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  const wrapped =
    service === "ec2" ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
  return { status, headers: { "content-type": "text/xml" }, body: service === "s3" ? error : wrapped };
}
