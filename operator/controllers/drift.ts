import { canonicalJson, isJsonObject, type Json } from "#core/contract/json.ts";
import { shorten } from "#core/contract/text.ts";
import { gitOwner } from "#core/policy/ownership.ts";
import type { ObjectMeta } from "#crds/meta.ts";
import { EDITOR_ANNOTATION } from "#crds/names.ts";
import type { Cb4aPolicy, Drift, PolicyStatus } from "#crds/policy.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const GITOPS_MANAGER = /^(argocd|kustomize-controller$|helm-controller$)/;
/** Managed fields carry whole seconds, so two writes this close may show one time. */
const SAME_SECOND_MS = 2000;

export type Change = Drift["changes"][number];
type ManagedFieldsEntry = NonNullable<ObjectMeta["managedFields"]>[number];

export interface DriftState extends Pick<PolicyStatus, "owner" | "drift" | "syncedAt"> {
  /** What has changed since the status was last written. */
  transition?: { state: "drifted" | "reverted"; drift: Drift };
}

/** The fields in which two specs differ. A list counts as one field, as it does to the API server. */
export function changesBetween(from: unknown, to: unknown, path: string[] = []): Change[] {
  const [before, after] = [from ?? {}, to ?? {}];
  if (isJsonObject(before) && isJsonObject(after)) {
    return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
      changesBetween(before[key], after[key], [...path, key]),
    );
  }
  const change = {
    path,
    ...(from !== undefined && { from: canonicalText(from) }),
    ...(to !== undefined && { to: canonicalText(to) }),
  };
  return change.from === change.to ? [] : [change];
}

const canonicalText = (value: unknown): string | undefined =>
  value === undefined ? undefined : canonicalJson(value as Json);
const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isJsonObject(value) ? value[key] : undefined), root);
const owns = ({ fieldsV1 }: ManagedFieldsEntry, path: string[]): boolean =>
  valueAt(
    fieldsV1,
    path.map((key) => `f:${key}`),
  ) !== undefined;
const samePath = (a: Change, b: Change): boolean => a.path.join("\n") === b.path.join("\n");

export function describeDrift({ changes, deleted, by }: Drift): string {
  const shown = (text?: string) => (text === undefined ? "nothing" : shorten(text, 120));
  const edits = changes.map(({ path, from, to }) => `spec.${path.join(".")} from ${shown(from)} to ${shown(to)}`);
  const what = deleted ? "deleted the policy" : `changed ${edits.join(", ") || "the policy"}`;
  return `${by ?? "Someone"} ${what}`;
}

/**
 * Tells a person's edits from git's. Admission stamps the edits that it sees. For those that it missed, field managers
 * are the only evidence: they are hints, and serve to report, never to allow.
 */
export function readDrift(policy: Cb4aPolicy, now: Date): DriftState {
  const { metadata, spec, status = {} } = policy;
  const { generation = 0, annotations = {}, managedFields = [] } = metadata;
  const { observedGeneration = generation, drift: earlier } = status;
  const open = earlier && !earlier.revertedAt ? earlier : undefined;
  const marked = gitOwner(metadata);
  // A manual `kubectl apply` can remove the mark along with its edit.
  const owner = marked?.name ?? (open || generation > observedGeneration ? status.owner : undefined);
  if (!owner) return {};

  const gitEntries = managedFields.filter(
    (entry) =>
      !entry.subresource &&
      (GITOPS_MANAGER.test(entry.manager ?? "") || (marked && owns(entry, ["metadata", ...marked.mark]))),
  );
  const syncedAt = gitEntries
    .flatMap(({ time }) => time ?? [])
    .sort()
    .at(-1);
  const gitOwns = (path: string[]) => gitEntries.some((entry) => owns(entry, path));
  const gitIsQuiet = syncedAt === status.syncedAt && now.getTime() - Date.parse(syncedAt ?? "") > SAME_SECOND_MS;
  const [, editor, stampedAt] = /^(.*)@(\d+)$/.exec(annotations[EDITOR_ANNOTATION] ?? "") ?? [];
  const stamped = Number(stampedAt) > observedGeneration;
  const isManual = ({ path, to }: Change): boolean =>
    !marked || Number(stampedAt) === generation || (to === undefined ? gitIsQuiet : !gitOwns(["spec", ...path]));
  const applied = gitOwns(["metadata", "annotations", LAST_APPLIED])
    ? JSON.parse(annotations[LAST_APPLIED] ?? "{}").spec
    : undefined;
  const isInGit = ({ path, to }: Change): boolean =>
    to !== undefined && (gitOwns(["spec", ...path]) || canonicalText(valueAt(applied, path)) === to);

  const changed =
    generation > observedGeneration && status.inForce ? changesBetween(JSON.parse(status.inForce.spec), spec) : [];
  const manual = changed.filter(isManual);
  const untouched = open?.changes.filter((change) => !manual.some((one) => samePath(one, change))) ?? [];
  const undone = untouched.filter(({ path, to }) => canonicalText(valueAt(spec, path)) !== to);
  const remaining = [
    ...untouched.filter((change) => !undone.includes(change) && !isInGit(change)),
    // A second edit of a field still differs from what git had, unless it put that back.
    ...manual.flatMap((change) =>
      rebased(
        change,
        open?.changes.find((one) => samePath(one, change)),
      ),
    ),
  ];

  const at = now.toISOString();
  const by = stamped ? editor : manual.length > 0 ? undefined : open?.by;
  const base = { since: open?.since ?? at, ...(by && { by }) };
  const drift = remaining.length > 0 ? { ...base, changes: remaining } : undefined;
  // Two writes that leave the spec as it was, with no look in between, were an edit and its revert.
  const unseen = changed.length === 0 && generation > observedGeneration + 1;
  if (undone.length > 0 || unseen || (stamped && manual.length === 0)) {
    const reverted = { ...base, changes: undone, revertedAt: at };
    return { owner, syncedAt, drift: drift ?? reverted, transition: { state: "reverted", drift: reverted } };
  }
  if (drift && manual.length > 0) return { owner, syncedAt, drift, transition: { state: "drifted", drift } };
  return { owner, syncedAt, drift: open ? drift : earlier };
}

function rebased(change: Change, earlier: Change | undefined): Change[] {
  if (!earlier) return [change];
  const { to: _, ...origin } = earlier;
  return earlier.from === change.to ? [] : [{ ...origin, ...(change.to !== undefined && { to: change.to }) }];
}
