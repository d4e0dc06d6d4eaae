import { isDeepStrictEqual } from "node:util";
import { InvalidInput } from "#core/contract/errors.ts";
import { unique } from "#core/contract/group.ts";
import { secretNameOf } from "#core/policy/credentials.ts";
import type { Credential } from "#crds/credential.ts";
import type { Cb4aPolicy, PolicySpec } from "#crds/policy.ts";
import type { Kube } from "#kube/client.ts";
import { accessReviews } from "#kube/resources.ts";
import { ownSecretProblem } from "../credentials/secret.ts";
import type { Settings } from "../settings.ts";
import type { Admission } from "./review.ts";

interface Ports {
  kube: Pick<Kube, "create">;
  settings: Pick<Settings, "namespace" | "ownSecrets">;
}

/**
 * Whoever chooses where a secret goes could send it to themselves, so they must be able to read it anyway.
 * The chart's admission policy `cb4a-credentials` holds the same line while this webhook is absent.
 */
export async function assertMayUseSecrets(
  { kube, settings }: Ports,
  { namespace, object, oldObject, userInfo }: Admission<Cb4aPolicy>,
): Promise<void> {
  const { username: user, groups, uid, extra } = userInfo;
  async function check(name: string): Promise<void> {
    const own = ownSecretProblem(settings, namespace, name);
    if (own) throw new InvalidInput(`spec.credentials: ${own}`);
    const resourceAttributes = { verb: "get", group: "", resource: "secrets", namespace, name };
    const { status } = await kube.create(accessReviews(), { spec: { user, groups, uid, extra, resourceAttributes } });
    if (status.allowed) return;
    throw new InvalidInput(
      `spec.credentials: ${user} may not get the Secret ${namespace}/${name}, and so cannot choose which pods use it or where it goes`,
    );
  }
  await Promise.all(unique(redirected(object.spec, oldObject?.spec).map(secretNameOf)).map(check));
}

/** The entries that this write adds, changes, or may give to other pods. */
function redirected(spec: PolicySpec, before: PolicySpec | undefined): Credential[] {
  const reach = ({ podSelector, namespaceSelector, mode }: PolicySpec) => [
    podSelector,
    namespaceSelector,
    mode === "Off",
  ];
  const kept = before && isDeepStrictEqual(reach(spec), reach(before)) ? (before.credentials ?? []) : [];
  return (spec.credentials ?? []).filter((entry) => !kept.some((old) => isDeepStrictEqual(old, entry)));
}
