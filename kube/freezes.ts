import { parseInput } from "#core/contract/errors.ts";
import { redactText } from "#core/detect/redact.ts";
import { holds } from "#core/policy/freeze.ts";
import { type Cb4aFreeze, FreezeSpec, MAX_REASON_LENGTH } from "#crds/freeze.ts";
import { API_VERSION, FREEZES } from "#crds/names.ts";
import { pause } from "#runtime/backoff.ts";
import type { Kube } from "./client.ts";
import { freezes } from "./resources.ts";

/** How freezes are written and read, from the plugin and from chat. */

const WAIT_MS = 5000;
const POLL_MS = 50;

/** Someone in a hurry may paste the leaked key, and a freeze cannot be edited. A marker can be longer than its secret. */
const storedReason = (reason: string): string => redactText(reason).value.slice(0, MAX_REASON_LENGTH).toWellFormed();

export async function createFreeze(kube: Kube, namespace: string, given: FreezeSpec): Promise<Cb4aFreeze> {
  const spec = parseInput(FreezeSpec, given);
  spec.reason = storedReason(spec.reason);
  const subject = spec.workload?.split("/")[1]?.replaceAll(".", "-").slice(0, 40) ?? spec.scope.toLowerCase();
  const metadata = { generateName: `${subject}-freeze-` };
  return kube.create(freezes(namespace), { apiVersion: API_VERSION, kind: FREEZES.kind, metadata, spec });
}

export function markLifted(
  kube: Kube,
  { namespace, name, uid }: Cb4aFreeze["metadata"],
  { by, reason }: NonNullable<FreezeSpec["lifted"]>,
): Promise<Cb4aFreeze> {
  const lifted = { by, reason: reason && storedReason(reason) };
  return kube.patch(freezes(namespace), name, { metadata: { uid }, spec: { lifted } });
}

export const freezesInForce = async (kube: Kube, namespace?: string): Promise<Cb4aFreeze[]> =>
  (await kube.list(freezes(namespace))).items.filter(holds);

/** The freeze once it is as wanted, or after a few seconds. It is written, so a failure to read it back is no failure. */
export async function awaitFreeze(
  kube: Kube,
  first: Cb4aFreeze,
  isSettled: (freeze: Cb4aFreeze) => boolean,
): Promise<Cb4aFreeze> {
  const { namespace, name } = first.metadata;
  let freeze = first;
  for (const deadline = Date.now() + WAIT_MS; !isSettled(freeze) && Date.now() < deadline; ) {
    await pause(POLL_MS);
    freeze = await kube.get(freezes(namespace), name).catch(() => freeze);
  }
  return freeze;
}
