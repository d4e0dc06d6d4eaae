import type { CredentialValue, IssuedCredential } from "#core/contract/credential.ts";
import { credentialUse, namesUsed, type Placement, type RequestHead } from "#core/effect/http/placeholders.ts";
import type { Call } from "../pipeline/codec.ts";
import type { JudgedCall } from "../pipeline/judged-call.ts";
import { type Stop, unavailable, unusableCredential } from "../pipeline/outcomes.ts";
import { whyUnsignable } from "./aws-signature.ts";

/** Each may grow to 16 KiB. */
const MAX_PLACEHOLDERS = 16;
const HEADER_SAFE = /^[ -~]+$/;

/** Finds a call's placeholders. Its proposal then names the credentials that it uses, and holds none of their values. */
export function withCredentials(call: Call, issued: IssuedCredential[] = []): Call {
  const head = headOf(call);
  const use = head && credentialUse(head, issued);
  if (!use || use.swapped.length + use.unswapped.length === 0) return call;
  const proposal = use.swapped.length > 0 ? { ...call.proposal, credentials: namesUsed(use) } : call.proposal;
  return { ...call, proposal, credentialUse: use };
}

/** A model's proposal goes by the MCP request that it will become, and a socket's message by its handshake. */
function headOf({ request, proposal: { protocol, destination, headers } }: Call): RequestHead | undefined {
  if ("method" in request) return request;
  const hasHead = (protocol === "mcp" || protocol === "websocket") && URL.canParse(destination);
  return hasHead ? { method: "POST", url: new URL(destination), headers } : undefined;
}

/** Why a request cannot be given its secrets. The gate asks before it spends an approval. */
export function credentialObstacle(
  { call: { request, credentialUse }, config }: JudgedCall,
  now: Date,
): Stop | undefined {
  if (!credentialUse || !("method" in request)) return undefined;
  const { credentials: issued = [] } = config.snapshot;
  const excess = credentialUse.swapped[MAX_PLACEHOLDERS];
  if (excess) return unusableCredential(excess.name, `a request may hold at most ${MAX_PLACEHOLDERS} placeholders`);
  for (const placement of credentialUse.swapped) {
    const { name, value } = issued.find(({ name }) => name === placement.name) as IssuedCredential;
    const problem = problemWith(value, now);
    if (problem) return unavailable("credential-unavailable", `the credential ${name} is unavailable: ${problem}`);
    const misuse = misuseOf(value, placement, request.headers);
    if (misuse) return unusableCredential(name, misuse);
  }
  return undefined;
}

function problemWith(value: CredentialValue, now: Date): string | undefined {
  if (value.kind === "unavailable") return value.problem;
  if (value.kind !== "token") return undefined;
  if (value.expiresAt && Date.parse(value.expiresAt) <= now.getTime()) {
    return `its access token expired at ${value.expiresAt}, and the operator has sent no new one`;
  }
  return HEADER_SAFE.test(value.token) ? undefined : "its value is empty, or is not one line of printable ASCII";
}

function misuseOf(
  { kind }: CredentialValue,
  { place }: Placement,
  headers: Record<string, string>,
): string | undefined {
  if (kind === "postgres") return "it is a PostgreSQL password, which is never sent over HTTP";
  if (kind !== "aws") return place === "header" || place === "query" ? undefined : "it is a token, and not an AWS key";
  if (place === "presigned") return "a URL that is presigned with a placeholder is not valid. Send a signed request";
  return place === "signature"
    ? whyUnsignable(headers)
    : "it is an AWS key. Give it to an AWS SDK as the access key's id";
}
