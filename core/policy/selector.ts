import type { LabelSelector, Labels } from "#crds/meta.ts";

/** As in Kubernetes, except that an absent selector, like an empty one, selects everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  const labelOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labelOf(key) === value) &&
    (selector?.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const value = labelOf(key);
      const present = value !== undefined;
      const listed = present && values.includes(value);
      return { In: listed, NotIn: !listed, Exists: present, DoesNotExist: !present }[operator];
    })
  );
}
