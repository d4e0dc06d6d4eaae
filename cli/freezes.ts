import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import { holds } from "#core/policy/freeze.ts";
import { type Cb4aFreeze, FreezeSpec } from "#crds/freeze.ts";
import { API_VERSION, FREEZES, GROUP } from "#crds/names.ts";
import type { Kube } from "#kube/client.ts";
import { admissionPolicies, freezes, selfReviews } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import { rethrowPlainly } from "./decide.ts";

/** What the commands and the Inspector do with freezes. None of it needs the operator. */

const WAIT_MS = 5000;
const POLL_MS = 50;

const KIND_NAMES = {
  Deployment: ["deploy"],
  StatefulSet: ["sts"],
  DaemonSet: ["ds"],
  ReplicaSet: ["rs"],
  CronJob: ["cj"],
  Job: [],
  Pod: ["po"],
};

export type FreezeDraft = Omit<FreezeSpec, "frozenBy" | "lifted">;

/** Takes a kind as kubectl does: `deploy/coder`, `deployments/coder` or `deployment.apps/coder`. */
export function parseWorkload(given: string): string {
  const [, typed, name] = /^([A-Za-z0-9]+)[a-z0-9.-]*\/([a-z0-9][a-z0-9.-]*)$/.exec(given) ?? [];
  if (!typed) throw new InvalidInput("expected a workload as KIND/NAME, such as deployment/coder");
  const known = Object.entries(KIND_NAMES).find(([kind, short]) =>
    [kind.toLowerCase(), `${kind.toLowerCase()}s`, ...short].includes(typed.toLowerCase()),
  );
  return `${known?.[0] ?? typed}/${name}`;
}

const ownName = async (kube: Kube): Promise<string> => (await kube.create(selfReviews(), {})).status.userInfo.username;

/** The webhooks say so too, but they may be absent. */
async function operatorNamespace(kube: Kube): Promise<string> {
  const policy = await kube.find(admissionPolicies(), "cb4a-freezes");
  const namespace = policy?.metadata.annotations?.[`${GROUP}/operator-namespace`];
  if (!namespace) throw new Error("the ValidatingAdmissionPolicy cb4a-freezes is missing: upgrade CB4A's chart");
  return namespace;
}

export async function makeFreeze(kube: Kube, namespace: string, draft: FreezeDraft): Promise<Cb4aFreeze> {
  const spec = parseInput(FreezeSpec, { ...draft, frozenBy: await ownName(kube) });
  const home = spec.scope === "Cluster" ? await operatorNamespace(kube) : namespace;
  const subject = spec.workload?.split("/")[1]?.replaceAll(".", "-").slice(0, 40) ?? spec.scope.toLowerCase();
  const metadata = { generateName: `${subject}-freeze-` };
  return kube
    .create(freezes(home), { apiVersion: API_VERSION, kind: FREEZES.kind, metadata, spec })
    .catch(rethrowPlainly);
}

export async function liftFreeze(
  kube: Kube,
  { namespace, name, uid }: Cb4aFreeze["metadata"],
  reason?: string,
): Promise<Cb4aFreeze> {
  const lifted = { by: await ownName(kube), reason };
  return kube.patch(freezes(namespace), name, { metadata: { uid }, spec: { lifted } }).catch(rethrowPlainly);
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

export const hasReachedAll = ({ status }: Cb4aFreeze): boolean =>
  status !== undefined && status.confirmed === status.pods;

export function unfreezeCommand({ metadata, spec }: Cb4aFreeze): string {
  return `kubectl cb4a unfreeze ${spec.workload ?? "--all"} ${spec.scope === "Cluster" ? "-A" : `-n ${metadata.namespace}`}`;
}
