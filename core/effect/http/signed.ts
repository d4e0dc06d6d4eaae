import { PLACEHOLDER_PREFIX } from "#core/contract/credential.ts";

export const hasSignature = (headers: Record<string, string>): boolean =>
  /^(AWS4-|OAuth |Signature )/.test(headers.authorization ?? "") || "signature-input" in headers;

/** A signature covers the body, so the sidecar can change nothing in it, unless it signs the request again itself. */
export const isSigned = (headers: Record<string, string>): boolean =>
  hasSignature(headers) && !headers.authorization?.startsWith(`AWS4-HMAC-SHA256 Credential=${PLACEHOLDER_PREFIX}`);
