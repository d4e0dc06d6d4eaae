import type { CredentialValue } from "#core/contract/credential.ts";
import type { Credential } from "#crds/credential.ts";
import type { OAuthClient } from "./access-tokens.ts";
import { type Secret, Unusable } from "./secret.ts";

/** The value of an entry whose Secret holds all of it. */
export function fixedValue({ token, aws, postgres }: Credential, secret: Secret): CredentialValue {
  if (token) return { kind: "token", token: secret.headerValue(token.key) };
  if (postgres) return { kind: "postgres", password: secret.text(postgres.key) };
  if (!aws) throw new Unusable("the entry has none of token, aws and postgres");
  const sessionKey = aws.sessionTokenKey ?? "AWS_SESSION_TOKEN";
  const hasSession = aws.sessionTokenKey !== undefined || secret.has(sessionKey);
  return {
    kind: "aws",
    accessKeyId: secret.headerValue(aws.accessKeyIdKey ?? "AWS_ACCESS_KEY_ID"),
    secretAccessKey: secret.headerValue(aws.secretAccessKeyKey ?? "AWS_SECRET_ACCESS_KEY"),
    ...(hasSession && { sessionToken: secret.headerValue(sessionKey) }),
  };
}

export function oauthClient(entry: NonNullable<Credential["oauth2"]>, namespace: string, secret: Secret): OAuthClient {
  const { tokenUrl, secretName, refreshTokenKey, clientAuthentication, scopes } = entry;
  const clientId = secret.text(entry.clientIdKey ?? "client_id");
  const secretKey = entry.clientSecretKey ?? "client_secret";
  const isPublic = refreshTokenKey !== undefined && entry.clientSecretKey === undefined && !secret.has(secretKey);
  const clientSecret = isPublic ? undefined : secret.text(secretKey);
  return {
    namespace,
    secretName,
    request: { tokenUrl, clientId, clientSecret, clientAuthentication, scopes },
    firstRefreshToken: refreshTokenKey && secret.text(refreshTokenKey),
  };
}
