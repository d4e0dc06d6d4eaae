import { fact } from "#core/audit/describe.ts";
import { count } from "#core/contract/text.ts";
import type { Cb4aPolicy } from "#crds/policy.ts";
import { usePolling } from "./api.ts";
import { Facts, Listing } from "./parts.tsx";

const QUIET_REASONS = ["NoOverride", "InSync"];

export function Policies() {
  return (
    <Listing
      polled={usePolling<Cb4aPolicy[]>("policies")}
      empty="There is no policy here. The built-in rules and any cluster policies apply."
    >
      {(policies) => policies.map((policy) => <Policy key={policy.metadata.uid} policy={policy} />)}
    </Listing>
  );
}

function Policy({ policy: { metadata, spec, status = {} } }: { policy: Cb4aPolicy }) {
  const conditions = status.conditions?.filter(({ reason }) => !QUIET_REASONS.includes(reason)) ?? [];
  const is = (type: string, value: string) => conditions.some((one) => one.type === type && one.status === value);
  const tone = is("Ready", "False")
    ? "t4"
    : is("Drifted", "True") || is("Active", "True") || is("Overridden", "True")
      ? "t3"
      : undefined;
  const facts = [
    ...fact("Owner", [status.owner]),
    ...fact("Pods", [`${count(status.pods ?? 0, "pod")} selected, ${status.sidecars ?? 0} on this generation`]),
    ...conditions.flatMap(({ type, message }) => fact(type, [message])),
    ...fact("Rules", spec.rules?.map(({ name, type, tier }) => `${name} (${type} T${tier})`) ?? []),
    ...fact("Deny", spec.deny?.map(({ name }) => name) ?? []),
    ...fact("Limits", spec.limits?.map(({ name, max, per }) => `${name} (${max} in ${per})`) ?? []),
    ...fact("Clear", spec.clear?.map(({ name }) => name) ?? []),
  ];
  return (
    <article class={tone}>
      <h2>
        <span class="badge">{spec.override ? "Override" : status.mode}</span> {metadata.namespace}/{metadata.name}
      </h2>
      <Facts facts={facts} />
    </article>
  );
}
