import { expect, test } from "vitest";
import { contextDigest } from "#core/contract/digest.ts";
import { httpProposal } from "#core/effect/http/http.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const digest = (headers) =>
  contextDigest("key", origin, httpProposal({ method: "DELETE", url: "https://api.example.com/v1/a", headers }));

test.each([
  ["Google Cloud Storage", ["x-goog-gcs-idempotency-token", "x-goog-api-client"]],
  ["Google's GenAI SDK", ["x-server-timeout"]],
  ["Azure", ["repeatability-request-id", "repeatability-first-sent", "x-ms-client-request-id"]],
  ["Microsoft Graph", ["client-request-id"]],
  ["Stripe", ["idempotency-key", "x-stripe-client-telemetry"]],
  ["OpenAI and Anthropic", ["x-stainless-retry-count", "x-stainless-timeout"]],
  ["Oracle Cloud", ["opc-retry-token", "opc-request-id"]],
  ["Alibaba Cloud", ["x-acs-date", "x-acs-signature-nonce"]],
  ["Okta", ["x-okta-retry-for", "x-okta-retry-count"]],
  ["PayPal", ["paypal-request-id"]],
  ["gRPC", ["grpc-previous-rpc-attempts", "grpc-timeout"]],
])("what %s sets anew for each attempt leaves the digest as it is", (_, names) => {
  expect(digest(Object.fromEntries(names.map((name) => [name, "2"])))).toBe(digest({}));
});

test.each(["x-goog-if-generation-match", "x-goog-user-project", "stripe-account", "x-acs-action", "x-ms-lease-id"])(
  "%s changes what a call does, and so its digest",
  (name) => expect(digest({ [name]: "1" })).not.toBe(digest({ [name]: "2" })),
);
