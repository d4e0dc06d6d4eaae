import type { PolicySource } from "#core/contract/link.ts";
import type { LabelSelector, Labels } from "#crds/meta.ts";

/** A pod, as far as policies choose among pods. */
export interface Selectable {
  namespace: string;
  labels?: Labels;
  namespaceLabels?: Labels;
}

/** Of all the policies, those that select the pod, and the overrides of those. */
export function policiesFor(sources: PolicySource[], pod: Selectable): PolicySource[] {
  const selecting = sources.filter(
    ({ namespace, cluster, spec }) =>
      !spec.override &&
      (cluster ? selects(spec.namespaceSelector, pod.namespaceLabels) : namespace === pod.namespace) &&
      selects(spec.podSelector, pod.labels),
  );
  const overrides = sources.filter(
    ({ namespace, spec: { override } }) =>
      override && selecting.some((policy) => policy.namespace === namespace && policy.name === override.policyName),
  );
  return [...selecting, ...overrides];
}

/** As in Kubernetes, except that an absent selector, like an empty one, selects everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  const labelValue = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labelValue(key) === value) &&
    (selector?.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const value = labelValue(key);
      const present = value !== undefined;
      const listed = present && values.includes(value);
      return { In: listed, NotIn: !listed, Exists: present, DoesNotExist: !present }[operator];
    })
  );
}
