import { type Entry, eachOfKind } from "#core/audit/entry.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { groupBy, unique } from "#core/contract/group.ts";
import type { CallRecord } from "#core/contract/record.ts";
import type { LabelSelector } from "#crds/meta.ts";
import type { Mode } from "#crds/policy.ts";
import { isStatus, type Kube } from "#kube/client.ts";
import { collection, type KubeObject } from "#kube/resources.ts";

/** The pods that one drafted policy is for, and their traffic. */
export interface Scope {
  namespace: string;
  /** Absent for a policy over the whole namespace. */
  workload?: { name: string; selector: LabelSelector };
  /** They are read several times. */
  entries: Iterable<Entry>;
}

export const isTraffic = ({ record }: Entry): boolean => record.kind === "call" || record.kind === "connection";

type Template = { template?: { metadata?: { labels?: Record<string, string> } } };
type Controller = KubeObject & { spec: { selector?: LabelSelector; jobTemplate?: { spec: Template } } };

const CONTROLLERS = new Map([
  ["Deployment", collection<Controller>("apps/v1", "deployments")],
  ["StatefulSet", collection<Controller>("apps/v1", "statefulsets")],
  ["DaemonSet", collection<Controller>("apps/v1", "daemonsets")],
  ["CronJob", collection<Controller>("batch/v1", "cronjobs")],
]);

/** A scope for each workload, where all of a namespace's have a selector. Otherwise the namespace is one scope. */
export async function findScopes(entries: Entry[], kube: Kube): Promise<Scope[]> {
  const scopes: Scope[] = [];
  for (const [namespace, own] of groupBy(entries, (entry) => entry.namespace)) {
    const traffic = own.filter(isTraffic);
    const verdicts = own.filter(({ record }) => record.kind === "approval" || record.kind === "review");
    const found: Scope[] = [];
    for (const [name, its] of groupBy(traffic, ({ workload = "" }) => workload)) {
      const selector = await selectorOf(kube, namespace, name);
      found.push({ namespace, workload: selector && { name, selector }, entries: [...its, ...verdicts] });
    }
    scopes.push(...(found.every(({ workload }) => workload) ? found : [{ namespace, entries: own }]));
  }
  return scopes;
}

async function selectorOf(kube: Kube, namespace: string, workload: string): Promise<LabelSelector | undefined> {
  const [kind = "", name = ""] = workload.split("/");
  const controllers = CONTROLLERS.get(kind);
  if (!controllers) return undefined;
  // Whoever reads the records need not be able to read workloads.
  const found = await kube
    .find(controllers(namespace), name)
    .catch((error) => (isStatus(error, 403) ? undefined : Promise.reject(error)));
  const matchLabels = found?.spec.jobTemplate?.spec.template?.metadata?.labels;
  return found?.spec.selector ?? (matchLabels && { matchLabels });
}

/** The latest call of each workload. */
function latestCalls({ entries }: Scope): CallRecord[] {
  const latest = new Map<string, CallRecord>();
  for (const { workload = "", record } of eachOfKind(entries, "call"))
    if (record.at > (latest.get(workload)?.at ?? "")) latest.set(workload, record);
  return [...latest.values()];
}

function endsRefused({ entries }: Scope): boolean {
  let verdict: string | undefined;
  for (const { record } of eachOfKind(entries, "connection")) verdict = record.verdict;
  return verdict === "refused";
}

/**
 * The mode that leaves enforcement as it is. An Enforce policy ends an audit, and an Audit policy ends enforcement for
 * pods that no other policy selects.
 */
export function presentMode(scope: Scope): Mode {
  const latest = latestCalls(scope);
  if (latest.length === 0 ? endsRefused(scope) : latest.every(({ enforced }) => enforced)) return "Enforce";
  if (latest.some(({ enforced, call }) => enforced && call.policies.length === 0)) {
    throw new InvalidInput(
      `in ${scope.namespace} some workloads are audited and others enforced, and one policy would switch some of them: choose with --mode, or learn from the cluster`,
    );
  }
  return "Audit";
}

/** The namespace of the cluster policies that judged this traffic, if any did. */
export function clusterNamespace(scope: Scope): string | undefined {
  const namespaces = latestCalls(scope).flatMap(({ call }) => call.policies.map(({ namespace }) => namespace));
  return unique(namespaces).find((namespace) => namespace !== scope.namespace);
}
