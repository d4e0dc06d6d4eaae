import type { PolicySource } from "#core/contract/link.ts";
import { count } from "#core/contract/text.ts";
import { declaredBy } from "#core/policy/credentials.ts";
import type { ConditionState } from "#crds/conditions.ts";
import type { Credentials } from "./credentials.ts";

const MAX_NAMED = 10;

/** `shadowed` has, by a credential's name, the policy that gives one of that name to some of this policy's pods. */
export function credentialsReady(
  policy: PolicySource,
  credentials: Pick<Credentials, "valueFor">,
  shadowed: Record<string, string> = {},
): ConditionState | undefined {
  const values = declaredBy(policy).map((one) => ({ name: one.entry.name, value: credentials.valueFor(one) }));
  if (values.length === 0) return undefined;
  const problems = values.flatMap(({ name, value }) =>
    value?.kind === "unavailable" ? `${name}: ${value.problem}` : [],
  );
  if (problems.length > 0) return ["False", "CredentialUnavailable", sentence(problems)];
  const taken = Object.entries(shadowed).map(
    ([name, by]) => `${name}: pods get the credential of that name from ${by}`,
  );
  if (taken.length > 0) return ["False", "CredentialShadowed", sentence(taken)];
  if (values.some(({ value }) => !value)) return ["Unknown", "Fetching", "The operator is fetching the values."];
  return ["True", "Available", `${count(values.length, "credential")} available.`];
}

function sentence(parts: string[]): string {
  const rest = parts.length > MAX_NAMED ? [`and ${parts.length - MAX_NAMED} more`] : [];
  return `${[...parts.slice(0, MAX_NAMED), ...rest].join("; ")}.`;
}
