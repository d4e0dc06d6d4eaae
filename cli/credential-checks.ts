import { errorMessage } from "#core/contract/errors.ts";
import { type Check, failed, passed, warned } from "#core/contract/health.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { count } from "#core/contract/text.ts";
import { credentialsOf, placeholderVariables, secretNameOf } from "#core/policy/credentials.ts";
import { inForce } from "#core/policy/in-force.ts";
import { policiesFor } from "#core/policy/selector.ts";
import { findCondition } from "#crds/conditions.ts";
import { INJECTED_LABEL, SIDECAR_CONTAINER } from "#crds/names.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import type { Kube } from "#kube/client.ts";
import { isUnfinished, type Pod, secretsHeldBy } from "#kube/pod.ts";
import { accessReviews, namespaces, objectKey, pods, policies } from "#kube/resources.ts";

const EXPOSED = "Exposed credential";

interface SecretRef {
  namespace: string;
  name: string;
}

/** A guarded pod, and the policies that select it. */
interface Agent {
  pod: Pod;
  sources: PolicySource[];
}

/** What `doctor` says of credentials. It reads no Secret. */
export async function credentialChecks(kube: Kube, home: string): Promise<Check[]> {
  const { items } = await kube.list(policies());
  const sources = items.flatMap((policy) => inForce(policy, home).source ?? []);
  const total = sources.flatMap((source) => credentialsOf([source])).length;
  if (total === 0) return [];
  const agents = await findAgents(kube, sources);
  const findings = [
    ...items.flatMap(unavailable),
    ...agents.flatMap(heldSecrets),
    ...(await readableSecrets(kube, agents).catch(unchecked)),
    ...agents.flatMap(missingVariables),
  ];
  return findings.length > 0 ? findings : [passed("Credentials", `${count(total, "credential")} available`)];
}

/** One pod of each workload, since the others would repeat its findings. */
async function findAgents(kube: Kube, sources: PolicySource[]): Promise<Agent[]> {
  const ownerOf = ({ metadata }: Pod) => metadata.ownerReferences?.[0]?.uid ?? metadata.uid;
  const oneEach = new Map<unknown, Pod>();
  for await (const { items } of kube.pages(pods(), { labelSelector: INJECTED_LABEL }))
    for (const pod of items.filter(isUnfinished)) oneEach.set(ownerOf(pod), agentsPart(pod));
  const labelsOf = new Map(
    (await kube.list(namespaces())).items.map(({ metadata }) => [metadata.name, metadata.labels]),
  );
  return [...oneEach.values()].map((pod) => {
    const { namespace = "", labels } = pod.metadata;
    return { pod, sources: policiesFor(sources, { namespace, labels, namespaceLabels: labelsOf.get(namespace) }) };
  });
}

/** The sidecar, the status and the field managers are most of a pod, and say nothing of what its agent holds. */
function agentsPart({ metadata: { name, namespace, labels }, spec }: Pod): Pod {
  const initContainers = spec.initContainers?.filter((container) => container.name !== SIDECAR_CONTAINER);
  return { metadata: { name, namespace, labels }, spec: { ...spec, initContainers } };
}

function unavailable(policy: Cb4aPolicy): Check[] {
  const condition = findCondition(policy.status?.conditions, "CredentialsReady");
  if (condition?.status !== "False") return [];
  const fix =
    condition.reason === "CredentialShadowed"
      ? "rename or remove the entry"
      : "correct the Secret or the entry; no pod needs a restart";
  return [failed(`Credentials of ${objectKey(policy)}`, condition.message, fix)];
}

const secretsFor = ({ sources }: Agent): SecretRef[] =>
  credentialsOf(sources).map(({ entry, policy }) => ({ namespace: policy.namespace, name: secretNameOf(entry) }));

function heldSecrets(agent: Agent): Check[] {
  const { pod } = agent;
  const isUsed = (name: string) =>
    secretsFor(agent).some((secret) => secret.namespace === pod.metadata.namespace && secret.name === name);
  return secretsHeldBy(pod)
    .filter(isUsed)
    .map((name) =>
      warned(
        EXPOSED,
        `the pod ${objectKey(pod)} has the Secret ${name} in a volume or a variable`,
        "take the Secret out of the pod's spec; the placeholder is all that it needs",
      ),
    );
}

/** Each right that leads to the value: in the Secret itself, or in the sidecar, or by posing as the sidecar. */
const waysTo = ({ namespace, name }: SecretRef, { metadata, spec }: Pod) => [
  { verb: "get", resource: "secrets", namespace, name },
  { verb: "list", resource: "secrets", namespace, name },
  { verb: "watch", resource: "secrets", namespace, name },
  { verb: "create", resource: "pods", namespace },
  { verb: "create", resource: "pods", subresource: "exec", namespace: metadata.namespace },
  {
    verb: "create",
    resource: "serviceaccounts",
    subresource: "token",
    namespace: metadata.namespace,
    name: spec.serviceAccountName,
  },
];

async function readableSecrets(kube: Kube, agents: Agent[]): Promise<Check[]> {
  const findings = new Map<string, Check[]>();
  for (const agent of agents) {
    const { metadata, spec } = agent.pod;
    for (const secret of secretsFor(agent)) {
      const key = [metadata.namespace, spec.serviceAccountName, secret.namespace, secret.name].join("/");
      if (!findings.has(key)) findings.set(key, await readable(kube, agent.pod, secret));
    }
  }
  return [...findings.values()].flat();
}

async function readable(kube: Kube, pod: Pod, secret: SecretRef): Promise<Check[]> {
  const [{ namespace }, { serviceAccountName }] = [pod.metadata, pod.spec];
  const user = `system:serviceaccount:${namespace}:${serviceAccountName}`;
  const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"];
  const reviews = waysTo(secret, pod).map(async (resourceAttributes) => {
    const { status } = await kube.create(accessReviews(), { spec: { user, groups, resourceAttributes } });
    const { verb, resource, subresource } = resourceAttributes;
    return status.allowed ? [`${verb} ${resource}${subresource ? `/${subresource}` : ""}`] : [];
  });
  const rights = (await Promise.all(reviews)).flat();
  if (rights.length === 0) return [];
  const message = `the service account ${namespace}/${serviceAccountName} can reach the Secret ${secret.namespace}/${secret.name} by itself: it may ${rights.join(", ")}`;
  return [warned(EXPOSED, message, "take those rights from the agent's service account")];
}

const unchecked = (error: unknown): Check[] => [
  warned(
    EXPOSED,
    `agents' own rights are not known: ${errorMessage(error)}`,
    "run doctor as someone who may create subjectaccessreviews",
  ),
];

/** A pod gets its variables when it is made, which may have been before the policy was. */
function missingVariables({ pod, sources }: Agent): Check[] {
  const given = pod.spec.containers.flatMap(({ env = [] }) => env);
  const missing = [...placeholderVariables(sources)].filter(
    ([name, value]) => !given.some((variable) => variable.name === name && variable.value === value),
  );
  if (missing.length === 0) return [];
  const message = `the pod ${objectKey(pod)} has no placeholder in ${missing.map(([name]) => name).join(", ")}`;
  return [warned("Placeholders", message, "restart it, as with kubectl rollout restart")];
}
