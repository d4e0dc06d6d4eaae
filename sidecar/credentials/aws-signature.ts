/** What the agent's own signature says that it is for. Its value is worthless, and is not read. */
export interface AgentSignature {
  region: string;
  service: string;
  signedHeaders: string[];
}

export const PAYLOAD_HEADER = "x-amz-content-sha256";
export const SIGNED_CHUNKS = ["STREAMING-AWS4-HMAC-SHA256-PAYLOAD", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER"];
const UNSIGNED = ["UNSIGNED-PAYLOAD", "STREAMING-UNSIGNED-PAYLOAD-TRAILER"];

const SCOPE =
  /^AWS4-HMAC-SHA256 Credential=cb4a-placeholder-[a-z0-9-]+\/\d{8}\/([\w-]{1,64})\/([\w.-]{1,64})\/aws4_request,/;
const SIGNED_HEADERS = /, *SignedHeaders=([^, ]+),/;

export const isPayloadHash = (declared: string): boolean => /^[0-9a-f]{64}$/i.test(declared);

export function readSignature({ authorization = "" }: Record<string, string>): AgentSignature | undefined {
  const [, region, service] = SCOPE.exec(authorization) ?? [];
  const signedHeaders = SIGNED_HEADERS.exec(authorization)?.[1]?.split(";");
  return region && service && signedHeaders ? { region, service, signedHeaders } : undefined;
}

export function whyUnsignable(headers: Record<string, string>): string | undefined {
  if (headers.authorization?.startsWith("AWS4-ECDSA-")) {
    return "CB4A does not sign with Signature 4A. Use the endpoint of one region";
  }
  if (!readSignature(headers)) return "the Authorization header is not a well-formed AWS Signature 4";
  const payload = headers[PAYLOAD_HEADER];
  const isKnown = payload === undefined || isPayloadHash(payload) || [...SIGNED_CHUNKS, ...UNSIGNED].includes(payload);
  return isKnown ? undefined : `CB4A cannot sign a body that is sent as ${payload}`;
}
