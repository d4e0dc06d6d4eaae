import { argumentDigest, contextDigest } from "#core/contract/digest.ts";
import { httpEffects, httpProposal } from "#core/effect/http/http.ts";
import { BUILT_IN_KNOWLEDGE } from "#core/knowledge/knowledge.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };

/** `line` is a method and a URL. An object is sent as JSON. */
export function requestProposal(line, body?, headers = {}) {
  const [method, url] = line.split(" ");
  const isJson = typeof body === "object" && !Buffer.isBuffer(body);
  return httpProposal({
    method,
    url,
    headers: { ...(isJson && { "content-type": "application/json" }), ...headers },
    body: isJson ? JSON.stringify(body) : body,
  });
}

export const requestEffects = (line, body?, headers?) =>
  httpEffects(requestProposal(line, body, headers), BUILT_IN_KNOWLEDGE);

/** Each effect's class, with the rules that it meets: `destroy http-change`. */
export const classesAndRules = (line, body?, headers?) =>
  requestEffects(line, body, headers)
    .map((effect) => [effect.class, ...effect.ruleMatches.map(({ rule }) => rule.name.slice("cb4a.".length))].join(" "))
    .join(", ");

export function requestDigest(line, body?, headers?) {
  const proposal = requestProposal(line, body, headers);
  return argumentDigest("key", contextDigest("key", origin, proposal), proposal.arguments);
}

export const FORM = { "content-type": "application/x-www-form-urlencoded" };

export const signedFor = (service, signature = "a") => ({
  authorization: `AWS4-HMAC-SHA256 Credential=id/20260101/us-east-1/${service}/aws4_request, Signature=${signature}`,
});
