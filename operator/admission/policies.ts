import { describeProblem, InvalidInput } from "#core/contract/errors.ts";
import { shellQuote, visible } from "#core/contract/text.ts";
import { gitOwner } from "#core/policy/ownership.ts";
import { policyKey } from "#core/policy/policies.ts";
import { describeSurprise } from "#core/policy/surprises.ts";
import { overrideMismatch, policyProblems } from "#core/policy/validate.ts";
import { AUTHOR_ANNOTATION, EDITOR_ANNOTATION } from "#crds/names.ts";
import type { Cb4aPolicy, Drift, PolicySpec } from "#crds/policy.ts";
import { formatDuration } from "#crds/scalars.ts";
import type { Kube } from "#kube/client.ts";
import { policies } from "#kube/resources.ts";
import type { Informers } from "../cluster/informers.ts";
import type { PolicySurprises } from "../cluster/policy-surprises.ts";
import { changesBetween } from "../controllers/drift.ts";
import { deletionMemo } from "../controllers/policies.ts";
import type { Settings } from "../settings.ts";
import type { SharedCache } from "../store/shared-cache.ts";
import { assertMayUseSecrets } from "./credentials.ts";
import { type Admission, type Admitted, annotate } from "./review.ts";
import { isAgent } from "./rights.ts";

const DELETION_MEMO_MS = 3_600_000;
const MAX_WARNINGS = 10;

interface Ports {
  kube: Pick<Kube, "find" | "create">;
  informers: Pick<Informers, "pods">;
  settings: Pick<Settings, "namespace" | "gitops" | "ownSecrets">;
  surprises: Pick<PolicySurprises, "ifStored">;
  stores: { cache: Pick<SharedCache, "put"> };
}

/** Admits what people write. The chart keeps GitOps controllers from reaching this webhook at all. */
export async function admitPolicy(ports: Ports, admission: Admission<Cb4aPolicy>): Promise<Admitted> {
  const { operation, namespace, object, oldObject, userInfo } = admission;
  if (isAgent(ports, userInfo))
    throw new InvalidInput(`${userInfo.username} is an agent's identity, and an agent cannot change policy`);
  if (operation === "DELETE") return oldObject ? admitManualChange(ports, admission, oldObject) : {};
  if (oldObject && changesBetween(oldObject.spec, object.spec).length === 0) return releaseWarning(object, oldObject);

  const manual = oldObject ? await admitManualChange(ports, admission, oldObject) : {};
  const problems = policyProblems(object.spec, { cluster: namespace === ports.settings.namespace });
  if (problems.length > 0) throw new InvalidInput(problems.map(describeProblem).join("; "));
  await assertMayUseSecrets(ports, admission);
  const admitted = object.spec.override ? await admitOverride(ports, admission) : manual;
  return { ...admitted, warnings: [...(admitted.warnings ?? []), ...surpriseWarnings(ports, admission)] };
}

function surpriseWarnings({ settings, surprises }: Ports, { namespace, object }: Admission<Cb4aPolicy>): string[] {
  const { name, generation = 1 } = object.metadata;
  const written = { namespace, name, generation, cluster: namespace === settings.namespace, spec: object.spec };
  const warnings = surprises.ifStored(written).map((surprise) => {
    const whose = surprise.policy === policyKey(written) ? "" : `this affects ${surprise.policy}: `;
    // The API server drops a warning that holds a control character.
    return visible(whose + describeSurprise(surprise));
  });
  const rest = warnings.splice(MAX_WARNINGS);
  return rest.length > 0 ? [...warnings, `and ${rest.length} more: see kubectl cb4a doctor`] : warnings;
}

async function admitOverride(
  { kube, settings }: Ports,
  { namespace, object, userInfo }: Admission<Cb4aPolicy>,
): Promise<Admitted> {
  const override = object.spec.override as NonNullable<PolicySpec["override"]>;
  const length = Date.parse(override.expiresAt) - Date.now();
  if (!(length > 0 && length <= settings.gitops.maxOverride)) {
    throw new InvalidInput(
      `spec.override.expiresAt: an override must end within ${formatDuration(settings.gitops.maxOverride)} from now`,
    );
  }
  if (gitOwner(object.metadata))
    throw new InvalidInput("an override must not carry git's tracking label or annotation, or a sync would prune it");
  const target = await kube.find(policies(namespace), override.policyName);
  const mismatch = overrideMismatch(override, target ? [{ name: target.metadata.name, spec: target.spec }] : []);
  if (mismatch) throw new InvalidInput(mismatch);
  return { patch: [annotate(object, AUTHOR_ANNOTATION, userInfo.username)] };
}

async function admitManualChange(
  { settings, stores }: Ports,
  { operation, object, userInfo, dryRun }: Admission<Cb4aPolicy>,
  live: Cb4aPolicy,
): Promise<Admitted> {
  const owner = gitOwner(live.metadata);
  if (!owner) return {};
  const deleting = operation === "DELETE";
  const { namespace, name, generation = 0 } = live.metadata;
  const message = `${namespace}/${name} is managed by ${owner.name}, so this ${deleting ? "deletion" : "edit"} would be reverted. Change it in git, or for a while with: ${overrideCommand(live, deleting ? { mode: "Off" } : object.spec)}`;
  if (settings.gitops.manualEdits === "Refuse") throw new InvalidInput(message);
  if (!deleting)
    return {
      warnings: [message],
      patch: [annotate(object, EDITOR_ANNOTATION, `${userInfo.username}@${generation + 1}`)],
    };
  const drift: Drift = { changes: [], deleted: true, by: userInfo.username, since: new Date().toISOString() };
  if (!dryRun) await stores.cache.put(deletionMemo(live), JSON.stringify(drift), DELETION_MEMO_MS);
  return { warnings: [message] };
}

/** The override that comes nearest to an edit: the same mode, and without the rules that it removes or changes. */
function overrideCommand({ metadata, spec: live }: Cb4aPolicy, wanted: PolicySpec): string {
  const allRules = ({ rules = [], deny = [], clear = [], limits = [] }: PolicySpec) => [
    ...rules,
    ...deny,
    ...clear,
    ...limits,
  ];
  const mode = wanted.mode ?? "Enforce";
  const dropped = allRules(live).filter(
    (rule) => !allRules(wanted).some((kept) => changesBetween(rule, kept).length === 0),
  );
  const suspended = [
    ...dropped.map(({ name }) => name),
    ...(wanted.disable ?? []).filter((name) => !live.disable?.includes(name)),
  ];
  const flags = [
    ...(mode === (live.mode ?? "Enforce") ? [] : ["--mode", mode]),
    ...(mode === "Off" ? [] : suspended.flatMap((name) => ["--suspend-rule", name])),
  ];
  const words = [
    "kubectl",
    "cb4a",
    "override",
    metadata.name,
    "-n",
    metadata.namespace ?? "",
    ...(flags.length > 0 ? flags : ["--mode", "Audit"]),
  ];
  return `${words.map(shellQuote).join(" ")} --for 30m --reason TEXT`;
}

/** Removing git's mark is how a policy is handed back once its application is gone. */
function releaseWarning(object: Cb4aPolicy, live: Cb4aPolicy): Admitted {
  const owner = gitOwner(live.metadata);
  return owner && !gitOwner(object.metadata)
    ? { warnings: [`if ${owner.name} still exists, it will take this policy back and revert any edit`] }
    : {};
}
