import * as z from "zod";
import { HostPattern } from "./scalars.ts";

const SecretName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "expected a Secret's name")
  .describe("A Secret in the policy's own namespace.");

const keyOf = (what: string) =>
  z
    .string()
    .max(253)
    .regex(/^[\w.-]+$/, "expected a key of the Secret")
    .describe(`The Secret's key that holds ${what}`);

const OAuth2 = z.strictObject({
  tokenUrl: z.string().max(2048).describe("Where the operator gets access tokens."),
  secretName: SecretName,
  clientIdKey: keyOf("the client's id. client_id if absent.").optional(),
  clientSecretKey: keyOf("the client's secret. client_secret if absent.").optional(),
  refreshTokenKey: keyOf("a refresh token. If absent, the grant is client_credentials.").optional(),
  clientAuthentication: z
    .enum(["Body", "Basic"])
    .optional()
    .describe("How the client's secret is sent: in the Body (if absent), or as Basic authentication."),
  scopes: z.array(z.string().max(500)).max(50).optional().describe("The scopes to ask for."),
});

const Aws = z.strictObject({
  secretName: SecretName,
  accessKeyIdKey: keyOf("the access key's id. AWS_ACCESS_KEY_ID if absent.").optional(),
  secretAccessKeyKey: keyOf("the secret key. AWS_SECRET_ACCESS_KEY if absent.").optional(),
  sessionTokenKey: keyOf("a session token. AWS_SESSION_TOKEN, if the Secret has it.").optional(),
});

/** It has one of `token`, `oauth2`, `aws` and `postgres`. */
export const Credential = z.strictObject({
  name: z
    .string()
    .max(63)
    .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, "expected lower-case letters, digits and '-'")
    .describe("The agent holds the placeholder cb4a-placeholder-NAME."),
  hosts: z.array(HostPattern).min(1).max(100).describe("The only hosts that get the secret."),
  env: z
    .string()
    .max(253)
    .regex(/^[A-Za-z_]\w*$/, "expected a variable's name")
    .optional()
    .describe("A variable that the agent's containers get, holding the placeholder."),
  plaintext: z.boolean().optional().describe("Also send it over a connection with no TLS."),
  header: z
    .string()
    .max(100)
    .regex(/^[\w-]+$/, "expected a header's name")
    .optional()
    .describe("A header in which it is swapped too, where the name does not show that it is for authentication."),
  queryParameter: z.string().min(1).max(100).optional().describe("A query parameter in which it is swapped too."),
  token: z
    .strictObject({ secretName: SecretName, key: keyOf("the token.") })
    .optional()
    .describe("A fixed token or API key."),
  oauth2: OAuth2.optional().describe("An access token that the operator gets and renews."),
  aws: Aws.optional().describe("A key with which requests are signed again."),
  postgres: z
    .strictObject({ secretName: SecretName, key: keyOf("the password.") })
    .optional()
    .describe("A PostgreSQL password."),
});
export type Credential = z.infer<typeof Credential>;
