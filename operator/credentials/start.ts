import { secretNameOf } from "#core/policy/credentials.ts";
import type { Kube } from "#kube/client.ts";
import type { Log } from "#runtime/log.ts";
import type { PolicyStore } from "../cluster/policy-store.ts";
import type { Settings } from "../settings.ts";
import { Credentials, type Resolve } from "./credentials.ts";
import { SecretReader } from "./secret.ts";
import { fixedValue } from "./values.ts";

interface Ports {
  kube: Kube;
  settings: Pick<Settings, "namespace" | "ownSecrets">;
  policyStore: PolicyStore;
  log: Log;
}

/** Resolves once each value has been fetched, so that a new replica takes none away from a running sidecar. */
export async function startCredentials(ports: Ports, signal: AbortSignal): Promise<Credentials> {
  const reader = new SecretReader(ports);
  const resolve: Resolve = async ({ entry, policy }) => {
    const secret = await reader.read(policy.namespace, secretNameOf(entry));
    return fixedValue(entry, secret);
  };
  const credentials = new Credentials(ports, resolve, signal);
  await credentials.settled();
  return credentials;
}
