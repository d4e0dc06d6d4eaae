/** A signature covers the body, so the sidecar can change nothing in it. */
export const isSigned = (headers: Record<string, string>): boolean =>
  /^(AWS4-|OAuth |Signature )/.test(headers.authorization ?? "") || "signature-input" in headers;
