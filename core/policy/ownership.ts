import type { ObjectMeta } from "#crds/meta.ts";
import { GROUP, POLICIES } from "#crds/names.ts";

const ARGO_ANNOTATION = "argocd.argoproj.io/tracking-id";
const ARGO_LABELS = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];
const FLUX_KINDS = { "kustomize.toolkit.fluxcd.io": "Kustomization", "helm.toolkit.fluxcd.io": "HelmRelease" };

export interface Owner {
  /** For a person: `Argo CD application platform`. */
  name: string;
  /** The label or annotation that says so. */
  mark: ["labels" | "annotations", string];
}

/** The GitOps application that manages a policy, by the marks that its controller leaves. */
export function gitOwner({ namespace, name, labels = {}, annotations = {} }: ObjectMeta): Owner | undefined {
  const argo = (application: string, mark: Owner["mark"]) => ({ name: `Argo CD application ${application}`, mark });
  const tracking = annotations[ARGO_ANNOTATION];
  if (tracking !== undefined) {
    // Argo CD ignores an annotation that was copied from another object.
    const suffix = `:${GROUP}/${POLICIES.kind}:${namespace}/${name}`;
    if (tracking.endsWith(suffix)) return argo(tracking.slice(0, -suffix.length), ["annotations", ARGO_ANNOTATION]);
  }
  for (const [group, kind] of Object.entries(FLUX_KINDS)) {
    const [home, flux] = [labels[`${group}/namespace`], labels[`${group}/name`]];
    if (flux) return { name: `Flux ${kind} ${home ? `${home}/` : ""}${flux}`, mark: ["labels", `${group}/name`] };
  }
  // Charts set the same label, and Helm by itself reverts nothing.
  if (tracking !== undefined || "meta.helm.sh/release-name" in annotations) return undefined;
  const label = ARGO_LABELS.find((key) => labels[key]);
  return label ? argo(labels[label] as string, ["labels", label]) : undefined;
}
