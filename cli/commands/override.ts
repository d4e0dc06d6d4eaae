import type { Patch } from "#core/audit/suggest.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { groupBy } from "#core/contract/group.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { count } from "#core/contract/text.ts";
import { inForce } from "#core/policy/in-force.ts";
import { activeOverrides, applyOverrides } from "#core/policy/override.ts";
import { policiesFor } from "#core/policy/selector.ts";
import { overrideMismatch } from "#core/policy/validate.ts";
import { API_VERSION, AUTHOR_ANNOTATION, BUILT_IN_PREFIX, INJECTED_LABEL, POLICIES } from "#crds/names.ts";
import type { Cb4aPolicy, Mode } from "#crds/policy.ts";
import { isStatus } from "#kube/client.ts";
import { namespaces, objectKey, pods, policies } from "#kube/resources.ts";
import { rethrowPlainly } from "../decide.ts";
import { operatorNamespace } from "../installation.ts";
import { listSlim } from "../list-slim.ts";
import { printData } from "../output.ts";
import { type Session, timeFrom } from "../session.ts";

const NAMED_PODS = 5;

interface Flags {
  mode?: Mode;
  suspendRule?: string[];
  for?: string;
  reason?: string;
  end?: boolean;
  printPatch?: boolean;
}

export async function override(session: Session, policyName: string, flags: Flags): Promise<void> {
  const { kube, namespace, output } = session;
  const { items: neighbours } = await kube.list(policies(namespace));
  if (flags.end) return endOverrides(session, neighbours, policyName);

  const { mode, suspendRule: suspendRules, reason = "" } = flags;
  if (!mode && !suspendRules) throw new InvalidInput("give --mode, --suspend-rule or both");
  const mismatch = overrideMismatch(
    { policyName, suspendRules, reason, expiresAt: "" },
    neighbours.map(({ metadata, spec }) => ({ name: metadata.name, spec })),
  );
  if (mismatch) throw new InvalidInput(mismatch.replace(/^\S+ /, ""));
  const policy = neighbours.find(({ metadata }) => metadata.name === policyName) as Cb4aPolicy;
  if (flags.printPatch) return printData(output ?? "yaml", lastingPatch(policy, flags));
  if (!flags.for || !reason.trim()) throw new InvalidInput("an override needs --for and --reason");

  // Admission stamps the author, and this lets an override be made while the operator is down.
  const { username } = await kube.user();
  const expiresAt = timeFrom("--for", flags.for, 1);
  const metadata = {
    generateName: `${policyName.slice(0, 40)}-override-`,
    annotations: { [AUTHOR_ANNOTATION]: username },
  };
  const body = {
    apiVersion: API_VERSION,
    kind: POLICIES.kind,
    metadata,
    spec: { override: { policyName, mode, suspendRules, reason, expiresAt } },
  };
  const created = await kube.create(policies(namespace), body).catch(rethrowPlainly);
  if (output) return printData(output, created);
  console.log(`${created.metadata.name} overrides ${policyName} until ${expiresAt}.`);
  console.log(
    await stillEnforced(session, policy).catch((error) =>
      isStatus(error, 403)
        ? `Other policies may still enforce, which you lack the rights to see: ${error.message}`
        : Promise.reject(error),
    ),
  );
  console.log(
    `To end it early: kubectl cb4a override ${policyName} -n ${namespace} --end\nTo make it last, commit what the same command prints with --print-patch.`,
  );
}

async function endOverrides({ kube, namespace }: Session, neighbours: Cb4aPolicy[], name: string): Promise<void> {
  const active = neighbours.filter(
    ({ metadata, spec: { override } }) =>
      override && [override.policyName, metadata.name].includes(name) && new Date(override.expiresAt) > new Date(),
  );
  if (active.length === 0) throw new Error(`${name} has no active override in the namespace ${namespace}`);
  for (const { metadata } of active) {
    await kube.delete(policies(namespace), metadata).catch(rethrowPlainly);
    console.log(`${metadata.name} ended`);
  }
}

/** Which of the policy's pods another policy still enforces. */
async function stillEnforced(session: Session, policy: Cb4aPolicy): Promise<string> {
  const { kube, namespace } = session;
  const home = await operatorNamespace(session);
  const scope = namespace === home ? undefined : namespace;
  const lists = await Promise.all((scope ? [home, scope] : [undefined]).map((one) => kube.list(policies(one))));
  const sources = lists.flatMap(({ items }) => items.flatMap((one) => inForce(one, home).source ?? []));
  const spaces = scope ? [await kube.get(namespaces(), scope)] : (await kube.list(namespaces())).items;
  const overrideName = (source: PolicySource): string => `${source.namespace}/${source.name}`;

  const guarded = await listSlim(
    kube,
    pods(scope),
    { labelSelector: INJECTED_LABEL },
    ({ metadata: { name, namespace, labels } }) => ({ metadata: { name, namespace, labels } }),
  );
  const selected = guarded.flatMap((pod) => {
    const { namespace: own = "", labels } = pod.metadata;
    const applying = policiesFor(sources, {
      namespace: own,
      labels,
      namespaceLabels: spaces.find(({ metadata }) => metadata.name === own)?.metadata.labels,
    });
    const enforces = (source: PolicySource) =>
      !source.spec.override &&
      (applyOverrides(
        source.spec,
        activeOverrides(source, applying, new Date()).flatMap(({ spec }) => spec.override ?? []),
      ).mode ?? "Enforce") === "Enforce";
    const others = applying.filter((source) => overrideName(source) !== objectKey(policy) && enforces(source));
    return applying.some((source) => overrideName(source) === objectKey(policy))
      ? { pod: objectKey(pod), others: others.map(overrideName).join(", ") }
      : [];
  });
  const lines = [
    ...groupBy(
      selected.filter(({ others }) => others),
      ({ others }) => others,
    ),
  ].map(
    ([others, own]) =>
      `${others} still ${others.includes(",") ? "enforce" : "enforces"} on ${count(own.length, "pod")}: ${own
        .slice(0, NAMED_PODS)
        .map(({ pod }) => pod)
        .join(", ")}${own.length > NAMED_PODS ? ", …" : ""}`,
  );
  return lines.join("\n") || `It selects ${count(selected.length, "pod")}, and no other policy enforces on them.`;
}

function lastingPatch(
  { spec }: Cb4aPolicy,
  { mode, suspendRule: names = [] }: Flags,
): (Patch[number] | { op: "remove"; path: string })[] {
  const builtIns = names.filter((name) => name.startsWith(BUILT_IN_PREFIX));
  const removals = (["rules", "deny", "clear"] as const).flatMap((list) =>
    // From the end, so that one removal does not move the next.
    [...(spec[list] ?? []).entries()].reverse().flatMap(([index, { name }]) =>
      names.includes(name)
        ? [
            { op: "test" as const, path: `/spec/${list}/${index}/name`, value: name },
            { op: "remove" as const, path: `/spec/${list}/${index}` },
          ]
        : [],
    ),
  );
  return [
    ...(mode ? [{ op: "add" as const, path: "/spec/mode", value: mode }] : []),
    ...removals,
    ...(builtIns.length > 0
      ? [{ op: "add" as const, path: "/spec/disable", value: [...(spec.disable ?? []), ...builtIns] }]
      : []),
  ];
}
