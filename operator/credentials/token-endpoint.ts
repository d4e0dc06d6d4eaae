import * as oauth from "oauth4webapi";
import type { Dispatcher } from "undici";
import * as z from "zod";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import { RoutedDispatcher } from "#runtime/routed-dispatcher.ts";
import { headerFault } from "./secret.ts";

export const TOKEN_TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 65_536;

/** The error codes of RFC 6749, section 5.2, each with its usual remedy. */
const REMEDIES = {
  invalid_request: "check the entry against the provider's guide",
  invalid_client: "check the client's id and secret, and clientAuthentication",
  invalid_grant: "the refresh token has expired or was revoked, so put a new one in the Secret",
  unauthorized_client: "allow this grant for the client",
  unsupported_grant_type: "check whether the provider needs refreshTokenKey",
  invalid_scope: "check scopes",
};
const ErrorReply = z.object({ error: z.enum(Object.keys(REMEDIES) as (keyof typeof REMEDIES)[]) });
const RotatingReply = z.object({ refresh_token: z.string().min(1) });
const Reply = z.record(z.string(), z.unknown());

/**
 * Whoever writes a policy chooses the URL, and the operator may reach services that they cannot. So every failure but
 * a standard one reads the same, be it a closed port or a page.
 */
const NO_TOKEN = "the token endpoint gave no bearer token; the operator's log has the cause";

export interface TokenRequest {
  tokenUrl: string;
  clientId: string;
  /** Absent for a public client. */
  clientSecret?: string;
  clientAuthentication?: "Body" | "Basic";
  scopes?: string[];
}

/** A reply may rotate the refresh token although its access token is of no use. */
export type TokenReply = { refreshToken?: string } & (
  | { accessToken: string; lifetimeSeconds?: number }
  | { problem: string }
);

export class TokenEndpoint {
  readonly #dispatcher: Dispatcher;
  readonly #log: Log;

  constructor(outbound: Outbound, log: Log) {
    this.#dispatcher = new RoutedDispatcher(outbound, { maxResponseSize: MAX_REPLY_BYTES });
    this.#log = log;
  }

  /** One request, which is neither repeated nor redirected. With no refresh token, the grant is client_credentials. */
  async ask(request: TokenRequest, refreshToken?: string): Promise<TokenReply> {
    const server = { issuer: request.tokenUrl, token_endpoint: request.tokenUrl };
    const client = { client_id: request.clientId };
    let [status, rotated]: [number?, string?] = [];
    try {
      const response = await this.#send(server, client, request, refreshToken);
      status = response.status;
      // An ID token is of no use here, and checking one would need the provider's issuer.
      const { id_token, ...body } = Reply.parse(await response.json());
      rotated = RotatingReply.safeParse(body).data?.refresh_token;
      const code = ErrorReply.safeParse(body).data?.error;
      if (code) return { problem: `the token endpoint answered ${code}: ${REMEDIES[code]}` };
      const token = await oauth.processGenericTokenEndpointResponse(server, client, Response.json(body, { status }));
      if (token.token_type !== "bearer" || headerFault(token.access_token)) throw new UnfitToken();
      return { accessToken: token.access_token, lifetimeSeconds: token.expires_in, refreshToken: rotated };
    } catch (error) {
      // A parser's message quotes the reply.
      const { code, name } = error as NodeJS.ErrnoException;
      const cause = typeof code === "string" ? code : name;
      this.#log.warn({ endpoint: new URL(request.tokenUrl).origin, status, cause }, "a token endpoint gave no token");
      return { problem: NO_TOKEN, refreshToken: rotated };
    }
  }

  #send(
    server: oauth.AuthorizationServer,
    client: oauth.Client,
    request: TokenRequest,
    refreshToken?: string,
  ): Promise<Response> {
    const scope: Record<string, string> = request.scopes?.length ? { scope: request.scopes.join(" ") } : {};
    const options: oauth.TokenEndpointRequestOptions = {
      // Validation has refused http unless the entry says plaintext.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: (url, init) => this.#post(new URL(url), init),
    };
    const proof = authentication(request);
    return refreshToken === undefined
      ? oauth.clientCredentialsGrantRequest(server, client, proof, scope, options)
      : oauth.refreshTokenGrantRequest(server, client, proof, refreshToken, {
          ...options,
          additionalParameters: scope,
        });
  }

  /** `fetch` would unpack a compressed reply, past the limit on its size. */
  async #post(url: URL, { headers, body }: oauth.CustomFetchOptions<"POST", URLSearchParams>): Promise<Response> {
    const reply = await this.#dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: "POST",
      headers,
      body: body.toString(),
      signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
    });
    return new Response((await reply.body.text()) || null, { status: reply.statusCode });
  }
}

class UnfitToken extends Error {
  override name = "UnfitToken";
}

function authentication({ clientSecret, clientAuthentication }: TokenRequest): oauth.ClientAuth {
  if (clientSecret === undefined) return oauth.None();
  return clientAuthentication === "Basic"
    ? oauth.ClientSecretBasic(clientSecret)
    : oauth.ClientSecretPost(clientSecret);
}
