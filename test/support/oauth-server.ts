import { generateKeyPairSync, randomBytes } from "node:crypto";
import { createServer } from "node:https";
import Provider from "oidc-provider";
import { listen } from "#runtime/listen.ts";

const SCOPE = "openid offline_access crm";

/** A real provider on loopback. It rotates refresh tokens, and revokes the whole grant when it sees one twice. */
export async function startOAuthServer(tls, lifetimeSeconds: number) {
  const server = createServer(tls).unref();
  const url = `https://localhost:${await listen(server, 0, "127.0.0.1")}`;
  const client = { client_id: "agent", client_secret: `${randomBytes(18).toString("hex")}+/=` };
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const grant_types = ["authorization_code", "refresh_token", "client_credentials"];
  const provider = new Provider(url, {
    clients: [{ ...client, grant_types, redirect_uris: [`${url}/unused`] }],
    scopes: SCOPE.split(" "),
    jwks: { keys: [key] },
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    clockTolerance: 0,
    ttl: { AccessToken: lifetimeSeconds, ClientCredentials: 600, IdToken: 600, RefreshToken: 600, Grant: 600 },
  });
  server.on("request", provider.callback());

  /** The refresh tokens that were presented, every token that was given, and the codes of refusals. */
  const [presented, issued, refusals] = [[], [], []];
  provider.on("grant.success", ({ oidc, body }) => {
    if (oidc.params.refresh_token) presented.push(oidc.params.refresh_token);
    issued.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  provider.on("grant.error", (_context, { error }) => refusals.push(error));

  return {
    tokenUrl: `${url}/token`,
    client,
    presented,
    issued,
    refusals,
    /** What a person's sign-in would leave. */
    async refreshToken() {
      const grant = new provider.Grant({ accountId: "ann", clientId: client.client_id });
      grant.addOIDCScope(SCOPE);
      const fields = { accountId: "ann", grantId: await grant.save(), scope: SCOPE, gty: "authorization_code" };
      return new provider.RefreshToken({ ...fields, client: await provider.Client.find(client.client_id) }).save();
    },
    /** The token as the provider knows it, if it is valid now. */
    find: async (token) => (await provider.AccessToken.find(token)) ?? provider.ClientCredentials.find(token),
  };
}
