import { placeholderOf } from "#core/contract/credential.ts";
import type { PolicySource } from "#core/contract/link.ts";
import type { Credential } from "#crds/credential.ts";

/** A policy's entry, and the policy in whose namespace its Secret is. */
export interface Declared {
  entry: Credential;
  policy: PolicySource;
}

export const secretNameOf = ({ token, oauth2, aws, postgres }: Credential): string =>
  (token ?? oauth2 ?? aws ?? postgres)?.secretName ?? "";

/**
 * Only the policy's own mode counts. An override changes how calls are judged, and its author need not be able to read
 * the Secret, so it neither gives a credential nor takes one away.
 */
export const declaredBy = (policy: PolicySource): Declared[] =>
  policy.spec.mode === "Off" ? [] : (policy.spec.credentials ?? []).map((entry) => ({ entry, policy }));

/** One for each name, from the policies that select a pod. Cluster policies come first, and then the order of names. */
export function credentialsOf(policies: PolicySource[]): Declared[] {
  const ranked = policies.toSorted((a, b) => Number(b.cluster) - Number(a.cluster) || (a.name < b.name ? -1 : 1));
  const byName = new Map<string, Declared>();
  for (const declared of ranked.flatMap(declaredBy)) {
    if (!byName.has(declared.entry.name)) byName.set(declared.entry.name, declared);
  }
  return [...byName.values()];
}

const AWS_VARIABLES = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

/** The variables in which the agent finds its placeholders. Where two entries want one, the first has it. */
export function placeholderVariables(policies: PolicySource[]): Map<string, string> {
  const variables = new Map<string, string>();
  for (const { entry } of credentialsOf(policies)) {
    const names = [...(entry.env ? [entry.env] : []), ...(entry.aws ? AWS_VARIABLES : [])];
    for (const name of names) if (!variables.has(name)) variables.set(name, placeholderOf(entry));
  }
  return variables;
}
