import { secretNameOf } from "#core/policy/credentials.ts";
import type { Kube } from "#kube/client.ts";
import { systemClock } from "#runtime/clock.ts";
import type { Log } from "#runtime/log.ts";
import type { Outbound } from "#runtime/outbound.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { Settings } from "../settings.ts";
import { AccessTokens } from "./access-tokens.ts";
import { Credentials, type Resolve } from "./credentials.ts";
import type { GrantStore } from "./grant-store.ts";
import { SecretReader } from "./secret.ts";
import { TokenEndpoint } from "./token-endpoint.ts";
import { fixedValue, oauthClient } from "./values.ts";

interface Ports {
  kube: Kube;
  settings: Pick<Settings, "namespace" | "ownSecrets">;
  policyStore: PolicyStore;
  oauthGrants: GrantStore;
  log: Log;
}

/** Resolves once each value has been fetched, so that a new replica takes none away from a running sidecar. */
export async function startCredentials(ports: Ports, outbound: Outbound, signal: AbortSignal): Promise<Credentials> {
  const { oauthGrants: store, log } = ports;
  const reader = new SecretReader(ports);
  const tokens = new AccessTokens({ store, endpoint: new TokenEndpoint(outbound, log), clock: systemClock, log });
  const resolve: Resolve = async ({ entry, policy }) => {
    const secret = await reader.read(policy.namespace, secretNameOf(entry));
    return entry.oauth2
      ? tokens.current(oauthClient(entry.oauth2, policy.namespace, secret))
      : fixedValue(entry, secret);
  };
  const credentials = new Credentials(ports, resolve, signal);
  await credentials.settled();
  return credentials;
}
